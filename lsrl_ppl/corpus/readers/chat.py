"""CHAT transcripts, with the `%parse` and `%srl` tiers of BabySRL's `.srl.cha` files."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lsrl_ppl.corpus.readers.chat_words import chat_words
from lsrl_ppl.corpus.readers.collector import NOT_A_PARENT, Collector, Malformed, NotACorpus, is_parent
from lsrl_ppl.corpus.readers.labels import Annotation, keep_annotations
from lsrl_ppl.corpus.readers.srl_columns import read_columns
from lsrl_ppl.errors import LsrlError

# A tier runs on over lines that are indented, unless such a line plainly starts another.
_TIER_START = re.compile(r"\n(?=\S|[ \t]+(?:[*%][\w-]+ ?:|@[A-Za-z]))")
_USUAL_ROLES = {"MOT": "mother", "FAT": "father", "CHI": "target_child"}


def read_chat(text: str, path: str) -> list[Collector]:
    collector = Collector()
    roles: dict[str, str] = {}
    headers: list[str] = []
    turns: list[tuple[int, str, str]] = []
    labels: dict[tuple[int, str], list[str]] = defaultdict(list)
    for line, label, body in _tiers(text):
        if label[0] == "*":
            turns.append((line, label[1:].upper(), body))
        elif label[0] == "@":
            headers.append(label)
            _read_header(label, body, line, roles, collector)
        elif label[0] != "%":
            collector.skip_line(line, "line that belongs to no tier")
        elif turns:
            labels[turns[-1][0], label].append(body)
    if not turns and not headers:
        raise NotACorpus(f"{path}: not a CHAT file: it has no @ headers and no * tiers")
    if headers.count("@begin") > headers.count("@end"):
        last = text.rstrip().count("\n") + 1
        raise LsrlError(f"{path}, line {last}: the file is truncated: it has @Begin but no @End")

    parents = {code: is_parent(role) for code, role in (roles or _USUAL_ROLES).items()}
    annotations = []
    for line, code, body in turns:
        parse, rows = labels.get((line, "%parse"), []), labels.get((line, "%srl"), [])
        parent = parents.get(code)
        words: list[str] = []
        try:
            if parent is None:
                raise Malformed("speaker missing from @Participants")
            words = chat_words(body) if parent or parse else []
        except Malformed as error:
            collector.skip_line(line, str(error))
        else:
            if parent:
                collector.hear(words, line)
            else:
                collector.skipped[NOT_A_PARENT] += 1
        if parse or rows:
            try:
                annotations.append(
                    Annotation(*read_columns(" ".join(parse), rows), line, bool(parent), words)
                )
            except Malformed as error:
                collector.skip_line(line, str(error))
    keep_annotations(annotations, collector)
    return [collector]


def _tiers(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, lower-case label and body of each header, main tier, and tier of parses or roles."""
    line = 1
    for tier in _TIER_START.split(text):
        if not tier.startswith(("%mor", "%gra")):
            label, _, body = tier.partition(":")
            label = label.strip().lower()
            if label and (label[0] != "%" or label in ("%parse", "%srl")):
                yield line, label, body.strip()
        line += tier.count("\n") + 1


def _read_header(label: str, body: str, line: int, roles: dict[str, str], collector: Collector) -> None:
    if label == "@participants":
        for code, *rest in filter(None, map(str.split, body.lower().split(","))):
            roles[code.upper()] = rest[-1] if rest else ""
            if len(rest) > 1 and _is_target(code, rest[-1]) and not collector.child:
                collector.child = rest[0]
    elif label == "@id":
        fields = [field.strip() for field in body.lower().split("|")] + [""] * 8
        collection, code, age, role = fields[1], fields[2], fields[3], fields[7]
        if code and not roles.get(code.upper()):
            roles[code.upper()] = role
        collector.collection = collector.collection or collection
        if _is_target(code, role):
            collector.note_age(age, line)
    elif label == "@age of chi":
        collector.note_age(body, line)


def _is_target(code: str, role: str) -> bool:
    return role == "target_child" or (code == "chi" and role == "child")

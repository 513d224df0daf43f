"""CHAT transcripts, with dependency tiers, and the `%parse` and `%srl` of BabySRL's `.srl.cha` files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.packed import Tiers
from lsrl_ppl.corpus.readers.chat_words import chat_words
from lsrl_ppl.corpus.readers.collector import Collector, Malformed, NotACorpus
from lsrl_ppl.corpus.readers.labels import Annotation, keep_annotations
from lsrl_ppl.corpus.readers.srl_columns import read_columns
from lsrl_ppl.corpus.speakers import Speaker, speaker_of, with_target
from lsrl_ppl.errors import LsrlError

# A tier runs on over lines that are indented, unless such a line plainly starts another.
_TIER_START = re.compile(r"\n(?=\S|[ \t]+(?:[*%][\w-]+ ?:|@[A-Za-z]))")
_DEPENDENCY_TIERS = (("%mor", "%gra"), ("%umor", "%ugra"), ("%xmor", "%xgra"))
_READ = frozenset({"%parse", "%srl"}).union(*_DEPENDENCY_TIERS)


def read_chat(text: str, path: str, hearing: Hearing) -> list[Collector]:
    collector = Collector(hearing=hearing)
    headers: list[tuple[int, str, str]] = []
    turns: list[tuple[int, str, str]] = []
    labels: dict[tuple[int, str], list[str]] = defaultdict(list)
    for line, label, body in _tiers(text):
        if label[0] == "*":
            turns.append((line, label[1:], body))
        elif label[0] == "@":
            headers.append((line, label, body))
        elif label[0] != "%":
            collector.skip_line(line, "line that belongs to no tier")
        elif turns:
            labels[turns[-1][0], label].append(body)
    if not turns and not headers:
        raise NotACorpus(f"{path}: not a CHAT file: it has no @ headers and no * tiers")
    count = Counter(label for _, label, _ in headers)
    if count["@begin"] > count["@end"]:
        last = text.rstrip().count("\n") + 1
        raise LsrlError(f"{path}, line {last}: the file is truncated: it has @Begin but no @End")

    speakers = _read_headers(headers, collector) or {code: speaker_of(code) for _, code, _ in turns}
    annotations = []
    for line, code, body in turns:
        parse, rows = labels.get((line, "%parse"), []), labels.get((line, "%srl"), [])
        speaker = speakers.get(code)
        words: list[str] = []
        try:
            if speaker is None:
                raise Malformed("speaker missing from @Participants")
            is_heard = collector.listens_to(speaker)
            main = collector.precoded(body)
            words = chat_words(main, collector.language) if is_heard or parse else []
            if is_heard:
                collector.hear(words, line, _dependency_tiers(labels, line, main))
            else:
                collector.overhear(main)
        except Malformed as error:
            collector.skip_line(line, str(error))
        if parse or rows:
            try:
                labelled = read_columns(" ".join(parse), rows, collector.language)
                annotations.append(Annotation(*labelled, line, speaker, words, collector.turn))
            except Malformed as error:
                collector.skip_line(line, str(error))
    keep_annotations(annotations, collector)
    return [collector]


def _dependency_tiers(labels: dict[tuple[int, str], list[str]], line: int, main: str) -> Tiers | None:
    for mor, gra in _DEPENDENCY_TIERS:
        if (line, gra) in labels:
            return Tiers(line, main, " ".join(labels.get((line, mor), ())), " ".join(labels[line, gra]))
    return None


def _tiers(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, lower-case label and body of each header, main tier, and tier of parses or roles."""
    line = 1
    for tier in _TIER_START.split(text):
        label, _, body = tier.partition(":")
        label = label.strip().lower()
        if label and (label[0] != "%" or label in _READ):
            yield line, label, body.strip()
        line += tier.count("\n") + 1


def _read_headers(headers: list[tuple[int, str, str]], collector: Collector) -> dict[str, Speaker]:
    """The speakers by code. The collector learns the languages, the collection and the target child."""
    speakers: dict[str, Speaker] = {}
    names: dict[str, str] = {}
    ages: list[tuple[str, str, int]] = []
    for line, label, body in headers:
        if label == "@participants":
            for code, *rest in filter(None, map(str.split, body.lower().split(","))):
                speakers[code] = speaker_of(code, "".join(rest[-1:]))
                names[code] = rest[0] if rest[1:] else ""
        elif label == "@id":
            fields = [field.strip() for field in body.lower().split("|")] + [""] * 8
            collection, code, age, role = fields[1], fields[2], fields[3], fields[7]
            # The last word of a participant is a name, if the role was left out.
            if code and (code not in speakers or (role and not speakers[code].is_known)):
                speakers[code] = speaker_of(code, role)
            collector.collection = collector.collection or collection
            ages.append((code, age, line))
        elif label.startswith("@age of "):
            ages.append((label.removeprefix("@age of "), body, line))
        elif label in ("@languages", "@language"):
            collector.note_languages(body, line)
        elif label == "@types":
            collector.cross_sectional = body.lower().startswith("cross")
    marked = with_target(speakers.values())
    speakers = {code: marked[speaker] for code, speaker in speakers.items()}
    targets = [code for code, speaker in speakers.items() if speaker.is_target] or ["chi"]
    collector.child = next(filter(None, map(names.get, targets)), "")
    for code, age, line in ages:
        if code in targets:
            collector.note_age(age, line)
    collector.turns.update(dict.fromkeys(speakers.values(), 0))
    return speakers

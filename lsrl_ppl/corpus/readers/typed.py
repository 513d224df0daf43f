"""Files that people type: sentences with their roles in brackets."""

import re
from collections import Counter

from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.collector import Collector, Malformed
from lsrl_ppl.corpus.readers.labels import proposition
from lsrl_ppl.corpus.readers.plain import spoken_by
from lsrl_ppl.corpus.roles import is_core, is_propbank, label_name
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.tokens import TERMINATORS, is_punctuation, split_pieces

UNTAGGED = "X"

_ITEM = re.compile(r"\[\s*[^\s\[\]]*|\]|[^\s\[\]]+")
_LABEL = re.compile(r"\[\s*([^\s\[\]]+)")
_TAGGED = re.compile(r"(.+)/([A-Za-z]{1,4}\$?|[.,:])([.,?!]?)")
_HEADER = re.compile(r"#\s*(child|age|language)\s*[:=]\s*(\S+).*", re.IGNORECASE)


def read_bracketed(text: str, path: str, hearing: Hearing) -> list[Collector]:
    """Lines such as `[A0 the dog] [V chased] [A1 it/PRP] .`, with one proposition or none."""
    collector = Collector(hearing=hearing)
    labels = Counter(label_name(label) or "" for label in _LABEL.findall(text) if label.upper() != "V")
    # Among PropBank's labels, a word that opens one bracket only is a label left out: `[the dog]`.
    mostly_propbank = (
        2 * sum(count for label, count in labels.items() if is_propbank(label)) >= labels.total()
    )
    slips = {
        label for label, count in labels.items() if mostly_propbank and count == 1 and not is_propbank(label)
    }
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            header = _HEADER.fullmatch(line)
            if header and header[1].lower() == "child":
                collector.child = header[2]
            elif header and header[1].lower() == "language":
                collector.note_languages(header[2], number)
            elif header:
                collector.note_age(header[2], number)
            elif not is_punctuation(line) and not line.startswith("#"):
                speaker, line = (None, line) if line[0] == "[" else spoken_by(line)
                if not collector.listens_to(speaker):
                    continue
                sentence = _read_sentence(line, slips, collector.language)
                collector.hear(sentence.words, number)
                if sentence.propositions or UNTAGGED not in sentence.tags:
                    collector.annotate(sentence, number)
        except Malformed as error:
            collector.skip_line(number, str(error))
    return [collector]


def _read_sentence(line: str, slips: set[str], language: str) -> Sentence:
    pieces: list[tuple[str, str]] = []
    tags: list[str] = []
    spans: list[tuple[str, range]] = []
    label, start = None, 0
    for item in _ITEM.findall(line):
        if item[0] == "[" and label is None:
            label, start = item[1:].strip(), len(tags)
        elif item == "]" and label is not None and len(tags) > start:
            spans.append((label, range(start, len(tags))))
            if _has_noun(label) and set(tags[start:]) == {UNTAGGED}:
                tags[-1] = "NN"
            label = None
        elif item[0] in "[]":
            raise Malformed("unbalanced, nested or empty brackets")
        else:
            tagged = _TAGGED.fullmatch(item)
            for piece in split_pieces(tagged[1] + tagged[3] if tagged else item, language):
                pieces.append(piece)
                tags.append(_tag(piece[1], tagged[2].upper() if tagged else UNTAGGED))
    if label is not None:
        raise Malformed("unbalanced, nested or empty brackets")
    if not pieces or pieces[-1][1] not in TERMINATORS:
        pieces.append((".", "."))
        tags.append(".")
    faults: list[str] = []
    read = proposition("", spans, faults)
    faults += [f"label with the unknown role {a.role.upper()}" for a in read.arguments if a.role in slips]
    if faults or (spans and not read.predicate):
        raise Malformed(faults[0] if faults else "roles without a [V verb]")
    tokens, words = zip(*pieces, strict=True)
    return Sentence(tokens, words, "", tuple(tags), (read,) if spans else ())


def _has_noun(label: str) -> bool:
    """Whether the bracket is taken to hold a noun, when none of its words has a tag."""
    name = label_name(label) or "v"
    return is_core(name) and name not in ("v", "rel") and not name.startswith(("c-", "r-"))


def _tag(word: str, given: str) -> str:
    return "." if word in TERMINATORS else "," if word == "," else given

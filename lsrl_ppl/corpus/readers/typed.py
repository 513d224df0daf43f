"""Files that people type: plain text, and sentences with their roles in brackets."""

import re

from lsrl_ppl.corpus.readers.chat_words import UNINTELLIGIBLE_FORMS
from lsrl_ppl.corpus.readers.collector import UNINTELLIGIBLE, Collector, Malformed
from lsrl_ppl.corpus.readers.labels import proposition, role_name
from lsrl_ppl.corpus.sentence import CORE_ROLES, Sentence
from lsrl_ppl.corpus.tokens import TERMINATORS, is_punctuation, split_pieces, split_sentences

UNTAGGED = "X"

_ITEM = re.compile(r"\[\s*[^\s\[\]]*|\]|[^\s\[\]]+")
_TAGGED = re.compile(r"(.+)/([A-Za-z]{1,4}\$?|[.,:])([.,?!]?)")
_HEADER = re.compile(r"#\s*(child|age)\s*[:=]\s*(\S+).*", re.IGNORECASE)


def read_plain_text(text: str, path: str) -> list[Collector]:
    collector = Collector()
    for number, line in enumerate(text.split("\n"), 1):
        for sentence in split_sentences(line):
            clear = UNINTELLIGIBLE_FORMS.isdisjoint(sentence.words)
            collector.hear(sentence.words if clear else [UNINTELLIGIBLE], number)
    return [collector]


def read_bracketed(text: str, path: str) -> list[Collector]:
    """Lines such as `[A0 the dog] [V chased] [A1 it/PRP] .`, with one proposition or none."""
    collector = Collector()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            header = _HEADER.fullmatch(line)
            if header and header[1].lower() == "child":
                collector.child = header[2]
            elif header:
                collector.note_age(header[2], number)
            elif not is_punctuation(line) and not line.startswith("#"):
                sentence = _read_sentence(line)
                collector.hear(sentence.words, number)
                if sentence.propositions or UNTAGGED not in sentence.tags:
                    collector.annotate(sentence, number)
        except Malformed as error:
            collector.problem(number, str(error))
    return [collector]


def _read_sentence(line: str) -> Sentence:
    pieces: list[tuple[str, str]] = []
    tags: list[str] = []
    spans: list[tuple[str, range]] = []
    label, start = None, 0
    for item in _ITEM.findall(line):
        if item[0] == "[" and label is None:
            label, start = item[1:].strip(), len(tags)
        elif item == "]" and label is not None and len(tags) > start:
            spans.append((label, range(start, len(tags))))
            if role_name(label) in CORE_ROLES and set(tags[start:]) == {UNTAGGED}:
                tags[-1] = "NN"
            label = None
        elif item[0] in "[]":
            raise Malformed("unbalanced, nested or empty brackets")
        else:
            tagged = _TAGGED.fullmatch(item)
            for piece in split_pieces(tagged[1] + tagged[3] if tagged else item):
                pieces.append(piece)
                tags.append(_tag(piece[1], tagged[2].upper() if tagged else UNTAGGED))
    if label is not None:
        raise Malformed("unbalanced, nested or empty brackets")
    if not pieces or pieces[-1][1] not in TERMINATORS:
        pieces.append((".", "."))
        tags.append(".")
    faults: list[str] = []
    read = proposition("", spans, faults)
    if faults or (spans and not read.predicate):
        raise Malformed(faults[0] if faults else "roles without a [V verb]")
    tokens, words = zip(*pieces, strict=True)
    return Sentence(tokens, words, "", tuple(tags), (read,) if spans else ())


def _tag(word: str, given: str) -> str:
    return "." if word in TERMINATORS else "," if word == "," else given

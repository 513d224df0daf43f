"""The `%srl` rows of a `.srl.cha` file: a word, a lemma or `-`, then CoNLL-2005 bracket columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lsrl_ppl.corpus.readers.collector import Malformed
from lsrl_ppl.corpus.readers.labels import Labelled, proposition
from lsrl_ppl.corpus.readers.penn import read_pointers

_CELL = re.compile(r"(?:\(([^\s()*]+))?\*(\))?")


def read_columns(parse: str, lines: Sequence[str], language: str) -> Labelled:
    """The sentence of a parse, with a proposition for each column. A bad column spoils the sentence."""
    if not parse:
        raise Malformed("%srl rows without a %parse")
    sentence, faults = read_pointers(parse, [], language)
    rows = [line.split() for line in lines if line]
    if rows and (len(rows) != len(sentence.tokens) or len(set(map(len, rows))) > 1 or len(rows[0]) < 2):
        raise Malformed("%srl rows that do not match their parse")
    columns = list(zip(*rows, strict=True))
    propositions = []
    for column in columns[2:]:
        read = proposition("", _spans(column), faults)
        lemmas = [columns[1][token].lower() for token in read.predicate if columns[1][token] != "-"]
        propositions.append(
            replace(read, lemma=lemmas[0].removesuffix(read.lemma) + read.lemma if lemmas else read.lemma)
        )
    return replace(sentence, propositions=tuple(propositions)), faults


def _spans(column: Sequence[str]) -> list[tuple[str, range]]:
    spans = []
    label, start = None, 0
    for token, text in enumerate(column):
        cell = _CELL.fullmatch(text)
        if not cell or (cell[1] and label) or (cell[2] and not (cell[1] or label)):
            raise Malformed("malformed %srl column")
        if cell[1]:
            label, start = cell[1], token
        if cell[2] and label:
            spans.append((label, range(start, token + 1)))
            label = None
    if label:
        raise Malformed("malformed %srl column")
    return spans

"""One sentence of CoNLL-U, CoNLL-U Plus, Universal Propositions 1.0 or CoNLL-2009."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from sys import intern
from typing import Any, NamedTuple

from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, Frame

MAX_TOKENS = 2000
MAX_COLUMNS = 1000
GLOBAL_COLUMNS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")

_CONLLU = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL")
_IDS = tuple(str(number) for number in range(1, MAX_TOKENS + 1))
_TOKENS = {"0": ROOT} | {name: token for token, name in enumerate(_IDS)}
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")
_NAME = re.compile(r"#\s*(source_)?sent_id\b\s*=?\s*(.*)")
_INDUCED = re.compile(r"_|\d+:R\d+(\|\d+:R\d+)*")
_BLANK = ("_", "", "-")

Column = tuple[str, ...]


class BadSentence(Exception):
    """A sentence that cannot be read: the line, and why."""


@dataclass(frozen=True)
class Block:
    """A sentence's words as columns. `source` is the last two fields of a `source_sent_id` comment."""

    name: str
    source: tuple[str, ...]
    columns: list[Column]
    lines: range | tuple[int, ...]

    @property
    def source_file(self) -> str:
        return self.source[0] if len(self.source) == 2 else ""

    @property
    def source_id(self) -> str:
        """The id of the tree that a stand-off sentence annotates. Its own `sent_id` need not be that."""
        return self.source[-1] if self.source else self.name


class Parsed(NamedTuple):
    tree: DependencyTree
    frames: tuple[Frame, ...]


def paragraphs(text: str) -> Iterator[tuple[int, list[str]]]:
    """The lines of each sentence, with the number of the first."""
    if any(padding in text for padding in (" \t", "\t ", " \n", "\n ", "\t\n")) or text.startswith(" "):
        lines = (line.strip() for line in text.split("\n"))
        text = "\n".join(
            "\t".join(map(str.strip, line.split("\t"))) if " " in line else line for line in lines
        )
    number = 1
    for paragraph in text.split("\n\n"):
        if body := paragraph.lstrip("\n"):
            rows = body.rstrip("\n").split("\n")
            # A comment that stands alone is no sentence.
            if not all(row.startswith("#") for row in rows):
                yield number + len(paragraph) - len(body), rows
        number += paragraph.count("\n") + 2


def block_of(first: int, lines: list[str]) -> Block:
    """Split a sentence into columns, leaving out multiword tokens and empty nodes."""
    name, source, start = "", list[str](), 0
    while lines[start].startswith("#"):
        if named := _NAME.match(lines[start]):
            name, source = (name, named[2].split()[-2:]) if named[1] else (named[2], source)
        start += 1
    rows = [line.split("\t", MAX_COLUMNS) for line in lines[start : start + 2 * MAX_TOKENS]]
    numbers: range | tuple[int, ...] = range(first + start, first + start + len(rows))
    if rows[-1][0] != str(len(rows)):
        numbers = tuple(
            number
            for number, row in zip(numbers, rows, strict=True)
            if row[0].isdigit() or not (row[0].startswith("#") or _NOT_A_WORD.fullmatch(row[0]))
        )
        rows = [rows[number - first - start] for number in numbers]
    if len(rows) > MAX_TOKENS or len(lines) - start > 2 * MAX_TOKENS:
        raise BadSentence(first, f"more than the limit of {MAX_TOKENS:,} words in a sentence")
    columns = list(zip(*rows, strict=False))
    if not rows or columns[0] != _IDS[: len(rows)]:
        wrong = (number for number, row, name in zip(numbers, rows, _IDS, strict=False) if row[0] != name)
        raise BadSentence(
            next(wrong, first), "words are not numbered 1, 2, 3 in a tab-separated first column"
        )
    if len(columns) != max(map(len, rows)):
        raise BadSentence(numbers[[len(row) for row in rows].index(len(columns))], "columns are missing")
    if len(columns) > MAX_COLUMNS:
        raise BadSentence(first, f"more than the limit of {MAX_COLUMNS:,} columns")
    # The role column that we write is no gold label, so our output can be read again.
    if len(columns) > 10 and "".join(columns[-1]).count(":R") and all(map(_INDUCED.fullmatch, columns[-1])):
        columns.pop()
    return Block(name, tuple(source), columns, numbers)


def parse_fixed(block: Block) -> Parsed:
    """A sentence in one of the formats whose columns have fixed places."""
    columns = block.columns
    if len(columns) >= 12 and not columns[6][0].isdigit():
        return _parse_2009(block)
    if len(columns) < 10:
        raise BadSentence(block.lines[0], f"{len(columns)} columns, where there should be 10 or more")
    return Parsed(_tree(block, "ud", *columns[1:8]), _frames(block, *_role_columns(columns)))


def _role_columns(columns: list[Column]) -> tuple[Column, list[Column]]:
    """The column that marks predicates and one of roles for each, in Universal Propositions 1.0."""
    if "Y" in columns[8]:
        return columns[8], columns[10:]
    if "Roleset=" in columns[9][0] and "Args=" in columns[9][0]:
        fields = [dict(field.partition("=")[::2] for field in cell.split("|")) for cell in columns[9]]
        roles = zip_longest(*(each.get("Args", "").split("/") for each in fields), fillvalue="_")
        return tuple(each.get("Roleset", "_") for each in fields), list(roles)
    return columns[10] if columns[10:] else (), columns[11:]


def parse_named(block: Block, names: Sequence[str]) -> Parsed:
    """A sentence of CoNLL-U Plus that has its own tree."""
    column = _named(block, names)
    blank = ("_",) * len(block.lines)
    tree = _tree(block, "ud", *(column.get(name, blank) for name in _CONLLU[1:]))
    return Parsed(tree, standoff_frames(block, names) if "UP:ARGHEADS" in names else ())


def standoff_frames(block: Block, names: Sequence[str]) -> tuple[Frame, ...]:
    """The frames of Universal Propositions 2.0, whose cells read `A0:1|A1:5`."""
    column, frames = _named(block, names), []
    for token, cell in enumerate(column["UP:ARGHEADS"]):
        if cell not in _BLANK or column.get("UP:PRED", column["UP:ARGHEADS"])[token] not in _BLANK:
            pairs = [] if cell in _BLANK else [pair.rpartition(":") for pair in cell.split("|")]
            roles = tuple((_TOKENS.get(head, ROOT), intern(role)) for role, _, head in pairs)
            if not all(role and 0 <= head < len(block.lines) for head, role in roles):
                raise BadSentence(
                    block.lines[token], "an argument is not ROLE:WORD, for a word of the sentence"
                )
            frames.append(Frame(token, roles))
    return tuple(frames)


def _named(block: Block, names: Sequence[str]) -> Mapping[str, Column]:
    if len(block.columns) < len(names) - names.count("LSRL:ROLES"):
        raise BadSentence(block.lines[0], "fewer columns than global.columns names")
    return dict(zip(names, block.columns, strict=False))


def _parse_2009(block: Block) -> Parsed:
    columns = block.columns
    # Each annotation has a gold and a predicted column, and parsers fill only the second.
    lemmas, tags, features, heads, relations = (
        columns[gold + all(cell in _BLANK for cell in columns[gold])] for gold in (2, 4, 6, 8, 10)
    )
    tree = _tree(block, "conll2009", columns[1], lemmas, tags, tags, features, heads, relations)
    return Parsed(tree, _frames(block, columns[12], columns[14:]) if columns[14:] else ())


def _frames(block: Block, marks: Column, columns: list[Column]) -> tuple[Frame, ...]:
    predicates = [token for token, mark in enumerate(marks) if mark not in _BLANK]
    labels = [
        tuple([(token, intern(role)) for token, role in enumerate(column) if role not in _BLANK])
        for column in columns
    ]
    if len(labels) < len(predicates) or any(labels[len(predicates) :]):
        raise BadSentence(block.lines[0], "the role columns do not match the predicates")
    return tuple(map(Frame, predicates, labels))


def _tree(block: Block, scheme: str, *columns: Column) -> DependencyTree:
    words, lemmas, tags, fine_tags, features, head_cells, relations = columns
    heads = tuple([_TOKENS.get(cell, MAX_TOKENS) for cell in head_cells])
    if max(heads) >= len(heads):
        raise BadSentence(block.lines[heads.index(max(heads))], "a head is not a word of the sentence")
    children: list[tuple[int, ...]] = [()] * (len(heads) + 1)
    for token, head in enumerate(heads):
        children[head] += (token,)
    reached = list(children.pop())
    for token in reached:
        reached += children[token]
    if len(reached) < len(heads):
        raise BadSentence(block.lines[0], "the heads form a cycle")
    if "_" in lemmas:
        lemmas = tuple(word if lemma == "_" else lemma for word, lemma in zip(words, lemmas, strict=True))
    return DependencyTree(
        block.name,
        scheme,
        _each(intern, words),
        _each(_lemma, lemmas),
        _each(_upper if scheme == "ud" else intern, tags),
        _each(intern, fine_tags),
        _each(intern, features),
        heads,
        _each(_lower if scheme == "ud" else _upper, relations),
        tuple(children),
        block.lines,
    )


def _each(function: Callable[[Any], str], column: Column) -> Column:
    return tuple(map(function, column))


@lru_cache(maxsize=2**16)
def _lemma(text: str) -> str:
    return text.lower().replace("\u2019", "'")


_lower = lru_cache(maxsize=4096)(str.lower)
_upper = lru_cache(maxsize=4096)(str.upper)

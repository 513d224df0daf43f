"""One sentence of CoNLL-U, CoNLL-U Plus, Universal Propositions 1.0 or CoNLL-2009."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, zip_longest
from sys import intern
from typing import Any, NamedTuple

from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, Frame

MAX_TOKENS = 2000
MAX_COLUMNS = 1000
GLOBAL_COLUMNS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")

_CONLLU = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL")
_IDS = tuple(str(number) for number in range(1, MAX_TOKENS + 1))
_TOKENS = {"0": ROOT} | {name: token for token, name in enumerate(_IDS)}
# A space or a tab at the edge of a cell. Each starts with a rare character, which makes the search quick.
_PADDING = re.compile(r" (?:[\t\n]|(?<![^\t\n] ))"), re.compile(r"\n(?:\t|(?<=\t\n))")
# Comments, then rows up to a blank line, a comment or the start of a new count.
_STRETCH = re.compile(r"(?=.)(?:#.*\n*)*((?:(?:1-|0\.).*\n+(?=\d))*.+(?:\n(?!#|1[-\t]|0\.).+)*)?")
_NUMBER = re.compile(r"(?!1[-\t])[0-9]{1,6}(?=[-.\t])")
_OPENING = re.compile(r"1[-\t]|0\.")
_FIRST_ROW = re.compile(r"^1\t.*", re.MULTILINE)
_SECOND_ROW = re.compile(r"(?:\n\d+\..*)*\n(\d+)[-\t]")
_NOT_A_WORD = re.compile(r"$|#|\d+[-.]\d+(\t|$)")
_NAME = re.compile(r"#\s*((?:source_)?sent_id)\b\s*=?\s*(.*)")
_INDUCED = re.compile(r"_|\d+:R\d+(\|\d+:R\d+)*")
_BLANK = ("_", "", "-")

Column = tuple[str, ...]


class BadSentence(Exception):
    """A sentence that cannot be read: the line, and why."""


@dataclass(frozen=True)
class Block:
    """A sentence's comments, and the cells and line of each word. It starts at line `first`."""

    first: int
    comments: list[str]
    rows: list[list[str]]
    lines: range | tuple[int, ...]

    @property
    def name(self) -> str:
        return self._comment("sent_id")

    @property
    def source_file(self) -> str:
        return "".join(self._comment("source_sent_id").split()[-2:-1])

    @property
    def source_id(self) -> str:
        """The id of the tree that a stand-off sentence annotates. Its own `sent_id` need not be that."""
        return "".join(self._comment("source_sent_id").split()[-1:]) or self.name

    def _comment(self, key: str) -> str:
        found = (_NAME.match(comment) for comment in reversed(self.comments) if key in comment)
        return next((named[2] for named in found if named and named[1] == key), "")

    @cached_property
    def columns(self) -> list[Column]:
        """Raises `BadSentence` unless the rows form a numbered table."""
        rows = self.rows
        if len(rows) > MAX_TOKENS:
            raise BadSentence(self.first, f"more than the limit of {MAX_TOKENS:,} words in a sentence")
        columns = list(zip(*rows, strict=False))
        if not rows or columns[0] != _IDS[: len(rows)]:
            wrong = (line for line, row, name in zip(self.lines, rows, _IDS, strict=False) if row[0] != name)
            raise BadSentence(
                next(wrong, self.first), "words are not numbered 1, 2, 3 in a tab-separated first column"
            )
        if len(columns) != max(map(len, rows)):
            raise BadSentence(self.lines[list(map(len, rows)).index(len(columns))], "columns are missing")
        if len(columns) > MAX_COLUMNS:
            raise BadSentence(self.first, f"more than the limit of {MAX_COLUMNS:,} columns")
        # The role column that we write is no gold label, so our output can be read again.
        if len(columns) > 10 and ":R" in "".join(columns[-1]) and all(map(_INDUCED.fullmatch, columns[-1])):
            columns.pop()
        return columns


class Parsed(NamedTuple):
    tree: DependencyTree
    frames: tuple[Frame, ...]


def blocks(text: str) -> Iterator[Block]:
    """Each sentence, less its multiword tokens and empty nodes. One ends where the count of its rows does."""
    if any(padding.search(text) for padding in _PADDING):
        lines = (line.strip() for line in text.split("\n"))
        text = "\n".join(
            "\t".join(map(str.strip, line.split("\t"))) if " " in line else line for line in lines
        )
    spaced = "\n\n" in text.strip()
    line, start, end, opening = 1, 0, 0, None
    for stretch in _STRETCH.finditer(text):
        if not stretch.lastindex:
            continue
        row = _FIRST_ROW.search(text, *stretch.span(1))
        if not end or (
            not _counts_on(text, end, stretch.start(1))
            and (text.find("\n\n", end, stretch.start()) >= 0 or _opens(stretch, row, opening, spaced))
        ):
            if end:
                yield _block(line, text[start:end].split("\n"))
            line, start, opening = line + text.count("\n", start, stretch.start()), stretch.start(), None
        end, opening = stretch.end(), opening or row
    if end:
        yield _block(line, text[start:end].split("\n"))


def _opens(
    stretch: re.Match[str], row: re.Match[str] | None, opening: re.Match[str] | None, spaced: bool
) -> bool:
    """Whether a stretch with no blank line before it is a new sentence, and not a slip in the last.

    `row` is its row 1, and `opening` the last sentence's. A `spaced` text has blank lines elsewhere.
    """
    if not (row and opening and _OPENING.match(stretch[1])):
        return False
    if stretch.start() < stretch.start(1):
        return True
    second = _SECOND_ROW.match(stretch.string, row.end(), stretch.end())
    if not second:
        return not spaced
    is_repeat = row[0] == opening[0] and (spaced or row.start() == opening.end() + 1)
    return second[1] == "2" and not is_repeat


def _counts_on(text: str, end: int, start: int) -> bool:
    """Whether the row at `start` is numbered on from the row that ends at `end`."""
    if not (after := _NUMBER.match(text, start)):
        return False
    before = re.match("[0-9]{1,6}", text[text.rfind("\n", 0, end) + 1 : end])
    return before is not None and 0 <= int(after[0]) - int(before[0]) <= 1


def _block(first: int, lines: list[str]) -> Block:
    start = 0
    while lines[start][:1] in "#":
        start += 1
    words = lines[start : start + MAX_TOKENS + 1]
    numbers: range | tuple[int, ...] = range(first + start, first + start + len(words))
    if not words[-1].startswith(f"{len(words)}\t"):
        found = (number for number, line in enumerate(lines, first) if not _NOT_A_WORD.match(line))
        numbers = tuple(islice(found, MAX_TOKENS + 1))
        words = [lines[number - first] for number in numbers]
    return Block(first, lines[:start], [line.split("\t", MAX_COLUMNS) for line in words], numbers)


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

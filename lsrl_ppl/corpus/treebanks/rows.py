"""Splitting a file of the CoNLL family into sentences, and those into cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

MAX_TOKENS = 2000
MAX_COLUMNS = 1000
GLOBAL_COLUMNS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
IDS = tuple(str(number) for number in range(1, MAX_TOKENS + 1))
# Version 0.1.0 wrote induced roles in a last column.
ROLE_COLUMN = re.compile(r"_|\d+:R\d+(\|\d+:R\d+)*")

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

Column = tuple[str, ...]


class BadSentence(Exception):
    """A sentence that cannot be read: the line, and why."""


@dataclass(frozen=True)
class Block:
    """A sentence's comments, and the cells and line of each word. Its whole `text` starts at line `first`."""

    first: int
    text: list[str]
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
        if not rows or columns[0] != IDS[: len(rows)]:
            wrong = (line for line, row, name in zip(self.lines, rows, IDS, strict=False) if row[0] != name)
            raise BadSentence(
                next(wrong, self.first), "words are not numbered 1, 2, 3 in a tab-separated first column"
            )
        if len(columns) != max(map(len, rows)):
            raise BadSentence(self.lines[list(map(len, rows)).index(len(columns))], "columns are missing")
        if len(columns) > MAX_COLUMNS:
            raise BadSentence(self.first, f"more than the limit of {MAX_COLUMNS:,} columns")
        # Induced roles are no gold labels.
        if (
            len(columns) > 10
            and ":R" in "".join(columns[-1])
            and all(map(ROLE_COLUMN.fullmatch, columns[-1]))
        ):
            columns.pop()
        return columns


def column_names(text: str) -> tuple[str, ...]:
    """The names in the header of a CoNLL-U Plus file, if it is one."""
    return tuple(header[1].upper().split()) if (header := GLOBAL_COLUMNS.match(text)) else ()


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
                yield block_of(line, text[start:end].split("\n"))
            line, start, opening = line + text.count("\n", start, stretch.start()), stretch.start(), None
        end, opening = stretch.end(), opening or row
    if end:
        yield block_of(line, text[start:end].split("\n"))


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


def block_of(first: int, lines: list[str]) -> Block:
    start = 0
    while lines[start][:1] in "#":
        start += 1
    words = lines[start : start + MAX_TOKENS + 1]
    numbers: range | tuple[int, ...] = range(first + start, first + start + len(words))
    if not words[-1].startswith(f"{len(words)}\t"):
        found = (number for number, line in enumerate(lines, first) if not _NOT_A_WORD.match(line))
        numbers = tuple(islice(found, MAX_TOKENS + 1))
        words = [lines[number - first] for number in numbers]
    return Block(first, lines, lines[:start], [line.split("\t", MAX_COLUMNS) for line in words], numbers)

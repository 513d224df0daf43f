"""Lists of function words, seed nouns and animate nouns: ours for English, or a user's own."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from math import isclose
from pathlib import Path

from lsrl_ppl.corpus.files.sources import AnyPath, EncodedPath, read_text
from lsrl_ppl.corpus.files.tables import DELIMITERS, rows
from lsrl_ppl.corpus.languages import ENGLISH
from lsrl_ppl.corpus.tokens import is_punctuation, split_words
from lsrl_ppl.errors import LsrlError

LISTS = Path(__file__).parent / "lists"
# A string or a path names a file. Anything else holds the words themselves.
WordList = AnyPath | Iterable[str]

_HEADING = re.compile(r"((seed|function|animate)[ _-]?)?(word|noun|token|form|lemma)s?|definition|seeds")
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?", re.IGNORECASE)
_COMMENT = re.compile(r'(^[ \t"]*|[ \t])#.*|\Asep=.', re.MULTILINE)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Words:
    """Words given in Python. Unlike a list, this is never taken for paths, and prints short."""

    entries: tuple[str, ...]

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __repr__(self) -> str:
        return "the given word list"


def bound(given: WordList | None, encoding: str = "utf-8") -> EncodedPath | Words | None:
    """A public function's word list, made safe to read twice, to print and to list among its inputs."""
    if isinstance(given, str | os.PathLike):
        return EncodedPath.of(given, encoding)
    if given is None:
        return None
    # A table would give its headings.
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) != 1:
        raise LsrlError(f"a word list is a path, or a list or column of words; got {type(given).__name__}")
    words = Words(tuple(given))
    for number, entry in enumerate(words, 1):
        if not isinstance(entry, str):
            raise LsrlError(f"{words}, entry {number}: expected a string, got {type(entry).__name__}")
    return words


def function_words(given: WordList | None = None, language: str = ENGLISH) -> frozenset[str]:
    """The words that only the HMM's function states may emit."""
    return _read(given, "function_words", language)


def seed_nouns(given: WordList | None = None, language: str = ENGLISH) -> frozenset[str]:
    """The nouns that a toddler is taken to know already."""
    return _read(given, "seed_nouns", language)


def animate_nouns(given: WordList | None = None, language: str = ENGLISH) -> frozenset[str]:
    """The nouns and pronouns that name people and animals."""
    return _read(given, "animate_nouns", language)


def _read(given: WordList | None, default: str, language: str) -> frozenset[str]:
    """Words from Python, from a file with one on each line, or from a spreadsheet's column."""
    language = ENGLISH if given is None else language
    given = bound(given) or EncodedPath.of(LISTS / f"{default}.txt")
    if isinstance(given, Words):
        unit, entries = "entry", list(enumerate(given, 1))
    else:
        text = _COMMENT.sub("", read_text(given))
        unit, entries = "line", _entries(list(rows(text, given.path, max(DELIMITERS, key=text.count))), given)
    words: set[str] = set()
    phrases = []
    for place, entry in entries:
        parts = [part for part in entry.split() if _has_letters(part)]
        if len(parts) > 1:
            phrases.append((place, entry))
        elif parts:
            words.update(word for word in split_words(parts[0], language) if not is_punctuation(word))
    if not words:
        raise LsrlError(f"{given}: no words found" + "; put one word on each line" * (unit == "line"))
    if phrases:
        message = "%s, %s %d: '%.80s' is not one word and is left out (%d such in all)"
        _log.warning(message, given, unit, *phrases[0], len(phrases))
    return frozenset(words)


def _entries(table: list[tuple[int, list[str]]], path: EncodedPath) -> list[tuple[int, str]]:
    """The cells under a heading such as `word`, or else of the only row, or of the first column of text."""
    for place, (_, cells) in enumerate(table[:5]):
        headed = [column for column, cell in enumerate(cells) if _HEADING.fullmatch(cell.lower())]
        # Alone in its row and below other words, `word` is itself a word of the list.
        below_titles = all(" " in "".join(title) for _, title in table[:place])
        if headed and (below_titles or sum(map(_has_letters, cells)) > 1):
            return _column(table[place + 1 :], headed[0])
    columns = list(zip_longest(*(cells for _, cells in table), fillvalue=""))
    textual = [index for index, cells in enumerate(columns) if 2 * sum(map(_has_letters, cells)) > len(cells)]
    if len(table) == 1:
        return [(table[0][0], cell) for cell in table[0][1]]
    if len(textual) > 1:
        _log.warning("%s has several columns, so the first is read; head another 'word' to read that", path)
    return _column(table, textual[0] if textual else 0)


def _column(table: list[tuple[int, list[str]]], column: int) -> list[tuple[int, str]]:
    table = table[: len(table) - _ends_in_total(table, column)]
    return [(line, cells[column]) for line, cells in table if column < len(cells)]


def _ends_in_total(table: list[tuple[int, list[str]]], column: int) -> bool:
    """Whether the last row is labelled as a total, and has a column's sum or a figure that no word has."""
    cells = [row if row[1:] else row[0].rsplit(maxsplit=1) for _, row in table]
    if len(cells) < 2 or not _TOTAL.fullmatch("".join(cells[-1][column : column + 1]).strip()):
        return False
    for *above, last in zip_longest(*(map(_number, row) for row in cells)):
        numbers = [number for number in above if number is not None]
        if last is not None and (isclose(last, sum(numbers), rel_tol=0.01) or not numbers):
            return True
    return False


def _number(cell: str) -> float | None:
    """A comma groups thousands where three digits follow it, and is a decimal mark elsewhere."""
    digits = re.sub(r"[\s%]|(?<!\b0),(?=\d{3}\b)", "", cell).replace(",", ".")
    return float(digits) if re.fullmatch(r"-?\d+(\.\d+)?", digits) else None


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))

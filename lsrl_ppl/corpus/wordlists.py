"""Lists of function words, seed nouns and animate nouns: ours for English, or a user's own."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsrl_ppl.corpus.files.sources import AnyPath, EncodedPath, read_text
from lsrl_ppl.corpus.lists import word_column
from lsrl_ppl.corpus.spelling.languages import ENGLISH
from lsrl_ppl.corpus.spelling.tokens import is_punctuation, split_words
from lsrl_ppl.errors import LsrlError

LISTS = Path(__file__).parent / "lists"
# A string or a path names a file. Anything else holds the words themselves.
WordList = AnyPath | Iterable[str]

# A line with this many words is no phrase.
ROW_WORDS = 5

_NOTE = re.compile(r"\*|(?<=.)\([^()]*\)")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GivenWords:
    """Words given in Python. Unlike a list, this is never taken for paths, and prints short."""

    entries: tuple[str, ...]

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __repr__(self) -> str:
        return "the given word list"


def bound(given: WordList | None, encoding: str = "utf-8") -> EncodedPath | GivenWords | None:
    """A public function's word list, made safe to read twice, to print and to list among its inputs."""
    if isinstance(given, str | os.PathLike):
        return EncodedPath.of(given, encoding)
    if given is None:
        return None
    # A table would give its headings.
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) != 1:
        raise LsrlError(f"a word list is a path, or a list or column of words; got {type(given).__name__}")
    words = GivenWords(tuple(given))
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
    if isinstance(given, GivenWords):
        unit, entries = "entry", list(enumerate(given, 1))
    else:
        unit, entries = "line", word_column.entries(read_text(given), str(given))
    if _are_rows([cell for _, cell in entries]):
        entries = [(place, word) for place, cell in entries for word in cell.split()]
    words: set[str] = set()
    phrases = []
    for place, entry in ((place, each) for place, cell in entries for each in _alternatives(cell)):
        parts = [part for part in entry.split() if word_column.has_letters(part)]
        if entry.endswith(":"):
            continue  # A heading, such as "Animals:".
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


def _are_rows(cells: list[str]) -> bool:
    """Whether words stand side by side, as `train` prints them. A title is one line, and prose repeats."""
    words = [word for cell in cells for word in cell.split()]
    long = [size for cell in cells if (size := len(cell.split())) >= ROW_WORDS]
    is_prose = len(set(words)) < 0.9 * len(words) or any(cell.endswith((".", "?", "!")) for cell in cells)
    return len(long) >= min(2, len(cells)) and 2 * sum(long) > len(words) and not is_prose


def _alternatives(entry: str) -> list[str]:
    """Wordbank writes `mommy*`, `fish (animal)`, `soda/pop` and `niño/a`."""
    first, *others = map(str.strip, _NOTE.sub("", entry).split("/"))
    return [first, *(_with_ending(first, other) for other in others)]


def _with_ending(word: str, other: str) -> str:
    if (
        other.lower() in ("a", "as")
        and len(word) > 2
        and (stem := re.fullmatch("(.+)os?", word, re.IGNORECASE))
    ):
        return stem[1] + other
    return word + other if other.lower() == "s" else other

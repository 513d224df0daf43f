"""Lists of function words, seed nouns and animate nouns: ours for English, or a user's file."""

import logging
import re
from itertools import zip_longest
from pathlib import Path

from lsrl_ppl.corpus.files.sources import read_text
from lsrl_ppl.corpus.files.tables import DELIMITERS, rows
from lsrl_ppl.corpus.tokens import is_punctuation, split_words
from lsrl_ppl.errors import LsrlError

LISTS = Path(__file__).parent / "lists"

_HEADING = re.compile(r"((seed|function|animate)[ _-]?)?(word|noun|token|form|lemma)s?|definition|seeds")
_COMMENT = re.compile(r'(^[ \t"]*|[ \t])#.*|\Asep=.', re.MULTILINE)
_log = logging.getLogger(__name__)


def function_words(path: str | Path | None = None, encoding: str = "utf-8") -> frozenset[str]:
    """The words that only the HMM's function states may emit."""
    return _default_or_own("function_words", path, encoding)


def seed_nouns(path: str | Path | None = None, encoding: str = "utf-8") -> frozenset[str]:
    """The nouns that a toddler is taken to know already."""
    return _default_or_own("seed_nouns", path, encoding)


def animate_nouns(path: str | Path | None = None, encoding: str = "utf-8") -> frozenset[str]:
    """The nouns and pronouns that name people and animals."""
    return _default_or_own("animate_nouns", path, encoding)


def read_word_list(path: str | Path, encoding: str = "utf-8") -> frozenset[str]:
    """The words of a file with one on each line, or of the column of words in a spreadsheet."""
    text = _COMMENT.sub("", read_text(path, encoding))
    words: set[str] = set()
    phrases = []
    for line, entry in _entries(list(rows(text, str(path), max(DELIMITERS, key=text.count))), path):
        parts = [part for part in entry.split() if _has_letters(part)]
        if len(parts) > 1:
            phrases.append((line, entry))
        elif parts:
            words.update(word for word in split_words(parts[0]) if not is_punctuation(word))
    if not words:
        raise LsrlError(f"{path}: no words found; put one word on each line")
    if phrases:
        _log.warning(
            "%s, line %d: '%s' is not one word and is left out (%d such in all)",
            path,
            *phrases[0],
            len(phrases),
        )
    return frozenset(words)


def _default_or_own(name: str, path: str | Path | None, encoding: str) -> frozenset[str]:
    return read_word_list(LISTS / f"{name}.txt") if path is None else read_word_list(path, encoding)


def _entries(table: list[tuple[int, list[str]]], path: str | Path) -> list[tuple[int, str]]:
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
    return [(line, cells[column]) for line, cells in table if column < len(cells)]


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))

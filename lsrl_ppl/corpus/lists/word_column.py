"""Finding the words in a list, or in a table from a spreadsheet, R or Wordbank."""

import logging
import re
from itertools import zip_longest
from math import isclose

from lsrl_ppl.corpus.files.tables import MISSING, Row, delimiter_of, headed, rows
from lsrl_ppl.errors import LsrlError

# Headings of a column of words, the surest first.
_HEADINGS = tuple(
    map(
        re.compile,
        (
            r"words?",
            r"(seed|function|animate)[ ._-]?(word|noun|token|form|lemma)s?|nouns?|seeds",
            r"item[ ._]definition",
            r"tokens?",
            r"forms?",
            r"lemmas?",
            r"definition",
        ),
    )
)
# R gives these to a vector that has no name.
_UNNAMED = ("x", "value", "V1", "X1", ".")
# Wordbank's items include gestures and pairs of sentences, which these columns tell from words.
_KINDS = ("item_kind", "type")
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?", re.IGNORECASE)
_COMMENT = re.compile(r'(^[ \t"]*|[ \t])#.*|\Asep=.', re.MULTILINE)
# A vector or list as R or Python writes it, or as R prints it.
_VECTOR = re.compile(r"""\s*(?:[\w.]+ *(?:<-|=) *)?(?:c\(|\[1\]|\[)\s*["']""")
_STRING = re.compile(r"""(?:"[^"]*"|'[^']*')""")
_log = logging.getLogger(__name__)


def entries(text: str, path: str) -> list[tuple[int, str]]:
    """The cells under a heading such as `word`, or else of the only row, or of the first column of text."""
    text = _COMMENT.sub("", text)
    if _VECTOR.match(text):
        lines = enumerate(text.split("\n"), 1)
        return [(number, string[1:-1]) for number, line in lines for string in _STRING.findall(line)]
    table = list(rows(text, path, delimiter_of(text)))
    for place, (line, cells) in enumerate(table[:5]):
        # Alone in its row and below other words, `word` is itself a word of the list.
        below_titles = all(" " in "".join(title) for _, title in table[:place])
        if below_titles or sum(map(has_letters, cells)) > 1:
            headings, body = headed(iter(table[place:]))
            headings, words = [heading.lower() for heading in headings], list(body)
            if (column := _headed_column(headings, words, f"{path}, line {line}")) is not None:
                return _column(_of_kind_word(headings, words), column)
    if len(table) == 1:
        return [(table[0][0], cell) for cell in table[0][1]]
    return _first_text(table[_has_header(table) :], path)


def _headed_column(headings: list[str], table: list[Row], place: str) -> int | None:
    # Beside `language`, Wordbank's `form` is the questionnaire.
    usable = [
        column
        for column, heading in enumerate(headings)
        if not (heading == "form" and "language" in headings)
    ]
    for pattern in _HEADINGS:
        found = [column for column in usable if pattern.fullmatch(headings[column])]
        found = [
            column for column in found if len(headings) == 1 or not table or _is_text(_cells(table, column))
        ]
        if len(found) > 1:
            names = " and ".join(f"'{headings[column]}'" for column in found[:2])
            raise LsrlError(f"{place}: both {names} could hold the words; head only the right column 'word'")
        if found:
            return found[0]
    return None


def _of_kind_word(headings: list[str], table: list[Row]) -> list[Row]:
    for column in (headings.index(name) for name in _KINDS if name in headings):
        if words := [row for row in table if row[1][column : column + 1] == ["word"]]:
            return words
    return table


def _has_header(table: list[Row]) -> bool:
    """Whether the first row names the columns, by R's marks or by standing over numbers."""
    if not table:
        return False
    (_, first), *body = table
    headings, _ = headed(iter(table))
    if headings != first or (first[-1] in _UNNAMED and not any(first[:-1])):
        return True
    for column, heading in enumerate(headings):
        cells = _cells(body, column)
        is_name = has_letters(heading) and heading.upper() not in (MISSING, "N/A")
        if (is_name or column == 0 == len(heading)) and cells and None not in map(_number, cells):
            return True
    return False


def _first_text(table: list[Row], path: str) -> list[tuple[int, str]]:
    width = max((len(cells) for _, cells in table), default=0)
    textual = [column for column in range(width) if _is_text(_cells(table, column), len(table))]
    if len(textual) > 1:
        if _repeats(table, textual):
            raise LsrlError(
                f"{path}: it has several columns, and the first looks like ids or categories; "
                "head the column of words 'word'"
            )
        _log.warning("%s has several columns, so the first is read; head another 'word' to read that", path)
    return _column(table, textual[0] if textual else 0)


def _repeats(table: list[Row], columns: list[int]) -> bool:
    """Whether, numbering aside, the first of these columns has clearly fewer values than another."""
    first, *others = (len({re.sub(r"\d+", "", cell) for cell in _cells(table, each)}) for each in columns)
    return first < 0.9 * max(others)


def _cells(table: list[Row], column: int) -> list[str]:
    return [cell for _, cells in table for cell in cells[column : column + 1] if cell not in ("", MISSING)]


def _is_text(cells: list[str], rows: int = 0) -> bool:
    return 2 * sum(map(has_letters, cells)) > max(len(cells), rows)


def _column(table: list[Row], column: int) -> list[tuple[int, str]]:
    table = table[: len(table) - _ends_in_total(table, column)]
    return [(line, cell) for line, cells in table for cell in cells[column : column + 1] if cell != MISSING]


def _ends_in_total(table: list[Row], column: int) -> bool:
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


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))

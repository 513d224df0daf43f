"""Tables saved from a spreadsheet or from R."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import chain, islice

from lsrl_ppl.errors import LsrlError

DELIMITERS = ",;\t|"
# How R writes a missing value.
MISSING = "NA"

Row = tuple[int, list[str]]

_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
# `write.table` puts a backslash before a quotation mark, where the others double it.
_ESCAPED_QUOTE = re.compile(r'\\"[^,;\t|\n]')
_SAMPLE = 50


def delimiter_of(text: str) -> str:
    """The commonest delimiter outside quotation marks and numbers, or the space of `write.table`."""
    bare = _DECIMAL_COMMA.sub("", _QUOTED.sub('"', text))
    if any(delimiter in bare for delimiter in DELIMITERS):
        return max(DELIMITERS, key=bare.count)
    lines = list(filter(None, map(str.strip, bare.split("\n"))))
    gaps = {line.count(" ") for line in lines}
    is_regular = len(lines) > 1 and len(gaps) == 1 and min(gaps) > 1
    return " " if is_regular or 2 * sum('" ' in line or ' "' in line for line in lines) >= len(lines) else ","


def headed(table: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """The headings and the other rows. `write.table` gives its row names no heading, so one is added."""
    _, headings = next(table, (0, []))
    sample = list(islice(table, _SAMPLE))
    longer = [cells for _, cells in sample if len(cells) == len(headings) + 1]
    names = {cells[0] for cells in longer if cells[0][-1:].isdecimal()}
    has_row_names = 2 * len(names) > len(sample) and any(cells[-1] for cells in longer)
    return [""] * has_row_names + headings, chain(sample, table)


def rows(text: str, path: str, delimiter: str) -> Iterator[Row]:
    """The line and trimmed cells of each row that is not blank."""
    escape = "\\" if _ESCAPED_QUOTE.search(text) else None
    reader = csv.reader(
        StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != " ", escapechar=escape
    )
    unpaired = (text.count('"') - (text.count('\\"') if escape else 0)) % 2
    line = 1
    try:
        for row in reader:
            if unpaired and any("\n" in cell for cell in row):
                raise LsrlError(f"{path}, line {line}: a quotation mark is never closed")
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise LsrlError(f"{path}, line {line}: {error}; is a quotation mark never closed?") from None

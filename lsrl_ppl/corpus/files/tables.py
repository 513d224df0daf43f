"""Text saved from a spreadsheet."""

import csv
from collections.abc import Iterator
from io import StringIO

from lsrl_ppl.errors import LsrlError

DELIMITERS = ",;\t|"


def rows(text: str, path: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line and trimmed cells of each row that is not blank."""
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    unpaired = text.count('"') % 2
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

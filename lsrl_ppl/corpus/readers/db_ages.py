"""The unit of a childes-db table's ages. The database counts days, and its R package months."""

import re
from collections.abc import Sequence

from lsrl_ppl.corpus.readers.collector import DAYS_IN_MONTH
from lsrl_ppl.errors import LsrlError

_UNITS = {"target_child_age_months": 1.0, "target_child_age_days": 1 / DAYS_IN_MONTH}
AGE_COLUMNS = (*_UNITS, "target_child_age")

# childesr divides the database's days by this.
_R_MONTH = 365.2425 / 12
# Between these, a number is as likely to be an infant's days as a schoolchild's months.
_SURELY_MONTHS, _SURELY_DAYS = 72, 240


def months_per_unit(column: str, cells: Sequence[tuple[int, str]], path: str) -> float:
    """What turns the column's numbers into months. `cells` are each transcript's line and age."""
    commas = [(line, cell) for line, cell in cells if "," in cell]
    if commas and all(re.fullmatch(r"[1-9],\d{3}", cell) for _, cell in commas):
        line, cell = commas[0]
        raise LsrlError(
            f"{path}, line {line}: the comma in the age {cell} could group thousands or mark decimals; "
            "save the ages without commas"
        )
    if column in _UNITS or not cells:
        return _UNITS.get(column, 1.0)
    ages = [float(cell.replace(",", ".")) for _, cell in cells]
    if any(age % 1 for age in ages):
        if all(map(_is_stored, ages)) and max(ages) > DAYS_IN_MONTH:
            return 1 / DAYS_IN_MONTH
        if all(_is_stored(age * _R_MONTH) for age in ages):
            return 1.0
    if max(ages) <= _SURELY_MONTHS:
        return 1.0
    if max(ages) > _SURELY_DAYS:
        return 1 / DAYS_IN_MONTH
    line, cell = cells[ages.index(max(ages))]
    raise LsrlError(
        f"{path}, line {line}: the age {cell} could be in days or in months; "
        f"head the column {' or '.join(_UNITS)}"
    )


def _is_stored(days: float) -> bool:
    """Whether the database could hold this age: whole months of 30.4375 days, then whole days."""
    rest = (days + 1e-6) % DAYS_IN_MONTH
    return rest % 1 < 2e-6

"""How results show in Python: a line of text, a DataFrame, and both in a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.wording import worded

if TYPE_CHECKING:
    import pandas

# For annotations, which must not import pandas.
type DataFrame = pandas.DataFrame
SHOWN_ROWS = 100


class Result(ABC):
    """What a command's function returns. A dataclass needs `repr=False` to keep the short `repr`."""

    @abstractmethod
    def _headline(self) -> str: ...

    @abstractmethod
    def summary(self) -> DataFrame: ...

    def _remarks(self) -> Sequence[str]:
        """What a reader of the summary must also know."""
        return ()

    def __repr__(self) -> str:
        return f"<{legible(self._headline())}>"

    def _repr_html_(self) -> str:
        return html_of(self._headline(), self.summary(), self._remarks())


def html_of(caption: str, table: DataFrame, remarks: Sequence[str] = ()) -> str:
    rows = table.to_html(max_rows=SHOWN_ROWS, float_format="{:.3f}".format, na_rep="")
    above, *below = (f"<p>{html.escape(text)}</p>" for text in (caption, *map(worded, remarks)))
    # The classes stop Jupyter from reading users' dollar signs as mathematics.
    return legible(f'<div class="tex2jax_ignore mathjax_ignore">{above}{rows}{"".join(below)}</div>')


def frame(rows: Iterable[Sequence[Any]], columns: Sequence[str], index: Sequence[str] = ()) -> DataFrame:
    """A DataFrame, whose `index` is some of its `columns`. Only Python's users wait for pandas to load."""
    import pandas

    table = pandas.DataFrame(list(rows), columns=list(columns))
    return table.set_index(list(index)) if index else table


def ends(interval: tuple[float, float] | None) -> tuple[float, float]:
    """An interval as the columns `low` and `high`."""
    return interval or (float("nan"), float("nan"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

"""Printing figures with their uncertainty."""

from typing import TYPE_CHECKING

from lsrl_ppl.cli import common

if TYPE_CHECKING:
    from lsrl_ppl.diagnostics.compare import Comparison


def span(interval: tuple[float, float] | None, digits: int = 3) -> str:
    return "" if interval is None else f"{interval[0]:z.{digits}f} to {interval[1]:z.{digits}f}"


def bracketed(interval: tuple[float, float] | None) -> str:
    return f"({span(interval, 2)})" if interval else ""


def held_out(test_files: tuple[str, ...], left_out: tuple[str, ...]) -> list[str]:
    unheard = [f"Left out of the HMM's text: {', '.join(left_out)}"] * bool(left_out)
    return [f"Test transcripts: {', '.join(test_files)}", *unheard]


def comparison_lines(comparison: Comparison) -> list[str]:
    header = ("measure", "of", "less that of", "difference", "standard error", "95% interval", "verdict")
    rows = [
        (r.measure, r.name, r.reference, r.difference, r.standard_error, span(r.interval), r.verdict)
        for r in comparison.differences
    ]
    return [*[common.table(rows, header)] * bool(rows), *comparison.notes, *comparison.refused]

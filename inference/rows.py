"""Rows over roles, padded with zeros to whole blocks of lanes."""

import numpy as np

from lsrl_ppl.compiling import inlined
from lsrl_ppl.inference.lanes import BLOCK, across, load, load_over, store, zeros


@inlined
def padded(width: int) -> int:
    return width + -width % BLOCK


@inlined
def row_sum(rows: np.ndarray, row: int) -> float:
    summed = zeros(rows)
    for block in range(0, rows.shape[1], BLOCK):
        summed += load(rows, row, block)
    return across(summed)


@inlined
def scale_row(rows: np.ndarray, row: int, factor: float) -> None:
    for block in range(0, rows.shape[1], BLOCK):
        store(rows, row, block, load(rows, row, block) * factor)


@inlined
def weigh_row(rows: np.ndarray, row: int, factors: np.ndarray, own: int, into: np.ndarray, at: int) -> None:
    """A row times its `own` row of `factors`, which are not padded. If they are empty they are ones."""
    for block in range(0, rows.shape[1], BLOCK):
        found = load(rows, row, block)
        store(into, at, block, found * load_over(factors, own, block) if len(factors) else found)

"""Rows over roles, padded with zeros to whole blocks of lanes."""

import numpy as np

from lsrl_ppl.compiling import inlined
from lsrl_ppl.inference.lanes import BLOCK, across, load, store, zeros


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

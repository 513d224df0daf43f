"""One recursion over matchings, for labels and words, and for events and predicates.

Each row takes one column or none, and no column is taken twice. A matching weighs the product of its
`weights[row, column]`, times `table[rows, subset]` for the columns that it takes. Rows are added one at a
time, so the work is rows x columns x 2^columns. With `maximise`, maxima replace the sums.

Each array has a last axis of lanes, and each lane is a problem of its own.
"""

import numpy as np

from lsrl_ppl.compiling import NO, inlined, inner
from lsrl_ppl.inference.events.lanes import GROUP, load, store, zeros

# The arrays have room for so many columns at least. Loops over their subsets are of a fixed length, which
# the compiler unrolls, so that finding a subset takes no arithmetic.
FEWEST = 3
_RUN = 1 << FEWEST


@inner
def total(weights: np.ndarray, rows: int, columns: int, table: np.ndarray, maximise: bool) -> None:
    """Fill in `table[row, subset]`: the weight of the matchings from `row` on, with `subset` taken."""
    for subset in range(1 << columns, _RUN):
        store(table, rows, subset, 0.0)
    for row in range(rows - 1, -1, -1):
        for column in range(columns, FEWEST):
            store(weights, row, column, 0.0)
        if maximise:
            _add_row(weights, row, columns, table, row + 1, row, maximise)
        else:
            _add_row(weights, row, columns, table, row + 1, row, NO)


@inner
def shares(
    weights: np.ndarray, rows: int, columns: int, table: np.ndarray, flow: np.ndarray, maximise: bool
) -> None:
    """After `total`, replace each weight by the share of matchings that use it: with `maximise`, 1 or 0."""
    if maximise:
        for lane in range(GROUP):
            taken = 0
            for row in range(rows):
                best, top = -1, table[row + 1, taken, lane]
                for column in range(columns):
                    onward = weights[row, column, lane] * table[row + 1, taken | 1 << column, lane]
                    if not taken >> column & 1 and onward > top:
                        best, top = column, onward
                    weights[row, column, lane] = 0.0
                if best >= 0:
                    weights[row, best, lane], taken = 1.0, taken | 1 << best
        return
    # The same recursion from the other end: the earlier rows' weight, by the subset that they leave.
    every = max(1 << columns, _RUN) - 1
    for subset in range(every):
        store(flow, 0, subset, 0.0)
    store(flow, 0, every, 1.0 / load(table, 0, 0))
    for row in range(rows):
        here = row & 1
        _add_row(weights, row, columns, flow, here, 1 - here, NO)
        for column in range(FEWEST):
            share = zeros(weights)
            for run in range(0, every, _RUN):
                for low in range(_RUN):
                    if not low >> column & 1:
                        onward = load(table, row + 1, run + low + (1 << column))
                        share += load(flow, here, every - run - low) * onward
            store(weights, row, column, load(weights, row, column) * share)
        for column in range(FEWEST, columns):
            share = zeros(weights)
            for run in range(0, every, _RUN):
                if not run >> column & 1:
                    for low in range(_RUN):
                        onward = load(table, row + 1, run + low + (1 << column))
                        share += load(flow, here, every - run - low) * onward
            store(weights, row, column, load(weights, row, column) * share)


@inlined
def _add_row(
    weights: np.ndarray, row: int, columns: int, table: np.ndarray, old: int, new: int, maximise: bool
) -> None:
    """Each subset's `new` weight is its `old` one, and that of each subset with one more column."""
    for run in range(0, 1 << columns, _RUN):
        for low in range(_RUN):
            so_far = load(table, old, run + low)
            for column in range(FEWEST):
                if not low >> column & 1:
                    onward = load(weights, row, column) * load(table, old, run + low + (1 << column))
                    so_far = max(so_far, onward) if maximise else so_far + onward
            store(table, new, run + low, so_far)
        for column in range(FEWEST, columns):
            if not run >> column & 1:
                weight = load(weights, row, column)
                for low in range(_RUN):
                    so_far, onward = (
                        load(table, new, run + low),
                        weight * load(table, old, run + low + (1 << column)),
                    )
                    store(table, new, run + low, max(so_far, onward) if maximise else so_far + onward)

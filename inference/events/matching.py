"""One recursion over matchings, for labels and words, and for events and predicates.

Each row takes one column or none, and no column is taken twice. A matching weighs the product of its
`weights[row, column]`, times `table[rows, subset]` for the columns that it takes. Rows are added one at a
time, so the work is rows x columns x 2^columns. With `maximise`, maxima replace the sums.
"""

import numpy as np

from lsrl_ppl.compiling import inlined
from lsrl_ppl.inference.lanes import (
    RUN,
    across,
    load_run,
    store_run,
    with_each,
    without_each,
    zeros_run,
)

# The subsets of so many columns make one run of lanes. The arrays have room for them, used or not.
FEWEST = 3


@inlined
def total(weights: np.ndarray, rows: int, columns: int, table: np.ndarray, maximise: bool) -> float:
    """The weight of all matchings. `table[row, subset]` keeps that from `row` on, with `subset` taken."""
    for subset in range(1 << columns, RUN):
        table[rows, subset] = 0.0
    for row in range(rows - 1, -1, -1):
        for column in range(columns, FEWEST):
            weights[row, column] = 0.0
        for run in range(0, 1 << columns, RUN):
            so_far = load_run(table, row + 1, run)
            for column, later in enumerate(with_each(so_far)):
                onward = weights[row, column] * later
                so_far = max(so_far, onward) if maximise else so_far + onward
            for column in range(FEWEST, columns):
                if not run >> column & 1:
                    onward = weights[row, column] * load_run(table, row + 1, run + (1 << column))
                    so_far = max(so_far, onward) if maximise else so_far + onward
            store_run(table, row, run, so_far)
    return table[0, 0]


@inlined
def shares(
    weights: np.ndarray, rows: int, columns: int, table: np.ndarray, flow: np.ndarray, maximise: bool
) -> None:
    """After `total`, replace each weight by the share of matchings that use it: with `maximise`, 1 or 0."""
    if maximise:
        taken = 0
        for row in range(rows):
            best, top = -1, table[row + 1, taken]
            for column in range(columns):
                onward = weights[row, column] * table[row + 1, taken | 1 << column]
                if not taken >> column & 1 and onward > top:
                    best, top = column, onward
                weights[row, column] = 0.0
            if best >= 0:
                weights[row, best], taken = 1.0, taken | 1 << best
        return
    # The flow is the earlier rows' weight by the subset that they take, over the total. Two rows take turns.
    for run in range(0, 1 << columns, RUN):
        store_run(flow, 0, run, 0.0)
    flow[0, 0] = 1.0 / table[0, 0]
    for row in range(rows):
        old, new = row & 1, ~row & 1
        first = second = third = zeros_run(flow)
        for run in range(0, 1 << columns, RUN):
            so_far, later = load_run(flow, old, run), load_run(table, row + 1, run)
            one, two, three = without_each(so_far)
            one, two, three = one * weights[row, 0], two * weights[row, 1], three * weights[row, 2]
            first, second, third = first + one * later, second + two * later, third + three * later
            store_run(flow, new, run, so_far + one + two + three)
        weights[row, 0], weights[row, 1], weights[row, 2] = across(first), across(second), across(third)
        for column in range(FEWEST, columns):
            share, bit = zeros_run(flow), 1 << column
            for run in range(0, 1 << columns, RUN):
                if run & bit:
                    through = weights[row, column] * load_run(flow, old, run - bit)
                    store_run(flow, new, run, load_run(flow, new, run) + through)
                    share += through * load_run(table, row + 1, run)
            weights[row, column] = across(share)

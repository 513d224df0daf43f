"""One recursion over matchings, for labels and words, and for events and predicates.

Each row takes one column or none, and no column is taken twice. A matching weighs the product of its
`weights[row, column]`, times `final[subset]` of the columns that it takes. Rows are added one at a time,
so the work is rows x columns x 2^columns. With `maximise`, maxima replace the sums.
"""

import numpy as np

from lsrl_ppl.inference.learner.labelings import inlined


@inlined
def total(
    weights: np.ndarray, rows: int, columns: int, final: np.ndarray, table: np.ndarray, maximise: bool
) -> float:
    """The weight of all matchings. `table[row, subset]` keeps that from `row` on, with `subset` taken."""
    subsets = 1 << columns
    for subset in range(subsets):
        table[rows, subset] = final[subset]
    for row in range(rows - 1, -1, -1):
        for subset in range(subsets):
            table[row, subset] = table[row + 1, subset]
        for column in range(columns):
            weight, bit = weights[row, column], 1 << column
            if weight > 0.0:
                for other in range(subsets >> 1):
                    # Each subset without the column: the bits of `other`, with a gap at the column's.
                    without = np.uint32(other + (other & -bit))
                    onward = weight * table[row + 1, np.uint32(without + bit)]
                    table[row, without] = (
                        max(table[row, without], onward) if maximise else table[row, without] + onward
                    )
    return table[0, 0]


@inlined
def shares(
    weights: np.ndarray, rows: int, columns: int, table: np.ndarray, flow: np.ndarray, maximise: bool
) -> None:
    """After `total`, replace each weight by the share of matchings that use it: with `maximise`, 1 or 0."""
    subsets = 1 << columns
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
    for subset in range(subsets):
        flow[0, subset] = (subset == 0) / table[0, 0]
    for row in range(rows):
        for subset in range(subsets):
            flow[1, subset] = flow[0, subset]
        for column in range(columns):
            weight, bit, share = weights[row, column], 1 << column, 0.0
            if weight > 0.0:
                for other in range(subsets >> 1):
                    without = np.uint32(other + (other & -bit))
                    through = weight * flow[1, without]
                    flow[0, np.uint32(without + bit)] += through
                    share += through * table[row + 1, np.uint32(without + bit)]
            weights[row, column] = share

"""How well word clusters match gold tags."""

from collections.abc import Sequence

import numpy as np


def contingency(rows: Sequence | np.ndarray, columns: Sequence | np.ndarray) -> np.ndarray:
    """Counts of each pair of labels: [distinct rows, distinct columns]."""
    row, column = (np.unique(labels, return_inverse=True)[1] for labels in (rows, columns))
    table = np.zeros((row.max() + 1, column.max() + 1))
    np.add.at(table, (row, column), 1)
    return table


def many_to_one(table: np.ndarray) -> float:
    """Accuracy when each cluster (row) is read as its commonest tag (column)."""
    return float(table.max(1).sum() / table.sum())


def variation_of_information(table: np.ndarray) -> float:
    """H(clusters | tags) + H(tags | clusters), in bits."""
    return 2 * _entropy(table) - _entropy(table.sum(0)) - _entropy(table.sum(1))


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())

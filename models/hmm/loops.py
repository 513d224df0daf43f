"""The steps of `rows.py` as compiled loops, which visit each row once."""

import numpy as np

from lsrl_ppl.compiling import compiler

_loop = compiler(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@_loop
def emit(forward: np.ndarray, emissions: np.ndarray, words: np.ndarray, scales: np.ndarray) -> None:
    for row in range(len(forward)):
        word, total = np.uint32(words[row]), forward.dtype.type(0)
        for state in range(forward.shape[1]):
            total += forward[row, state] * emissions[word, state]
        scales[row], inverse = total, forward.dtype.type(1) / total
        for state in range(forward.shape[1]):
            forward[row, state] *= emissions[word, state] * inverse


@_loop
def send(
    forward: np.ndarray,
    backward: np.ndarray,
    ends: np.ndarray,
    emissions: np.ndarray,
    words: np.ndarray,
    scales: np.ndarray,
) -> None:
    for row in range(len(forward)):
        word, end, inverse = np.uint32(words[row]), ends[row], forward.dtype.type(1) / scales[row]
        for state in range(forward.shape[1]):
            below = backward[row, state] + end
            forward[row, state] *= below
            backward[row, state] = below * emissions[word, state] * inverse


@_loop
def sum_groups(rows: np.ndarray, order: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> np.ndarray:
    groups = np.empty(len(order), np.uint32)
    for group in range(len(starts)):
        for place in range(starts[group], starts[group + 1] if group + 1 < len(starts) else len(order)):
            groups[order[place]] = group
    # The rows are read as they lie in memory, since there are many more of them than of sums.
    for row, own in enumerate(groups):
        for state in range(rows.shape[1]):
            sums[own, state] += rows[row, state]
    return sums

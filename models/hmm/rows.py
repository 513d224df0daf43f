"""What the kernel does to a matrix of rows, each step in the library that is quickest at it on its device.

On the CPU the kernel holds numpy's views of its tensors. Calls on them cost less, and numpy's BLAS is up to
twice as fast as torch's on narrow matrices. The steps between products are loops that visit each row once.
On a GPU it holds the tensors.
"""

from typing import Any

import numpy as np
import torch

from lsrl_ppl.compiling import compiler

# A numpy array or a torch tensor. Indexing and arithmetic operators mean the same for both.
Rows = Any
# From this many rows, slabs repay their cutting.
TALL = 128
# With AVX-512, OpenBLAS skips copying the operands of a product of up to this many multiplications.
SMALL_PRODUCT = 1_000_000

_loop = compiler(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


def as_rows(tensor: torch.Tensor) -> Rows:
    return tensor.numpy() if tensor.is_cpu else tensor


def as_tensor(rows: Rows) -> torch.Tensor:
    return torch.from_numpy(rows) if isinstance(rows, np.ndarray) else rows


def multiply(left: Rows, right: Rows, out: Rows) -> Rows:
    """The matrix product, written to the contiguous `out`. BLAS takes a tall one in slabs."""
    if not isinstance(left, np.ndarray):
        return torch.mm(left, right, out=out)
    height = SMALL_PRODUCT // right.size
    if not TALL <= height < len(left):
        return np.matmul(left, right, out=out)
    cut = len(left) // height * height
    slabs, slabs_out = (rows[:cut].reshape(-1, height, rows.shape[1]) for rows in (left, out))
    np.matmul(slabs, right, out=slabs_out)
    np.matmul(left[cut:], right, out=out[cut:])
    return out


def emit(forward: Rows, emissions: Rows, words: Rows, scales: Rows) -> None:
    """Multiply each row by its word's emissions, and move its sum to `scales`."""
    if isinstance(forward, np.ndarray):
        _emit(forward, emissions, words, scales)
    else:
        forward *= take(emissions, words)
        forward /= torch.sum(forward, 1, out=scales)[:, None]


def send(forward: Rows, backward: Rows, ends: Rows, emissions: Rows, words: Rows, scales: Rows) -> None:
    """Add `ends` to `backward`. Then `forward` becomes their product, and `backward` the message upwards."""
    if isinstance(forward, np.ndarray):
        _send(forward, backward, ends, emissions, words, scales)
    else:
        backward += ends[:, None]
        forward *= backward
        backward *= take(emissions, words) / scales[:, None]


def take(rows: Rows, which: Rows) -> Rows:
    """`rows[which]`."""
    return rows.take(which, 0) if isinstance(rows, np.ndarray) else rows.index_select(0, which)


def zeros_like(rows: Rows) -> Rows:
    return np.zeros(rows.shape, rows.dtype) if isinstance(rows, np.ndarray) else torch.zeros_like(rows)


def sum_groups(rows: Rows, order: Rows, starts: Rows) -> Rows:
    """The sum of each group of `rows[order]`. Unlike `index_add_`, it adds in a fixed order."""
    if isinstance(rows, np.ndarray):
        return _sum_groups(rows, order, starts, np.zeros((len(starts), rows.shape[1]), rows.dtype))
    return torch.embedding_bag(rows, order, starts)[0]


@_loop
def _emit(forward: np.ndarray, emissions: np.ndarray, words: np.ndarray, scales: np.ndarray) -> None:
    for row in range(len(forward)):
        word, total = np.uint32(words[row]), forward.dtype.type(0)
        for state in range(forward.shape[1]):
            total += forward[row, state] * emissions[word, state]
        scales[row], inverse = total, forward.dtype.type(1) / total
        for state in range(forward.shape[1]):
            forward[row, state] *= emissions[word, state] * inverse


@_loop
def _send(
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
def _sum_groups(rows: np.ndarray, order: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> np.ndarray:
    groups = np.empty(len(order), np.uint32)
    for group in range(len(starts)):
        for place in range(starts[group], starts[group + 1] if group + 1 < len(starts) else len(order)):
            groups[order[place]] = group
    # The rows are read as they lie in memory, since there are many more of them than of sums.
    for row, own in enumerate(groups):
        for state in range(rows.shape[1]):
            sums[own, state] += rows[row, state]
    return sums

"""What the kernel does to a matrix of rows, each step in the library that is quickest at it on its device.

On the CPU the kernel holds numpy's views of its tensors. Calls on them cost less, and numpy's BLAS is up to
twice as fast as torch's on narrow matrices. On a GPU it holds the tensors.
"""

from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
import torch

# A numpy array or a torch tensor. Indexing and arithmetic operators mean the same for both.
Rows = Any
# From this many rows, slabs repay their cutting, and compiled loops the import of numba.
TALL = 128
# With AVX-512, OpenBLAS skips copying the operands of a product of up to this many multiplications.
SMALL_PRODUCT = 1_000_000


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


def crossed(left: Rows, right: Rows) -> Rows:
    """`left.T @ right`. With so small a result, numpy's operator would not let other threads run."""
    return np.dot(left.T, right) if isinstance(left, np.ndarray) else left.T @ right


def emit(forward: Rows, emissions: Rows, words: Rows, scales: Rows) -> None:
    """Multiply each row by its word's emissions, and move its sum to `scales`."""
    if loops := _loops_for(forward):
        loops.emit(forward, emissions, words, scales)
    else:
        forward *= take(emissions, words)
        scales[:] = forward.sum(1)
        forward /= scales[:, None]


def send(forward: Rows, backward: Rows, ends: Rows, emissions: Rows, words: Rows, scales: Rows) -> None:
    """Add `ends` to `backward`. Then `forward` becomes their product, and `backward` the message upwards."""
    if loops := _loops_for(forward):
        loops.send(forward, backward, ends, emissions, words, scales)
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
    if loops := _loops_for(rows):
        return loops.sum_groups(rows, order, starts, np.zeros((len(starts), rows.shape[1]), rows.dtype))
    return as_rows(torch.embedding_bag(as_tensor(rows), as_tensor(order), as_tensor(starts))[0])


def _loops_for(rows: Rows) -> ModuleType | None:
    return _loops() if isinstance(rows, np.ndarray) and len(rows) >= TALL else None


@cache
def _loops() -> ModuleType:
    from lsrl_ppl.models.hmm import loops

    return loops

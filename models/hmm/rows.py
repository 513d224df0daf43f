"""What the kernel does to a matrix of rows, each step in the library that is quickest at it on its device.

On the CPU the kernel holds numpy's views of its tensors. Calls on them cost less, and numpy's BLAS is up to
twice as fast as torch's on narrow matrices. On a GPU it holds the tensors.
"""

from typing import Any

import numpy as np
import torch

# A numpy array or a torch tensor. Indexing and arithmetic operators mean the same for both.
Rows = Any
# From this many rows, torch's quicker loops repay its dearer calls, and slabs repay their cutting.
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


def scale(rows: Rows, column: Rows) -> Rows:
    """Multiply each row by its own number, in place."""
    if len(rows) < TALL:
        rows *= column
    else:
        as_tensor(rows).mul_(as_tensor(column))
    return rows


def take(rows: Rows, which: Rows) -> Rows:
    """`rows[which]`."""
    return rows.take(which, 0) if isinstance(rows, np.ndarray) else rows.index_select(0, which)


def zeros_like(rows: Rows) -> Rows:
    return np.zeros(rows.shape, rows.dtype) if isinstance(rows, np.ndarray) else torch.zeros_like(rows)


def sum_groups(rows: Rows, order: Rows, starts: Rows) -> Rows:
    """The sum of each group of `rows[order]`. Unlike `index_add_`, it adds in a fixed order."""
    return as_rows(torch.embedding_bag(as_tensor(rows), as_tensor(order), as_tensor(starts))[0])

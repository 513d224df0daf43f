"""The vectors of the compiled loops, against numpy."""

import numba
import numpy as np
import pytest

from lsrl_ppl.inference.lanes import (
    BLOCK,
    across,
    exp,
    leading,
    load,
    load_over,
    over_root,
    store,
    store_over,
)


@numba.njit
def add_to_row(array, row, change, count):
    own = leading(load(change, 0, 0), count)
    store_over(array, row, 0, load_over(array, row, 0) + own)
    return across(load_over(array, row, 0))


@numba.njit
def functions(values, found):
    store(found, 0, 0, exp(load(values, 0, 0)))
    store(found, 1, 0, over_root(load(values, 0, 0), load(values, 1, 0)))
    store(found, 2, 0, min(max(load(values, 0, 0), -1.0), 2) / 4 - 1 + 2 * load(values, 1, 0))


@pytest.mark.parametrize("width", [1, 3, 8, 20, BLOCK])
def test_a_block_neither_reads_nor_writes_past_its_array(width):
    change = np.arange(1, BLOCK + 1, dtype=np.float32)[None]
    for row in range(5):
        room = np.ones(5 * width + BLOCK, np.float32)
        array, expected = room[: 5 * width].reshape(5, width), room.copy()
        expected[row * width : 5 * width][:BLOCK] += change[0, : (5 - row) * width]
        assert add_to_row(array, row, change, BLOCK) == expected[row * width : 5 * width][:BLOCK].sum()
        assert (room == expected).all()


def test_only_the_leading_lanes_are_added():
    array = np.zeros((3, 20), np.float32)
    add_to_row(array, 1, np.full((1, BLOCK), np.inf, np.float32), 7)
    assert np.flatnonzero(array).tolist() == list(range(20, 27))


def test_the_functions_are_numpys_to_single_precision():
    rng, found = np.random.default_rng(0), np.empty((3, BLOCK), np.float32)
    for scale in (1e-3, 1, 10, 80) * 10:
        values = np.float32([rng.uniform(-scale, scale, BLOCK), rng.uniform(2, 100 + scale, BLOCK)])
        functions(values, found)
        one, other = values.astype(float)
        expected = np.exp(one), one / np.sqrt(other), one.clip(-1, 2) / 4 - 1 + 2 * other
        np.testing.assert_allclose(found, expected, rtol=5e-7)

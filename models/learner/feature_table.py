"""Finding the rows of many features at once, without spelling out their names.

A name is its template's values, joined by `&`. Its key is a polynomial, modulo 2^64, in the digests of the
pieces between those marks. So it follows from the values alone, and two names share one only by a fluke.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from lsrl_ppl.models.learner.heard import Labels

_BASE, _MODULUS = 0x9E3779B97F4A7C15, 2**64
# So many buckets for each key leave few keys behind another in theirs.
_SPARSENESS = 8


class FeatureTable:
    """The `rows` of one template's features, by what follows `template=`. Any other has the row `unseen`."""

    def __init__(self, rows: Mapping[str, int], unseen: int) -> None:
        keys = np.array([*(_term(name)[1] for name in rows), _MODULUS - 1], np.uint64)
        order, bits = keys.argsort(), (_SPARSENESS * len(keys)).bit_length()
        self.keys, self.rows = keys[order], np.array([*rows.values(), unseen], np.int32)[order]
        self.unseen, self.shift = np.int32(unseen), np.uint64(64 - bits)
        self.bucket_start = self.keys.searchsorted(np.arange(2**bits, dtype=np.uint64) << self.shift)

    def find(self, columns: Sequence[Labels]) -> np.ndarray:
        """The row of each part's combination of values."""
        ids, shape = [column.ids.numpy() for column in columns], [len(column.names) for column in columns]
        if math.prod(shape) > len(ids[0]):
            return self._rows_at(columns, ids)
        # There are fewer combinations than parts, so each is looked up once.
        cell = ids[0]
        for own, size in zip(ids[1:], shape[1:], strict=True):
            cell = cell * size + own
        return self._rows_at(columns, np.indices(shape, sparse=True)).take(cell)

    def _rows_at(self, columns: Sequence[Labels], ids: Sequence[np.ndarray]) -> np.ndarray:
        keys = _terms(tuple(columns[0].names))[1].take(ids[0])
        for column, own in zip(columns[1:], ids[1:], strict=True):
            scale, addend = _terms(tuple(column.names))
            keys = keys * scale.take(own) + addend.take(own)
        keys = keys.ravel()
        place = self.bucket_start.take((keys >> self.shift).view(np.int64))
        behind = np.flatnonzero(self.keys.take(place) < keys)
        place[behind] = self.keys.searchsorted(keys[behind])
        return np.where(self.keys.take(place) == keys, self.rows.take(place), self.unseen)


def _term(value: str) -> tuple[int, int]:
    """Appending the value multiplies a key by the first number, and adds the second. A blank is left out."""
    scale, addend = 1, 0
    for piece in value.split("&") if value else ():
        scale, addend = scale * _BASE % _MODULUS, (addend * _BASE + _digest(piece)) % _MODULUS
    return scale, addend


@lru_cache(maxsize=32)
def _terms(values: tuple[str, ...]) -> np.ndarray:
    return np.array(list(map(_recent_term, values)), np.uint64).T.copy()


_recent_term = lru_cache(maxsize=2**15)(_term)


@lru_cache(maxsize=2**15)
def _digest(piece: str) -> int:
    return int.from_bytes(blake2b(piece.encode(errors="surrogatepass"), digest_size=8).digest())

"""Unlabelled utterances, packed into arrays so that tens of millions of tokens fit in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np


@dataclass(frozen=True, eq=False)
class Text:
    """`ids[offsets[i]:offsets[i + 1]]` are utterance i's words, as indices into `types`."""

    types: tuple[str, ...]
    ids: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, utterances: Iterable[Sequence[str]]) -> Text:
        listed = list(utterances)
        index: dict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(index.__getitem__, chain.from_iterable(listed)), np.int32)
        return cls(tuple(index), ids, offsets_of(np.fromiter(map(len, listed), np.int64)))

    @classmethod
    def join(cls, texts: Iterable[Text]) -> Text:
        index: dict[str, int] = defaultdict(count().__next__)
        ids, lengths = [np.empty(0, np.int32)], [np.empty(0, np.int64)]
        for text in texts:
            ids.append(np.fromiter(map(index.__getitem__, text.types), np.int32)[text.ids])
            lengths.append(text.lengths)
        return cls(tuple(index), np.concatenate(ids), offsets_of(np.concatenate(lengths)))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        for start, end in zip(self.offsets[:-1].tolist(), self.offsets[1:].tolist(), strict=True):
            yield tuple(map(self.types.__getitem__, self.ids[start:end].tolist()))

    def take(self, utterances: np.ndarray) -> Text:
        """The utterances at these indices, in this order."""
        starts = self.offsets[utterances]
        lengths = self.offsets[utterances + 1] - starts
        return Text(self.types, self.ids[ranges(starts, lengths)], offsets_of(lengths))


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of these runs starts when they lie end to end, then their total."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def owners_of(lengths: np.ndarray) -> np.ndarray:
    """For each row of these runs, end to end, the run that it is in."""
    return np.repeat(np.arange(len(lengths)), lengths)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)

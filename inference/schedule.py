"""What online learners share: the order of sentences, the stages of features, and averaging."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.learner.design import Parameters


@dataclass(frozen=True)
class Schedule:
    """`stages` gives the epoch, from 0, at which each role template comes in.

    `averaged` reports late weights' mean, which leaves out those of the first `settling` sentences of the
    late epochs, for up to half of them. The last `own` templates are a model file's. Sentences before the
    `first` were learned from already, and are passed over.
    """

    epochs: int
    stages: tuple[int, ...]
    averaged: bool
    in_order: bool = False
    own: int = 0
    first: int = 0
    settling: int = 0

    @cached_property
    def starts(self) -> np.ndarray:
        """With few epochs the early stages are skipped, so that every feature is trained."""
        stages = np.array(self.stages, int)
        return np.maximum(stages - max(0, stages.max(initial=0) + 1 - self.epochs), 0)

    @property
    def settled(self) -> int:
        """The first epoch whose weights can be in the mean."""
        return max(self.epochs // 2, self.starts.max(initial=0)) if self.averaged else self.epochs - 1

    def active(self, features: np.ndarray, epoch: int) -> np.ndarray:
        """The columns of `features` that have come in."""
        return features if (self.starts <= epoch).all() else features.compress(self.starts <= epoch, 1)

    def haste(self, epoch: int) -> float:
        """An early stage has few templates. With larger steps it settles before the others come in.

        A model file's templates do not count, or even one of pure noise would improve the fit.
        """
        stock = self.starts[: len(self.starts) - self.own]
        return math.sqrt(max(len(stock), 1) / max(int((stock <= epoch).sum()), 1))

    def run[Weights: Parameters](
        self, usable: np.ndarray, rng: np.random.Generator, epoch: Callable[[int, np.ndarray], Weights]
    ) -> Iterator[Weights]:
        """Yield the weights after each `epoch`, which is given its number and its order of sentences."""
        sentences, mean = self.first + np.flatnonzero(usable[self.first :]), dict[str, np.ndarray]()
        wait = min(self.settling // max(len(sentences), 1), (self.epochs - self.settled) // 2)
        for number in range(self.epochs):
            now = epoch(number, sentences if self.in_order else rng.permutation(sentences))
            if not all(np.isfinite(values).all() for values in vars(now).values()):
                raise LsrlError(
                    f"the weights overflowed in epoch {number + 1}; a prior's scale or a factor is too large"
                )
            averaged = number - self.settled - wait + 1
            mean = {
                name: _towards(mean[name], values, 1 / averaged) if averaged > 1 else values.copy()
                for name, values in vars(now).items()
            }
            yield replace(now, **mean)


def _towards(old: np.ndarray, new: np.ndarray, share: float) -> np.ndarray:
    """With one new array, since there may be many millions of weights."""
    moved = np.asarray(new - old)
    moved *= float(share)
    moved += old
    return moved

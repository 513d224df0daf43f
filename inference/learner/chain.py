"""Exact decoding by dynamic programming, for a program with no standing factors.

Arguments come in sentence order, so for one predicate and one number of arguments a structure is a
chain of parts at rising positions. The work grows as the square of the sentence's length.
"""

from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.corpus.text import ranges
from lsrl_ppl.inference.learner.decode import Decoded, Scores
from lsrl_ppl.models.learner.design import Parameters
from lsrl_ppl.models.learner.space import NO_PART, PATTERNS, SLOTS, Space, argument_parts


@dataclass(frozen=True)
class ChainSearch:
    space: Space

    def best(self, scores: Scores, joint: bool, soft: bool) -> Decoded:
        part = scores.part + torch.from_numpy(scores.role).amax(-1).numpy() if joint else scores.part
        totals, parts = _best_chains(self.space, scores.predicate, part)
        return Decoded(totals, parts, scores.role.take(parts, axis=0).argmax(-1))

    def marginals(self, scores: Scores, parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
        probability, shares = _chain_marginals(self.space, scores.predicate, scores.part)
        return probability, torch.from_numpy(scores.role).softmax(-1).numpy() * shares[:, None].astype(
            np.float32
        )


def _best_chains(
    space: Space, predicate_scores: np.ndarray, part_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's best score as predicate, and its structure's argument parts: [candidates, 4]."""
    scores = np.full(len(space.candidates), -np.inf)
    chosen = np.full((len(space.candidates), SLOTS), NO_PART)
    for group in _groups(space):
        grid, numbers = group.grid(part_scores, -np.inf), group.grid(np.arange(len(part_scores)), NO_PART)
        rows = np.arange(len(grid))
        for count, patterns in _chains(group.size, space.most):
            forward = _recursion(grid[:, patterns], np.maximum)
            total = forward[:, -1].max(-1) + predicate_scores[SLOTS * group.candidates + count - 1]
            better = total > scores[group.candidates]
            winners = group.candidates[better]
            scores[winners] = total[better]
            limit = np.full(len(grid), group.size)
            for rank in reversed(range(count)):
                limit = np.where(np.arange(group.size) < limit[:, None], forward[:, rank], -np.inf).argmax(-1)
                chosen[winners, rank] = numbers[rows, patterns.start + rank, limit][better]
    return scores, chosen


def _chain_marginals(
    space: Space, predicate_scores: np.ndarray, part_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's probability as predicate, and each part's given its predicate."""
    probability, shares = np.zeros(len(space.candidates)), np.zeros(len(part_scores))
    for group in _groups(space):
        grid = group.grid(part_scores, -np.inf)
        through = np.full_like(grid, -np.inf)
        total = np.full(len(grid), -np.inf)
        for count, patterns in _chains(group.size, space.most):
            chain, own = grid[:, patterns], predicate_scores[SLOTS * group.candidates + count - 1]
            forward = _recursion(chain, np.logaddexp)
            backward = _recursion(chain[:, ::-1, ::-1], np.logaddexp)[:, ::-1, ::-1]
            through[:, patterns] = forward + backward - np.nan_to_num(chain, neginf=0) + own[:, None, None]
            total = np.logaddexp(total, np.logaddexp.reduce(forward[:, -1], -1) + own)
        by_sentence = total.reshape(-1, group.size)
        probability[group.candidates] = np.exp(
            by_sentence - np.logaddexp.reduce(by_sentence, 1, keepdims=True)
        ).ravel()
        shares[group.parts] = np.exp(group.values(through - total[:, None, None]))
    return probability, shares


def _recursion(chain: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """The combined score of the chain's ranks so far, ending at each position: [rows, ranks, positions]."""
    forward = chain.copy()
    for rank in range(1, chain.shape[1]):
        forward[:, rank, 0] = -np.inf
        forward[:, rank, 1:] += combine.accumulate(forward[:, rank - 1, :-1], axis=-1)
    return forward


def _chains(size: int, most: int) -> list[tuple[int, slice]]:
    starts = [(count, PATTERNS.index((0, count))) for count in range(1, min(most, size - 1) + 1)]
    return [(count, slice(start, start + count)) for count, start in starts]


class _Group:
    """The sentences with `size` candidates, whose parts fit one grid [predicates, patterns, arguments]."""

    def __init__(self, space: Space, size: int) -> None:
        sentences = np.flatnonzero(space.sizes == size)
        self.size, self.shape = size, (size, len(PATTERNS), size)
        self.cells = np.ravel_multi_index(tuple(argument_parts(size, space.most).T), self.shape)
        self.candidates = ranges(space.candidate_start[sentences], space.sizes[sentences])
        self.parts = space.part_start[sentences, None] + np.arange(len(self.cells))

    def grid(self, values: np.ndarray, missing: float) -> np.ndarray:
        grid = np.full((len(self.parts), np.prod(self.shape)), missing, values.dtype)
        grid[:, self.cells] = values[self.parts]
        return grid.reshape(-1, *self.shape[1:])

    def values(self, grid: np.ndarray) -> np.ndarray:
        return grid.reshape(len(self.parts), -1)[:, self.cells]


def _groups(space: Space) -> list[_Group]:
    return [_Group(space, size) for size in np.unique(space.sizes[space.sizes > 1]).tolist()]

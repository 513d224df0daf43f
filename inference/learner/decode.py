"""Reading new sentences: for each candidate predicate, its best structure and roles.

Algorithm 2's structure classifier picks h, and its role classifier then picks y. Algorithm 1 picks the
pair with the best role score. The marginal learner sums over all readings, and then picks the one
that it expects to score best: each argument gains its probability of being right, less WORTH.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from lsrl_ppl.corpus.text import offsets_of, ranges
from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.models.learner.design import Design, Parameters, linear_scores
from lsrl_ppl.models.learner.space import NO_PART, SLOTS, Space, structures

# A prediction raises the expected F1 when its chance of being right exceeds about half of that F1.
WORTH = 0.33


@dataclass(frozen=True)
class Scores:
    """The score of each predicate part, of each argument part, and of each argument part's roles."""

    predicate: np.ndarray
    part: np.ndarray
    role: np.ndarray


@dataclass(frozen=True)
class Decoded:
    """Arrays over candidates, each taken as the predicate. `scores` is -inf where it cannot be.

    `parts` and `roles` are [candidates, 4], with NO_PART in an empty slot. A probabilistic learner also
    gives the `probability` of the predicate, and given that, the `chances` of each argument with its role.
    """

    scores: np.ndarray
    parts: np.ndarray
    roles: np.ndarray
    probability: np.ndarray | None = None
    chances: np.ndarray | None = None


class Search(Protocol):
    """Exact maxima and sums over the readings of some sentences."""

    def best(self, scores: Scores, joint: bool, soft: bool) -> Decoded:
        """Roles count towards the choice of structure if `joint`. Without `soft`, only hard factors apply."""

    def marginals(self, scores: Scores, parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's probability as predicate, and given that, each part's with each role."""


def part_scores(design: Design, parameters: Parameters) -> Scores:
    u, w = torch.from_numpy(parameters.u), torch.from_numpy(parameters.w)
    predicate, part = (
        linear_scores(u, rows).double().numpy() for rows in (design.predicate, design.argument)
    )
    return Scores(predicate, part, linear_scores(w, design.role).numpy())


def decode(
    search: Search, design: Design, algorithm: Algorithm, parameters: Parameters, seed: int
) -> Decoded:
    space, scores = design.space, part_scores(design, parameters)
    if not algorithm.probabilistic:
        return search.best(
            _with_tie_breaks(scores, space, seed), joint=not algorithm.learns_structure, soft=True
        )
    probability, chances = role_chances(search, design, scores, parameters)
    gains = Scores(np.zeros_like(scores.predicate), np.full_like(scores.part, -WORTH), chances)
    best = (
        search.best(gains, joint=True, soft=False)
        if algorithm.minimum_risk
        else search.best(scores, joint=False, soft=True)
    )
    merit = np.where(best.scores > -np.inf, probability, -np.inf)
    return Decoded(merit, best.parts, best.roles, probability, chances[best.parts, best.roles].astype(float))


def best_roles(rows: torch.Tensor, w: np.ndarray, seed: int) -> np.ndarray:
    """The role that a perceptron gives each part with these rows of w, under no standing factor."""
    return (linear_scores(torch.from_numpy(w), rows).numpy() + _role_tie_breaks(w.shape[1], seed)).argmax(-1)


def role_chances(
    search: Search, design: Design, scores: Scores, parameters: Parameters
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's probability as predicate, and given that, each part's word's with each role."""
    space = design.space
    probability, part_roles = search.marginals(scores, parameters)
    # A word's role is summed over the noun patterns in which it can stand.
    predicate, argument, _ = space.part_table
    sizes = np.repeat(space.sizes, space.sizes)
    first = offsets_of(sizes)[:-1] - np.repeat(space.candidate_start[:-1], space.sizes)
    pair = torch.from_numpy(first[predicate] + argument)
    by_pair = torch.zeros(sizes.sum(), len(design.roles)).index_add_(0, pair, torch.from_numpy(part_roles))
    return probability, by_pair.index_select(0, pair).numpy()


def guess(space: Space, roles: int, seed: int) -> Decoded:
    """A structure drawn uniformly for each sentence, with roles drawn uniformly."""
    rng = np.random.default_rng(seed)
    scores, parts = np.full(len(space.candidates), -np.inf), np.full((len(space.candidates), SLOTS), NO_PART)
    for sentence in np.flatnonzero(space.sizes > 1):
        predicate, *arguments = rng.choice(structures(int(space.sizes[sentence]), space.most))
        candidate = space.candidate_start[sentence] + predicate // SLOTS
        scores[candidate] = 0
        parts[candidate] = [part + space.part_start[sentence] * (part != NO_PART) for part in arguments]
    return Decoded(scores, parts, rng.integers(roles, size=parts.shape))


def _with_tie_breaks(scores: Scores, space: Space, seed: int) -> Scores:
    """Add tiny random scores. A sentence gets the same ones wherever it stands."""
    parts, counts = np.random.default_rng(seed).spawn(2)[1], np.diff(space.part_start)
    part = scores.part + 1e-7 * parts.random(counts.max())[ranges(np.zeros_like(counts), counts)]
    return Scores(scores.predicate, part, scores.role + _role_tie_breaks(scores.role.shape[1], seed))


def _role_tie_breaks(roles: int, seed: int) -> np.ndarray:
    return 1e-5 * np.random.default_rng(seed).spawn(1)[0].random(roles, np.float32)

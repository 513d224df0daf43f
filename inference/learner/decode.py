"""Reading new sentences: for each candidate predicate, its best structure and roles.

The structure classifier picks h, and the role classifier then picks y. Algorithm 1, which has no
structure classifier, picks the pair with the best role score.
"""

from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.corpus.sentence import ROLES
from lsrl_ppl.corpus.text import ranges
from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.learner.chain import best_chains, chain_marginals
from lsrl_ppl.models.learner.design import Design, Parameters, linear_scores
from lsrl_ppl.models.learner.space import SLOTS, Space, structures


@dataclass(frozen=True)
class Decoded:
    """Arrays over candidates. `scores` is -inf where a word cannot be the predicate.

    `parts` and `roles` are [candidates, 4], with part -1 in an empty slot. A probabilistic learner
    also gives each candidate's `probability` of being the predicate, and `part_roles`, each argument
    part's probability of being present with each role, given its predicate.
    """

    scores: np.ndarray
    parts: np.ndarray
    roles: np.ndarray
    probability: np.ndarray | None = None
    part_roles: np.ndarray | None = None


def decode(design: Design, algorithm: Algorithm, parameters: Parameters, seed: int) -> Decoded:
    """Decode a program with no standing factors, exactly and at any length."""
    space, u, w = design.space, torch.from_numpy(parameters.u), torch.from_numpy(parameters.w)
    predicate_scores, part_scores = (
        linear_scores(u, rows).double().numpy() for rows in (design.predicate, design.argument)
    )
    part_noise, role_noise = tie_breaks(space, seed)
    if not algorithm.learns_structure:
        part_scores = part_scores + linear_scores(w, design.role).amax(-1).numpy()
    scores, parts = best_chains(space, predicate_scores, part_scores + part_noise)
    roles = (linear_scores(w, design.role[parts]).double().numpy() + role_noise).argmax(-1)
    if not algorithm.probabilistic:
        return Decoded(scores, parts, roles)
    totals, shares = chain_marginals(space, predicate_scores, part_scores)
    starts, sizes = space.candidate_start[:-1][space.sizes > 0], space.sizes[space.sizes > 0]
    probability = np.exp(
        totals - np.repeat(np.nan_to_num(np.logaddexp.reduceat(totals, starts), neginf=0), sizes)
    )
    part_roles = linear_scores(w, design.role).softmax(-1).numpy() * shares[:, None].astype(np.float32)
    return Decoded(scores, parts, roles, probability, part_roles)


def guess(space: Space, seed: int) -> Decoded:
    """A structure drawn uniformly for each sentence, with roles drawn uniformly."""
    rng = np.random.default_rng(seed)
    scores, parts = np.full(len(space.candidates), -np.inf), np.full((len(space.candidates), SLOTS), -1)
    for sentence in np.flatnonzero(space.sizes > 1):
        predicate, *arguments = rng.choice(structures(int(space.sizes[sentence]), space.most))
        candidate = space.candidate_start[sentence] + predicate // SLOTS
        scores[candidate] = 0
        parts[candidate] = [part + space.part_start[sentence] if part >= 0 else -1 for part in arguments]
    return Decoded(scores, parts, rng.integers(len(ROLES), size=parts.shape))


def tie_breaks(space: Space, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Tiny random scores for parts and for roles. A sentence gets the same ones wherever it stands."""
    roles, parts = np.random.default_rng(seed).spawn(2)
    counts = np.diff(space.part_start)
    return 1e-7 * parts.random(counts.max())[ranges(np.zeros_like(counts), counts)], 1e-7 * roles.random(
        len(ROLES)
    )

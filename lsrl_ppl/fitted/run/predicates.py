"""Each candidate's chance of being a predicate, and its readings as one, in one form for both structures.

A perceptron commits to its best reading. That is the limit of the same sums as its scores are scaled up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_expit, log_softmax

from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.inference.descriptions import EMPTY, Readings
from lsrl_ppl.inference.learner.decode import part_scores
from lsrl_ppl.inference.learner.enumerate import Enumeration
from lsrl_ppl.models.learner.space import NO_PART, SLOTS, structures

# What a perceptron's scores are multiplied by. Each choice outweighs those that it makes later.
ROLES, STRUCTURE, PREDICATE = 1e4, 1e7, 1e9


@dataclass(frozen=True)
class Predicates:
    """By candidate: the log chance that it `is_one`, that it `is_not`, and its `readings`."""

    is_one: np.ndarray
    is_not: np.ndarray
    readings: Callable[[int], Readings]

    @classmethod
    def of(cls, decoder: Decoder, trained: Trained) -> Predicates:
        recipe, decoded = decoder.assumptions.recipe, decoder.decode(trained)
        merits = decoder.merits(decoded)
        if not recipe.algorithm.probabilistic:
            odds = np.where(merits > -np.inf, -PREDICATE, -np.inf)
            odds[decoder.predicates(decoded, trained)] = PREDICATE
        elif recipe.events:
            odds = merits
        else:
            # Rounding must not make a candidate certain, or impossible.
            share = merits.clip(1e-12, 1 - 1e-12)
            odds = np.where(merits > -np.inf, np.log(share / (1 - share)), -np.inf)
        if not recipe.events:
            # With no other candidate there is no structure, but the word is a predicate with no arguments.
            odds[np.repeat(decoder.space.sizes, decoder.space.sizes) == 1] = 0.0
        return cls(
            log_expit(odds), log_expit(-odds), (_events if recipe.events else _nouns)(decoder, trained)
        )


def _events(decoder: Decoder, trained: Trained) -> Callable[[int], Readings]:
    lattice, scores = decoder.prepare(trained), part_scores(decoder.design, trained.parameters)
    role = scores.role.astype(float)
    odds = role[:, :-1] + (scores.part - role[:, -1] - lattice.no_role_bias)[:, None]
    if len(lattice.standing.roles):
        with np.errstate(divide="ignore"):
            odds += np.log(lattice.standing.roles)
    odds = np.pad(odds, ((0, 0), (0, 1))) * (
        1 if decoder.assumptions.recipe.algorithm.probabilistic else ROLES
    )

    def readings(candidate: int) -> Readings:
        parts = slice(*lattice.part_start[candidate : candidate + 2])
        once = tuple(lattice.standing.once.tolist())
        return Readings(np.zeros(1), lattice.part_token[None, parts], odds[None, parts], once)

    return readings


def _nouns(decoder: Decoder, trained: Trained) -> Callable[[int], Readings]:
    space, algorithm = decoder.space, decoder.assumptions.recipe.algorithm
    scores = part_scores(decoder.design, trained.parameters)
    role = (
        log_softmax(scores.role.astype(float), -1) if algorithm.probabilistic else scores.role.astype(float)
    )
    search = decoder.prepare(trained) if len(role) else None
    lattice: Any = search.lattice if isinstance(search, Enumeration) else None
    nothing = np.append(np.full(len(decoder.design.roles), -np.inf), 0.0)

    def readings(candidate: int) -> Readings:
        sentence = space.heard.sentence_of[space.candidates[candidate]]
        if space.sizes[sentence] == 1:
            return Readings(np.zeros(1), np.full((1, 1), EMPTY), nothing[None, None])
        rows = np.arange(*lattice.structure_start[sentence : sentence + 2]) if lattice else slice(None)
        local = (lattice.parts if lattice else structures(int(space.sizes[sentence]), space.most))[rows]
        predicate = local[:, 0] + SLOTS * space.candidate_start[sentence]
        own = predicate // SLOTS == candidate
        filled = local[own, 1:] != NO_PART
        parts = np.where(filled, local[own, 1:] + space.part_start[sentence], 0)
        weight, roles = scores.predicate[predicate[own]] + (scores.part[parts] * filled).sum(1), role[parts]
        if lattice:
            weight += lattice.standing[rows][own]
        if lattice and len(lattice.standing_roles):
            with np.errstate(divide="ignore"):
                roles += np.log(lattice.standing_roles[rows][own])
        if not algorithm.probabilistic:
            weight, roles = weight * (STRUCTURE if algorithm.learns_structure else ROLES), roles * ROLES
        roles = np.pad(roles, ((0, 0), (0, 0), (0, 1)), constant_values=-np.inf)
        return Readings(
            weight,
            np.where(filled, space.candidates[space.part_table[1][parts]], EMPTY),
            np.where(filled[..., None], roles, nothing),
            tuple(lattice.once.tolist()) if lattice else (),
        )

    return readings

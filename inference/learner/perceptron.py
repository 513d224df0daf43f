"""The chapter's Algorithms 1 and 2: online structured perceptrons with a margin and random tie-breaks."""

import numpy as np

from lsrl_ppl.compiling import inlined, small
from lsrl_ppl.inference.learner.labelings import best_labeling
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.scoring import Work, argument_count, fill_slots, score_roles, score_structures
from lsrl_ppl.models.learner.space import SLOTS

# The chapter's margin of 1 with a step of 1, in units of a tenth. Argmaxes do not depend on the unit, and
# this one lets priors and factors that are written as log odds carry weight.
MARGIN = 0.1
# Scores this close are tied: they differ only by the rounding of single-precision weights.
TIE = 1e-4
NOT_FOUND = -1


@inlined
def best_reading(
    lattice: Lattice, sentence: int, w: np.ndarray, work: Work, rng: np.random.Generator
) -> tuple[int, int]:
    """(h*, y*): the best structure and labeling that the feedback allows. Call `score_structures` first."""
    first, parts, labelings = lattice.structure_start[sentence], lattice.parts, lattice.labelings
    features, scores, ready = lattice.role_features, work.role, work.ready
    top, ties, best_structure, best = -np.inf, 0, NOT_FOUND, NOT_FOUND
    for structure in range(first, lattice.structure_start[sentence + 1]):
        start, end = lattice.labeling_start[structure], lattice.labeling_start[structure + 1]
        count = argument_count(parts, structure) if end > start else 0
        for slot in range(count):
            part = parts[structure, 1 + slot]
            if not ready[part]:
                score_roles(features, lattice.part_start[sentence] + part, w, scores, part)
                ready[part] = True
        base = work.structure[structure - first] + lattice.feedback[structure]
        for labeling in range(start, end):
            score = base + lattice.bonus[labeling]
            for slot in range(count):
                score += scores[parts[structure, 1 + slot], labelings[labeling, slot]]
            if score > top + TIE:
                top, ties, best_structure, best = score, 1, structure, labeling
            elif score > top - TIE:
                ties += 1
                if rng.random() * ties < 1:
                    best_structure, best = structure, labeling
    return best_structure, best


@small
def perceptron_steps(
    lattice: Lattice,
    order: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    u_step: np.ndarray,
    w_step: np.ndarray,
    work: Work,
    rng: np.random.Generator,
) -> None:
    """Update on each sentence of `order`. With `u_step` zero this is Algorithm 1, else Algorithm 2."""
    rival_roles = work.rival_roles
    for sentence in order:
        score_structures(lattice, sentence, u, work)
        structure, labeling = best_reading(lattice, sentence, w, work, rng)
        rival = _rival_structure(lattice, sentence, structure, work, rng)
        if rival != structure:
            _move_u(lattice, sentence, structure, u, u_step, 1.0)
            _move_u(lattice, sentence, rival, u, u_step, -1.0)

        roles = lattice.labelings[labeling]
        count, chosen = fill_slots(lattice, sentence, structure, w, work), 0.0
        for slot in range(count):
            chosen += work.slots[slot, roles[slot]]
            for role in range(w.shape[1]):
                work.slots[slot, role] += TIE * rng.random()
        if (
            best_labeling(work.slots, count, lattice.once, roles, rival_roles, work.room) + MARGIN
            < chosen + 5 * TIE
        ):
            continue
        for slot in range(count):
            if rival_roles[slot] != roles[slot]:
                for feature in lattice.role_features[
                    lattice.part_start[sentence] + lattice.parts[structure, 1 + slot]
                ]:
                    w[feature, roles[slot]] += w_step[feature, roles[slot]]
                    w[feature, rival_roles[slot]] -= w_step[feature, rival_roles[slot]]


def chosen_predicates(
    lattice: Lattice, order: np.ndarray, u: np.ndarray, w: np.ndarray, work: Work, rng: np.random.Generator
) -> np.ndarray:
    """The predicate of (h*, y*) for each sentence, as a number among all candidates."""
    _choose(lattice, order, u, w, work, rng, chosen := np.empty(len(order), np.int64))
    return chosen


@small
def _choose(
    lattice: Lattice,
    order: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    work: Work,
    rng: np.random.Generator,
    chosen: np.ndarray,
) -> None:
    for place, sentence in enumerate(order):
        score_structures(lattice, sentence, u, work)
        structure, _ = best_reading(lattice, sentence, w, work, rng)
        chosen[place] = (lattice.predicate_start[sentence] + lattice.parts[structure, 0]) // SLOTS


@inlined
def _rival_structure(
    lattice: Lattice, sentence: int, chosen: int, work: Work, rng: np.random.Generator
) -> int:
    """h': the best structure under u, where every one but `chosen` gets the margin."""
    first = lattice.structure_start[sentence]
    top, ties, best = -np.inf, 0, chosen
    for structure in range(first, lattice.structure_start[sentence + 1]):
        score = work.structure[structure - first] + (MARGIN if structure != chosen else 5 * TIE)
        if score > top + TIE:
            top, ties, best = score, 1, structure
        elif score > top - TIE:
            ties += 1
            if rng.random() * ties < 1:
                best = structure
    return best


@inlined
def _move_u(
    lattice: Lattice, sentence: int, structure: int, u: np.ndarray, step: np.ndarray, sign: float
) -> None:
    for feature in lattice.predicate_features[
        lattice.predicate_start[sentence] + lattice.parts[structure, 0]
    ]:
        u[feature] += sign * step[feature]
    for slot in range(argument_count(lattice.parts, structure)):
        for feature in lattice.argument_features[
            lattice.part_start[sentence] + lattice.parts[structure, 1 + slot]
        ]:
            u[feature] += sign * step[feature]

"""A sentence's log-likelihood, log Z(standing and feedback) - log Z(standing), and its gradient.

The gradient of each log Z is a marginal probability, so both sums add signed marginals to `work`.
The marginal learner, the posterior of the whole program and exact decoding all use these two functions.
"""

import numpy as np

from lsrl_ppl.compiling import NO, YES, inlined, pasted
from lsrl_ppl.inference.lanes import BLOCK, across, exp, leading, load, store, zeros
from lsrl_ppl.inference.learner.labelings import place_of_best, sum_labelings
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.scoring import Work, argument_count, score_roles
from lsrl_ppl.inference.rows import row_sum, scale_row, weigh_row

# A term below this share of its sum is dropped: the noise of one online step is far larger.
NEGLIGIBLE = 1e-5


@pasted
def log_likelihood(lattice: Lattice, sentence: int, w: np.ndarray, work: Work) -> float:
    """Call `score_structures` first. Afterwards the masses in `work` hold the gradient."""
    free_roles = len(lattice.standing_roles) == 0 and len(lattice.once) == 0
    return sum_with_feedback(lattice, sentence, w, work) - sum_standing(
        lattice, sentence, w, work, -1.0, free_roles, NEGLIGIBLE
    )


@inlined
def sum_with_feedback(lattice: Lattice, sentence: int, w: np.ndarray, work: Work) -> float:
    first, last = lattice.structure_start[sentence], lattice.structure_start[sentence + 1]
    parts, labelings, starts, exp_bonus = (
        lattice.parts,
        lattice.labelings,
        lattice.labeling_start,
        lattice.exp_bonus,
    )
    features, role, role_mass, ready, weight = (
        lattice.role_features,
        work.role,
        work.role_mass,
        work.ready,
        work.weight,
    )
    top, best = -np.inf, first
    for structure in range(first, last):
        allowed = starts[structure + 1] > starts[structure]
        weight[structure - first] = (
            work.structure[structure - first] + lattice.feedback[structure] if allowed else -np.inf
        )
        if weight[structure - first] > top:
            top, best = weight[structure - first], structure
    total, threshold = 0.0, -np.inf
    # The best structure goes first, so that the others can be dropped against its weight.
    for turn in range(last - first):
        structure = best + turn - (last - first) * (best + turn >= last)
        if not weight[structure - first] - top > threshold:
            weight[structure - first] = 0.0
            continue
        count, labeled = argument_count(parts, structure), 0.0
        for slot in range(count):
            part = parts[structure, 1 + slot]
            if not ready[part]:
                _softmax(features, lattice.part_start[sentence] + part, w, role, role_mass, part)
                ready[part] = True
        for labeling in range(starts[structure], starts[structure + 1]):
            labeled += exp_bonus[labeling] * _product(role, parts, structure, labelings, labeling, count)
        weight[structure - first] = np.exp(weight[structure - first] - top)
        total += weight[structure - first] * labeled
        if turn == 0:
            threshold = np.log(NEGLIGIBLE * total)
    for structure in range(first, last):
        share, mass = weight[structure - first] / total, 0.0
        if share > 0.0:
            count = argument_count(parts, structure)
            for labeling in range(starts[structure], starts[structure + 1]):
                term = (
                    share * exp_bonus[labeling] * _product(role, parts, structure, labelings, labeling, count)
                )
                mass += term
                for slot in range(count):
                    role_mass[parts[structure, 1 + slot], labelings[labeling, slot]] += term
            _add_mass(parts, structure, work.predicate_mass, work.part_mass, mass)
    return top + np.log(total)


@inlined
def sum_standing(
    lattice: Lattice,
    sentence: int,
    w: np.ndarray,
    work: Work,
    sign: float,
    skip_roles: bool,
    negligible: float,
) -> float:
    """Leaves each structure's probability in `work.weight`.

    With no standing factor on roles they sum to one and cancel from the gradient, so one may `skip_roles`.
    """
    first, last = lattice.structure_start[sentence], lattice.structure_start[sentence + 1]
    parts, factors, once, slots, table = (
        lattice.parts,
        lattice.standing_roles,
        lattice.once,
        work.slots,
        work.table,
    )
    features, role, role_mass, ready, weight = (
        lattice.role_features,
        work.role,
        work.role_mass,
        work.ready,
        work.weight,
    )
    best = first + place_of_best(work.structure[: last - first])
    top, total, threshold = work.structure[best - first], 0.0, -np.inf
    for turn in range(last - first):
        structure = best + turn - (last - first) * (best + turn >= last)
        weight[structure - first] = 0.0
        if work.structure[structure - first] - top > threshold:
            weight[structure - first], labeled = np.exp(work.structure[structure - first] - top), 1.0
            if not skip_roles:
                count = argument_count(parts, structure)
                for slot in range(count):
                    part = parts[structure, 1 + slot]
                    if not ready[part]:
                        _softmax(features, lattice.part_start[sentence] + part, w, role, role_mass, part)
                        ready[part] = True
                _weigh_slots(role, factors, parts, structure, slots)
                labeled = sum_labelings(slots, count, once, table, NO)
            total += weight[structure - first] * labeled
        if turn == 0:
            threshold = np.log(negligible * total)
    for structure in range(first, last):
        share, labeled = weight[structure - first] / total, 1.0
        if share > 0.0:
            if not skip_roles:
                count = argument_count(parts, structure)
                _weigh_slots(role, factors, parts, structure, slots)
                labeled = sum_labelings(slots, count, once, table, YES)
                for slot in range(count):
                    part = parts[structure, 1 + slot]
                    for block in range(0, role.shape[1], BLOCK):
                        own = sign * share * load(slots, slot, block)
                        store(role_mass, part, block, load(role_mass, part, block) + own)
            weight[structure - first] = share * labeled
            _add_mass(parts, structure, work.predicate_mass, work.part_mass, sign * share * labeled)
    return top + np.log(total)


@inlined
def through_softmax(role: np.ndarray, role_mass: np.ndarray, part: int) -> float:
    """Turn a part's masses into the gradient in its role scores, and return its squared length."""
    total, length = row_sum(role_mass, part), zeros(role_mass)
    for block in range(0, role.shape[1], BLOCK):
        own = load(role_mass, part, block) - total * load(role, part, block)
        store(role_mass, part, block, own)
        length += own * own
    return across(length)


@inlined
def _softmax(
    features: np.ndarray, row: int, w: np.ndarray, role: np.ndarray, role_mass: np.ndarray, part: int
) -> None:
    score_roles(features, row, w, role, part)
    top = -np.inf
    for each in range(w.shape[1]):
        top = max(top, role[part, each])
    for block in range(0, w.shape[1], BLOCK):
        store(role, part, block, leading(exp(max(load(role, part, block) - top, -80.0)), w.shape[1] - block))
        store(role_mass, part, block, 0.0)
    scale_row(role, part, 1.0 / row_sum(role, part))


@inlined
def _product(
    role: np.ndarray, parts: np.ndarray, structure: int, labelings: np.ndarray, labeling: int, count: int
) -> float:
    product = 1.0
    for slot in range(count):
        product *= role[np.uint32(parts[structure, 1 + slot]), np.uint8(labelings[labeling, slot])]
    return product


@inlined
def _weigh_slots(
    role: np.ndarray, factors: np.ndarray, parts: np.ndarray, structure: int, slots: np.ndarray
) -> None:
    own = factors[structure][: factors.shape[1] if len(factors) else 0]
    for slot in range(argument_count(parts, structure)):
        weigh_row(role, parts[structure, 1 + slot], own, slot, slots, slot)


@inlined
def _add_mass(
    parts: np.ndarray, structure: int, predicate_mass: np.ndarray, part_mass: np.ndarray, mass: float
) -> None:
    predicate_mass[parts[structure, 0]] += mass
    for slot in range(argument_count(parts, structure)):
        part_mass[parts[structure, 1 + slot]] += mass

"""A sentence's log-likelihood, log Z(standing, feedback and scene) - log Z(standing), and its gradient.

Every weight here is a ratio: a role's to that of no role, and a predicate's to that of not being one.
The gradient of each log Z is a marginal probability. With `maximise` the same code finds the best reading.
"""

import numpy as np

from lsrl_ppl.compiling import NO, YES, inlined, pasted, small
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.matching import shares, total
from lsrl_ppl.inference.events.scene import with_scene
from lsrl_ppl.inference.events.work import Work
from lsrl_ppl.inference.lanes import (
    BLOCK,
    across,
    exp,
    leading,
    load,
    load_over,
    prefetch,
    store,
    zeros,
)
from lsrl_ppl.inference.rows import row_sum, scale_row, weigh_row

# Log odds are held within this, so that the product of an event's twelve cannot overflow.
STEEPEST = 45.0


@small
def score(lattice: EventLattice, sentence: int, u: np.ndarray, w: np.ndarray, work: Work) -> None:
    """Start on a sentence: fill in the log odds of its predicates and roles."""
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    odds, features, none = work.odds, lattice.role_features, w.shape[1] - 1
    for candidate in range(first, last):
        work.predicate[candidate - first] = _sum_of(u, lattice.predicate_features, candidate)
    start = lattice.part_start[first]
    for part in range(lattice.part_start[last] - start):
        own, ahead = np.uint32(start + part), np.uint32(min(start + part + 2, len(features) - 1))
        for block in range(0, none + 1, BLOCK):
            summed = zeros(w)
            for template in range(features.shape[1]):
                summed += load_over(w, features[own, template], block)
                prefetch(w, features[ahead, template], block)
            store(odds, part, block, summed)
        shift = _sum_of(u, lattice.argument_features, own) - odds[part, none] - lattice.no_role_bias
        noun = lattice.part_token[own] - lattice.spoken
        for block in range(0, none, BLOCK):
            shifted = load(odds, part, block) + shift
            store(
                odds,
                part,
                block,
                shifted + load_over(lattice.salience, noun, block) if noun >= 0 else shifted,
            )


@small
def exponentiate(lattice: EventLattice, sentence: int, work: Work, normalised: bool) -> None:
    """Turn the roles' log odds into odds, with zeros from none's place on, and clear the masses."""
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    odds, start, roles = work.odds, lattice.part_start[first], len(work.left)
    for candidate in range(first, last):
        logged, product = 0.0, 1.0
        for part in range(lattice.part_start[candidate] - start, lattice.part_start[candidate + 1] - start):
            summed = zeros(odds)
            for block in range(0, odds.shape[1], BLOCK):
                own = leading(exp(min(max(load(odds, part, block), -STEEPEST), STEEPEST)), roles - block)
                store(odds, part, block, own)
                store(work.role_mass, part, block, 0.0)
                summed += own
            work.normaliser[part] = 1.0 + across(summed)
            logged, product = _times(logged, product, work.normaliser[part])
        base = work.predicate[candidate - first] - (logged + np.log(product) if normalised else 0.0)
        work.base[candidate - first], work.predicate_mass[candidate - first] = base, 0.0


@inlined
def as_predicate(lattice: EventLattice, first: int, candidate: int, work: Work, maximise: bool) -> float:
    """The candidate's log odds under the standing factors. Its pairs' odds become their chances, given that.

    With `maximise`, those are 1 for the best roles and 0 for the rest.
    """
    standing, odds, weights, roles = lattice.standing, work.odds, work.weights, len(work.left)
    offset, once = lattice.part_start[first], lattice.standing.once
    start, end = lattice.part_start[candidate] - offset, lattice.part_start[candidate + 1] - offset
    log_odds, product = work.base[candidate - first] + standing.by_count[candidate, 0], 1.0
    # Roles that may repeat are independent between words. The others are matched to the words.
    for part in range(start, end):
        weigh_row(odds, part, standing.roles, offset + part, odds, part)
        for place in range(len(once)):
            weights[part - start, place], odds[part, once[place]] = odds[part, once[place]], 0.0
        if maximise:
            free, best = 1.0, -1
            for role in range(roles):
                if odds[part, role] > free:
                    free, best = odds[part, role], role
                odds[part, role] = 0.0
            if best >= 0:
                odds[part, best] = 1.0
        else:
            free = 1.0 + row_sum(odds, part)
            scale_row(odds, part, 1.0 / free)
        for place in range(len(once)):
            weights[part - start, place] /= free
        log_odds, product = _times(log_odds, product, free)
    if len(once):
        for subset in range(1 << len(once)):
            work.table[end - start, subset] = 1.0
        log_odds += np.log(total(weights, end - start, len(once), work.table, maximise))
        shares(weights, end - start, len(once), work.table, work.flow, maximise)
        for part in range(start, end):
            rest = 1.0
            for place in range(len(once)):
                rest -= weights[part - start, place]
            scale_row(odds, part, rest)
            for place in range(len(once)):
                odds[part, once[place]] = weights[part - start, place]
    return log_odds + np.log(product)


@pasted
def log_likelihood(lattice: EventLattice, sentence: int, q: np.ndarray, work: Work) -> float:
    """Call `score` first. Afterwards the masses hold the gradient in the scores, with none's last."""
    exponentiate(lattice, sentence, work, YES)
    return with_scene(lattice, sentence, q, work, NO) + _less_standing(lattice, sentence, work)


@inlined
def _less_standing(lattice: EventLattice, sentence: int, work: Work) -> float:
    """-log Z(standing). Its marginals are taken from the masses."""
    value = 0.0
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    odds, mass, offset, roles = work.odds, work.role_mass, lattice.part_start[first], len(work.left)
    for candidate in range(first, last):
        parts = range(lattice.part_start[candidate] - offset, lattice.part_start[candidate + 1] - offset)
        for part in parts:
            for block in range(0, roles, BLOCK):
                store(work.softmax, part, block, load(odds, part, block) * (1.0 / work.normaliser[part]))
        log_odds = as_predicate(lattice, first, candidate, work, NO)
        unaided = 1.0 / (1.0 + np.exp(-log_odds))
        value -= np.logaddexp(0.0, log_odds)
        work.predicate_mass[candidate - first] -= unaided
        through_normaliser = work.predicate_mass[candidate - first]
        for part in parts:
            any_role = zeros(mass)
            for block in range(0, roles, BLOCK):
                own = load(mass, part, block) - unaided * load(odds, part, block)
                own -= through_normaliser * load(work.softmax, part, block)
                store(mass, part, block, own)
                any_role += own
            mass[part, roles] = -across(any_role)
    return value


@inlined
def _times(logged: float, product: float, factor: float) -> tuple[float, float]:
    """For a sum of logs of numbers from 1 up, kept as `logged` + log(`product`), since each log is slow."""
    product *= factor
    return (logged, product) if product < 1e200 else (logged + np.log(product), 1.0)


@inlined
def _sum_of(u: np.ndarray, features: np.ndarray, row: int) -> float:
    summed = 0.0
    for template in range(features.shape[1]):
        summed += u[np.uint32(features[row, template])]
    return summed

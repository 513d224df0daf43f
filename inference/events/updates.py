"""The three learners' updates on events, a sentence at a time."""

import numpy as np

from lsrl_ppl.compiling import NO, YES, compiled, inlined, small
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.likelihood import as_predicate, exponentiate, log_likelihood, score
from lsrl_ppl.inference.events.scene import with_scene
from lsrl_ppl.inference.events.work import Work, work_for
from lsrl_ppl.inference.lanes import (
    BLOCK,
    across,
    exp,
    load,
    load_over,
    over_root,
    prefetch,
    store,
    store_over,
    zeros,
)
from lsrl_ppl.inference.learner.perceptron import MARGIN, TIE
from lsrl_ppl.inference.rows import row_sum

# A pair whose gradient is smaller than this is not worth the visit to its weights.
SMALL = 1e-3

Pair = tuple[np.ndarray, np.ndarray]
_NONE = np.empty(0, np.float32), np.empty((0, 0), np.float32)


def marginal_steps(
    lattice: EventLattice,
    order: np.ndarray,
    weights: Pair,
    q: np.ndarray,
    steps: Pair,
    squares: Pair,
    work: Work,
) -> None:
    """AdaGrad: each weight moves by its step times its gradient, over the root of its `squares` so far."""
    _sweep(lattice, order, weights, q, weights, steps, squares, work, SMALL, np.empty(len(order)))


def add_gradient(
    lattice: EventLattice, order: np.ndarray, weights: Pair, q: np.ndarray, into: Pair, work: Work
) -> np.ndarray:
    """Each sentence's log-likelihood. The gradient of their sum is added `into` two arrays."""
    _sweep(lattice, order, weights, q, into, _NONE, _NONE, work, SMALL / 10, values := np.empty(len(order)))
    return values


def pointwise(
    lattice: EventLattice, sentences: np.ndarray, u: np.ndarray, w: np.ndarray, q: np.ndarray
) -> np.ndarray:
    """Each sentence's log-likelihood, or -inf where it has no reading."""
    return add_gradient(lattice, sentences, (u, w), q, _NONE, work_for(lattice, len(q)))


@small
def _sweep(
    lattice: EventLattice,
    order: np.ndarray,
    weights: Pair,
    q: np.ndarray,
    into: Pair,
    steps: Pair,
    squares: Pair,
    work: Work,
    least: float,
    values: np.ndarray,
) -> None:
    for place, sentence in enumerate(order):
        score(lattice, sentence, weights[0], weights[1], work)
        values[place] = log_likelihood(lattice, sentence, q, work)
        if len(into[1]) and values[place] > -np.inf:
            ascend(lattice, sentence, into, steps, squares, work, least)


@compiled
def shrink(
    weights: np.ndarray, mean: np.ndarray, variance: np.ndarray, step: np.ndarray, squares: np.ndarray
) -> None:
    """The prior's own gradient, for a whole epoch at once, in a step that cannot overshoot the mean."""
    for at in range(len(weights)):
        weights[at] -= (weights[at] - mean[at]) * step[at] / (step[at] + variance[at] * np.sqrt(squares[at]))


@small
def perceptron_steps(
    lattice: EventLattice,
    order: np.ndarray,
    weights: Pair,
    q: np.ndarray,
    steps: Pair,
    joint: bool,
    work: Work,
    rng: np.random.Generator,
) -> None:
    """Move towards (h*, y*), the best reading under the scene, and away from its rival with the margin.

    The rival's predicates are chosen by u and the roles together if `joint`, as in Algorithm 1. In
    Algorithm 2 they are chosen by u alone, and the roles are learned on the predicates of h*.
    """
    odds, mass, none = work.odds, work.role_mass, len(work.left)
    plain = steps[0][:0], steps[1][:0]
    for sentence in order:
        first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
        offset = lattice.part_start[first]
        score(lattice, sentence, weights[0], weights[1], work)
        for candidate in range(last - first):
            work.predicate[candidate] += TIE * rng.random()
        for part in range(lattice.part_start[last] - offset):
            tie = np.float32(TIE * rng.random())
            for block in range(0, none, BLOCK):
                store(odds, part, block, load(odds, part, block) + tie)
        exponentiate(lattice, sentence, work, NO)
        if with_scene(lattice, sentence, q, work, YES) == -np.inf:
            continue
        for candidate in range(first, last):
            parts = range(lattice.part_start[candidate] - offset, lattice.part_start[candidate + 1] - offset)
            chosen = work.predicate_mass[candidate - first]
            margin = MARGIN * (1 - 2 * chosen)
            for part in parts:
                has_role = row_sum(mass, part)
                for block in range(0, none, BLOCK):
                    cost = exp(MARGIN * (1 - has_role - load(mass, part, block)))
                    store(odds, part, block, load(odds, part, block) * cost)
                margin += MARGIN * has_role * joint
            with_roles = as_predicate(lattice, first, candidate, work, YES)
            alone = work.predicate[candidate - first] + lattice.standing.by_count[candidate, 0]
            rival = (with_roles if joint else alone) + margin > 0
            work.predicate_mass[candidate - first] -= rival
            for part in parts:
                for block in range(0, none, BLOCK):
                    away = load(odds, part, block) * (1.0 * rival if joint else chosen)
                    store(mass, part, block, load(mass, part, block) - away)
                mass[part, none] = -row_sum(mass, part)
        ascend(lattice, sentence, weights, steps, plain, work, SMALL)


@inlined
def ascend(
    lattice: EventLattice, sentence: int, weights: Pair, steps: Pair, squares: Pair, work: Work, least: float
) -> None:
    """Add the gradient in `work`, times `steps`. With no `squares` those are plain, and with none, ones."""
    (u, w), (u_step, w_step), (u_squares, w_squares) = weights, steps, squares
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    mass, features, start, none = (
        work.role_mass,
        lattice.role_features,
        lattice.part_start[first],
        w.shape[1] - 1,
    )
    for candidate in range(first, last):
        _move_u(
            lattice.predicate_features,
            candidate,
            work.predicate_mass[candidate - first],
            u,
            u_step,
            u_squares,
        )
    parts = lattice.part_start[last] - start
    onward = _next_to_move(mass, np.int64(0), parts, least)
    while onward < parts:
        part, onward = onward, _next_to_move(mass, onward + 1, parts, least)
        own, ahead = np.uint32(start + part), np.uint32(start + min(onward, parts - 1))
        _move_u(lattice.argument_features, own, -mass[part, none], u, u_step, u_squares)
        for block in range(0, none + 1, BLOCK):
            # Its last lanes are zeros, which leave the next feature's weights as they are.
            gradient = load(mass, part, block)
            for template in range(features.shape[1]):
                feature = features[own, template]
                change = load_over(w_step, feature, block) * gradient if len(w_step) else gradient
                # Rare features' rows are out of the cache, but for those that `score` has just read.
                prefetch(w_step, features[ahead, template], block)
                prefetch(w_squares if len(w_squares) else w, features[ahead, template], block)
                if len(w_squares):
                    square = load_over(w_squares, feature, block) + gradient * gradient
                    store_over(w_squares, feature, block, square)
                    change = over_root(change, square)
                store_over(w, feature, block, load_over(w, feature, block) + change)


@inlined
def _next_to_move(mass: np.ndarray, first: int, parts: int, least: float) -> int:
    for part in range(first, parts):
        length = zeros(mass)
        for block in range(0, mass.shape[1], BLOCK):
            length += max(load(mass, part, block), 0.0 - load(mass, part, block))
        if across(length) > least:
            return part
    return parts


@inlined
def _move_u(
    features: np.ndarray, row: int, gradient: float, u: np.ndarray, step: np.ndarray, squares: np.ndarray
) -> None:
    for template in range(features.shape[1]):
        feature = np.uint32(features[row, template])
        change = step[feature] * gradient if len(step) else gradient
        if len(squares):
            squares[feature] += gradient * gradient
            change /= np.sqrt(squares[feature])
        u[feature] += change

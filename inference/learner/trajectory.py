"""Hamiltonian moves with a unit mass, each reversible with respect to exp(-energy).

Pyro's kernels spend a millisecond on each leapfrog step, several times what a merged likelihood takes.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# A tree of depth d takes up to 2^d - 1 gradients.
DEPTH = 6
# An error in the Hamiltonian this large is a divergence, as in Stan.
DIVERGENT = 1000.0
# On a standard Normal, a quarter turn makes a fresh draw.
QUARTER_TURN = 1.6

Potential = Callable[[np.ndarray], tuple[float, np.ndarray]]


class State(NamedTuple):
    position: np.ndarray
    momentum: np.ndarray
    energy: float
    gradient: np.ndarray

    @property
    def hamiltonian(self) -> float:
        return self.energy + self.momentum.dot(self.momentum) / 2


class Move(NamedTuple):
    """`acceptance` is the mean over the trajectory, by which a step size is tuned."""

    position: np.ndarray
    rise: float  # in the potential
    kinetic: float  # with which the trajectory set out
    acceptance: float
    diverged: bool


class _Tree(NamedTuple):
    """A stretch of the trajectory, from its `first` state to its `last` in the order of building."""

    first: State
    last: State
    momentum: np.ndarray  # the sum over its states
    chosen: State
    log_weight: float


def quarter_turn(potential: Potential, position: np.ndarray, step: float, rng: np.random.Generator) -> Move:
    """Split HMC (Shahbaba and others), which needs few steps where the potential is near a standard Normal's.

    The Normal's part of the motion is a rotation, which is exact, so only the rest limits the `step`.
    """
    state = start = State(position, rng.standard_normal(len(position)), *potential(position))
    # A varying step frees a chain from a corner where the usual one is too long.
    steps = min(math.ceil(QUARTER_TURN / step * rng.uniform(0.7, 1.3)), 1 << DEPTH)
    step = min(QUARTER_TURN / steps, 2 * step)
    cos, sin = math.cos(step), math.sin(step)
    for _ in range(steps):
        halfway = state.momentum - step / 2 * (state.gradient - state.position)
        there, halfway = cos * state.position + sin * halfway, cos * halfway - sin * state.position
        energy, gradient = potential(there)
        state = State(there, halfway - step / 2 * (gradient - there), energy, gradient)
    diverged = not (error := state.hamiltonian - start.hamiltonian) < DIVERGENT
    acceptance = 0.0 if diverged else math.exp(-max(error, 0))
    return _move(start, state if rng.random() < acceptance else start, acceptance, diverged)


def nuts_step(potential: Potential, position: np.ndarray, step: float, rng: np.random.Generator) -> Move:
    """Multinomial NUTS (Hoffman and Gelman; Betancourt)."""
    start = State(position, rng.standard_normal(len(position)), *potential(position))
    hamiltonian, errors = start.hamiltonian, []

    def grow(edge: State, step: float, depth: int) -> _Tree | None:
        """The next 2^depth states, or None if they diverge or turn back."""
        if depth == 0:
            state = _leapfrog(potential, edge, step)
            errors.append(state.hamiltonian - hamiltonian)
            return _Tree(state, state, state.momentum, state, -errors[-1]) if errors[-1] < DIVERGENT else None
        near = grow(edge, step, depth - 1)
        far = near and grow(near.last, step, depth - 1)
        if near is None or far is None or _turns(near, far):
            return None
        return _joined(near, far, np.logaddexp(near.log_weight, far.log_weight), rng)

    tree = _Tree(start, start, start.momentum, start, 0.0)
    for depth in range(DEPTH):
        if rng.random() < 0.5:
            tree, step = tree._replace(first=tree.last, last=tree.first), -step
        if (new := grow(tree.last, step, depth)) is None:
            break
        # Held against the old states alone, the new ones are chosen more often, and the draw goes further.
        turned, tree = _turns(tree, new), _joined(tree, new, tree.log_weight, rng)
        if turned:
            break
    acceptance = sum(math.exp(-max(error, 0)) for error in errors if error < DIVERGENT) / len(errors)
    return _move(start, tree.chosen, acceptance, not errors[-1] < DIVERGENT)


def _move(start: State, end: State, acceptance: float, diverged: bool) -> Move:
    return Move(
        end.position, end.energy - start.energy, start.hamiltonian - start.energy, acceptance, diverged
    )


def _leapfrog(potential: Potential, state: State, step: float) -> State:
    halfway = state.momentum - step / 2 * state.gradient
    position = state.position + step * halfway
    energy, gradient = potential(position)
    return State(position, halfway - step / 2 * gradient, energy, gradient)


def _joined(near: _Tree, far: _Tree, against: float, rng: np.random.Generator) -> _Tree:
    """The far tree's state is chosen by its weight, as a share of exp(`against`)."""
    chosen = far.chosen if rng.standard_exponential() > against - far.log_weight else near.chosen
    log_weight = np.logaddexp(near.log_weight, far.log_weight)
    return _Tree(near.first, far.last, near.momentum + far.momentum, chosen, log_weight)


def _turns(near: _Tree, far: _Tree) -> bool:
    """Over both trees, or over either with the other's nearest state, which catches a whole circle."""
    spans = (
        (near.first, far.last, near.momentum + far.momentum),
        (near.first, far.first, near.momentum + far.first.momentum),
        (near.last, far.last, near.last.momentum + far.momentum),
    )
    return any(one.momentum.dot(total) <= 0 or other.momentum.dot(total) <= 0 for one, other, total in spans)

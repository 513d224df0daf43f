"""Hamiltonian moves with a unit mass, each reversible with respect to exp(-energy).

Pyro's kernels spend a millisecond on each leapfrog step, many times what a merged likelihood takes.
A move takes a few chains in step, which are the first axis of every array, and which share only its cost.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

# A tree of depth d takes up to 2^d - 1 gradients.
DEPTH = 6
# An error in the Hamiltonian this large is a divergence, as in Stan.
DIVERGENT = 1000.0
# On a standard Normal, a quarter turn makes a fresh draw.
QUARTER_TURN = 1.6

# From positions to their energies and gradients.
Potential = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Point(NamedTuple):
    position: np.ndarray
    energy: np.ndarray
    gradient: np.ndarray

    @classmethod
    def of(cls, potential: Potential, position: np.ndarray) -> Point:
        return cls(position, *potential(position))


class Move(NamedTuple):
    """`acceptance` is the mean over the trajectory, by which a step size is tuned."""

    end: Point
    kinetic: np.ndarray  # with which the trajectory set out
    acceptance: np.ndarray
    diverged: np.ndarray


def either[Fields: tuple[np.ndarray, ...]](first: np.ndarray, one: Fields, other: Fields) -> Fields:
    """Each chain's part of `one` if it is marked in `first`, and else of the `other`."""
    return type(one)(*(np.where(first, own.T, theirs.T).T for own, theirs in zip(one, other, strict=True)))


@np.errstate(all="ignore")
def quarter_turn(potential: Potential, start: Point, step: float, rng: np.random.Generator) -> Move:
    """HMC, for about as long as takes a standard Normal to a fresh draw."""
    momentum = rng.standard_normal(start.position.shape)
    kinetic = _kinetic(momentum)
    # A varying step frees a chain from a corner where the usual one is too long.
    steps = min(math.ceil(QUARTER_TURN / step * rng.uniform(0.7, 1.3)), 1 << DEPTH)
    signed = np.full(len(momentum), min(QUARTER_TURN / steps, 2 * step))
    *_, (point, momentum) = _leapfrogs(potential, start, momentum, signed, steps)
    error = _capped(point.energy + _kinetic(momentum) - start.energy - kinetic)
    acceptance = np.exp(-error.clip(min=0))
    return Move(
        either(rng.random(len(error)) < acceptance, point, start), kinetic, acceptance, error == DIVERGENT
    )


@np.errstate(all="ignore")
def nuts_step(potential: Potential, start: Point, step: float, rng: np.random.Generator) -> Move:
    """Multinomial NUTS (Hoffman and Gelman; Betancourt). A chain that has stopped ignores what follows."""
    chains, momentum = len(start.energy), rng.standard_normal(start.position.shape)
    kinetic, signed, going = _kinetic(momentum), np.full(chains, step), np.ones(chains, bool)
    # Each chain's trajectory so far: its ends, its chosen point, its momenta from end to end, and its weight.
    ends, chosen = [[start, start] for _ in range(chains)], [start] * chains
    momenta, log_weight = momentum[:, None], np.zeros(chains)
    accepted, tried, diverged = np.zeros(chains), np.zeros(chains), ~going
    for size in 1 << np.arange(DEPTH):
        for chain in np.flatnonzero(rng.random(chains) < 0.5):
            ends[chain], momenta[chain], signed[chain] = (
                ends[chain][::-1],
                momenta[chain, ::-1],
                -signed[chain],
            )
        edge = _gathered([last for _, last in ends])
        points, further = zip(*_leapfrogs(potential, edge, momenta[:, -1], signed, size), strict=True)
        ends = [[first, points[-1]] for first, _ in ends]
        momenta = np.concatenate([momenta, np.array(further).swapaxes(0, 1)], 1)
        energies = np.array([point.energy for point in points]) + _kinetic(momenta[:, size:]).T
        errors = _capped(energies - start.energy - kinetic)
        accepted, tried = accepted + going * np.exp(-np.maximum(errors, 0)).sum(0), tried + going * size
        diverged |= going & (errors.max(0) == DIVERGENT)
        turns = _turns(momenta)
        going &= ~(diverged | turns[:, size:, size:].any((1, 2)))
        drawn = (rng.gumbel(size=errors.shape) - errors).argmax(0)
        # Held against the old states alone, the new ones are chosen more often, and the draw goes further.
        new_weight = np.logaddexp.reduce(-errors)
        taken = going & (rng.standard_exponential(chains) > log_weight - new_weight)
        chosen = [points[at] if new else old for at, new, old in zip(drawn, taken, chosen, strict=True)]
        log_weight = np.logaddexp(log_weight, new_weight)
        if not (going := going & ~turns.any((1, 2))).any():
            break
    return Move(_gathered(chosen), kinetic, accepted / tried, diverged)


def _gathered(points: list[Point]) -> Point:
    """Each chain's part of its own point."""
    return Point(
        *(np.array([own[chain] for chain, own in enumerate(field)]) for field in zip(*points, strict=True))
    )


def _leapfrogs(
    potential: Potential, point: Point, momentum: np.ndarray, step: np.ndarray, count: int
) -> Iterator[tuple[Point, np.ndarray]]:
    """Split steps (Shahbaba and others), which can be long where the potential is near a standard Normal's.

    The Normal's part of the motion is a rotation, which is exact, so only the rest limits the `step`.
    """
    half, cos, sin = np.array([step / 2, np.cos(step), np.sin(step)])[..., None].repeat(momentum.shape[1], -1)
    kick = half * (point.position - point.gradient)
    for _ in range(count):
        momentum = momentum + kick
        position, momentum = cos * point.position + sin * momentum, cos * momentum - sin * point.position
        point = Point.of(potential, position)
        momentum += (kick := half * (position - point.gradient))
        yield point, momentum


def _turns(momenta: np.ndarray) -> np.ndarray:
    """[chains, first, last]: the `_spans` whose summed momentum is against that at either end."""
    products = momenta @ momenta.swapaxes(1, 2)
    spans, upper = _spans(momenta.shape[1])
    products *= upper
    return spans & ((products @ upper <= 0) | (upper @ products <= 0))


@cache
def _spans(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each subtree, and each half of one with the other's nearest state, which catches a whole circle."""
    spans, half = np.zeros((size, size), bool), size // 2
    if half:
        spans[:half, :half] = spans[half:, half:] = _spans(half)[0]
        spans[[0, 0, half - 1], [-1, half, -1]] = True
    return spans, np.triu(np.ones((size, size)))


def _kinetic(momentum: np.ndarray) -> np.ndarray:
    return np.vecdot(momentum, momentum) / 2


def _capped(error: np.ndarray) -> np.ndarray:
    """An error that is too large or undefined becomes DIVERGENT."""
    return np.where(np.abs(error) < DIVERGENT, error, DIVERGENT)

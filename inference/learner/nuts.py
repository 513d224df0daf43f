"""NUTS over a few role weights, with jumps between the posterior's modes.

Ambiguous scenes leave modes that differ by a swap, such as of the second and third of three nouns. Each
mode gets a chart: a map from coordinates z, which the best mode's curvature makes round, to the weights.
NUTS moves z, and a Metropolis step then changes the chart. All charts have the same volume, so the
weights follow the posterior whichever modes were found.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, cycle, islice
from typing import NamedTuple

import numpy as np
import scipy.optimize

from lsrl_ppl.inference.learner.merged import RoleLikelihood
from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.learner.trajectory import Move, Potential, nuts_step, quarter_turn
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.threads import in_threads
from lsrl_ppl.progress import track

SEARCHES = 6
WARM_UP = 20
NUDGE = 2e-3
FIRST_STEP, ACCEPTANCE = 0.3, 0.8
# A mode this many nats below the best holds next to none of the posterior.
NEGLIGIBLE_MODE = 8
# Threads take so many draws of a chain at a time, so that progress shows and an interruption is heard.
ROUND = 25
# Readings are pruned at so many draws around the modes. What is left stands in for the likelihood if, at as
# many more, its error has a standard deviation under so many nats.
AROUND, MOST_ERROR = 40, 0.7


@dataclass(frozen=True, eq=False)
class Chains:
    """Arrays over [chains, draws], then over [features, roles] for `w` and [sentences] for `pointwise`.

    `lp` is the log posterior, up to a constant. `energy` is the Hamiltonian of the trajectory to each draw.
    """

    w: np.ndarray
    diverging: np.ndarray
    pointwise: np.ndarray
    lp: np.ndarray
    energy: np.ndarray


class _Remembered(Likelihood):
    """A trajectory starts where the last one ended, and the draw there needs the same values."""

    def __init__(self, likelihood: Likelihood, shape: tuple[int, ...]) -> None:
        self.at = lru_cache(64)(lambda key: likelihood.evaluate(np.frombuffer(key).reshape(shape)))

    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.at(w.astype(float).tobytes())


@dataclass(frozen=True, eq=False)
class _Target:
    """The posterior over flattened weights, measured from the prior's mean in units of its scale."""

    likelihood: Likelihood
    mean: np.ndarray
    sd: np.ndarray

    def weights(self, flat: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * flat.reshape(self.mean.shape)

    def flat(self, w: np.ndarray) -> np.ndarray:
        return ((w - self.mean) / self.sd).ravel()

    def climb(self, flat: np.ndarray) -> scipy.optimize.OptimizeResult:
        return scipy.optimize.minimize(self.energy, flat, jac=True, method="L-BFGS-B", options={"ftol": 1e-7})

    def energy(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior, and its gradient."""
        values, gradient = self.likelihood.evaluate(self.weights(flat))
        return flat @ flat / 2 - values.sum(), flat - (gradient * self.sd).ravel()


@dataclass(frozen=True, eq=False)
class _Chart:
    centre: np.ndarray
    axes: np.ndarray

    def __call__(self, z: np.ndarray) -> np.ndarray:
        return self.centre + self.axes @ z

    def potential(self, target: _Target) -> Potential:
        def at(z: np.ndarray) -> tuple[float, np.ndarray]:
            energy, gradient = target.energy(self(z))
            return energy, gradient @ self.axes

        return at


# One draw's part of each field of `Chains`.
_Row = tuple[np.ndarray, bool, np.ndarray, float, float]


class _Draw(NamedTuple):
    chart: int
    z: np.ndarray
    w: np.ndarray
    pointwise: np.ndarray
    energy: float


@dataclass(frozen=True, eq=False)
class _Sampler:
    """Moves follow each chart's potential. If that is a stand-in, a Metropolis step makes them exact."""

    target: _Target
    charts: Sequence[_Chart]
    potentials: Sequence[Potential]
    move: Callable[[Potential, np.ndarray, float, np.random.Generator], Move] = nuts_step

    def chains(self, chains: int, draws: int, rng: np.random.Generator) -> Chains:
        rngs, charts = rng.spawn(chains), cycle(range(len(self.charts)))
        starts, steps = zip(
            *in_threads(lambda own: self.warm_up(*own), list(zip(charts, rngs, strict=False))), strict=True
        )
        # A short warm-up tunes a step only roughly, so the chains share theirs.
        running = [
            self.chain(start, float(np.median(steps)), own) for start, own in zip(starts, rngs, strict=True)
        ]
        found: list[list[_Row]] = [[] for _ in running]
        for done in track(range(0, draws, ROUND), "NUTS"):
            more = in_threads(list, [islice(chain, min(ROUND, draws - done)) for chain in running])
            found = [rows + new for rows, new in zip(found, more, strict=True)]
        return Chains(*(np.array([[row[at] for row in rows] for rows in found]) for at in range(5)))

    def warm_up(self, chart: int, rng: np.random.Generator) -> tuple[_Draw, float]:
        """A start, and the size of step that gives the wanted acceptance."""
        z, steps = rng.normal(size=self.target.mean.size), [FIRST_STEP]
        for number in range(WARM_UP):
            move = self.move(self.potentials[chart], z, steps[-1], rng)
            z = move.position
            steps.append(steps[-1] * np.exp(2 * (move.acceptance - ACCEPTANCE) / np.sqrt(number + 1)))
        return self.at(chart, z), float(np.exp(np.log(steps[WARM_UP // 2 :]).mean()))

    def chain(self, here: _Draw, step: float, rng: np.random.Generator) -> Iterator[_Row]:
        while True:
            # With a jump on each side of the move, the three together are reversible.
            chart, before = self.jump(here.chart, here.z, rng)
            move = self.move(self.potentials[chart], here.z, step, rng)
            chart, after = self.jump(chart, move.position, rng)
            there, energy = self.at(chart, move.position), here.energy + before + move.kinetic
            if rng.standard_exponential() > there.energy - here.energy - (before + move.rise + after):
                here = there
            yield here.w, move.diverged, here.pointwise, -here.energy, energy

    def jump(self, chart: int, z: np.ndarray, rng: np.random.Generator) -> tuple[int, float]:
        """A Metropolis step to any chart, and the rise in the potential."""
        # It may propose to stay, or else two jumps between twin modes would always undo each other.
        if (other := int(rng.integers(len(self.charts)))) != chart:
            rise = self.potentials[other](z)[0] - self.potentials[chart](z)[0]
            if rng.standard_exponential() > rise:
                return other, rise
        return chart, 0.0

    def at(self, chart: int, z: np.ndarray) -> _Draw:
        w = self.target.weights(flat := self.charts[chart](z))
        values = self.target.likelihood.evaluate(w)[0]
        return _Draw(
            chart, z, w.astype(np.float32), values.astype(np.float32), flat @ flat / 2 - values.sum()
        )


def sample_chains(
    likelihood: RoleLikelihood, prior: Prior, start: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    """`prior` and `start` cover all of w. Chains begin in different modes, if there are several."""
    rows, rng = likelihood.features, np.random.default_rng(seed)
    target = _Target(likelihood, prior.mean[rows].astype(float), np.sqrt(prior.variance[rows]).astype(float))
    charts = _charts(target, target.flat(start[rows]), rng)
    around = [chart(rng.normal(size=target.mean.size)) for chart in islice(cycle(charts), 2 * AROUND)]
    cheap = replace(target, likelihood=likelihood.pruned(list(map(target.weights, around[:AROUND]))))
    if np.std([cheap.energy(flat)[0] - target.energy(flat)[0] for flat in around[AROUND:]]) > MOST_ERROR:
        cheap = target
    return _Sampler(target, charts, [chart.potential(cheap) for chart in charts]).chains(chains, draws, rng)


def find_mode(likelihood: Likelihood, prior: Prior, start: np.ndarray) -> np.ndarray:
    """Here and below, `prior` and the weights have the shape that the likelihood takes."""
    target = _Target(likelihood, prior.mean, np.sqrt(prior.variance))
    return target.weights(target.climb(target.flat(start)).x)


def sample_one_mode(
    likelihood: Likelihood, prior: Prior, mode: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    """By HMC, for a likelihood that is costly and has single precision."""
    target = _Target(_Remembered(likelihood, mode.shape), prior.mean, np.sqrt(prior.variance))
    chart = _Chart(target.flat(mode), _round_axes(target, target.flat(mode), nudge=NUDGE))
    sampler = _Sampler(target, [chart], [chart.potential(target)], quarter_turn)
    return sampler.chains(chains, draws, np.random.default_rng(seed))


def _round_axes(target: _Target, mode: np.ndarray, nudge: float = 1e-5) -> np.ndarray:
    """Directions and lengths in which the posterior is round at this mode."""
    nudged = in_threads(lambda step: target.energy(mode + step)[1], list(nudge * np.eye(len(mode))))
    hessian = (np.array(list(nudged)) - target.energy(mode)[1]) / nudge
    curvature, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return axes / np.sqrt(curvature.clip(min=0.5))


def _charts(target: _Target, start: np.ndarray, rng: np.random.Generator) -> list[_Chart]:
    """One for each distinct mode, the best first.

    The search sets out from `start`, from draws of the prior, and from promising swaps of two features.
    """
    modes = list(in_threads(target.climb, [start, *rng.normal(size=(SEARCHES, len(start)))]))
    top = min(modes, key=lambda mode: mode.fun)
    for pair in map(list, combinations(range(len(target.mean)), 2)):
        swapped = top.x.reshape(target.mean.shape).copy()
        swapped[pair] = swapped[pair[::-1]]
        if target.energy(swapped.ravel())[0] < top.fun + 3 * NEGLIGIBLE_MODE:
            modes.append(target.climb(swapped.ravel()))
    modes.sort(key=lambda mode: mode.fun)
    axes = _round_axes(target, modes[0].x).reshape(*target.mean.shape, -1)
    best, charts = modes[0].x.reshape(target.mean.shape), list[_Chart]()
    for mode in modes:
        if mode.fun < modes[0].fun + NEGLIGIBLE_MODE and all(
            np.abs(mode.x - chart.centre).max() > 1 for chart in charts
        ):
            # Each feature takes the axes of the feature whose place it has in the best mode.
            distances = ((mode.x.reshape(best.shape)[:, None] - best) ** 2).sum(-1)
            places = scipy.optimize.linear_sum_assignment(distances)[1]
            charts.append(_Chart(mode.x, axes[places].reshape(len(start), -1)))
    return charts

"""Chains over a few role weights, with jumps between the posterior's modes.

A Hamiltonian move changes a chart's coordinates, and a Metropolis step changes the chart. All charts have
the same volume, so the weights follow the posterior whichever modes were found.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from lsrl_ppl.inference.learner.charts import Charts, Target, find_charts, round_axes
from lsrl_ppl.inference.learner.merged import RoleLikelihood
from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.learner.trajectory import Move, Point, Potential, either, nuts_step, quarter_turn
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.threads import in_threads
from lsrl_ppl.progress import track

WARM_UP = 20
# In the prior's units: the least that single precision can take a difference over.
NUDGE = 2e-3
FIRST_STEP, ACCEPTANCE = 0.3, 0.8
# For one mode: the slack of its axes, and the acceptance that gives plain HMC most draws for its gradients.
ONE_SLACK, ONE_ACCEPTANCE = 3.0, 0.7
# Among many charts a proposal finds the right one less often, so there is one for every so many.
CHARTS_A_JUMP = 5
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
    """The draw at the end of a trajectory needs the values that its last step took."""

    def __init__(self, likelihood: Likelihood, shape: tuple[int, ...]) -> None:
        self.at = lru_cache(64)(lambda key: likelihood.evaluate(np.frombuffer(key).reshape(shape)))

    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.at(w.astype(float).tobytes())


# One draw's part of each field of `Chains`, for a group of chains.
_Row = tuple[np.ndarray, ...]


class _Draw(NamedTuple):
    """Of a group of chains, by the exact likelihood."""

    chart: np.ndarray
    w: np.ndarray
    pointwise: np.ndarray
    energy: np.ndarray


@dataclass(frozen=True, eq=False)
class _Sampler:
    """Moves follow the `cheap` target. If that is a stand-in, a Metropolis step makes them exact.

    The chains go in groups, of as many as the likelihood takes at once. Each chain has its own `chart`.
    """

    target: Target
    cheap: Target
    charts: Charts
    move: Callable[[Potential, Point, float, np.random.Generator], Move] = nuts_step
    acceptance: float = ACCEPTANCE

    def chains(self, chains: int, draws: int, rng: np.random.Generator) -> Chains:
        groups = self.target.groups(np.arange(chains) % len(self.charts))
        rngs = rng.spawn(len(groups))
        starts, steps = zip(
            *in_threads(lambda own: self.warm_up(*own), list(zip(groups, rngs, strict=True))), strict=True
        )
        # A short warm-up tunes a step only roughly, so the chains share theirs.
        running = [
            self.draws(*own, float(np.median(steps))) for own in zip(groups, starts, rngs, strict=True)
        ]
        found: list[list[_Row]] = [[] for _ in running]
        for done in track(range(0, draws, ROUND), "NUTS"):
            more = in_threads(list, [islice(group, min(ROUND, draws - done)) for group in running])
            found = [rows + new for rows, new in zip(found, more, strict=True)]
        return Chains(
            *(np.concatenate([np.stack([row[at] for row in rows], 1) for rows in found]) for at in range(5))
        )

    def warm_up(self, chart: np.ndarray, rng: np.random.Generator) -> tuple[Point, float]:
        """A start, and the size of step that gives the wanted acceptance."""
        potential, steps = self.charts.potential(chart, self.cheap), [FIRST_STEP]
        point = Point.of(potential, rng.normal(size=(len(chart), self.target.mean.size)))
        for number in range(WARM_UP):
            point, _, acceptance, _ = self.move(potential, point, steps[-1], rng)
            steps.append(steps[-1] * np.exp(2 * (acceptance.mean() - self.acceptance) / np.sqrt(number + 1)))
        return point, float(np.exp(np.log(steps[WARM_UP // 2 :]).mean()))

    def draws(self, chart: np.ndarray, point: Point, rng: np.random.Generator, step: float) -> Iterator[_Row]:
        here = self.at(chart, point)
        while True:
            # With a jump on each side of the move, the three together are reversible.
            chart, start = self.jump(here.chart, point, rng)
            move = self.move(self.charts.potential(chart, self.cheap), start, step, rng)
            chart, end = self.jump(chart, move.end, rng)
            there, energy = self.at(chart, end), here.energy + start.energy - point.energy + move.kinetic
            taken = rng.standard_exponential(len(chart)) > there.energy - here.energy - (
                end.energy - point.energy
            )
            here, point = either(taken, there, here), either(taken, end, point)
            yield here.w, move.diverged, here.pointwise, -here.energy, energy

    def jump(self, chart: np.ndarray, point: Point, rng: np.random.Generator) -> tuple[np.ndarray, Point]:
        """Metropolis steps to any chart."""
        for _ in range(math.ceil(len(self.charts) / CHARTS_A_JUMP)):
            # It may propose to stay, or else two jumps between twin modes would always undo each other.
            if ((other := rng.integers(len(self.charts), size=len(chart))) != chart).any():
                there = Point.of(self.charts.potential(other, self.cheap), point.position)
                taken = rng.standard_exponential(len(chart)) > there.energy - point.energy
                chart, point = np.where(taken, other, chart), either(taken, there, point)
        return chart, point

    def at(self, chart: np.ndarray, point: Point) -> _Draw:
        ws = self.target.weights(flat := self.charts(chart, point.position))
        values = self.target.likelihood.values(ws)
        return _Draw(
            chart, ws.astype(np.float32), values.astype(np.float32), np.vecdot(flat, flat) / 2 - values.sum(1)
        )


def sample_chains(
    likelihood: RoleLikelihood, prior: Prior, start: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    """`prior` and `start` cover all of w. Chains begin in different modes, if there are several."""
    rows, rng = likelihood.features, np.random.default_rng(seed)
    target = Target(likelihood, prior.mean[rows].astype(float), np.sqrt(prior.variance[rows]).astype(float))
    charts = find_charts(target, target.flat(start[rows]), rng)
    around, more = (
        charts(np.arange(AROUND) % len(charts), rng.normal(size=(AROUND, target.mean.size))) for _ in range(2)
    )
    cheap = replace(target, likelihood=likelihood.pruned(target.weights(around)))
    if np.std(cheap.of_all(cheap.energy, more)[0] - target.of_all(target.energy, more)[0]) > MOST_ERROR:
        cheap = target
    return _Sampler(target, cheap, charts).chains(chains, draws, rng)


def sample_one_mode(
    likelihood: Likelihood, prior: Prior, mode: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    """By HMC, for a costly likelihood of single precision. `mode` has the shape that it takes."""
    target = Target(_Remembered(likelihood, mode.shape), prior.mean, np.sqrt(prior.variance))
    centre = target.flat(mode)
    chart = Charts(centre[None], np.arange(mode.size)[None], round_axes(target, centre, NUDGE, ONE_SLACK))
    sampler = _Sampler(target, target, chart, quarter_turn, ONE_ACCEPTANCE)
    return sampler.chains(chains, draws, np.random.default_rng(seed))

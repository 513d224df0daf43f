"""Chains over a few role weights, with jumps between the posterior's modes.

A Hamiltonian move changes a chart's coordinates, and a Metropolis step changes the chart. All charts have
the same volume, so the weights follow the posterior whichever modes were found.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from lsrl_ppl.inference.learner.charts import Chart, Target, find_charts, round_axes
from lsrl_ppl.inference.learner.merged import RoleLikelihood
from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.learner.trajectory import Move, Potential, nuts_step, quarter_turn
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.threads import in_threads
from lsrl_ppl.progress import track

WARM_UP = 20
# In the prior's units: the least that single precision can take a difference over.
NUDGE = 2e-3
FIRST_STEP, ACCEPTANCE = 0.3, 0.8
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

    target: Target
    charts: Sequence[Chart]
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
    target = Target(likelihood, prior.mean[rows].astype(float), np.sqrt(prior.variance[rows]).astype(float))
    charts = find_charts(target, target.flat(start[rows]), rng)
    around = [chart(rng.normal(size=target.mean.size)) for chart in islice(cycle(charts), 2 * AROUND)]
    cheap = replace(target, likelihood=likelihood.pruned(list(map(target.weights, around[:AROUND]))))
    if np.std([cheap.energy(flat)[0] - target.energy(flat)[0] for flat in around[AROUND:]]) > MOST_ERROR:
        cheap = target
    return _Sampler(target, charts, [chart.potential(cheap) for chart in charts]).chains(chains, draws, rng)


def sample_one_mode(
    likelihood: Likelihood, prior: Prior, mode: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    """By HMC, for a costly likelihood of single precision. `mode` has the shape that it takes."""
    target = Target(_Remembered(likelihood, mode.shape), prior.mean, np.sqrt(prior.variance))
    chart = Chart(target.flat(mode), round_axes(target, target.flat(mode), nudge=NUDGE))
    sampler = _Sampler(target, [chart], [chart.potential(target)], quarter_turn)
    return sampler.chains(chains, draws, np.random.default_rng(seed))

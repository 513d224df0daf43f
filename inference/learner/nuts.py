"""NUTS over a few role weights, with jumps between the posterior's modes.

Ambiguous scenes leave modes that differ by a swap, such as of the second and third of three nouns. Each
mode gets a chart: a map from coordinates z, which the best mode's curvature makes round, to the weights.
NUTS moves z, and a Metropolis step then changes the chart. All charts have the same volume, so the
weights follow the posterior whichever modes were found.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import scipy.optimize
import torch
from pyro.infer import HMC, NUTS

from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.progress import track

SEARCHES = 6
WARM_UP = 60
# A mode this many nats below the best holds next to none of the posterior.
NEGLIGIBLE_MODE = 8
# A tree of depth d takes up to 2^d - 1 gradients.
DEPTH = 6
# One mode is so nearly round that a quarter turn makes a fresh draw, in fewer steps than a tree needs.
QUARTER_TURN = 1.6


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


class _Hmc(HMC):
    """Pyro's, which keeps the kinetic energy with which its last trajectory set out."""

    def _sample_r(self, name: str) -> Any:
        momentum, unscaled = super()._sample_r(name)
        self.kinetic = float(self._kinetic_energy(unscaled))
        return momentum, unscaled


class _Nuts(_Hmc, NUTS):
    pass


Kernel = Callable[..., _Hmc]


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

    def axes(self, mode: np.ndarray) -> np.ndarray:
        """Directions and lengths in which the posterior is round at this mode."""
        hessian = scipy.optimize.approx_fprime(mode, lambda flat: self.energy(flat)[1], 1e-2)
        curvature, axes = np.linalg.eigh(np.atleast_2d(hessian + hessian.T) / 2)
        return axes / np.sqrt(curvature.clip(min=0.5))

    def energy(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior, and its gradient."""
        values, gradient = self.likelihood.evaluate(self.weights(flat))
        return flat @ flat / 2 - values.sum(), flat - (gradient * self.sd).ravel()


@dataclass(frozen=True, eq=False)
class _Chart:
    centre: np.ndarray
    axes: np.ndarray

    def __call__(self, z: torch.Tensor) -> np.ndarray:
        return self.centre + self.axes @ z.detach().numpy()


def sample_chains(
    likelihood: Likelihood, prior: Prior, start: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    """`prior` and `start` cover all of w. Chains begin in different modes, if there are several."""
    rows, rng = likelihood.features, np.random.default_rng(seed)
    target = _Target(likelihood, prior.mean[rows].astype(float), np.sqrt(prior.variance[rows]).astype(float))
    charts = _charts(target, target.flat(start[rows]), rng)
    found = _sample(target, charts, chains, draws, partial(_Nuts, max_tree_depth=DEPTH), rng)
    return replace(found, pointwise=found.pointwise.astype(np.float32))


def find_mode(likelihood: Likelihood, prior: Prior, start: np.ndarray) -> np.ndarray:
    """Here and below, `prior` and the weights have the shape that the likelihood takes."""
    target = _Target(likelihood, prior.mean, np.sqrt(prior.variance))
    return target.weights(target.climb(target.flat(start)).x)


def sample_one_mode(
    likelihood: Likelihood, prior: Prior, mode: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    target = _Target(likelihood, prior.mean, np.sqrt(prior.variance))
    chart = _Chart(target.flat(mode), target.axes(target.flat(mode)))
    kernel = partial(_Hmc, trajectory_length=QUARTER_TURN)
    return _sample(target, [chart], chains, draws, kernel, np.random.default_rng(seed))


def _sample(
    target: _Target, charts: list[_Chart], chains: int, draws: int, kind: Kernel, rng: np.random.Generator
) -> Chains:
    found = [
        _chain(target, charts, chain % len(charts), draws, kind, rng)
        for chain in track(range(chains), "NUTS")
    ]
    samples, diverging, kinetic = map(np.array, zip(*found, strict=True))
    w = samples.astype(np.float32)
    pointwise = np.array([[target.likelihood.evaluate(draw)[0] for draw in chain] for chain in w])
    lp = pointwise.sum(-1) - np.array([[(target.flat(draw) ** 2).sum() / 2 for draw in chain] for chain in w])
    return Chains(w[:, 1:], diverging, pointwise[:, 1:], lp[:, 1:], kinetic - lp[:, :-1])


def _charts(target: _Target, start: np.ndarray, rng: np.random.Generator) -> list[_Chart]:
    """One for each distinct mode, the best first.

    The search sets out from `start`, from draws of the prior, and from promising swaps of two features.
    """
    modes = [target.climb(flat) for flat in (start, *rng.normal(size=(SEARCHES, len(start))))]
    top = min(modes, key=lambda mode: mode.fun)
    for pair in map(list, combinations(range(len(target.mean)), 2)):
        swapped = top.x.reshape(target.mean.shape).copy()
        swapped[pair] = swapped[pair[::-1]]
        if target.energy(swapped.ravel())[0] < top.fun + 3 * NEGLIGIBLE_MODE:
            modes.append(target.climb(swapped.ravel()))
    modes.sort(key=lambda mode: mode.fun)
    axes = target.axes(modes[0].x).reshape(*target.mean.shape, -1)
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


def _chain(
    target: _Target, charts: list[_Chart], current: int, draws: int, kind: Kernel, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray, list[float]]:
    """The point before the first draw and then the draws; which diverged; and each one's kinetic energy."""

    def potential(params: dict[str, torch.Tensor]) -> torch.Tensor:
        z, chart = params["z"], charts[current]
        energy, gradient = target.energy(chart(z))
        # The value is the energy, and autograd finds the gradient that is already known.
        return energy + (z - z.detach()) @ torch.from_numpy(gradient @ chart.axes)

    kernel = kind(potential_fn=potential, step_size=0.3, adapt_mass_matrix=False)
    params = kernel.initial_params = {"z": torch.from_numpy(rng.normal(size=target.mean.size))}
    samples, kinetic = [], []
    with own_state(int(rng.integers(2**31))):
        kernel.setup(WARM_UP)
        for _ in range(WARM_UP + draws):
            params = kernel.sample(params)
            kinetic.append(kernel.kinetic)
            if (other := int(rng.integers(len(charts)))) != current:
                here, there = (target.energy(charts[which](params["z"]))[0] for which in (current, other))
                if np.log(rng.random()) < here - there:
                    current = other
                    kernel.clear_cache()
            samples.append(target.weights(charts[current](params["z"])))
    diverging = np.isin(np.arange(draws), kernel.diagnostics()["divergences"])
    return samples[WARM_UP - 1 :], diverging, kinetic[WARM_UP:]

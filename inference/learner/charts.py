"""A posterior's modes, and coordinates around each in which it is round.

Ambiguous scenes leave modes that differ by a swap, such as of the second and third of three nouns. Each
mode gets a chart: a map from coordinates z, which the best mode's curvature makes round, to the weights.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy.optimize

from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.learner.trajectory import Potential
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.threads import in_threads

SEARCHES = 6
# A mode this many nats below the best holds next to none of the posterior.
NEGLIGIBLE_MODE = 8


@dataclass(frozen=True, eq=False)
class Target:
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
class Chart:
    centre: np.ndarray
    axes: np.ndarray

    def __call__(self, z: np.ndarray) -> np.ndarray:
        return self.centre + self.axes @ z

    def potential(self, target: Target) -> Potential:
        def at(z: np.ndarray) -> tuple[float, np.ndarray]:
            energy, gradient = target.energy(self(z))
            return energy, gradient @ self.axes

        return at


def find_mode(likelihood: Likelihood, prior: Prior, start: np.ndarray) -> np.ndarray:
    """`prior` and the weights have the shape that the likelihood takes."""
    target = Target(likelihood, prior.mean, np.sqrt(prior.variance))
    return target.weights(target.climb(target.flat(start)).x)


def round_axes(target: Target, mode: np.ndarray, nudge: float = 1e-5) -> np.ndarray:
    """Directions and lengths in which the posterior is round at this mode."""
    nudged = in_threads(lambda step: target.energy(mode + step)[1], list(nudge * np.eye(len(mode))))
    hessian = (np.array(list(nudged)) - target.energy(mode)[1]) / nudge
    curvature, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return axes / np.sqrt(curvature.clip(min=0.5))


def find_charts(target: Target, start: np.ndarray, rng: np.random.Generator) -> list[Chart]:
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
    axes = round_axes(target, modes[0].x).reshape(*target.mean.shape, -1)
    best, charts = modes[0].x.reshape(target.mean.shape), list[Chart]()
    for mode in modes:
        if mode.fun < modes[0].fun + NEGLIGIBLE_MODE and all(
            np.abs(mode.x - chart.centre).max() > 1 for chart in charts
        ):
            # Each feature takes the axes of the feature whose place it has in the best mode.
            distances = ((mode.x.reshape(best.shape)[:, None] - best) ** 2).sum(-1)
            places = scipy.optimize.linear_sum_assignment(distances)[1]
            charts.append(Chart(mode.x, axes[places].reshape(len(start), -1)))
    return charts

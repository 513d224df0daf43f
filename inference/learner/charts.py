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

SEARCHES = 7
# A mode this many nats below the best holds next to none of the posterior.
NEGLIGIBLE_MODE = 8
# A weight that few sentences bear on has rival readings, so its posterior is wider than its peak.
SLACK = 8.0


@dataclass(frozen=True, eq=False)
class Target:
    """The posterior over flattened weights, measured from the prior's mean in units of its scale.

    Its `points` are [sets, weights]. `energy` and `climb` take as many sets as the likelihood does at once.
    """

    likelihood: Likelihood
    mean: np.ndarray
    sd: np.ndarray

    def weights(self, points: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * points.reshape(-1, *self.mean.shape)

    def flat(self, w: np.ndarray) -> np.ndarray:
        return ((w - self.mean) / self.sd).ravel()

    def energy(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The negative log posterior, and its gradient."""
        totals, gradients = self.likelihood.totals(self.weights(points))
        return np.vecdot(points, points) / 2 - totals, points - (gradients * self.sd).reshape(points.shape)

    def climb(self, points: np.ndarray, ftol: float = 1e-6) -> tuple[np.ndarray, np.ndarray]:
        """The energy at the mode above each point, and that mode. One search descends the sum of them all."""

        def summed(flat: np.ndarray) -> tuple[float, np.ndarray]:
            energies, gradients = self.energy(flat.reshape(points.shape))
            return energies.sum(), gradients.ravel()

        found = scipy.optimize.minimize(
            summed, points.ravel(), jac=True, method="L-BFGS-B", options={"ftol": ftol}
        )
        modes = found.x.reshape(points.shape)
        return self.energy(modes)[0], modes

    def groups(self, points: np.ndarray) -> list[np.ndarray]:
        return np.split(points, range(0, len(points), self.likelihood.at_once)[1:])

    def of_all(self, work: Potential, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`energy` or `climb`, for any number of points."""
        energies, rest = zip(*in_threads(work, self.groups(points)), strict=True)
        return np.concatenate(energies), np.concatenate(rest)


@dataclass(frozen=True, eq=False)
class Charts:
    """Chart i is at `centres[i]`. All have the same `axes`, whose rows it takes in the order `orders[i]`."""

    centres: np.ndarray
    orders: np.ndarray
    axes: np.ndarray

    def __len__(self) -> int:
        return len(self.centres)

    def __call__(self, charts: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self.centres[charts] + np.matvec(self.axes, z.astype(np.float32)).take(self._places(charts))

    def potential(self, charts: np.ndarray, target: Target) -> Potential:
        centres, places = self.centres[charts], self._places(charts)
        back = np.empty_like(places)
        back.put(places, np.arange(places.size))

        def at(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            energy, gradient = target.energy(
                centres + np.matvec(self.axes, z.astype(np.float32)).take(places)
            )
            return energy, np.vecmat(gradient.take(back).astype(np.float32), self.axes)

        return at

    def _places(self, charts: np.ndarray) -> np.ndarray:
        return self.orders[charts] + len(self.axes) * np.arange(len(charts))[:, None]


def find_mode(likelihood: Likelihood, prior: Prior, start: np.ndarray) -> np.ndarray:
    """`prior` and the weights have the shape that the likelihood takes."""
    target = Target(likelihood, prior.mean, np.sqrt(prior.variance))
    return target.weights(target.climb(target.flat(start)[None], 1e-7)[1])[0]


def round_axes(target: Target, mode: np.ndarray, nudge: float = 1e-5, slack: float = 0.0) -> np.ndarray:
    """Directions and lengths in which the posterior is round at this mode, in single precision for speed.

    With `slack`, the likelihood's curvature counts for less, and for half where it is as large as that.
    """
    nudged = target.of_all(target.energy, mode + nudge * np.eye(len(mode)))[1]
    hessian = (nudged - target.energy(mode[None])[1]) / nudge
    curvature, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    added = curvature.clip(min=0.5) - 1
    added *= np.abs(added) / (np.abs(added) + slack) if slack else 1
    return (axes / np.sqrt(1 + added)).astype(np.float32)


def find_charts(target: Target, start: np.ndarray, rng: np.random.Generator) -> Charts:
    """One for each distinct mode, the best first.

    The search sets out from `start`, from draws of the prior, and from promising swaps of two features.
    """
    energies, modes = target.of_all(target.climb, np.vstack([start, rng.normal(size=(SEARCHES, len(start)))]))
    numbers = np.arange(len(start)).reshape(target.mean.shape)
    if swaps := [_swapped(numbers, list(pair)) for pair in combinations(range(len(numbers)), 2)]:
        swapped = modes[energies.argmin()][swaps]
        promising = target.of_all(target.energy, swapped)[0] < energies.min() + 3 * NEGLIGIBLE_MODE
        if promising.any():
            more = target.of_all(target.climb, swapped[promising])
            energies, modes = np.concatenate([energies, more[0]]), np.concatenate([modes, more[1]])
    best, centres, orders = modes[energies.argmin()], list[np.ndarray](), list[np.ndarray]()
    for mode in modes[np.argsort(energies)][: np.sum(energies < energies.min() + NEGLIGIBLE_MODE)]:
        if all(np.abs(mode - centre).max() > 1 for centre in centres):
            # Each feature takes the axes of the feature whose place it has in the best mode.
            distances = ((mode[numbers][:, None] - best[numbers]) ** 2).sum(-1)
            centres.append(mode)
            orders.append(numbers[scipy.optimize.linear_sum_assignment(distances)[1]].ravel())
    return Charts(np.array(centres), np.array(orders), round_axes(target, best, slack=SLACK))


def _swapped(numbers: np.ndarray, pair: list[int]) -> np.ndarray:
    swapped = numbers.copy()
    swapped[pair] = numbers[pair[::-1]]
    return swapped.ravel()

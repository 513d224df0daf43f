"""Conjugate gradients for a posterior's Hessian H, which need not be positive: the likelihood has saddles.

The variance c . H⁻¹ c is a sum over H's eigenvectors, which the iteration's Lanczos matrix estimates. Where
the likelihood is convex along one, it is taken to say nothing there, so that the prior's curvature stands.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import eigh_tridiagonal

MOST_STEPS = 300
# It ends when so many steps change the variance by less than this share.
PATIENCE, LEAST_SHARE = 8, 0.02
# Lanczos vectors are kept as so many sums with random signs, which keep their lengths to about 2%.
SKETCH = 4096


class Solved(NamedTuple):
    """The `solution` is the last before any step of negative curvature."""

    solution: torch.Tensor
    variance: float
    is_settled: bool


def solve(
    times_hessian: Callable[[torch.Tensor], torch.Tensor], precision: torch.Tensor, target: torch.Tensor
) -> Solved:
    """`precision` is the prior's part of the Hessian, which is diagonal."""
    signed = precision.sqrt() * torch.randn(len(target), generator=torch.Generator().manual_seed(0)).sign()
    solution, residual, direction = torch.zeros_like(target), target, target
    lengths, steps, sketches, variances = [float(target @ target)], list[float](), [], []
    while len(steps) < MOST_STEPS:
        padded = torch.nn.functional.pad(signed * residual, (0, -len(target) % SKETCH))
        sketches.append(padded.view(-1, SKETCH).sum(0).numpy() / lengths[-1] ** 0.5)
        bent = times_hessian(direction)
        steps.append(lengths[-1] / float(direction @ bent))
        if min(steps) > 0:
            solution = solution + steps[-1] * direction
        variances.append(_variance(np.array(steps), np.array(lengths), np.array(sketches)))
        residual = residual - steps[-1] * bent
        lengths.append(float(residual @ residual))
        direction = residual + lengths[-1] / lengths[-2] * direction
        is_level = len(steps) > PATIENCE and np.ptp(variances[-PATIENCE - 1 :]) < LEAST_SHARE * variances[-1]
        if is_level or lengths[-1] < 1e-8 * lengths[0]:
            return Solved(solution, variances[-1], True)
    return Solved(solution, variances[-1], False)


def _variance(steps: np.ndarray, lengths: np.ndarray, sketches: np.ndarray) -> float:
    """From each step's size, its residual's squared length, and the sketch of that residual's direction."""
    ratios = lengths[1:] / lengths[:-1]
    diagonal = 1 / steps + np.append(0, ratios / steps[:-1])
    curvatures, vectors = eigh_tridiagonal(diagonal, -np.sqrt(ratios) / steps[:-1])
    of_prior = np.square(vectors.T @ sketches).sum(1)
    return float(lengths[0] * (vectors[0] ** 2 / np.maximum(curvatures, of_prior)).sum())

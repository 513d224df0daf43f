"""The Laplace approximation to the posterior of any one function of the weights, with all others integrated out.

Its variance is c . H⁻¹ c, for the function's gradient c. Conjugate gradients find that from products of the
Hessian with vectors, each of which costs one gradient of the likelihood. The priors enter as their stand-in
Normals. Shared sites, such as scales, stay at SVI's median, and their uncertainty enters by Gauss-Newton.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch

from lsrl_ppl.inference.latent.likelihood import CorpusLikelihood
from lsrl_ppl.inference.latent.normal import StandIn
from lsrl_ppl.inference.latent.priors import Point, Priors, Values
from lsrl_ppl.inference.latent.svi import Guide

Function = Callable[[Values], torch.Tensor]

MOST_STEPS = 300
# The search ends when ten steps gain less than this for each sentence, in nats.
LEAST_GAIN = 2e-4
# The solver ends when ten steps add less than this share to the variance.
LEAST_SHARE = 0.01
# How far a finite difference moves the weight that it moves most.
NUDGE = 0.02


class Marginal(NamedTuple):
    """Unless it `is_settled`, the solver ran out of steps or the point was no mode, and `sd` is too small."""

    mean: float
    sd: float
    is_settled: bool


@dataclass(frozen=True, eq=False)
class Laplace:
    """It works on one vector of all sites, in units of the guide's scales, which makes the Hessian's diagonal 1."""

    priors: Priors
    likelihood: CorpusLikelihood
    guide: Guide
    sentences: int

    def marginal(self, function: Function) -> Marginal:
        at = self.mode.clone().requires_grad_()
        values = self._values(at)
        mean, inputs = function(values), self.likelihood.inputs(values)
        (residual,) = torch.autograd.grad(mean, at, retain_graph=True)
        base = self.likelihood.gradient(*inputs)[1:]

        def product(vector: torch.Tensor) -> torch.Tensor:
            step = NUDGE / float((vector * self._scale).abs().max())
            moved = self.likelihood.gradient(
                *self.likelihood.inputs(self._values(self.mode + step * vector))
            )[1:]
            changes = [torch.from_numpy(before - after) for before, after in zip(base, moved, strict=True)]
            return self._precision * vector + _pulled_back(inputs, changes, at) / step

        direction, length, variances = residual, float(residual @ residual), [0.0]
        while len(variances) <= MOST_STEPS:
            bent = product(direction)
            if (curvature := float(direction @ bent)) <= 0:
                break
            variances.append(variances[-1] + length**2 / curvature)
            residual = residual - length / curvature * bent
            length, before = float(residual @ residual), length
            direction = residual + length / before * direction
            if (
                variances[-1] - variances[max(len(variances) - 11, 0)] < LEAST_SHARE * variances[-1]
                or length < 1e-8 * variances[-1]
            ):
                return Marginal(float(mean.detach()), variances[-1] ** 0.5, True)
        return Marginal(float(mean.detach()), variances[-1] ** 0.5, False)

    @cached_property
    def mode(self) -> torch.Tensor:
        shared, loc = self._stand_in.shared, self.guide.loc
        is_free = self._flat({name: torch.full_like(loc[name], name not in shared) for name in loc})
        centre = (self._flat(self._stand_in.sites.centre) - self._loc) / self._scale
        at = torch.zeros_like(centre, requires_grad=True)

        def energy() -> float:
            inputs, gap = self.likelihood.inputs(self._values(at)), at.detach() - centre
            value, *gradients = self.likelihood.gradient(*inputs)
            pull = self._precision * gap
            at.grad = (pull - _pulled_back(inputs, list(map(torch.from_numpy, gradients)), at)) * is_free
            return float((pull * gap).sum(dtype=torch.float64)) / 2 - value

        search = torch.optim.LBFGS([at], max_iter=10, history_size=5, line_search_fn="strong_wolfe")
        last = torch.inf
        for _ in range(MOST_STEPS // 10):
            now = float(search.step(energy))
            if last - now < LEAST_GAIN * self.sentences:
                break
            last = now
        return at.detach()

    @cached_property
    def _stand_in(self) -> StandIn:
        return StandIn.of(self.priors, self.guide)

    @cached_property
    def _loc(self) -> torch.Tensor:
        return self._flat(self.guide.loc)

    @cached_property
    def _scale(self) -> torch.Tensor:
        return self._flat(self.guide.scale)

    @cached_property
    def _precision(self) -> torch.Tensor:
        return self._flat(self._stand_in.sites.precision) * self._scale**2

    def _flat(self, point: Point) -> torch.Tensor:
        return torch.cat([point[name].reshape(-1) for name in self.guide.loc])

    def _values(self, at: torch.Tensor) -> Values:
        loc = self.guide.loc
        parts = torch.addcmul(self._loc, self._scale, at).split([value.numel() for value in loc.values()])
        point = {name: part.view(loc[name].shape) for name, part in zip(loc, parts, strict=True)}
        return self.priors.at(point, self.guide.parameters)


def _pulled_back(
    inputs: tuple[torch.Tensor, ...], gradients: list[torch.Tensor], at: torch.Tensor
) -> torch.Tensor:
    live = [pair for pair in zip(inputs, gradients, strict=True) if pair[0].requires_grad]
    return torch.autograd.grad([value for value, _ in live], at, [own for _, own in live], retain_graph=True)[
        0
    ]

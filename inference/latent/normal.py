"""The independent Normals that stand in for a program's priors, once its shared sites are known.

A site is a weight's *own* if each of its numbers reaches one weight at most. The others are shared, such as a
scale or a pooled mean, and stay at the guide's median. If the own sites are Normal, nothing is approximated.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch

from lsrl_ppl.inference.latent.priors import STANDARD, Point, Priors, Values
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import CHECK_SEED
from lsrl_ppl.inference.weights import Prior

PROBES = 4


class Quadratic(NamedTuple):
    """A Normal for each site, in unconstrained space."""

    centre: Point
    precision: Point


@dataclass(frozen=True, eq=False)
class StandIn:
    """`shared` names the sites that reach several weights, or a weight's scale."""

    u: Prior
    w: Prior
    sites: Quadratic
    shared: frozenset[str]

    @classmethod
    def of(cls, priors: Priors, guide: Guide) -> StandIn:
        sites, reach = quadratic(priors, guide), _reach(priors, guide)
        real = {name for name, latent in priors.latents.items() if latent.is_real}
        own = [name for name in reach if 0 < reach[name] <= guide.loc[name].numel() and name in real]
        point = guide.loc | {name: sites.centre[name] for name in own}
        means = priors.at(point, guide.parameters)[:2]
        variances = [torch.full_like(mean, 1e-12) for mean in means]
        for name in own:
            moved = priors.at(point | {name: point[name] + sites.precision[name].rsqrt()}, guide.parameters)
            for variance, mean, weights in zip(variances, means, moved[:2], strict=True):
                variance += (weights - mean) ** 2
        u, w = (
            Prior(*(each.detach().float().contiguous().numpy() for each in pair))
            for pair in zip(means, variances, strict=True)
        )
        return cls(u, w, sites, frozenset(name for name in reach if reach[name] and name not in own))

    def point_near(self, priors: Priors, guide: Guide, u: torch.Tensor, w: torch.Tensor) -> Point:
        """The sites' likeliest values that give these weights, within three standard deviations."""
        own = {
            name: value.clone().requires_grad_()
            for name, value in self.sites.centre.items()
            if name not in self.shared
        }
        values: Values = priors.at(guide.loc | own, guide.parameters)
        pull = sum(
            (found * (wanted - torch.from_numpy(prior.mean)) / torch.from_numpy(prior.variance)).sum()
            for found, wanted, prior in zip(values[:2], (u, w), (self.u, self.w), strict=True)
        )
        gradients = _gradients(pull, own)
        sd = {name: self.sites.precision[name].rsqrt() for name in own}
        return guide.loc | {
            name: own[name].detach() + (gradients[name] * sd[name]).clamp(-3, 3) * sd[name] for name in own
        }


def quadratic(priors: Priors, guide: Guide) -> Quadratic:
    """Each site's log density, and the factors, as a parabola through the guide's range.

    A standardised site's is centred on zero, which is the step of EM for a scale mixture of Normals.
    """
    standard = [name for name in priors.latents if name.endswith(STANDARD)]
    precision = {
        name: torch.ones_like(guide.loc[name]) if name in standard else torch.zeros_like(guide.loc[name])
        for name in guide.loc
    }
    centre = {name: torch.zeros_like(loc) for name, loc in guide.loc.items()}
    if not priors.unusual:
        return Quadratic(centre, precision)

    def slopes(point: Point, own: bool) -> Point:
        point = {name: value.clone().requires_grad_() for name, value in point.items()}
        densities = priors.with_densities(point, guide.parameters)[1]
        return _gradients(sum(value for name, value in densities.items() if (name in standard) == own), point)

    if heavy := [name for name in standard if priors.latents[name].family != "Normal"]:
        radius = {name: guide.loc[name].hypot(guide.scale[name]) for name in heavy}
        found = slopes(guide.loc | radius, own=True)
        precision |= {name: -found[name] / radius[name] for name in heavy}
    if len(standard) == len(priors.latents) and not priors.factors:
        return Quadratic(centre, precision)
    slope, curvature = ({name: torch.zeros_like(loc) for name, loc in guide.loc.items()} for _ in range(2))
    with own_state(CHECK_SEED):
        for _ in range(PROBES if priors.factors else 1):
            step = {name: scale * torch.randn_like(scale).sign() for name, scale in guide.scale.items()}
            above, below = (
                slopes({n: guide.loc[n] + side * step[n] for n in step}, own=False) for side in (1, -1)
            )
            for name in step:
                share = 2 * (PROBES if priors.factors else 1)
                slope[name] += (above[name] + below[name]) / share
                curvature[name] += (below[name] - above[name]) / (share * step[name])
    for name, loc in guide.loc.items():
        # Where the density is flat or convex, the parabola is bent enough to keep its top within reach.
        reach = 2 * (loc - priors.start[name]).hypot(guide.scale[name]) + 1
        least = 0.0 if name in standard else slope[name].abs() / reach + 1e-3
        bent = curvature[name].clamp(min=least)
        precision[name] = precision[name] + bent
        centre[name] = (slope[name] + bent * loc) / precision[name]
    return Quadratic(centre, precision)


def _reach(priors: Priors, guide: Guide) -> dict[str, int]:
    """How many weights each site bears on."""
    with own_state(CHECK_SEED):
        point = {name: loc + 0.1 * torch.rand_like(loc) + 0.1 for name, loc in priors.start.items()}
    base = priors.at(point, guide.parameters)
    moved = {name: priors.at(point | {name: point[name] + 0.5}, guide.parameters) for name in point}
    return {name: int((own.u != base.u).sum() + (own.w != base.w).sum()) for name, own in moved.items()}


def _gradients(total: object, point: Point) -> Point:
    if not (isinstance(total, torch.Tensor) and total.requires_grad):
        return {name: torch.zeros_like(value) for name, value in point.items()}
    return dict(
        zip(point, torch.autograd.grad(total, list(point.values()), materialize_grads=True), strict=True)
    )

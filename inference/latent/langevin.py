"""Langevin dynamics on the learner's own program, over all of its sites, for models too large for NUTS.

It is Hamiltonian motion with friction and noise (BAOAB, by Leimkuhler and Matthews), at one gradient a step.
No step is rejected, which would stall among millions of weights, so a small bias goes with the step's size.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pyro
import torch

from lsrl_ppl.inference.latent.likelihood import CorpusLikelihood
from lsrl_ppl.inference.latent.nuts import Draws
from lsrl_ppl.inference.latent.priors import Function, Point, Priors, Values
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.progress import track

WARM_UP = 150
# Time is in units in which a weight, given all the others, swings with a period of 2π.
FRICTION = 0.2
# Radians that the stiffest direction turns in a step. At 2 the motion is unstable.
TURN, LONGEST_STEP = 1.3, 0.5
POWER_STEPS = 10
# A standard Normal momentum is never this large, so one that is shows that the steps are too long.
RUNAWAY, SHORTER = 8.0, 0.9


def langevin_draws(
    priors: Priors,
    likelihood: CorpusLikelihood,
    guide: Guide,
    functions: Mapping[str, Function],
    shape: tuple[int, int],
    seed: int,
    thinning: int = 1,
) -> Draws:
    """One path from a draw of the guide, whose scales set the masses. Its stretches stand for chains."""
    found, divergences = np.empty((shape[0] * shape[1], len(functions))), 0
    with own_state(seed), pyro.validation_enabled(False):
        point = guide.draw()
        momentum = {name: torch.randn_like(value) for name, value in point.items()}
        step = min(TURN / _stiffest(priors, likelihood, guide, point), LONGEST_STEP)
        for number in track(range(-WARM_UP, len(found) * thinning), "Langevin"):
            values, force = _force(priors, likelihood, guide, point)
            if number >= 0 and number % thinning == 0:
                found[number // thinning] = [
                    float(function(values).detach()) for function in functions.values()
                ]
            kept, is_runaway = np.exp(-FRICTION * step), False
            for name, speed in momentum.items():
                speed.add_(force[name].nan_to_num_(), alpha=step)
                if max(map(abs, speed.aminmax())) > RUNAWAY + step * 4:
                    is_runaway = True
                    speed.clamp_(-RUNAWAY, RUNAWAY)
                point[name].addcmul_(guide.scale[name], speed, value=step / 2)
                speed.mul_(kept).add_(torch.randn_like(speed), alpha=(1 - kept**2) ** 0.5)
                point[name].addcmul_(guide.scale[name], speed, value=step / 2)
            if is_runaway and number > -0.8 * WARM_UP:
                step, divergences = step * SHORTER, divergences + (number >= 0)
    return Draws(dict(zip(functions, found.T.reshape(-1, *shape), strict=True)), divergences)


def _force(priors: Priors, likelihood: CorpusLikelihood, guide: Guide, point: Point) -> tuple[Values, Point]:
    """The log posterior's gradient, in units of the guide's scales."""
    sites = {name: value.detach().requires_grad_() for name, value in point.items()}
    # Nearly all numbers are standard Normals, whose gradient needs no density.
    plain = priors.standard
    values, densities = priors.with_densities(sites, guide.parameters, without=plain)
    total = likelihood(values) + sum(densities.values())
    gradients = torch.autograd.grad(total, list(sites.values()), materialize_grads=True)
    return values, {
        name: (gradient - point[name] if name in plain else gradient) * guide.scale[name]
        for name, gradient in zip(point, gradients, strict=True)
    }


def _stiffest(priors: Priors, likelihood: CorpusLikelihood, guide: Guide, point: Point) -> float:
    """The highest frequency around this point, by power iteration."""
    force = partial(_force, priors, likelihood, guide)
    here, change = force(point)[1], {name: torch.randn_like(value) for name, value in point.items()}
    for _ in range(POWER_STEPS):
        length = _length(change)
        there = force({name: point[name] + guide.scale[name] * change[name] / length for name in point})[1]
        change = {name: here[name] - there[name] for name in point}
    return _length(change) ** 0.5


def _length(vector: Point) -> float:
    return float(sum(value.square().sum() for value in vector.values())) ** 0.5

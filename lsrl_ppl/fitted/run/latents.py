"""Training under a program whose priors are not plain Normals.

SVI fits the program's sites. The runs then learn online as usual, under the Normals that those imply.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.assumptions import Assumptions, with_values
from lsrl_ppl.inference.latent.normal import StandIn
from lsrl_ppl.inference.latent.priors import Priors
from lsrl_ppl.inference.latent.svi import Guide, fit_guide, steps_for
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import CHECK_SEED
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.priors import normal_prior

if TYPE_CHECKING:
    from lsrl_ppl.fitted.run.training_set import TrainingSet

# A site with more numbers than this, such as a scale for each weight, is not kept with the run.
MOST_KEPT = 1000


class NeedsMarginal(LsrlError):
    """The model has priors that a perceptron cannot use."""


def priors_of(assumptions: Assumptions, design: Design) -> Priors:
    with own_state(CHECK_SEED):
        priors = Priors(partial(assumptions.program.glance, design))
        if priors.unusual and not assumptions.recipe.algorithm.probabilistic:
            raise NeedsMarginal(
                f"{assumptions.recipe.learner} is a perceptron, "
                f"so it cannot use {', '.join(priors.unusual)}. "
                "It takes only fixed Normals, whose mean is where a weight starts and whose scale sets its "
                "steps. Pass --learner marginal"
            )
        if priors.unusual:
            priors.check(len(design.names.structure), len(design.names.role))
    return priors


def first_program(assumptions: Assumptions, priors: Priors) -> Any:
    """The program that the fast code compiles: the user's own if it is plain, and else a neutral stand-in."""
    if not priors.unusual:
        return assumptions.program
    return _plain(assumptions.program, *neutral(priors), priors.at(priors.start, priors.parameters).named)


def neutral(priors: Priors) -> tuple[Prior, Prior]:
    """For u and w, a scale of 1 around the priors' medians."""
    u, w = (mean.float().contiguous().numpy() for mean in priors.at(priors.start, priors.parameters)[:2])
    return Prior(u, np.ones_like(u)), Prior(w, np.ones_like(w))


def fit_sites(training_set: TrainingSet, steps: int | None = None, seed: int = 0) -> Guide:
    """SVI from where the online learner ends. From anywhere else it would find one of the poor modes."""
    priors, fit = training_set.priors, training_set.reference_fit
    unfitted = Guide.unfitted(priors)
    start = StandIn.of(priors, unfitted).point_near(
        priors, unfitted, torch.from_numpy(fit.u), torch.from_numpy(fit.w)
    )
    return fit_guide(priors, training_set.site_likelihood(), start, steps or steps_for(priors), seed)


def settled(training_set: TrainingSet) -> TrainingSet:
    """With the program's own sites fitted. The fit does not depend on the runs' seed."""
    priors = training_set.priors
    if not priors.unusual:
        return training_set
    guide = fit_sites(training_set)
    stand_in, named = StandIn.of(priors, guide), guide.median(priors).named
    kept = {
        name: value.numpy()
        for name, value in named.items()
        if name not in priors.weights and value.numel() <= MOST_KEPT
    }
    program = _plain(training_set.assumptions.program, stand_in.u, stand_in.w, kept)
    compiled = training_set.compiled
    if priors.strengths:
        compiled = training_set.compile(program)
    compiled = replace(compiled, sites=replace(compiled.sites, u=stand_in.u, w=stand_in.w))
    return replace(training_set, program=program, compiled=compiled, latents=kept, guide=guide)


def _plain(program: Any, u: Prior, w: Prior, values: Mapping[str, Any]) -> Any:
    pieces = {
        piece: partial(
            normal_prior, site, torch.from_numpy(prior.mean), torch.from_numpy(prior.variance).sqrt()
        )
        for piece, site, prior in (("structure_prior", "u", u), ("role_prior", "w", w))
    }
    return replace(with_values(program, values), **pieces)

"""Learner: a horseshoe on the role weights, so that few features matter and those may matter much."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.learner.priors import Weights


def role_prior(weights: Weights) -> torch.Tensor:
    overall = pyro.sample("overall_scale", dist.HalfCauchy(0.3))
    own = pyro.sample("feature_scale", dist.HalfCauchy(torch.ones(len(weights.features), 1)).to_event(2))
    return pyro.sample("w", dist.Normal(weights.full(0.0), overall * own).to_event(2))

"""Learner: starts out believing that the first of two nouns is the agent, and can unlearn it."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.learner.priors import Weights


def role_prior(weights: Weights) -> torch.Tensor:
    mean = weights.full(0.0, {("noun_pattern=1 of 2", "A0"): 2.0})
    return pyro.sample("w", dist.Normal(mean, 1.0).to_event(2))

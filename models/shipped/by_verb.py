"""Learner: are roles abstract, or learned verb by verb? Each kind of weight learns its own scale."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.learner.priors import Weights


def role_prior(weights: Weights) -> torch.Tensor:
    by_verb = pyro.sample("verb_scale", dist.LogNormal(-0.5, 1.0))
    abstract = pyro.sample("abstract_scale", dist.LogNormal(-0.5, 1.0))
    own = [name for name in weights.templates if name == "verb" or name.startswith(("verb_and_", "stem"))]
    scale = weights.full(abstract, dict.fromkeys(own, by_verb))
    return pyro.sample("w", dist.Normal(0.0, scale).to_event(2))

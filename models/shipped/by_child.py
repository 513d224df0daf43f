"""Learner: each child has its own weights for word order, whose spread around the shared ones is learned."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.learner.priors import Weights
from lsrl_ppl.models.learner.space import ArgumentPart


def child_and_position(part: ArgumentPart) -> tuple[object, ...]:
    return part.child, part.side, part.argument.is_noun


def role_prior(weights: Weights) -> torch.Tensor:
    scale = weights.full(1.0, {"child_and_position": pyro.sample("child_scale", dist.LogNormal(-1.0, 1.0))})
    return pyro.sample("w", dist.Normal(0.0, scale).to_event(2))


role_features = [child_and_position]

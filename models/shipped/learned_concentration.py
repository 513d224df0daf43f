"""HMM: each class of words learns how sparse its emissions are."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.hmm.layout import Block


def emission_prior(block: Block) -> torch.Tensor:
    concentration = pyro.sample("concentration", dist.LogNormal(-2.3, 2.0))
    return pyro.sample("emission", dist.Dirichlet(concentration.expand(block.shape)).to_event(1))

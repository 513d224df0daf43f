"""HMM: flat priors, which expect no sparsity."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.hmm.layout import Block


def initial_prior(states: int) -> torch.Tensor:
    return pyro.sample("initial", dist.Dirichlet(torch.ones(states)))


def transition_prior(states: int) -> torch.Tensor:
    return pyro.sample("transition", dist.Dirichlet(torch.ones(states, states)).to_event(1))


def emission_prior(block: Block) -> torch.Tensor:
    return pyro.sample("emission", dist.Dirichlet(torch.ones(block.shape)).to_event(1))

"""HMM: logistic-normal emissions, in which states share each word's overall frequency."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.hmm.layout import Block


def emission_prior(block: Block) -> torch.Tensor:
    frequency = pyro.sample("frequency", dist.Normal(torch.zeros(len(block.words)), 3.0).to_event(1))
    preference = pyro.sample("preference", dist.Normal(torch.zeros(block.shape), 3.0).to_event(2))
    return (frequency + preference).softmax(-1)

"""The stock priors. Their numbers were chosen on the training files of English EWT."""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.induction.pairs import KeyPairs
from lsrl_ppl.models.induction.restaurant import ChineseRestaurant


def partition_prior(similarity: torch.Tensor) -> torch.Tensor:
    """The likelihood charges each role for every absence, and a large concentration offsets that."""
    return pyro.sample("partition", ChineseRestaurant(50.0, similarity))


def similarity_prior(pairs: KeyPairs) -> torch.Tensor:
    """Keys are alike if they share syntax, and if the corpus fills them with the same words."""
    syntax = pairs.same_relation + 2.5 * pairs.same_word + (2 + 1.5 * pairs.same_relation) * pairs.bare
    mode = torch.exp(syntax + 1.5 * pairs.overlap - 2)
    return pyro.sample("similarity", dist.Gamma(1.5, 0.5 / mode).to_event(1))


def presence_prior() -> torch.Tensor:
    """Most roles are rare, and a few are nearly always there."""
    return pyro.sample("presence", dist.Beta(0.1, 0.3))


def repeat_prior() -> torch.Tensor:
    """A role seldom appears twice in a clause."""
    return pyro.sample("repeat", dist.Beta(0.1, 6.0))


def key_prior(keys: int) -> torch.Tensor:
    return pyro.sample("key_choice", dist.Dirichlet(torch.full((keys,), 0.4)))


def filler_prior(name: str, base: torch.Tensor) -> torch.Tensor:
    """A Dirichlet process, which over a finite vocabulary is a Dirichlet."""
    return pyro.sample("preference", dist.Dirichlet(900.0 * base))

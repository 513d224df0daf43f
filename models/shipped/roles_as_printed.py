"""Role induction as the slides print it; run it with `--method factored --keys plain`.

A fair coin says whether a role appears, keys are chosen uniformly, and fillers are lemmas. The
slides give no concentrations; these are tiny.
"""

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.models.induction.fillers import lemma
from lsrl_ppl.models.induction.restaurant import ChineseRestaurant

fillers = {"lemma": lemma}


def partition_prior(similarity: torch.Tensor) -> torch.Tensor:
    return pyro.sample("partition", ChineseRestaurant(0.001, similarity))


def presence_prior() -> float:
    return 0.5


def key_prior(keys: int) -> torch.Tensor:
    return torch.full((keys,), 1 / keys)


def filler_prior(name: str, base: torch.Tensor) -> torch.Tensor:
    return pyro.sample("preference", dist.Dirichlet(0.001 * base))

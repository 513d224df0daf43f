"""Verb frames, as a Pyro program: which roles each verb tends to take.

A verb has a chance of taking each role, drawn from a Beta that all verbs share. Each time that the learner
reads the verb, it finds the role with that chance. The chances are summed out. No scene is needed, so
frames are learned by listening alone.
"""

from collections.abc import Callable, Sequence

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.errors import LsrlError

FramePrior = Callable[[Sequence[str]], dist.Beta]


def frame_prior(roles: Sequence[str]) -> dist.Beta:
    """How usual each role is, and how many readings of a verb it takes to outweigh that."""
    usual = pyro.sample("usual", dist.Normal(torch.zeros(len(roles)), 2.0).to_event(1)).sigmoid()
    weight = pyro.sample("weight", dist.LogNormal(torch.ones(len(roles)), 1.0).to_event(1))
    return dist.Beta(weight * usual, weight * (1 - usual))


def verb_frames(prior: FramePrior, roles: Sequence[str], heard: torch.Tensor, taken: torch.Tensor) -> None:
    """Of each verb's readings, `heard` [verbs] in all, so many have `taken` each role [verbs, roles]."""
    shared = prior(roles)
    if not isinstance(shared, dist.Beta) or shared.batch_shape not in ((), (1,), (len(roles),)):
        raise LsrlError("frame_prior must return one Beta distribution, or one for each role")
    with pyro.plate("verbs", len(heard)):
        # In single precision its log-gammas are too rough for the search for the mode.
        concentrations = shared.concentration1.double(), shared.concentration0.double()
        counts = dist.BetaBinomial(*concentrations, heard[:, None])
        pyro.sample("taken", counts.expand(taken.shape).to_event(1), obs=taken)

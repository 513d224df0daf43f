"""Learner: a bias to read the first of several nouns as the agent, whose strength is learned."""

import pyro
import pyro.distributions as dist

from lsrl_ppl.models.learner.reading import Reading


def agent_first(reading: Reading) -> None:
    strength = pyro.sample("strength", dist.Normal(0.0, 2.0))
    pyro.factor("agent", strength * reading.first_of_several_has("A0"))


standing = [agent_first]

"""Learner: a standing bias to read the first of two or more arguments as the agent."""

from lsrl_ppl.models.learner.constraints import agent_first

standing = [agent_first(strength=1.0)]

"""Learner: a prior that most verbs have one or two arguments."""

from lsrl_ppl.models.learner.constraints import argument_count

standing = [argument_count([0.35, 0.5, 0.13, 0.02])]

"""Learner: no two arguments of a verb share one of the core roles A0 to A4."""

from lsrl_ppl.models.learner.constraints import no_repeated_core_role

standing = [no_repeated_core_role]

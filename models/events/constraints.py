"""Constraints for the event structure. Each is a factor on the predicate, or on one word's role."""

import pyro
import torch
from pyro.contrib.autoname import scope

from lsrl_ppl.models.learner.constraints import Constraint, require
from lsrl_ppl.models.learner.reading import Argument, Reading


def early(constraint: Constraint) -> Constraint:
    """Feedback that applies only in the first two epochs, to get the learner started."""

    def early(reading: Reading) -> None:
        with scope(prefix="early"):
            constraint(reading)

    early.__name__ = getattr(constraint, "__name__", "early")
    return early


def nouns_as_evidence(strength: float = 1.0) -> Constraint:
    """A noun as the predicate costs `strength`, as does a core role on a word that is no noun."""

    def nouns_as_evidence(reading: Reading) -> None:
        pyro.factor("predicate", -strength * reading.predicate.noun_probability)
        for slot, argument in enumerate(reading.arguments):
            pyro.factor(
                f"role_{slot}", -strength * _has_core_role(argument) * (1 - argument.noun_probability)
            )

    return nouns_as_evidence


def nouns_as_participants(reading: Reading) -> None:
    """No noun is a predicate, and only nouns have core roles."""
    require("predicate", ~reading.predicate.is_noun)
    for slot, argument in enumerate(reading.arguments):
        require(f"role_{slot}", argument.is_noun | ~_has_core_role(argument))


def nouns_as_heads(strength: float = 5.0) -> Constraint:
    """A core role on a word that only leads to a noun, such as "the" or "big", costs `strength`."""

    def nouns_as_heads(reading: Reading) -> None:
        for slot, argument in enumerate(reading.arguments):
            pyro.factor(f"role_{slot}", -strength * (argument.leads_to_noun & _has_core_role(argument)))

    return nouns_as_heads


def within_true_arguments(reading: Reading) -> None:
    """A word with a role is the head of a gold argument, or lies in one that has no head noun."""
    for slot, argument in enumerate(reading.arguments):
        require(f"role_{slot}", argument[reading.scene.in_argument] | ~argument.present)


def _has_core_role(argument: Argument) -> torch.Tensor:
    return argument.has_role(*argument.roles.core.intersection(argument.roles))

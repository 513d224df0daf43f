"""The conditions under the event structure: what each shows of the scene, and its constraints."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.events.constraints import (
    early,
    nouns_as_evidence,
    nouns_as_heads,
    nouns_as_participants,
    within_true_arguments,
)
from lsrl_ppl.models.events.scene import View
from lsrl_ppl.models.learner.conditions import Condition
from lsrl_ppl.models.learner.constraints import Constraint, hmm_nouns
from lsrl_ppl.models.learner.feedback import (
    label_set,
    label_superset,
    true_arguments,
    true_predicate,
    true_roles,
)


@dataclass(frozen=True)
class EventCondition(Condition):
    view: View = "superset"


CONDITIONS = {
    "gold": EventCondition((true_predicate,), view="tied"),
    "full": EventCondition((), view="tied"),
    "set": EventCondition((), view="set"),
    "superset": EventCondition(()),
    "superset-hmm": EventCondition((nouns_as_participants,)),
    "superset-hmm-soft": EventCondition((early(nouns_as_evidence()),), standing=(nouns_as_heads(),)),
    "superset-true-args": EventCondition((within_true_arguments,)),
    "superset-true-args-pred": EventCondition((within_true_arguments, true_predicate)),
    "random": EventCondition(()),
}

# What the chapter's constraints stand for here, so that one model file serves both structures.
_VIEWS: dict[Constraint, View] = {label_superset: "superset", label_set: "set", true_roles: "tied"}
_COUNTERPARTS: dict[Constraint, Constraint] = {
    hmm_nouns: nouns_as_participants,
    true_arguments: within_true_arguments,
}


def for_events(constraints: Sequence[Constraint]) -> tuple[Constraint, ...]:
    return tuple(_COUNTERPARTS.get(constraint, constraint) for constraint in constraints)


def condition_of(name: str, feedback: Sequence[Constraint]) -> EventCondition:
    """A model file's condition. One of its constraints says what is shown of the scene."""
    views = [_VIEWS[constraint] for constraint in feedback if constraint in _VIEWS]
    if len(views) != 1:
        raise LsrlError(
            f"under the event structure, the condition '{name}' must have just one of "
            "label_superset, label_set and true_roles, which say what it shows of the scene"
        )
    return EventCondition(for_events([each for each in feedback if each not in _VIEWS]), view=views[0])

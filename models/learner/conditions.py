"""The experimental conditions. Each is a list of constraints."""

from dataclasses import dataclass

from lsrl_ppl.models.learner.constraints import (
    Constraint,
    best_fitting_predicate,
    hmm_nouns,
    hmm_nouns_as_evidence,
    tagged_nouns_and_verbs,
)
from lsrl_ppl.models.learner.feedback import (
    animate_agent,
    explained_roles,
    label_set,
    label_superset,
    true_arguments,
    true_predicate,
    true_roles,
)


@dataclass(frozen=True)
class Condition:
    """One with no `feedback` is never trained, and guesses. `tagged` gives it gold tags, at test too."""

    feedback: tuple[Constraint, ...]
    standing: tuple[Constraint, ...] = ()
    tagged: bool = False


CONDITIONS = {
    "gold": Condition((true_arguments, true_roles, true_predicate)),
    "full": Condition((true_arguments, true_roles)),
    "set": Condition((label_set,)),
    "superset": Condition((label_superset,)),
    "superset-hmm": Condition((label_superset, hmm_nouns)),
    "superset-hmm-soft": Condition((label_superset, explained_roles(), hmm_nouns_as_evidence())),
    "superset-true-args": Condition((label_superset, true_arguments)),
    "superset-true-args-pred": Condition((label_superset, true_arguments, true_predicate)),
    "random": Condition(()),
    "animacy": Condition((hmm_nouns, animate_agent)),
    "original": Condition((true_roles,), standing=(tagged_nouns_and_verbs,), tagged=True),
    "minimal": Condition((true_roles,), standing=(hmm_nouns, best_fitting_predicate)),
}

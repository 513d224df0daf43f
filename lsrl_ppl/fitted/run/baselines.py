"""Rules that learn next to nothing, applied to the words that a run took as predicates and arguments."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction


def baseline_tallies(run: Run) -> dict[str, np.ndarray]:
    """Each rule's tallies, laid out like the run's own.

    The first reads the gold training labels. The others assume English: the agent comes first.
    """
    counts = Counter(
        role for s in run.training for gold in s.propositions for _, role in s.noun_arguments(gold)
    )
    commonest = max(run.roles, key=counts.__getitem__)
    rules: dict[str, Callable[[Prediction, int], str]] = {"most_frequent_role": lambda found, rank: commonest}
    if (agent := run.roles.agent) and (patient := run.roles.patient):
        rules["noun_order"] = lambda found, rank: agent if rank == 0 and len(found.arguments) > 1 else patient
        rules["verb_order"] = lambda found, rank: (
            agent if found.arguments[rank].token < (found.predicate or 0) else patient
        )
    return {
        name: np.stack(
            [run.tallies_of([_relabelled(p, rule) for p in o.predictions]) for o in run.outcomes], 1
        )
        for name, rule in rules.items()
    }


def _relabelled(found: Prediction, rule: Callable[[Prediction, int], str]) -> Prediction:
    arguments = (
        LabelledArgument(guess.token, rule(found, rank)) for rank, guess in enumerate(found.arguments)
    )
    return replace(found, arguments=tuple(arguments))

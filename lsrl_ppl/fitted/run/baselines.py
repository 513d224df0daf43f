"""Rules that learn next to nothing, applied to the words that a run took as predicates and arguments."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lsrl_ppl.fitted.run.result import Run, tallies_of
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction


def baseline_tallies(run: Run) -> dict[str, np.ndarray]:
    """Each rule's tallies, laid out like the run's own.

    The first reads the gold training labels; the others assume English.
    """
    roles = Counter(
        role for s in run.training for gold in s.propositions for _, role in s.noun_arguments(gold)
    )
    commonest = roles.most_common(1)[0][0]
    rules: dict[str, Callable[[Prediction, int], str]] = {
        "most_frequent_role": lambda found, rank: commonest,
        "noun_order": lambda found, rank: "A0" if rank == 0 and len(found.arguments) > 1 else "A1",
        "verb_order": lambda found, rank: (
            "A0" if found.arguments[rank].token < (found.predicate or 0) else "A1"
        ),
    }
    return {
        name: np.stack(
            [tallies_of([_relabelled(p, rule) for p in o.predictions], run.test) for o in run.outcomes], 1
        )
        for name, rule in rules.items()
    }


def _relabelled(found: Prediction, rule: Callable[[Prediction, int], str]) -> Prediction:
    arguments = (
        LabelledArgument(guess.token, rule(found, rank)) for rank, guess in enumerate(found.arguments)
    )
    return replace(found, arguments=tuple(arguments))

"""Does the feedback teach that the first of two nouns is the agent?"""

from collections.abc import Sequence

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.fitted.run.posterior.sampled import Sampled
from lsrl_ppl.inference.learner.contrast import clear_sign, evidence_for
from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.metrics.bootstrap import interval

QUESTION = "Does the feedback teach that the first of two nouns is the agent?"
FOR_EVENTS = (
    "To see whether it has learned that the agent comes first, run `{}`. To see "
    "whether the scenes support that, pass --effect 'verb_position=before', which takes minutes."
)
REVERSED, PROBE = "lsrl experiment RUN reversed", "lsrl probe RUN"
# Each feature of the first noun in "Adam krads Mommy", with that of the second.
PLACES = (("noun_pattern=1 of 2", "noun_pattern=2 of 2"), ("verb_position=before", "verb_position=after"))


def contrast_of(features: Sequence[str], roles: Roles, columns: int) -> np.ndarray:
    """[features, roles]: the log odds of agent against patient for the first noun, less the second.

    Against the second noun, because the first one's own odds also hold how common each role is.
    """
    contrast = np.zeros((len(features), columns))
    for pair in PLACES:
        if set(pair) <= set(features) and roles.agent_and_patient:
            contrast[np.ix_(list(map(features.index, pair)), roles.agent_and_patient)] = [[1, -1], [-1, 1]]
    return contrast


def taught_sign(
    likelihood: Likelihood, contrast: np.ndarray, pair: list[int], fit: np.ndarray
) -> tuple[int, float]:
    """The contrast's sign if the sentences clearly favour one, else 0, and the nats in favour of +1."""
    places, roles = fit.astype(float), fit.astype(float)
    first, second = (np.flatnonzero(contrast[:, pair[0]] == sign) for sign in (1, -1))
    places[first], places[second] = fit[second], fit[first]
    roles[:, pair] = fit[:, pair[::-1]]
    gains = evidence_for(likelihood, contrast, [fit.astype(float), places, roles, np.zeros(fit.shape)])
    return clear_sign(gains), float(gains.sum())


def agent_first(nuts: Sampled) -> Finding | None:
    """The answer, or None for a learner whose features cannot hold one."""
    if not (contrast := contrast_of(nuts.features, nuts.roles, nuts.chains.w.shape[-1])).any():
        return None
    if not nuts.mixing.sound:
        return Finding("agent_first", None, f"{QUESTION} No answer, as the NUTS chains are not sound.")
    mean, sd = (contrast * nuts.prior.mean).sum(), np.sqrt((contrast**2 * nuts.prior.variance).sum())
    draws = (contrast * nuts.chains.w).sum((2, 3)).ravel()
    sign, nats = taught_sign(nuts.likelihood, contrast, nuts.roles.agent_and_patient, nuts.chains.w[0, -1])
    moved = draws.std() < 0.9 * sd or abs(draws.mean() - mean) > 1.96 * sd
    answer = {1: "Yes", -1: "No, the reverse", 0: "Not clearly"}[sign * int(moved)]
    low, high = interval(draws)
    features = " plus ".join(" less ".join(pair) for pair in PLACES if set(pair) <= set(nuts.features))
    return Finding(
        "agent_first",
        None,
        f"{QUESTION} {answer}. "
        f"The log odds of {nuts.roles.agent} against {nuts.roles.patient}, for the first noun "
        f"less the second in a noun-verb-noun sentence ({features}), are "
        f"{mean - 1.96 * sd:.1f} to {mean + 1.96 * sd:.1f} under the prior, and {low:.1f} to {high:.1f} "
        f"under the posterior (95%). With no bias in the prior, agent first fits the scenes {abs(nats):.1f} "
        f"nats {'better' if nats > 0 else 'worse'} than the reverse"
        f"{'' if sign else ', which is within chance'}.",
    )

"""Which effects a report gives, and what it says of each."""

import math
from collections.abc import Mapping

from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.posterior.chains import MIN_ESS
from lsrl_ppl.fitted.run.posterior.contrasts import Contrast, Contrasts
from lsrl_ppl.fitted.run.posterior.effects import Effect
from lsrl_ppl.fitted.run.posterior.wanted import Wanted, by_name
from lsrl_ppl.fitted.run.training_set import TrainingSet

# An interval this wide against the prior's has learned next to nothing.
UNMOVED = 0.9


def contrasts_for(training_sets: Mapping[str, TrainingSet], wanted: Wanted) -> dict[str, dict[str, Contrast]]:
    """For each run, those of the `wanted` effects that it has. With none wanted, what its model changed."""
    known = {name: Contrasts(training_set) for name, training_set in training_sets.items()}
    if not wanted:
        return {name: own.of_model() for name, own in known.items()}
    found: dict[str, dict[str, Contrast]] = {name: {} for name in known}
    for effect, terms in by_name(wanted).items():
        refusals = [LsrlError(f"the effect '{effect}' needs a run that has feedback")]
        for name, own in known.items():
            try:
                found[name] |= own.of({effect: terms})
            except LsrlError as error:
                refusals.append(LsrlError(f"{name}: {error}"))
        if len(refusals) > len(known):
            raise refusals[-1]
    return found


def finding_of(name: str, effect: Effect) -> Finding:
    (low, high), (prior_low, prior_high) = effect.interval, effect.prior_interval
    text = (
        f"{name}, {effect.meaning}: {effect.mean:.2f}, with a 95% interval of {low:.2f} to {high:.2f} by "
        f"{effect.method}, where the prior's is {prior_low:.2f} to {prior_high:.2f}."
    )
    advice = _on_draws(effect)
    if effect.doubt:
        return Finding(f"effect {name}", False, f"{text} Do not quote it: {effect.doubt}.{advice}")
    if high - low > UNMOVED * (prior_high - prior_low) and prior_low < effect.mean < prior_high:
        verdict = "The scenes say little about it."
    elif not prior_low < 0 < prior_high:
        verdict = "The prior already fixes its sign, so read its size."
    else:
        verdict = (
            "It is above zero." if low > 0 else "It is below zero." if high < 0 else "Its sign is not clear."
        )
    return Finding(f"effect {name}", None, f"{text} {verdict}{advice}")


def _on_draws(effect: Effect) -> str:
    if effect.ess is None or effect.ess >= MIN_ESS:
        return ""
    draws = 100 * math.ceil(effect.draws.shape[1] * MIN_ESS / max(effect.ess, 1) / 100)
    return (
        f" Its ESS is {effect.ess:.0f}, and the interval is widened for that. "
        f"The usual {MIN_ESS} would take about --draws {draws}."
    )

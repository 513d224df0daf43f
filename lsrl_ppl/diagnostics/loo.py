"""Comparing two runs' posteriors by PSIS-LOO."""

import hashlib

import numpy as np

from lsrl_ppl.diagnostics.compare import Comparison, Difference
from lsrl_ppl.fitted.run.posterior import ABSTRACT, Posterior, Sampled
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.metrics.intervals import Estimate

MAX_SWAYING = 0.02


def compare_loo(name: str, posterior: Posterior, reference: str, first: Posterior) -> Comparison:
    """PSIS-LOO, if the two models differ in what NUTS samples and in nothing else."""
    if posterior.nuts is None or first.nuts is None:
        return Comparison()
    if cause := _beyond_nuts(posterior, first) or _unfit(posterior.nuts, first.nuts):
        return Comparison(refused=(f"No PSIS-LOO for {name} against {reference}: {cause}.",))
    gaps = posterior.nuts.loo[0] - first.nuts.loo[0]
    total, error = float(gaps.sum()), float(np.sqrt(len(gaps)) * gaps.std())
    estimate = Estimate(total, error, (total - 1.96 * error, total + 1.96 * error))
    return Comparison((Difference.of("psis_loo", name, reference, estimate, len(gaps)),))


def _beyond_nuts(one: Posterior, other: Posterior) -> str | None:
    """A difference between two models that their NUTS posteriors do not contain."""
    sampled = f"NUTS samples only {' and '.join(ABSTRACT)}"
    if _feedback(one.training_set) != _feedback(other.training_set):
        return "their posteriors were fitted to different feedback"
    templates = [
        {t.name for t in each.training_set.assumptions.program.templates.role} for each in (one, other)
    ]
    if extra := sorted(templates[0] ^ templates[1]):
        return f"they differ in the features {', '.join(extra)}, and {sampled}"
    if one.features != other.features or not np.array_equal(one.u, other.u):
        return "they differ in their HMM, features, constraints or structure prior, which NUTS holds fixed"
    priors = one.training_set.compiled.sites.w, other.training_set.compiled.sites.w
    differing = ((priors[0].mean != priors[1].mean) | (priors[0].variance != priors[1].variance)).any(1)
    names = np.array(list(one.training_set.design.names.role))[differing]
    if outside := sorted({name.partition("=")[0] for name in names} - {*ABSTRACT}):
        return f"their priors differ on {', '.join(outside)}, and {sampled}"
    return None if differing.any() else "they have the same model and feedback, and so the same posterior"


def _unfit(*samples: Sampled) -> str | None:
    if not all(each.mixing.sound for each in samples):
        return "the NUTS chains are not sound"
    return "too many sentences sway the posterior" if max(s.swaying for s in samples) > MAX_SWAYING else None


def _feedback(training_set: TrainingSet) -> bytes:
    """A digest of what the posterior observed: the sentences, and the feedback's value for every reading."""
    arrays = training_set.design.space.heard.text.ids, training_set.compiled.usable, *training_set.observed()
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

"""Comparing two runs' posteriors by PSIS-LOO."""

import hashlib
import math

import numpy as np

from lsrl_ppl.diagnostics.compare import Comparison, Difference
from lsrl_ppl.fitted.run.posterior.sampled import ABSTRACT, Sampled
from lsrl_ppl.fitted.run.posterior.whole import Posterior
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.metrics.intervals import Estimate

MAX_SWAYING = 0.02
# Any edit shifts the folds' online fits a little, alike for all sentences. This many nats allow for that.
LUCK = 2.0
SAME = "they have the same model and feedback, and so the same posterior"


def compare_loo(name: str, posterior: Posterior, reference: str, first: Posterior) -> Comparison:
    """Of any two event models of the same scenes, or of noun models that differ only in what NUTS samples."""
    if posterior.main is None or first.main is None:
        return Comparison()
    unlike = _other_scenes if posterior.cross_fit or first.cross_fit else _beyond_nuts
    if cause := unlike(posterior, first) or _unfit(posterior.main, first.main):
        return Comparison(refused=(f"No PSIS-LOO for {name} against {reference}: {cause}.",))
    gaps = posterior.main.loo[0] - first.main.loo[0]
    total, error = float(gaps.sum()), float(np.sqrt(len(gaps)) * gaps.std())
    error = math.hypot(error, LUCK) if first.cross_fit else error
    estimate = Estimate(total, error, (total - 1.96 * error, total + 1.96 * error))
    return Comparison((Difference.of("psis_loo", name, reference, estimate, len(gaps)),))


def _other_scenes(one: Posterior, other: Posterior) -> str | None:
    if not (one.cross_fit and other.cross_fit):
        return "they have different structures, and so different scenes"
    sets = one.training_set, other.training_set
    if _digest(sets[0]) != _digest(sets[1]):
        return "they were shown different scenes"
    return SAME if np.array_equal(one.cross_fit.chains.pointwise, other.cross_fit.chains.pointwise) else None


def _beyond_nuts(one: Posterior, other: Posterior) -> str | None:
    """A difference between two models that their NUTS posteriors do not contain."""
    sampled = f"NUTS samples only {' and '.join(ABSTRACT)}"
    if len({_digest(each.training_set, each.training_set.compiled.usable) for each in (one, other)}) > 1:
        return "their posteriors were fitted to different feedback"
    templates = [
        {t.name for t in each.training_set.assumptions.program.templates.role} for each in (one, other)
    ]
    fits = one.training_set, other.training_set
    if extra := sorted(templates[0] ^ templates[1]):
        return f"they differ in the features {', '.join(extra)}, and {sampled}"
    if list(fits[0].design.names.role) != list(fits[1].design.names.role) or not np.array_equal(
        fits[0].reference_fit.u, fits[1].reference_fit.u
    ):
        return "they differ in their HMM, features, constraints or structure prior, which NUTS holds fixed"
    priors = one.training_set.compiled.sites.w, other.training_set.compiled.sites.w
    differing = ((priors[0].mean != priors[1].mean) | (priors[0].variance != priors[1].variance)).any(1)
    names = np.array(list(one.training_set.design.names.role))[differing]
    if outside := sorted({name.partition("=")[0] for name in names} - {*ABSTRACT}):
        return f"their priors differ on {', '.join(outside)}, and {sampled}"
    return None if differing.any() else SAME


def _unfit(*samples: Sampled) -> str | None:
    if not all(each.mixing.sound for each in samples):
        return "the chains are not sound"
    return "too many sentences sway the posterior" if max(s.swaying for s in samples) > MAX_SWAYING else None


def _digest(training_set: TrainingSet, *more: np.ndarray) -> bytes:
    """Of what the posterior observed: the sentences, and their scenes or each reading's feedback."""
    arrays = training_set.design.space.heard.text.ids, *training_set.observed(), *more
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

"""A run's NUTS draws and its scenes, as the groups that ArviZ knows."""

from typing import Any

import numpy as np
import xarray as xr

from lsrl_ppl.fitted.run.nouns.training import NounTraining
from lsrl_ppl.fitted.run.posterior.cross_fit import CrossFit
from lsrl_ppl.fitted.run.posterior.sampled import Sampled
from lsrl_ppl.inference.events.simulate import SceneCounts

SAMPLE = ("chain", "draw")


def nuts_groups(sampled: Sampled, roles: list[str], method: str) -> dict[str, xr.Dataset]:
    chains, sample = sampled.chains, _sample(sampled)
    names = sample | {"feature": sampled.features, "role": roles}

    def weights(w: np.ndarray) -> xr.Dataset:
        return xr.Dataset({"w": (tuple(names), w)}, names) if sampled.features else xr.Dataset({}, sample)

    statistics = {"diverging": chains.diverging, "energy": chains.energy, "lp": chains.lp}
    return {
        "posterior": weights(chains.w).assign_attrs(method=method),
        "sample_stats": xr.Dataset({name: (SAMPLE, values) for name, values in statistics.items()}, sample),
        "prior": weights(sampled.prior_draws),
    }


def noun_groups(sampled: Sampled, training_set: NounTraining) -> dict[str, xr.Dataset]:
    """The feedback's value for each sentence that has a reading, and the labels that it was shown, if any."""
    sentences = sampled.likelihood.sentences
    names = _sample(sampled) | {"sentence": sentences}
    # ArviZ ranks models by any group called log_likelihood, so a mere score must not have that name.
    group = "log_likelihood" if training_set.is_likelihood else "feedback_score"
    groups = {group: xr.Dataset({"feedback": (tuple(names), sampled.chains.pointwise)}, names)}
    if (labels := training_set.shown) is not None:
        names = {"sentence": sentences, "label": list(sampled.roles)}
        groups["observed_data"] = xr.Dataset({"labels": (tuple(names), labels[sentences])}, names)
    return groups


def cross_fit_groups(fit: CrossFit, roles: list[str]) -> dict[str, xr.Dataset]:
    groups = nuts_groups(
        fit, roles, "HMC over the focus features; all other weights are fitted to other folds"
    )
    groups["posterior"]["lapse"], groups["prior"]["lapse"] = (SAMPLE, fit.lapse), (SAMPLE, fit.prior_lapse)
    sample, sentences = _sample(fit), {"sentence": np.arange(len(fit.observed.events))}

    def scenes(counts: SceneCounts, draws: dict[str, Any]) -> xr.Dataset:
        names = draws | sentences | {"label": list(fit.roles)}
        # Nearly all the counts are zero.
        labels = xr.Variable(tuple(names), counts.labels, encoding={"zlib": True, "complevel": 1})
        return xr.Dataset({"events": (tuple(names)[:-1], counts.events), "labels": labels}, names)

    thinned = sample | {"draw": fit.thinned}
    return groups | {
        "log_likelihood": xr.Dataset(
            {"scene": ((*SAMPLE, "sentence"), fit.chains.pointwise)}, sample | sentences
        ),
        "observed_data": scenes(fit.observed, {}),
        "prior_predictive": scenes(fit.prior_predictive, thinned),
        "posterior_predictive": scenes(fit.posterior_predictive, thinned),
    }


def _sample(sampled: Sampled) -> dict[str, Any]:
    return {name: np.arange(size) for name, size in zip(SAMPLE, sampled.chains.diverging.shape, strict=True)}

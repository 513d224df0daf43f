"""The posterior over role weights under a run's feedback."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from lsrl_ppl import defaults
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.chains import MAX_PARETO_K, Mixing, psis_loo
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.inference.learner.mean_field import MeanField, fit_mean_field
from lsrl_ppl.inference.learner.nuts import Chains, sample_chains
from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import Parameters

ABSTRACT = ("noun_pattern", "verb_position")
FEATURES = 2000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SamplerSettings:
    chains: int = defaults.CHAINS
    draws: int = defaults.DRAWS
    svi_steps: int = defaults.SVI_STEPS
    seed: int = defaults.SEED

    def __post_init__(self) -> None:
        if self.chains < 2 or self.draws < 20 or self.svi_steps < 10:
            raise LsrlError("a posterior needs at least 2 chains, 20 draws and 10 SVI steps")


@dataclass(frozen=True, eq=False)
class Sampled:
    """NUTS draws for a learner that has only the abstract `features`."""

    features: list[str]
    roles: Roles
    likelihood: Likelihood
    prior: Prior
    chains: Chains

    @cached_property
    def mixing(self) -> Mixing:
        return Mixing.of(self.features, self.chains)

    @cached_property
    def loo(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's leave-one-out log-likelihood and Pareto k."""
        return psis_loo(self.chains.pointwise)

    @property
    def swaying(self) -> float:
        """The share of sentences that sway the posterior too much for PSIS-LOO."""
        return float((self.loo[1] > MAX_PARETO_K).mean())

    def agent_odds(self, feature: str) -> np.ndarray:
        """Draws of the feature's log odds of agent against patient."""
        w = self.chains.w[:, :, self.features.index(feature)]
        return w[..., self.roles.agent_and_patient].reshape(-1, 2) @ [1, -1]


@dataclass(frozen=True, eq=False)
class Posterior:
    """`svi` covers all `features`. Both it and `nuts` hold the structure weights at `u`."""

    training_set: TrainingSet
    u: np.ndarray
    features: list[str]
    sentences: np.ndarray
    svi: MeanField
    nuts: Sampled | None

    @classmethod
    def of(cls, training_set: TrainingSet, sampler: SamplerSettings) -> "Posterior":
        names, prior = list(training_set.design.names.role), training_set.compiled.sites.w
        fit = _reference_fit(training_set, sampler.seed)
        start = prior.mean + np.sqrt(prior.variance.clip(max=1)) * fit.w
        abstract = np.array(
            [template.name in ABSTRACT for template in training_set.assumptions.program.templates.role]
        )
        full = training_set.likelihood(fit, np.ones_like(abstract))
        svi, nuts = fit_mean_field(full, prior, start, sampler.svi_steps, sampler.seed), None
        if abstract.any():
            few = training_set.likelihood(fit, abstract)
            nuts = Sampled(
                [names[row] for row in few.features],
                training_set.design.roles,
                few,
                Prior(prior.mean[few.features], prior.variance[few.features]),
                sample_chains(few, prior, start, sampler.chains, sampler.draws, sampler.seed),
            )
        return cls(training_set, fit.u, [names[row] for row in full.features], full.sentences, svi, nuts)


def sample_posterior(run: Run, sampler: SamplerSettings) -> dict[str, xr.Dataset]:
    if run.assumptions.guesses:
        raise LsrlError("this run's condition has no feedback, so there is no posterior")
    posterior = Posterior.of(run.training_set(), sampler)
    if posterior.nuts is None:
        _log.warning("with neither noun-pattern nor verb-position features, there is only the group `svi`")
    elif not posterior.nuts.mixing.sound:
        _log.warning("%s", posterior.nuts.mixing.verdict)
    return run_groups(posterior)


def run_groups(posterior: Posterior) -> dict[str, xr.Dataset]:
    """The posterior as ArviZ's groups."""
    svi, roles = posterior.svi, posterior.training_set.design.names.columns(posterior.svi.mean)
    rows = np.sort(np.argsort(-np.abs(svi.mean / svi.sd).max(1), kind="stable")[:FEATURES])
    dims = ("feature", "role")
    groups = {
        "svi": xr.Dataset(
            {"w_mean": (dims, svi.mean[rows]), "w_sd": (dims, svi.sd[rows]), "elbo": ("step", svi.elbo)},
            {"feature": [posterior.features[row] for row in rows], "role": roles},
            {"method": "mean-field SVI over all role weights; the features furthest from zero are kept"},
        )
    }
    if posterior.nuts:
        chains = posterior.nuts.chains
        sample: dict[str, Any] = {"chain": np.arange(chains.w.shape[0]), "draw": np.arange(chains.w.shape[1])}
        names = sample | {"feature": posterior.nuts.features, "role": roles}
        groups["posterior"] = xr.Dataset(
            {"w": (tuple(names), chains.w)}, names, {"method": "NUTS, abstract features only"}
        )
        groups["sample_stats"] = xr.Dataset({"diverging": (tuple(sample), chains.diverging)}, sample)
        names = sample | {"sentence": posterior.sentences}
        # ArviZ ranks models by any group called log_likelihood, so a mere score must not have that name.
        group = "log_likelihood" if posterior.training_set.is_likelihood else "feedback_score"
        groups[group] = xr.Dataset({"feedback": (tuple(names), chains.pointwise)}, names)
    return groups


def _reference_fit(training_set: TrainingSet, seed: int) -> Parameters:
    """The marginal learner's weights under Normal(0, 1) for w.

    A perceptron's u is not on the scale of log probabilities, and any run's own u holds the luck of its
    seed. This one is the same for all runs that differ only in their seed, learner or role prior.
    """
    usual = {"epochs": LEARNERS["marginal"].epochs, "staged": True, "averaged": True, "in_order": False}
    recipe = replace(training_set.assumptions.recipe, learner="marginal", **usual)  # type: ignore[arg-type]
    sites = training_set.compiled.sites
    neutral = Prior(np.zeros_like(sites.w.mean), np.ones_like(sites.w.variance))
    compiled = replace(training_set.compiled, sites=replace(sites, w=neutral))
    assumptions = replace(training_set.assumptions, recipe=recipe)
    return replace(training_set, assumptions=assumptions, compiled=compiled).learn(seed).parameters

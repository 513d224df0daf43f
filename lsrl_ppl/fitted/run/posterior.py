"""The posterior over role weights under a run's feedback."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from lsrl_ppl import defaults
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.events.cross_fit import CrossFit
from lsrl_ppl.fitted.run.events.training import EventTraining
from lsrl_ppl.fitted.run.groups import cross_fit_groups, noun_groups, nuts_groups
from lsrl_ppl.fitted.run.nouns.training import NounTraining
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.sampled import ABSTRACT, Sampled
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.learner.mean_field import MeanField, fit_mean_field
from lsrl_ppl.inference.learner.nuts import sample_chains
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import Parameters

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
class Posterior:
    """`svi` covers all `features`. Both it and `nuts` hold the structure weights at `u`.

    `nuts` is for a learner with only the abstract features. The event structure also has a `cross_fit`.
    """

    training_set: TrainingSet
    u: np.ndarray
    features: list[str]
    sentences: np.ndarray
    svi: MeanField
    nuts: Sampled | None
    cross_fit: CrossFit | None

    @property
    def main(self) -> Sampled | None:
        """The draws that ArviZ knows as `posterior`."""
        return self.cross_fit or self.nuts

    @classmethod
    def of(
        cls, training_set: TrainingSet, sampler: SamplerSettings, with_abstract: bool = True
    ) -> "Posterior":
        names, prior = list(training_set.design.names.role), training_set.compiled.sites.w
        fit = _reference_fit(training_set, sampler.seed)
        start = prior.mean + np.sqrt(prior.variance.clip(max=1)) * fit.w
        abstract = np.array(
            [template.name in ABSTRACT for template in training_set.assumptions.program.templates.role]
        )
        full = training_set.likelihood(fit, np.ones_like(abstract))
        svi, nuts = fit_mean_field(full, prior, start, sampler.svi_steps, sampler.seed), None
        if with_abstract and abstract.any():
            few = training_set.likelihood(fit, abstract)
            nuts = Sampled(
                [names[row] for row in few.features],
                training_set.design.roles,
                few,
                Prior(prior.mean[few.features], prior.variance[few.features]),
                sample_chains(few, prior, start, sampler.chains, sampler.draws, sampler.seed),
                sampler.seed,
            )
        cross_fit = None
        if isinstance(training_set, EventTraining):
            cross_fit = CrossFit.of(training_set, sampler.chains, sampler.draws, sampler.seed)
        return cls(
            training_set, fit.u, [names[row] for row in full.features], full.sentences, svi, nuts, cross_fit
        )


def sample_posterior(run: Run, sampler: SamplerSettings) -> dict[str, xr.Dataset]:
    if run.assumptions.guesses:
        raise LsrlError("this run's condition has no feedback, so there is no posterior")
    posterior = Posterior.of(run.training_set(), sampler, with_abstract=not run.assumptions.recipe.events)
    if posterior.main is None:
        _log.warning("with neither noun-pattern nor verb-position features, there is only the group `svi`")
    elif not posterior.main.mixing.sound:
        _log.warning("%s", posterior.main.mixing.verdict)
    return run_groups(posterior)


def run_groups(posterior: Posterior) -> dict[str, xr.Dataset]:
    """The posterior as ArviZ's groups."""
    training_set, svi = posterior.training_set, posterior.svi
    roles = training_set.design.names.columns(svi.mean)
    rows = np.sort(np.argsort(-np.abs(svi.mean / svi.sd).max(1), kind="stable")[:FEATURES])
    dims = ("feature", "role")
    groups = {
        "svi": xr.Dataset(
            {"w_mean": (dims, svi.mean[rows]), "w_sd": (dims, svi.sd[rows]), "elbo": ("step", svi.elbo)},
            {"feature": [posterior.features[row] for row in rows], "role": roles},
            {"method": "mean-field SVI over all role weights; the features furthest from zero are kept"},
        )
    }
    abstract = nuts_groups(posterior.nuts, roles, "NUTS, abstract features only") if posterior.nuts else {}
    if posterior.cross_fit:
        groups |= {f"abstract_{name}": group for name, group in abstract.items()}
        return groups | cross_fit_groups(posterior.cross_fit, roles)
    if posterior.nuts:
        assert isinstance(training_set, NounTraining)
        groups |= abstract | noun_groups(posterior.nuts, training_set)
    return groups


def _reference_fit(training_set: TrainingSet, seed: int) -> Parameters:
    """The marginal learner's weights under Normal(0, 1) for w.

    A perceptron's u is not on the scale of log probabilities, and any run's own u holds the luck of its
    seed. This one is the same for all runs that differ only in their seed, learner or role prior.
    """
    sites = training_set.compiled.sites
    neutral = Prior(np.zeros_like(sites.w.mean), np.ones_like(sites.w.variance))
    compiled = replace(training_set.compiled, sites=replace(sites, w=neutral))
    assumptions = training_set.assumptions.as_marginal()
    return replace(training_set, assumptions=assumptions, compiled=compiled).learn(seed).parameters

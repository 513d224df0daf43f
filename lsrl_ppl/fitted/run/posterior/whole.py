"""The posterior under a run's feedback."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from lsrl_ppl import defaults
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.run.events.training import EventTraining
from lsrl_ppl.fitted.run.latents import fit_sites
from lsrl_ppl.fitted.run.nouns.training import NounTraining
from lsrl_ppl.fitted.run.posterior.contrasts import Contrast, Contrasts
from lsrl_ppl.fitted.run.posterior.cross_fit import CrossFit
from lsrl_ppl.fitted.run.posterior.effects import Effect, effects_of
from lsrl_ppl.fitted.run.posterior.groups import cross_fit_groups, noun_groups, nuts_groups
from lsrl_ppl.fitted.run.posterior.marginals import MeanField, further_draws, svi_group
from lsrl_ppl.fitted.run.posterior.sampled import ABSTRACT, Sampled
from lsrl_ppl.fitted.run.posterior.wanted import Wanted
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.learner.merged import RoleLikelihood
from lsrl_ppl.inference.learner.nuts import sample_chains
from lsrl_ppl.inference.weights import Prior

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SamplerSettings:
    chains: int = defaults.CHAINS
    draws: int = defaults.DRAWS
    svi_steps: int = defaults.SVI_STEPS
    seed: int = defaults.SEED
    method: str = defaults.EFFECT_METHOD

    def __post_init__(self) -> None:
        if self.chains < 2 or self.draws < 20 or self.svi_steps < 10:
            raise LsrlError("a posterior needs at least 2 chains, 20 draws and 10 SVI steps")
        if self.method not in defaults.EFFECT_METHODS:
            raise unknown_name("method", self.method, defaults.EFFECT_METHODS)

    @property
    def shape(self) -> tuple[int, int]:
        return self.chains, self.draws

    def require_effects(self, any_found: bool) -> None:
        if self.method != defaults.EFFECT_METHOD and not any_found:
            raise LsrlError(f"--method {self.method} needs an effect, and this model adds none: name one")


@dataclass(frozen=True, eq=False)
class Posterior:
    """`svi` and the `effects` cover the whole program.

    The noun structure has `nuts`, for a learner with only the abstract features, and events a `cross_fit`.
    """

    training_set: TrainingSet
    sampler: SamplerSettings
    svi: MeanField
    effects: dict[str, Effect]
    nuts: Sampled | None
    cross_fit: CrossFit | None

    @property
    def main(self) -> Sampled | None:
        """The draws of `w` that ArviZ finds in `posterior`."""
        return self.cross_fit or self.nuts

    @classmethod
    def of(
        cls, training_set: TrainingSet, sampler: SamplerSettings, contrasts: Mapping[str, Contrast]
    ) -> Posterior:
        svi = MeanField.of(training_set, sampler.svi_steps, sampler.seed)
        effects = effects_of(training_set, svi.guide, contrasts, sampler.method, sampler.shape, sampler.seed)
        if isinstance(training_set, EventTraining):
            cross_fit = CrossFit.of(training_set, *sampler.shape, sampler.seed)
            return cls(training_set, sampler, svi, effects, None, cross_fit)
        assert isinstance(training_set, NounTraining)
        return cls(training_set, sampler, svi, effects, abstract_nuts(training_set, sampler), None)


def sample_posterior(run: Run, sampler: SamplerSettings, wanted: Wanted) -> dict[str, xr.Dataset]:
    training_set, contrasts = _asked(run, wanted)
    sampler.require_effects(bool(contrasts))
    posterior = Posterior.of(training_set, sampler, contrasts)
    if posterior.main is None:
        _log.warning("with neither noun-pattern nor verb-position features, NUTS has no `w` to sample")
    elif not posterior.main.mixing.sound:
        _log.warning("%s", posterior.main.mixing.verdict)
    return run_groups(posterior)


def run_effects(run: Run, sampler: SamplerSettings, wanted: Wanted) -> dict[str, Effect]:
    training_set, contrasts = _asked(run, wanted)
    if not contrasts:
        raise LsrlError("name an effect, such as 'noun_pattern=1 of 2': this run's model adds none")
    guide = fit_sites(training_set, sampler.svi_steps, sampler.seed)
    return effects_of(training_set, guide, contrasts, sampler.method, sampler.shape, sampler.seed)


def run_groups(posterior: Posterior) -> dict[str, xr.Dataset]:
    """The posterior as ArviZ's groups."""
    training_set, svi, sampler = posterior.training_set, posterior.svi, posterior.sampler
    roles, groups = training_set.design.names.columns(svi.w.mean), {"svi": svi_group(svi, training_set)}
    if posterior.cross_fit:
        groups |= cross_fit_groups(posterior.cross_fit, roles)
    elif posterior.nuts:
        assert isinstance(training_set, NounTraining)
        groups |= nuts_groups(posterior.nuts, roles, "NUTS, abstract features only")
        groups |= noun_groups(posterior.nuts, training_set)
    for name, more in further_draws(
        svi, training_set, posterior.effects, sampler.shape, sampler.seed
    ).items():
        groups[name] = groups[name].assign(more) if name in groups else more
    return groups


def _asked(run: Run, wanted: Wanted) -> tuple[TrainingSet, dict[str, Contrast]]:
    if run.assumptions.guesses:
        raise LsrlError("this run's condition has no feedback, so there is no posterior")
    known = Contrasts(run.training_set())
    return known.training_set, known.of(wanted) if wanted else known.of_model()


def abstract_nuts(training_set: NounTraining, sampler: SamplerSettings) -> Sampled | None:
    templates = training_set.assumptions.program.templates.role
    if not (abstract := np.array([template.name in ABSTRACT for template in templates])).any():
        return None
    names, prior = list(training_set.design.names.role), training_set.compiled.sites.w
    fit = training_set.reference_fit
    start = prior.mean + np.sqrt(prior.variance.clip(max=1)) * fit.w
    few = RoleLikelihood.of(training_set.compiled.lattice, fit.u, abstract)
    return Sampled(
        [names[row] for row in few.features],
        training_set.design.roles,
        few,
        Prior(prior.mean[few.features], prior.variance[few.features]),
        sample_chains(few, prior, start, *sampler.shape, sampler.seed),
        sampler.seed,
    )

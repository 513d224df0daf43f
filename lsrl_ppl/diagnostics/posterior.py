"""The posterior over role weights under a run's feedback, and the comparison of two by PSIS-LOO."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.diagnostics.chains import MAX_PARETO_K, Mixing, psis_loo
from lsrl_ppl.diagnostics.compare import Comparison, Difference
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.inference.learner.lattice import compile_program
from lsrl_ppl.inference.learner.mean_field import MeanField, fit_mean_field
from lsrl_ppl.inference.learner.nuts import Chains, sample_chains
from lsrl_ppl.inference.learner.sites import Prior
from lsrl_ppl.inference.learner.summed import RoleLikelihood
from lsrl_ppl.metrics.intervals import Estimate
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.models.learner.design import Parameters

ABSTRACT = ("noun_pattern", "verb_position")
# Under these each reading fits exactly one scene, so the sum over a scene's readings is its probability.
LIKELIHOODS = ("gold", "full", "set")
MAX_SWAYING = 0.02


@dataclass(frozen=True)
class SamplerSettings:
    chains: int = 4
    draws: int = 200
    svi_steps: int = 200
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Sampled:
    """NUTS draws for a learner that has only the abstract `features`."""

    features: list[str]
    roles: Roles
    likelihood: RoleLikelihood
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
        names, prior, lattice = (
            list(training_set.design.names.role),
            training_set.compiled.sites.w,
            training_set.compiled.lattice,
        )
        fit = _reference_fit(training_set, sampler.seed)
        start = prior.mean + np.sqrt(prior.variance.clip(max=1)) * fit.w
        abstract = np.array(
            [template.name in ABSTRACT for template in training_set.assumptions.program.templates.role]
        )
        full = RoleLikelihood.of(lattice, fit.u, np.ones_like(abstract))
        svi, nuts = fit_mean_field(full, prior, start, sampler.svi_steps, sampler.seed), None
        if abstract.any():
            few = RoleLikelihood.of(lattice, fit.u, abstract)
            nuts = Sampled(
                [names[row] for row in few.features],
                training_set.design.roles,
                few,
                Prior(prior.mean[few.features], prior.variance[few.features]),
                sample_chains(few, prior, start, sampler.chains, sampler.draws, sampler.seed),
            )
        return cls(training_set, fit.u, [names[row] for row in full.features], full.sentences, svi, nuts)

    @property
    def is_likelihood(self) -> bool:
        """Whether the feedback's score of a sentence is the probability of what was observed."""
        feedback = self.training_set.assumptions.program.feedback
        return any(feedback == CONDITIONS[name].feedback for name in LIKELIHOODS)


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
    if not all(each.mixing.finding.sound for each in samples):
        return "the NUTS chains are not sound"
    return "too many sentences sway the posterior" if max(s.swaying for s in samples) > MAX_SWAYING else None


def _feedback(training_set: TrainingSet) -> bytes:
    """A digest of what the posterior observed: the sentences, and the feedback's value for every reading."""
    program = replace(training_set.assumptions.program, standing=())
    lattice = compile_program(program, training_set.design, training_set.scenes).lattice
    arrays = (
        training_set.design.space.heard.text.ids,
        training_set.compiled.usable,
        lattice.feedback,
        lattice.labelings,
        lattice.bonus,
    )
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

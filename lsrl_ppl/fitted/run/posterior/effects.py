"""The posterior of a researcher's own effect, with the uncertainty of every other weight included."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyro
import torch
from scipy import stats

from lsrl_ppl.display import DataFrame, frame
from lsrl_ppl.fitted.run.posterior.chains import least_ess
from lsrl_ppl.fitted.run.posterior.contrasts import Contrast
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.latent.langevin import langevin_draws
from lsrl_ppl.inference.latent.laplace import Laplace
from lsrl_ppl.inference.latent.nuts import sample_functions
from lsrl_ppl.inference.latent.priors import Values
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.learner.contrast import clear_sign
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.metrics.bootstrap import interval
from lsrl_ppl.metrics.intervals import Interval

# NUTS takes some 50,000 gradients, so by default it is for a model with at most so many weights and parts.
AFFORDABLE = 1000
# With fewer pairs of words than this, Langevin takes several steps for each draw, in no more time.
CHEAP, MOST_THINNING = 20_000, 3
# A sampler's interval is widened for its few effective draws. With fewer than this, it is not to be trusted.
LEAST_ESS, MOST_DIVERGENCES = 10, 0.01
# Under any other feedback the mode fits the scenes' distractors, and its curvature overstates what is known.
UNAMBIGUOUS = ("gold", "full")
# The log odds with which a rival starts, so that early chance does not undo them.
RIVAL_START = 1.0


@dataclass(frozen=True, eq=False)
class Effect:
    """`draws` are [chains, draws]; under Laplace they are independent. Both intervals are at 95%.

    `doubt` says why it should not be quoted, if there is a reason.
    """

    meaning: str
    method: str
    doubt: str | None
    mean: float
    interval: Interval
    prior_interval: Interval
    ess: float | None
    draws: np.ndarray = field(repr=False)
    prior_draws: np.ndarray = field(repr=False)

    def record(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.endswith("draws")}


class Sample(NamedTuple):
    """Draws on the real line, before the contrast's link. Intervals are Student's, by their `ess`."""

    draws: np.ndarray
    ess: float | None
    doubt: str | None

    def interval(self, mass: float) -> np.ndarray:
        ess = max(self.ess or 1e9, 3)
        reach = stats.t.ppf((1 + mass) / 2, ess - 1) * np.sqrt((ess + 1) / (ess - 1)) * self.draws.std()
        return self.draws.mean() + np.array([-reach, reach])


def effect_table(effects: Mapping[str, Effect]) -> DataFrame:
    rows = (
        (name, own.mean, *own.interval, *own.prior_interval, own.method, own.ess, own.doubt, own.meaning)
        for name, own in effects.items()
    )
    columns = (
        "effect",
        "mean",
        "low",
        "high",
        "prior_low",
        "prior_high",
        "method",
        "ess",
        "doubt",
        "meaning",
    )
    return frame(rows, columns).set_index("effect")


def effects_of(
    training_set: TrainingSet,
    guide: Guide,
    contrasts: Mapping[str, Contrast],
    method: str,
    shape: tuple[int, int],
    seed: int,
) -> dict[str, Effect]:
    """`shape` gives the numbers of chains and draws."""
    if not contrasts:
        return {}
    size, effects = sum(loc.numel() for loc in guide.loc.values()), {}
    if method == "auto":
        method = "nuts" if max(size, len(training_set.design.role)) <= AFFORDABLE else "langevin"
    recipe, astray = training_set.assumptions.recipe, None
    if recipe.memory and recipe.condition not in UNAMBIGUOUS:
        astray = "the posterior lets remembered nouns take spoken words' labels, as the learner does not"
    prior = _prior_draws(training_set, guide, contrasts, size, seed)
    for name, found in samples_of(training_set, guide, contrasts, method, shape, seed).items():
        link = contrasts[name].link
        draws, ends = (link(torch.from_numpy(own)).numpy() for own in (found.draws, found.interval(0.95)))
        effects[name] = Effect(
            contrasts[name].meaning,
            "NUTS" if method == "nuts" else method.capitalize(),
            found.doubt or astray,
            float(draws.mean()),
            (float(ends.min()), float(ends.max())),
            interval(prior[name]),
            found.ess,
            draws,
            prior[name],
        )
    return _with_rivals(training_set, contrasts, effects)


def samples_of(
    training_set: TrainingSet,
    guide: Guide,
    contrasts: Mapping[str, Contrast],
    method: str,
    shape: tuple[int, int],
    seed: int,
) -> dict[str, Sample]:
    model = training_set.priors, training_set.corpus_likelihood, guide
    functions = {name: contrast.unlinked for name, contrast in contrasts.items()}
    if method == "laplace":
        laplace = Laplace(*model, int(training_set.compiled.usable.sum()))
        # Evenly spaced quantiles, so that no summary of the draws holds the luck of a seed.
        normal = np.random.default_rng(seed).permutation(_quantiles(shape[0] * shape[1])).reshape(shape)
        with pyro.validation_enabled(False):
            found = {name: laplace.marginal(function) for name, function in functions.items()}
        doubt = None
        if training_set.assumptions.recipe.condition not in UNAMBIGUOUS:
            doubt = "the Laplace approximation is too narrow under ambiguous feedback"
        elif len(training_set.design.names.role) > training_set.compiled.usable.sum():
            doubt = "with more features than sentences, Laplace's mode lies nearer zero than the posterior"
        return {
            name: Sample(mean + sd * normal, None, doubt if is_settled else "its solver did not settle")
            for name, (mean, sd, is_settled) in found.items()
        }
    if method == "nuts":
        sampled = sample_functions(*model, functions, shape, seed)
    else:
        thinning = int(np.clip(CHEAP // len(training_set.design.role), 1, MOST_THINNING))
        sampled = langevin_draws(*model, functions, shape, seed, thinning)
    return {name: _of_draws(draws, sampled.divergences) for name, draws in sampled.values.items()}


def _of_draws(draws: np.ndarray, divergences: int) -> Sample:
    ess = least_ess(draws)
    if divergences > MOST_DIVERGENCES * draws.size:
        return Sample(draws, ess, f"the sampler diverged {divergences} times")
    doubt = f"the draws did not mix (ESS {ess:.0f}); raise --draws"
    return Sample(draws, ess, doubt if ess < LEAST_ESS else None)


def _with_rivals(
    training_set: TrainingSet, contrasts: Mapping[str, Contrast], effects: Mapping[str, Effect]
) -> dict[str, Effect]:
    """Each method sees one mode. If there is a rival of the other sign, the effect is mirrored about 0."""
    found = dict(effects)
    for name, effect in effects.items():
        (low, high), (prior_low, prior_high) = effect.interval, effect.prior_interval
        if low * high > 0 > prior_low * prior_high and has_rival(training_set, contrasts[name], effect.mean):
            reach, draws = max(-low, high), effect.draws.copy()
            draws[:, ::2] *= -1
            doubt = "the scenes fit about as well with its sign reversed"
            found[name] = replace(effect, doubt=doubt, mean=0.0, interval=(-reach, reach), draws=draws)
    return found


def has_rival(training_set: TrainingSet, contrast: Contrast, mean: float) -> bool:
    """Whether a learner that starts with the opposite sign learns more of it, and is not clearly worse."""
    fit = training_set.reference_fit
    shifts = np.zeros_like(fit.u), np.zeros_like(fit.w)
    for site, places, coefficients in contrast.terms:
        if isinstance(site, str):
            return False
        shifts[site].ravel()[places.numpy()] += coefficients.numpy()
    step = np.float32(-np.copysign(RIVAL_START, mean) / sum((own**2).sum() for own in shifts))
    rival = training_set.fit_from(step * shifts[0], step * shifts[1])
    ends = float(contrast(Values(torch.from_numpy(rival.u), torch.from_numpy(rival.w), {})))
    if ends * np.sign(mean) > -RIVAL_START:
        return False
    return clear_sign(training_set.pointwise(fit) - training_set.pointwise(rival)) <= 0


def _prior_draws(
    training_set: TrainingSet, guide: Guide, contrasts: Mapping[str, Contrast], size: int, seed: int
) -> dict[str, np.ndarray]:
    priors, found = training_set.priors, {}
    if not priors.unusual:
        normals = training_set.compiled.sites.u, training_set.compiled.sites.w
        for name, contrast in contrasts.items():
            mean = variance = 0.0
            for site, places, coefficients in contrast.terms:
                assert isinstance(site, int)
                mean += normals[site].mean.ravel()[places.numpy()] @ coefficients.numpy()
                variance += normals[site].variance.ravel()[places.numpy()] @ coefficients.numpy() ** 2
            found[name] = mean + variance**0.5 * _quantiles(2000)
        return found
    with own_state(seed):
        draws = [
            [float(contrast(values)) for contrast in contrasts.values()]
            for values in (priors.draw(guide.parameters) for _ in range(int(np.clip(2e8 / size, 200, 1000))))
        ]
    return dict(zip(contrasts, np.array(draws).T, strict=True))


def _quantiles(count: int) -> np.ndarray:
    return stats.norm.ppf((np.arange(count) + 0.5) / count)

"""The posterior of a researcher's own effect, with the uncertainty of every other weight included."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
import pyro
import torch

from lsrl_ppl.errors import unknown_name
from lsrl_ppl.fitted.run.chains import are_sound
from lsrl_ppl.fitted.run.contrasts import Contrast
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.latent.laplace import Laplace
from lsrl_ppl.inference.latent.nuts import sample_functions
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.metrics.intervals import Interval

METHODS = ("auto", "nuts", "laplace")
# NUTS takes some 50,000 gradients, so by default it is for a model with at most so many weights and parts.
AFFORDABLE = 1000


@dataclass(frozen=True, eq=False)
class Effect:
    """`draws` are [chains, draws]; under Laplace they are independent. Both intervals are at 95%.

    It is `sound` if the chains mixed, or the approximation's solver settled at a mode.
    """

    meaning: str
    method: str
    sound: bool
    mean: float
    interval: Interval
    prior_interval: Interval
    draws: np.ndarray = field(repr=False)
    prior_draws: np.ndarray = field(repr=False)

    def record(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.endswith("draws")}


def effects_of(
    training_set: TrainingSet,
    guide: Guide,
    contrasts: Mapping[str, Contrast],
    method: str,
    shape: tuple[int, int],
    seed: int,
) -> dict[str, Effect]:
    """`shape` gives the numbers of chains and draws."""
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    if not contrasts:
        return {}
    priors, likelihood = training_set.priors, training_set.corpus_likelihood
    size = sum(loc.numel() for loc in guide.loc.values())
    prior, effects = _prior_draws(training_set, guide, contrasts, size, seed), {}
    if method == "nuts" or (method == "auto" and max(size, len(training_set.design.role)) <= AFFORDABLE):
        sampled = sample_functions(priors, likelihood, guide, contrasts, shape, seed)
        for name, draws in sampled.values.items():
            sound = are_sound(draws) and not sampled.divergences
            effects[name] = Effect(
                contrasts[name].meaning,
                "NUTS",
                sound,
                float(draws.mean()),
                _middle(draws),
                _middle(prior[name]),
                draws,
                prior[name],
            )
        return effects
    laplace = Laplace(priors, likelihood, guide, int(training_set.compiled.usable.sum()))
    # Evenly spaced quantiles, so that no summary of the draws holds the luck of a seed.
    normal, rng = _quantiles(shape[0] * shape[1]), np.random.default_rng(seed)
    for name, contrast in contrasts.items():
        with pyro.validation_enabled(False):
            mean, sd, sound = laplace.marginal(lambda values, own=contrast: own.link.inv(own(values)))  # type: ignore[misc]
        draws, ends = (
            contrast.link(torch.from_numpy(mean + sd * z)).numpy() for z in (normal, np.array([-1.96, 1.96]))
        )
        effects[name] = Effect(
            contrast.meaning,
            "Laplace",
            sound,
            float(draws.mean()),
            (float(ends.min()), float(ends.max())),
            _middle(prior[name]),
            rng.permutation(draws).reshape(shape),
            prior[name],
        )
    return effects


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
    return np.array([NormalDist().inv_cdf((place + 0.5) / count) for place in range(count)])


def _middle(draws: np.ndarray) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return low, high

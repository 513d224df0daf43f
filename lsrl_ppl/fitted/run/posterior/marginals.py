"""What SVI and the effects add to a posterior's groups: all the weights, and the program's own sites."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
import xarray as xr

from lsrl_ppl.fitted.run.latents import MOST_KEPT, fit_sites
from lsrl_ppl.fitted.run.posterior.effects import Effect
from lsrl_ppl.fitted.run.posterior.groups import SAMPLE
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.scope import own_state

# The features furthest from zero are exported: so many as moments, and so many as draws.
MOMENTS, DRAWN = 2000, 100
BY_SVI = {"method": "independent draws from mean-field SVI, whose intervals are too narrow"}


class Moments(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray

    def furthest(self, count: int) -> np.ndarray:
        distance = np.abs(self.mean / self.sd).reshape(len(self.mean), -1).max(1)
        return np.sort(np.argsort(-distance, kind="stable")[:count])


@dataclass(frozen=True, eq=False)
class MeanField:
    """The guide of the whole program, and what it says of the weights and of its own `sites`."""

    guide: Guide
    u: Moments
    w: Moments
    sites: dict[str, Moments]

    @classmethod
    def of(cls, training_set: TrainingSet, steps: int, seed: int) -> MeanField:
        """Each site adds the square of what one standard deviation of it does. For a Normal that is exact."""
        priors, guide = training_set.priors, fit_sites(training_set, steps, seed)
        median = guide.median(priors)
        moved = [
            priors.at(guide.loc | {name: guide.loc[name] + scale}, guide.parameters)
            for name, scale in guide.scale.items()
        ]

        def moments(middle: torch.Tensor, others: list[torch.Tensor]) -> Moments:
            return Moments(
                middle.numpy(), torch.stack(others).sub(middle).square().sum(0).sqrt().clamp(min=1e-9).numpy()
            )

        sites = {
            name: moments(value, [own.named[name] for own in moved])
            for name, value in median.named.items()
            if name not in (*priors.weights, *priors.parameters)
        }
        return cls(
            guide,
            moments(median.u, [own.u for own in moved]),
            moments(median.w, [own.w for own in moved]),
            sites,
        )


def svi_group(svi: MeanField, training_set: TrainingSet) -> xr.Dataset:
    names = training_set.design.names
    u, w, structure, role = (
        svi.u.furthest(MOMENTS),
        svi.w.furthest(MOMENTS),
        list(names.structure),
        list(names.role),
    )
    variables: dict[str, Any] = {"elbo": ("step", svi.guide.elbo)}
    for part in Moments._fields:
        variables[f"w_{part}"] = ("feature", "role"), getattr(svi.w, part)[w]
        variables[f"u_{part}"] = "structure_feature", getattr(svi.u, part)[u]
        for site, own in svi.sites.items():
            variables[f"{_name(site)}_{part}"] = _dims(site, own.mean), getattr(own, part)
    variables |= {
        _name(site): (_dims(site, value), value.numpy()) for site, value in svi.guide.parameters.items()
    }
    coordinates = {
        "feature": [role[row] for row in w],
        "structure_feature": [structure[row] for row in u],
        "role": names.columns(svi.w.mean),
    }
    method = "mean-field SVI over the whole program; the features furthest from zero are kept"
    return xr.Dataset(variables, coordinates, {"method": method})


def further_draws(
    svi: MeanField,
    training_set: TrainingSet,
    effects: Mapping[str, Effect],
    shape: tuple[int, int],
    seed: int,
) -> dict[str, xr.Dataset]:
    """u, the program's own sites and the effects, for the groups `posterior` and `prior`."""
    priors, rng, rows = training_set.priors, np.random.default_rng(seed), svi.u.furthest(DRAWN)
    names = list(training_set.design.names.structure)
    u = rng.normal(svi.u.mean[rows], svi.u.sd[rows], (*shape, len(rows))).astype(np.float32)
    posterior = xr.Dataset(
        {"u": ((*SAMPLE, "structure_feature"), u, BY_SVI)},
        {"structure_feature": [names[row] for row in rows]},
    )
    prior = xr.Dataset()
    for name, effect in effects.items():
        posterior[_name(name)] = SAMPLE, effect.draws, {"method": effect.method, "meaning": effect.meaning}
        prior[_name(name)] = SAMPLE, np.resize(rng.permutation(effect.prior_draws), shape)
    rest = [
        name
        for name, own in svi.sites.items()
        if own.mean.size <= MOST_KEPT and (name not in effects or own.mean.size > 1)
    ]
    with own_state(seed):
        drawn = [
            {name: named[name].numpy() for name in rest}
            for named in (
                priors.at(svi.guide.draw(), svi.guide.parameters).named
                for _ in range(shape[0] * shape[1] * bool(rest))
            )
        ]
    for name in rest:
        values = np.array([own[name] for own in drawn])
        posterior[_name(name)] = (
            (*SAMPLE, *_dims(name, values[0])),
            values.reshape(*shape, *values.shape[1:]),
            BY_SVI,
        )
        prior = prior.drop_vars(_name(name), errors="ignore")
    return {"posterior": posterior, "prior": prior}


def _name(name: str) -> str:
    """netCDF keeps the slash for groups, and the groups' own names are taken."""
    taken = ("u", "w", "lapse", "elbo", "feature", "role", "step", *SAMPLE)
    return name.replace("/", ".") + "_" * (name in taken)


def _dims(site: str, values: Any) -> tuple[str, ...]:
    return tuple(f"{_name(site)}_dim_{axis}" for axis in range(values.ndim))

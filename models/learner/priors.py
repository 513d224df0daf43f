"""Priors on the weights u and w, by feature name."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.corpus.roles import CHAPTER_ROLES, Roles
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.models.learner.design import UNSEEN

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Weights:
    """The names along u [features] or w [features, roles].

    With `sample` set, the features come from a few sentences, so a missing value is only noted.
    """

    features: Mapping[str, int]
    by_role: bool
    sample: bool = False
    roles: Roles = CHAPTER_ROLES

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.features), len(self.roles)) if self.by_role else (len(self.features),)

    def full(
        self, default: float, named: Mapping[str | tuple[str, str], float] | None = None
    ) -> torch.Tensor:
        """A tensor of the weights' shape, filled with `default` except where `named` says otherwise.

        A key is a feature ("noun_pattern=1 of 2") or a whole template ("word"), and for w may be
        paired with a role: ("noun_pattern=1 of 2", "A0"). The default and a template's value also hold
        for features that training never met; "word=<unseen>" names those alone.
        """
        values = torch.tensor(float(default)).expand(self.shape)
        values = values.clone() if named else values
        for key, value in (named or {}).items():
            name, *role = key if isinstance(key, tuple) else (key,)
            if role and not self.by_role:
                raise LsrlError(f"structure weights have no roles, so {key} should be '{name}'")
            column = values[:, self.roles.number(role[0])] if role else values
            column[self._rows(name)] = value
        return values

    def _rows(self, name: str) -> list[int]:
        if name in self.features and name != UNSEEN:
            return [self.features[name]]
        template = name.partition("=")[0]
        siblings = {other: row for other, row in self.features.items() if other.startswith(f"{template}=")}
        if not siblings:
            templates = dict.fromkeys(other.partition("=")[0] for other in self.features if "=" in other)
            raise unknown_name("feature template", template, templates)
        if name == template:
            return list(siblings.values())
        if self.sample and len(siblings) > 20:
            logger.warning(
                "the sample sentences lack the feature '%s'; the training corpus must have it", name
            )
            return []
        raise unknown_name("feature", name, siblings)


def normal_prior(site: str, mean: torch.Tensor, scale: torch.Tensor, weights: Weights) -> torch.Tensor:
    """A prior that is given as numbers. Saved ones may lack the last rows, those for unseen features."""
    missing = list(weights.features)[len(mean) :]
    if missing and all(name.endswith(f"={UNSEEN}") for name in missing):
        zeros = mean.new_zeros(len(missing), *mean.shape[1:])
        mean, scale = torch.cat([mean, zeros]), torch.cat([scale, zeros + 1])
    return pyro.sample(site, dist.Normal(mean, scale).to_event(mean.dim()))


def structure_prior(weights: Weights) -> torch.Tensor:
    return pyro.sample("u", dist.Normal(weights.full(0.0), 1.0).to_event(1))


def role_prior(weights: Weights) -> torch.Tensor:
    return pyro.sample("w", dist.Normal(weights.full(0.0), 1.0).to_event(2))

"""Priors on the weights u and w, by feature name."""

import logging
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

import pyro
import pyro.distributions as dist
import torch

from lsrl_ppl.corpus.roles import CHAPTER_ROLES, Roles
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.models.learner.design import UNSEEN

_log = logging.getLogger(__name__)
Number = float | torch.Tensor
# SVI runs a prior at every step, so the last few sets of names keep their index.
_indexed: deque[tuple[Mapping[str, int], int, dict[str, torch.Tensor]]] = deque(maxlen=2)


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

    @property
    def templates(self) -> list[str]:
        return list(_rows_by_template(self.features))

    def full(
        self, default: Number, named: Mapping[str | tuple[str, str], Number] | None = None
    ) -> torch.Tensor:
        """A tensor of the weights' shape, filled with `default` except where `named` says otherwise.

        A key is a feature ("noun_pattern=1 of 2") or a whole template ("word"), and for w may be
        paired with a role: ("noun_pattern=1 of 2", "A0"). The default and a template's value also hold
        for features that training never met; "word=<unseen>" names those alone. A value may be a
        latent variable.
        """
        values = torch.as_tensor(default, dtype=torch.float32).expand(self.shape)
        values = values.clone() if named else values
        for key, value in (named or {}).items():
            name, *role = key if isinstance(key, tuple) else (key,)
            if role and not self.by_role:
                raise LsrlError(f"structure weights have no roles, so {key} should be '{name}'")
            column = values[:, self.roles.number(role[0])] if role else values
            column[self._rows(name)] = value
        return values

    def _rows(self, name: str) -> list[int] | torch.Tensor:
        if name in self.features and name != UNSEEN:
            return [self.features[name]]
        if name in (by_template := _rows_by_template(self.features)):
            return by_template[name]
        template = name.partition("=")[0]
        siblings = {other: row for other, row in self.features.items() if other.startswith(f"{template}=")}
        if not siblings:
            raise unknown_name("feature template", template, by_template)
        if self.sample and len(siblings) > 20:
            _log.warning("the sample sentences lack the feature '%s'; the training corpus must have it", name)
            return []
        raise unknown_name("feature", name, siblings)


def _rows_by_template(features: Mapping[str, int]) -> dict[str, torch.Tensor]:
    for known, size, index in tuple(_indexed):
        if known is features and size == len(features):
            return index
    rows = defaultdict(list)
    for name, row in features.items():
        if "=" in name:
            rows[name.partition("=")[0]].append(row)
    index = {name: torch.tensor(own) for name, own in rows.items()}
    _indexed.append((features, len(features), index))
    return index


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

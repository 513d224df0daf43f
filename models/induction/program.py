"""The generative story of Titov and Klementiev's slides, as a Pyro program.

A verb's argument keys are partitioned into roles. In each occurrence of the verb, each role appears
or not, and may appear again; each appearance draws one of the role's keys, and a filler. In the
coupled model all verbs share how similar each pair of keys is.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro.contrib.autoname import scope

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.induction import priors
from lsrl_ppl.models.induction.observations import Observations
from lsrl_ppl.models.induction.pairs import KeyPairs
from lsrl_ppl.models.pieces import piece


@dataclass(frozen=True)
class Induction:
    """The program. A model file replaces any of its fields but `coupled`."""

    coupled: bool = True
    partition_prior: Callable[[torch.Tensor], torch.Tensor] = piece(
        priors.partition_prior,
        "function(similarity) that samples a verb's partition from a ChineseRestaurant",
    )
    similarity_prior: Callable[[KeyPairs], torch.Tensor] = piece(
        priors.similarity_prior,
        "function(pairs) that samples the keys' similarities from a Gamma, or fixes it",
    )
    presence_prior: Callable[[], torch.Tensor | float] = piece(
        priors.presence_prior,
        "function() that samples the chance that a role appears from a Beta, or fixes it",
    )
    repeat_prior: Callable[[], torch.Tensor | float] = piece(
        priors.repeat_prior,
        "function() that samples the chance that a role appears again from a Beta, or fixes it",
    )
    key_prior: Callable[[int], torch.Tensor] = piece(
        priors.key_prior,
        "function(keys) that samples the choice of key from a symmetric Dirichlet, or is uniform",
    )
    filler_prior: Callable[[str, torch.Tensor], torch.Tensor] = piece(
        priors.filler_prior,
        "function(name, base) that samples a role's distribution of fillers from a Dirichlet",
    )
    agreement_weight: float = piece(1.0, "the weight of the crosslingual penalty, a positive number")

    def __call__(self, data: Observations, verbs: Iterable[int]) -> dict[int, torch.Tensor]:
        """Generate these verbs' arguments, and return their partitions."""
        similarity = torch.ones(len(data.key_pairs[0]), dtype=torch.float64)
        if self.coupled:
            similarity = self.draw("similarity_prior", similarity.shape, KeyPairs.of(data))
        pyro.deterministic("similarities", similarity)
        partitions = {}
        for verb in verbs:
            with scope(prefix=f"verb{verb}"):
                partitions[verb] = self.partition(data.size(verb), similarity[data.pairs_of(verb)])
                for role in partitions[verb].unique():
                    slots = data.first_slot[verb] + np.flatnonzero(partitions[verb] == role)
                    with scope(prefix=f"role{int(role)}"):
                        self._role(data, verb, slots)
        return partitions

    def partition(self, keys: int, similarity: torch.Tensor) -> torch.Tensor:
        """Each key's role. `similarity` is a strict lower triangle, by rows."""
        matrix = torch.zeros(keys, keys, dtype=torch.float64)
        matrix[np.tril_indices(keys, -1)] = similarity
        return self.draw("partition_prior", (keys,), matrix + matrix.T)

    def _role(self, data: Observations, verb: int, slots: np.ndarray) -> None:
        arguments = np.flatnonzero(np.isin(data.slot, slots))
        times = torch.as_tensor(np.unique(data.occurrence[arguments], return_counts=True)[1]).double()
        present = (torch.arange(data.occurrences[verb]) < len(times)).double()

        _observe("present", dist.Bernoulli(self.draw("presence_prior", ())), present)
        _observe("repeats", dist.Geometric(1 - self.draw("repeat_prior", ())), times - 1)
        choice = self.draw("key_prior", slots.shape, len(slots))
        _observe("keys", dist.Categorical(choice), np.searchsorted(slots, data.slot[arguments]))
        for index, view in enumerate(data.views):
            with scope(prefix=f"view{index}"):
                preference = self.draw("filler_prior", view.base.shape, view.name, torch.tensor(view.base))
                _observe("fillers", dist.Categorical(preference), view.values[arguments])

    def draw(self, piece: str, shape: tuple[int, ...], *inputs: Any) -> torch.Tensor:
        """Call a piece, with its sites named after it."""
        with scope(prefix=piece):
            value = getattr(self, piece)(*inputs)
        if not isinstance(value, torch.Tensor | float | int) or np.shape(value) != tuple(shape):
            found = f"shape {tuple(value.shape)}" if isinstance(value, torch.Tensor) else type(value).__name__
            raise LsrlError(f"{piece} must return a tensor of shape {tuple(shape)}; got {found}")
        return torch.as_tensor(value, dtype=torch.float64)


def _observe(name: str, distribution: dist.Distribution, values: np.ndarray | torch.Tensor) -> None:
    with pyro.plate(f"each_{name}", len(values)):
        pyro.sample(name, distribution, obs=torch.as_tensor(values))

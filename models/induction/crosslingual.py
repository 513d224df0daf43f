"""Two languages' programs, joined by the slides' penalty on roles that translate inconsistently."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyro
import torch
from pyro.contrib.autoname import scope

from lsrl_ppl.models.induction.observations import Observations, VerbPair
from lsrl_ppl.models.induction.program import Induction


def agreement(counts: np.ndarray) -> float:
    """Σ_r f_r max_s log P(s | r), taken in each direction, for `counts` [roles, roles] of aligned arguments.

    It is 0 when the roles translate one to one, and negative otherwise.
    """
    total = 0.0
    for table in (counts, counts.T):
        aligned = table[table.any(1)]
        total += aligned.sum(1) @ np.log(aligned.max(1) / aligned.sum(1))
    return total


@dataclass(frozen=True)
class Crosslingual:
    model: Induction

    def __call__(self, languages: tuple[Observations, Observations], pairs: Sequence[VerbPair]) -> None:
        """Generate the arguments of the verbs in `pairs`. Other verbs are as in one language."""
        with scope(prefix="first"):
            first = self.model(languages[0], [pair.verbs[0] for pair in pairs])
        with scope(prefix="second"):
            second = self.model(languages[1], [pair.verbs[1] for pair in pairs])
        counts = [
            pair.between(first[pair.verbs[0]].long().numpy(), second[pair.verbs[1]].long().numpy())
            for pair in pairs
        ]
        with pyro.poutine.scale(scale=self.model.agreement_weight):
            pyro.factor("agreement", torch.tensor(sum(map(agreement, counts)), dtype=torch.float64))

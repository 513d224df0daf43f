"""Fitting a prior's own sites beside memory, in the way that the online learner fits the weights."""

from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.inference.events.lattice import EventLattice, without_memory
from lsrl_ppl.inference.events.updates import Pair
from lsrl_ppl.inference.latent.likelihood import EVERY, CorpusLikelihood, Gradient


@dataclass(frozen=True, eq=False)
class SpokenFirst(CorpusLikelihood):
    """A cut likelihood: remembered nouns move only the weights and strengths that no spoken word has.

    Under the joint one they would take over the spoken words' labels, and the prior would fit that.
    `said` marks the rows of w that spoken words have.
    """

    spoken: CorpusLikelihood
    said: np.ndarray

    @classmethod
    def of(cls, joint: CorpusLikelihood, rows: int) -> SpokenFirst:
        def kernel(
            lattice: EventLattice, u: np.ndarray, w: np.ndarray, into: Pair, some: slice = EVERY
        ) -> np.ndarray:
            # A sentence that has no reading without memory teaches the spoken words nothing.
            return np.nan_to_num(
                joint.kernel(without_memory(lattice), u, w, into, some), nan=np.nan, neginf=0.0
            )

        said = np.bincount(without_memory(joint.tilts.lattice).role_features.ravel(), minlength=rows) > 0
        return cls(joint.tilts, joint.kernel, CorpusLikelihood(joint.tilts, kernel), said)

    def gradient(self, *inputs: torch.Tensor, some: slice = EVERY) -> Gradient:
        spoken, joint = self.spoken.gradient(*inputs, some=some), super().gradient(*inputs, some=some)
        return spoken._replace(
            w=np.where(self.said[:, None], spoken.w, joint.w),
            strengths=np.where(spoken.strengths != 0, spoken.strengths, joint.strengths),
        )

"""The likelihood of a whole corpus as a function of some role weights, with u held fixed.

Once u is fixed, parts with the same role features are one part, and structures with the same parts
are one structure. Merging them leaves a much smaller lattice for the same likelihood code.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from lsrl_ppl.corpus.text import offsets_of
from lsrl_ppl.inference.learner.labelings import compiled
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.likelihood import log_likelihood, through_softmax
from lsrl_ppl.inference.learner.scoring import Work, score_structures, work_for
from lsrl_ppl.models.learner.design import Parameters
from lsrl_ppl.models.learner.space import SLOTS

# A reading is dropped if u and the factors alone give it less than this share of the best one's weight.
DROPPED = 1e-5


def pointwise(lattice: Lattice, parameters: Parameters) -> np.ndarray:
    """Each sentence's log-likelihood, or -inf where the constraints leave it no reading."""
    return _pointwise(lattice, parameters.u, parameters.w, work_for(lattice))


@dataclass(frozen=True, eq=False)
class RoleLikelihood:
    """`features` are the rows of w that it takes, and `sentences` those that have a reading."""

    lattice: Lattice
    features: np.ndarray
    sentences: np.ndarray
    work: Work

    @classmethod
    def of(
        cls, lattice: Lattice, u: np.ndarray, templates: np.ndarray, dropped: float = DROPPED
    ) -> "RoleLikelihood":
        """Keep the role features of the marked `templates`."""
        scores = _structure_scores(lattice, u, work_for(lattice))
        sentence = np.repeat(np.arange(len(lattice.structure_start) - 1), np.diff(lattice.structure_start))
        owner = np.repeat(np.arange(len(scores)), np.diff(lattice.labeling_start))
        weight = (scores + lattice.feedback)[owner] + lattice.bonus
        kept = np.flatnonzero(weight >= _maxima(weight, sentence[owner])[sentence[owner]] + np.log(dropped))
        owner, weight, labelings = owner[kept], weight[kept], lattice.labelings[kept]
        sentences = np.unique(sentence[owner])

        # Structures without a labeling matter only to log Z(standing), and there only by their scores,
        # unless standing factors bear on roles.
        live = np.isin(sentence, sentences)
        distinct = np.zeros(len(scores), bool)
        distinct[owner] = True
        if len(lattice.standing_roles) or len(lattice.once):
            distinct |= live & (scores >= _maxima(scores, sentence)[sentence] + np.log(dropped))
        local = np.where(distinct[:, None], lattice.parts[:, 1:], -1)
        used, part = np.unique((local + lattice.part_start[sentence, None])[local >= 0], return_inverse=True)
        table, shared = _distinct_rows(lattice.role_features[used][:, templates])
        features, numbered = np.unique(table, return_inverse=True)
        parts = np.full(local.shape, -1, np.int32)
        parts[local >= 0] = shared[part]
        kind = np.zeros(len(scores), np.int64)
        if len(lattice.standing_roles):
            kind[distinct] = (
                _distinct_rows(lattice.standing_roles[distinct].reshape(distinct.sum(), -1))[1] + 1
            )
        rows, merged = _distinct_rows(np.column_stack([sentence, kind, parts])[live])
        structure = np.full(len(scores), -1)
        structure[live] = merged
        standing = _log_sums(scores[live], merged)
        example = np.empty(len(rows), np.int64)
        example[merged] = np.flatnonzero(live)

        readings, reading = _distinct_rows(np.column_stack([structure[owner], labelings]))
        totals = _log_sums(weight, reading)
        top = _maxima(totals, readings[:, 0], len(rows))
        bonus = (totals - top[readings[:, 0]]).astype(np.float32)
        counts = (rows[:, 2:] >= 0).sum(1)
        standing_roles = lattice.standing_roles
        if len(standing_roles):
            standing_roles = np.where(counts[:, None, None] > 0, standing_roles[example], np.float32(0))
        small = Lattice(
            predicate_start=SLOTS * np.arange(len(sentences) + 1),
            predicate_features=np.empty((SLOTS * len(sentences), 0), np.int32),
            part_start=np.zeros(len(sentences) + 1, np.int64),
            argument_features=np.empty((len(table), 0), np.int32),
            role_features=numbered.reshape(table.shape).astype(np.int32),
            structure_start=offsets_of(np.unique(rows[:, 0], return_counts=True)[1]),
            parts=np.column_stack([np.maximum(counts, 1) - 1, np.maximum(rows[:, 2:], 0)]).astype(np.int32),
            standing=(standing - _maxima(standing, rows[:, 0])[rows[:, 0]]).astype(np.float32),
            standing_roles=standing_roles,
            once=lattice.once,
            feedback=(top - standing).astype(np.float32),
            labeling_start=offsets_of(np.bincount(readings[:, 0], minlength=len(rows))),
            labelings=readings[:, 1:].astype(np.int8),
            bonus=bonus,
            exp_bonus=np.exp(bonus),
        )
        return cls(small, features, sentences, work_for(small, parts=len(table)))

    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's log-likelihood, and the gradient of their sum, for w [features, roles]."""
        w = np.ascontiguousarray(w, np.float32)
        self.work.ready[:] = False
        values = _pointwise(self.lattice, np.zeros(0, np.float32), w, self.work)
        return values, _gradient(self.lattice.role_features, self.work, np.zeros(w.shape))

    def __call__(self, w: torch.Tensor) -> torch.Tensor:
        return _Total.apply(w, self)


class _Total(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, w: torch.Tensor, likelihood: RoleLikelihood) -> torch.Tensor:
        values, gradient = likelihood.evaluate(w.detach().numpy())
        ctx.gradient = torch.from_numpy(gradient).to(w)
        return w.new_tensor(values.sum())

    @staticmethod
    def backward(ctx: Any, scale: torch.Tensor) -> tuple[torch.Tensor, None]:
        return scale * ctx.gradient, None


@compiled
def _pointwise(lattice: Lattice, u: np.ndarray, w: np.ndarray, work: Work) -> np.ndarray:
    values = np.full(len(lattice.structure_start) - 1, -np.inf)
    for sentence in range(len(values)):
        if (
            lattice.labeling_start[lattice.structure_start[sentence + 1]]
            > lattice.labeling_start[lattice.structure_start[sentence]]
        ):
            score_structures(lattice, sentence, u, work)
            values[sentence] = log_likelihood(lattice, sentence, w, work)
    return values


@compiled
def _gradient(features: np.ndarray, work: Work, gradient: np.ndarray) -> np.ndarray:
    for part in range(len(features)):
        if work.ready[part]:
            through_softmax(work.role, work.role_mass, part)
            for template in range(features.shape[1]):
                for role in range(gradient.shape[1]):
                    gradient[np.uint32(features[part, template]), role] += work.role_mass[part, role]
    return gradient


@compiled
def _structure_scores(lattice: Lattice, u: np.ndarray, work: Work) -> np.ndarray:
    scores = np.empty(len(lattice.parts))
    for sentence in range(len(lattice.structure_start) - 1):
        score_structures(lattice, sentence, u, work)
        for structure in range(lattice.structure_start[sentence], lattice.structure_start[sentence + 1]):
            scores[structure] = work.structure[structure - lattice.structure_start[sentence]]
    return scores


def _distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` over rows, which is slow as numpy does it."""
    order = np.lexsort(table.T[::-1])
    new = np.concatenate([[True], (table[order[1:]] != table[order[:-1]]).any(1)])
    numbers = np.empty(len(table), np.int64)
    numbers[order] = np.cumsum(new) - 1
    return table[order[new]], numbers


def _maxima(values: np.ndarray, groups: np.ndarray, size: int = 0) -> np.ndarray:
    maxima = np.full(max(size, groups.max() + 1), -np.inf)
    np.maximum.at(maxima, groups, values)
    return maxima


def _log_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    maxima = _maxima(values, groups)
    return maxima + np.log(np.bincount(groups, np.exp(values - maxima[groups])))

"""The likelihood of a whole corpus as a function of some role weights, with u held fixed.

Once u is fixed, parts with the same role features are one part, and structures with the same parts
are one structure. Merging them leaves a much smaller lattice for the same likelihood code.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsrl_ppl.corpus.text import offsets_of
from lsrl_ppl.inference.learner.labelings import compiled
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.likelihood import log_likelihood, through_softmax
from lsrl_ppl.inference.learner.scoring import Work, score_structures, work_for
from lsrl_ppl.models.learner.design import Parameters
from lsrl_ppl.models.learner.space import NO_PART, SLOTS

# A reading is dropped if u and the factors alone give it less than this share of the best one's weight.
DROPPED = 1e-5


def pointwise(lattice: Lattice, parameters: Parameters) -> np.ndarray:
    """Each sentence's log-likelihood, or -inf where the constraints leave it no reading."""
    return _pointwise(lattice, parameters.u, parameters.w, work_for(lattice))


class Likelihood(ABC):
    """`features` are the rows of w that it takes, and `sentences` those that have a reading."""

    features: np.ndarray
    sentences: np.ndarray

    @abstractmethod
    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's log-likelihood, and the gradient of their sum, for w [features, roles]."""


@dataclass(frozen=True, eq=False)
class RoleLikelihood(Likelihood):
    lattice: Lattice
    features: np.ndarray
    sentences: np.ndarray
    work: Work

    @classmethod
    def of(
        cls, lattice: Lattice, u: np.ndarray, templates: np.ndarray, dropped: float = DROPPED
    ) -> RoleLikelihood:
        """Keep the role features of the marked `templates`."""
        scores = _structure_scores(lattice, u, work_for(lattice))
        sentence = _owners(lattice.structure_start)
        readings = _likely_readings(lattice, scores, sentence, dropped)
        sentences = np.unique(sentence[readings.structure])
        live = np.isin(sentence, sentences)
        # A structure without a labeling matters only to log Z(standing), and there only by its score,
        # unless standing factors bear on roles.
        needs_parts = np.bincount(readings.structure, minlength=len(scores)) > 0
        if len(lattice.standing_roles) or len(lattice.once):
            needs_parts |= live & _near_best(scores, sentence, dropped)
        parts, part_features = _merge_parts(lattice, sentence, needs_parts, templates)
        structures, merged = _merge_structures(lattice, scores, sentence, parts, live, needs_parts)
        readings = _merge_readings(readings._replace(structure=merged[readings.structure]))
        features, renumbered = np.unique(part_features, return_inverse=True)
        small = _lattice_of(structures, readings, renumbered.reshape(part_features.shape), lattice.once)
        return cls(small, features, sentences, work_for(small, parts=len(part_features)))

    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        w = np.ascontiguousarray(w, np.float32)
        self.work.ready[:] = False
        values = _pointwise(self.lattice, np.zeros(0, np.float32), w, self.work)
        return values, _gradient(self.lattice.role_features, self.work, np.zeros(w.shape))


class _Readings(NamedTuple):
    structure: np.ndarray
    roles: np.ndarray
    weight: np.ndarray  # the log weight from u and the factors


class _Structures(NamedTuple):
    sentence: np.ndarray
    parts: np.ndarray  # [structures, 4]
    score: np.ndarray
    standing_roles: np.ndarray


def _likely_readings(lattice: Lattice, scores: np.ndarray, sentence: np.ndarray, dropped: float) -> _Readings:
    structure = _owners(lattice.labeling_start)
    weight = (scores + lattice.feedback)[structure] + lattice.bonus
    kept = _near_best(weight, sentence[structure], dropped)
    return _Readings(structure[kept], lattice.labelings[kept], weight[kept])


def _merge_parts(
    lattice: Lattice, sentence: np.ndarray, needs_parts: np.ndarray, templates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each structure's merged parts, which all sentences share, and each merged part's role features."""
    filled = needs_parts[:, None] & (lattice.parts[:, 1:] != NO_PART)
    numbers = (lattice.parts[:, 1:] + lattice.part_start[sentence, None])[filled]
    used, which = np.unique(numbers, return_inverse=True)
    features, merged = _distinct_rows(lattice.role_features[used][:, templates])
    parts = np.full(filled.shape, NO_PART, np.int32)
    parts[filled] = merged[which]
    return parts, features


def _merge_structures(
    lattice: Lattice,
    scores: np.ndarray,
    sentence: np.ndarray,
    parts: np.ndarray,
    live: np.ndarray,
    needs_parts: np.ndarray,
) -> tuple[_Structures, np.ndarray]:
    """Merge the `live` structures with one sentence, parts and factors on roles, and say where each went."""
    factors, (kind, merged) = lattice.standing_roles, np.zeros((2, len(scores)), np.int64)
    if len(factors):
        kind[needs_parts] = 1 + _distinct_rows(factors[needs_parts].reshape(needs_parts.sum(), -1))[1]
    rows, merged[live] = _distinct_rows(np.column_stack([sentence, kind, parts])[live])
    example = np.empty(len(rows), np.int64)
    example[merged[live]] = np.flatnonzero(live)
    factors = factors[example] * needs_parts[example, None, None] if len(factors) else factors
    score = _log_sums(scores[live], merged[live])
    return _Structures(sentence[example], parts[example], score, factors), merged


def _merge_readings(readings: _Readings) -> _Readings:
    rows, merged = _distinct_rows(np.column_stack([readings.structure, readings.roles]))
    return _Readings(rows[:, 0], rows[:, 1:].astype(np.int8), _log_sums(readings.weight, merged))


def _lattice_of(
    structures: _Structures, readings: _Readings, role_features: np.ndarray, once: np.ndarray
) -> Lattice:
    """u's scores become standing factors, so u has no features. A structure with no parts borrows part 0."""
    sentence, parts, score, standing_roles = structures
    sizes, counts = np.unique(sentence, return_counts=True)[1], (parts != NO_PART).sum(1)
    top = _maxima(readings.weight, readings.structure, len(score))
    bonus = (readings.weight - top[readings.structure]).astype(np.float32)
    return Lattice(
        predicate_start=SLOTS * np.arange(len(sizes) + 1),
        predicate_features=np.empty((SLOTS * len(sizes), 0), np.int32),
        part_start=np.zeros(len(sizes) + 1, np.int64),
        argument_features=np.empty((len(role_features), 0), np.int32),
        role_features=role_features.astype(np.int32),
        structure_start=offsets_of(sizes),
        parts=np.column_stack([counts - 1, parts]).clip(min=0).astype(np.int32),
        standing=(score - _maxima(score, sentence)[sentence]).astype(np.float32),
        standing_roles=standing_roles,
        once=once,
        feedback=(top - score).astype(np.float32),
        labeling_start=offsets_of(np.bincount(readings.structure, minlength=len(score))),
        labelings=readings.roles,
        bonus=bonus,
        exp_bonus=np.exp(bonus),
    )


@compiled
def _pointwise(lattice: Lattice, u: np.ndarray, w: np.ndarray, work: Work) -> np.ndarray:
    values = np.full(len(lattice.structure_start) - 1, -np.inf)
    for sentence in range(len(values)):
        first, last = lattice.structure_start[sentence], lattice.structure_start[sentence + 1]
        if lattice.labeling_start[last] > lattice.labeling_start[first]:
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


def _owners(starts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _near_best(values: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    return values >= _maxima(values, groups)[groups] + np.log(share)


def _maxima(values: np.ndarray, groups: np.ndarray, size: int = 0) -> np.ndarray:
    maxima = np.full(max(size, groups.max() + 1), -np.inf)
    np.maximum.at(maxima, groups, values)
    return maxima


def _log_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    maxima = _maxima(values, groups)
    return maxima + np.log(np.bincount(groups, np.exp(values - maxima[groups])))

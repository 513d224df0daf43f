"""The likelihood of a whole corpus of events as a function of some role weights, with the rest held fixed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsrl_ppl.compiling import NO, YES, small
from lsrl_ppl.inference.events.lattice import EventLattice, restricted
from lsrl_ppl.inference.events.likelihood import exponentiate, log_likelihood, score
from lsrl_ppl.inference.events.scene import with_scene
from lsrl_ppl.inference.events.updates import pointwise
from lsrl_ppl.inference.events.work import Work, work_for
from lsrl_ppl.inference.lanes import BLOCK, load, load_over, store_over
from lsrl_ppl.inference.learner.summed import Likelihood

# A candidate or a pair is dropped if, at the fitted weights, it has less chance than this of being used.
DROPPED = 1e-3


@dataclass(frozen=True, eq=False)
class EventLikelihood(Likelihood):
    """`features` are the rows of w that it takes. In `w`, the rows after them are fixed."""

    lattice: EventLattice
    features: np.ndarray
    sentences: np.ndarray
    u: np.ndarray
    w: np.ndarray
    q: np.ndarray
    dropped: np.ndarray  # what dropping took from each sentence's value

    def filled(self, w: np.ndarray) -> np.ndarray:
        """All the rows, with these as the first."""
        return np.vstack([w, self.w[len(w) :]], dtype=np.float32)

    def pruned(self, w: np.ndarray) -> EventLikelihood:
        """Without the candidates and pairs that are negligible at these weights."""
        lattice, sentences, fit = self.lattice, self.sentences, (self.u, self.filled(w), self.q)
        used, filled = np.zeros(len(lattice.predicate_features)), np.zeros(len(lattice.part_token))
        _chances(lattice, sentences, *fit, work_for(lattice, len(self.q)), used, filled)
        candidates = used > DROPPED
        parts = np.repeat(candidates, np.diff(lattice.part_start)) & (filled > DROPPED)
        small = restricted(lattice, candidates, parts)
        dropped = pointwise(lattice, sentences, *fit) - pointwise(small, sentences, *fit)
        return replace(self, lattice=small, dropped=self.dropped + dropped)

    def evaluate(self, w: np.ndarray, floor: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """With a `floor` for each sentence, the gradient is that of logaddexp(value, floor)."""
        try:
            every, work = self._spare.pop()
        except IndexError:
            every, work = self.filled(w), work_for(self.lattice, len(self.q))
        gradient, values = np.zeros(w.shape), np.empty(len(self.sentences))
        every[: len(w)], floor = w, np.empty(0) if floor is None else floor - self.dropped
        _evaluate(self.lattice, self.sentences, self.u, every, self.q, work, gradient, floor, values)
        self._spare.append((every, work))
        return values + self.dropped, gradient

    @cached_property
    def _spare(self) -> list[tuple[np.ndarray, Work]]:
        """Copies of w that no thread is writing in. With a row for each pair, it is slow to copy."""
        return []


@small
def _evaluate(
    lattice: EventLattice,
    sentences: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    q: np.ndarray,
    work: Work,
    gradient: np.ndarray,
    floor: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill in the values. Their gradient is added for the first rows of w, as many as `gradient` has."""
    features = lattice.role_features
    for place, sentence in enumerate(sentences):
        score(lattice, sentence, u, w, work)
        values[place] = log_likelihood(lattice, sentence, q, work)
        share = 1.0 / (1.0 + np.exp(floor[place] - values[place])) if len(floor) else 1.0
        start = lattice.part_start[lattice.candidate_start[sentence]]
        for part in range(lattice.part_start[lattice.candidate_start[sentence + 1]] - start):
            for block in range(0, w.shape[1], BLOCK):
                slope = load(work.role_mass, part, block) * share
                for template in range(features.shape[1]):
                    feature = features[np.uint32(start + part), template]
                    if feature < len(gradient):
                        store_over(gradient, feature, block, load_over(gradient, feature, block) + slope)


@small
def _chances(
    lattice: EventLattice,
    sentences: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    q: np.ndarray,
    work: Work,
    used: np.ndarray,
    filled: np.ndarray,
) -> None:
    """Each candidate's chance given the scene, and each pair's of any role."""
    for sentence in sentences:
        first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
        score(lattice, sentence, u, w, work)
        exponentiate(lattice, sentence, work, YES)
        with_scene(lattice, sentence, q, work, NO)
        for candidate in range(first, last):
            used[candidate] = work.predicate_mass[candidate - first]
        start = lattice.part_start[first]
        for part in range(lattice.part_start[last] - start):
            told = 0.0
            for role in range(len(q)):
                told += work.role_mass[part, role]
            filled[start + part] = max(told, 1 - 1 / work.normaliser[part])

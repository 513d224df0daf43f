"""The likelihood of a whole corpus of events as a function of some role weights, with the rest held fixed."""

from dataclasses import dataclass, replace

import numpy as np

from lsrl_ppl.inference.events.lattice import EventLattice, restricted
from lsrl_ppl.inference.events.likelihood import (
    Work,
    exponentiate,
    log_likelihood,
    score,
    with_scene,
    work_for,
)
from lsrl_ppl.inference.learner.labelings import compiled
from lsrl_ppl.inference.learner.summed import Likelihood

# A candidate or a pair is dropped if, at the fitted weights, it has less chance than this of being used.
DROPPED = 1e-3


def pointwise(
    lattice: EventLattice, sentences: np.ndarray, u: np.ndarray, w: np.ndarray, q: np.ndarray
) -> np.ndarray:
    """Each sentence's log-likelihood, or -inf where it has no reading."""
    return _evaluate(lattice, sentences, u, w, q, work_for(lattice, len(q)), np.empty((0, 0)), np.empty(0))


@dataclass(frozen=True, eq=False)
class EventLikelihood(Likelihood):
    """`features` are the rows of w that it takes. In `w`, the rows after them are fixed."""

    lattice: EventLattice
    features: np.ndarray
    sentences: np.ndarray
    u: np.ndarray
    w: np.ndarray
    q: np.ndarray
    work: Work
    dropped: np.ndarray  # what dropping took from each sentence's value

    @classmethod
    def of(
        cls,
        lattice: EventLattice,
        sentences: np.ndarray,
        fit: tuple[np.ndarray, np.ndarray, np.ndarray],
        templates: np.ndarray,
        free: np.ndarray | None = None,
    ) -> "EventLikelihood":
        """Keep the role features of the marked `templates`, with u and q as in the `fit` of u, w and q.

        If only some pairs are `free`, the others keep the fit's chances of each role. The free ones keep its
        odds of having a role at all, shared evenly among the roles.
        """
        u, w, q = fit
        small, parts, odds, dropped = _pruned(lattice, sentences, fit, True if free is None else free)
        rows, fixed = small.role_features[:, templates], np.empty((0, w.shape[1]), np.float32)
        own = np.ones(len(rows), bool) if free is None else free[parts]
        features, numbered = np.unique(rows[own], return_inverse=True)
        rows = np.full_like(rows, len(features))
        rows[own] = numbered.reshape(-1, rows.shape[1])
        if free is not None:
            odds = odds[parts]
            odds[own, :-1], odds[:, -1] = odds[own, :-1].mean(1, keepdims=True), 1.0
            # A row of zeros for the pairs that are not free, and then each pair's own.
            fixed = np.vstack([np.zeros_like(odds[:1]), np.log(odds)])
            rows = np.column_stack([rows, len(features) + 1 + np.arange(len(rows), dtype=np.int32)])
            small = small._replace(argument_features=np.empty((len(rows), 0), np.int32), no_role_bias=0.0)
            small = small._replace(salience=np.zeros_like(small.salience))
        small = small._replace(role_features=np.ascontiguousarray(rows))
        return cls(
            small,
            features,
            sentences,
            u,
            np.vstack([w[features], fixed]),
            q,
            work_for(small, len(q)),
            dropped,
        )

    def pruned(self, w: np.ndarray) -> "EventLikelihood":
        """Without the candidates and pairs that are negligible at these weights."""
        w = np.vstack([w, self.w[len(w) :]], dtype=np.float32)
        small, *_, dropped = _pruned(self.lattice, self.sentences, (self.u, w, self.q), False)
        return replace(self, lattice=small, w=w, dropped=self.dropped + dropped)

    def evaluate(self, w: np.ndarray, floor: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """With a `floor` for each sentence, the gradient is that of logaddexp(value, floor)."""
        self.w[: len(w)], gradient = w, np.zeros(w.shape)
        floor = np.empty(0) if floor is None else floor - self.dropped
        values = _evaluate(self.lattice, self.sentences, self.u, self.w, self.q, self.work, gradient, floor)
        return values + self.dropped, gradient


def _pruned(
    lattice: EventLattice,
    sentences: np.ndarray,
    fit: tuple[np.ndarray, np.ndarray, np.ndarray],
    spared: np.ndarray | bool,
) -> tuple[EventLattice, np.ndarray, np.ndarray, np.ndarray]:
    """A smaller lattice, the pairs that it kept, every pair's odds, and what each sentence's value lost.

    A `spared` pair is dropped only with its candidate.
    """
    roles = len(fit[2])
    used = np.zeros(len(lattice.predicate_features))
    odds = np.zeros((len(lattice.part_token), roles + 1), np.float32)
    _fitted(lattice, sentences, *fit, work_for(lattice, roles), used, odds)
    candidates = used > DROPPED
    parts = np.repeat(candidates, np.diff(lattice.part_start)) & (spared | (odds[:, -1] > DROPPED))
    small = restricted(lattice, candidates, parts)
    return small, parts, odds, pointwise(lattice, sentences, *fit) - pointwise(small, sentences, *fit)


@compiled
def _evaluate(
    lattice: EventLattice,
    sentences: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    q: np.ndarray,
    work: Work,
    gradient: np.ndarray,
    floor: np.ndarray,
) -> np.ndarray:
    """The values. Their gradient is added for the first rows of w, as many as `gradient` has."""
    values, features = np.empty(len(sentences)), lattice.role_features
    for place, sentence in enumerate(sentences):
        score(lattice, sentence, u, w, work)
        values[place] = log_likelihood(lattice, sentence, q, work)
        share = 1.0 / (1.0 + np.exp(floor[place] - values[place])) if len(floor) else 1.0
        start = lattice.part_start[lattice.candidate_start[sentence]]
        for part in range(lattice.part_start[lattice.candidate_start[sentence + 1]] - start):
            for template in range(features.shape[1]):
                feature = np.uint32(features[start + part, template])
                if feature < len(gradient):
                    for role in range(w.shape[1]):
                        gradient[feature, role] += share * work.role_mass[part, role]
    return values


@compiled
def _fitted(
    lattice: EventLattice,
    sentences: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    q: np.ndarray,
    work: Work,
    used: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Each candidate's chance given the scene; each pair's odds, and last its chance of any role."""
    for sentence in sentences:
        first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
        score(lattice, sentence, u, w, work)
        exponentiate(lattice, sentence, work, True)
        with_scene(lattice, sentence, q, work, False)
        for candidate in range(first, last):
            used[candidate] = work.predicate_mass[candidate - first]
        start = lattice.part_start[first]
        for part in range(lattice.part_start[last] - start):
            told = 0.0
            for role in range(len(q)):
                odds[start + part, role] = work.odds[part, role]
                told += work.role_mass[part, role]
            odds[start + part, len(q)] = max(told, 1 - 1 / work.normaliser[part])

"""The likelihood of the scenes, where each sentence is scored by a fit that did not hear it.

Only the weights of a few role templates are free. All other weights are summed into fixed offsets.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lsrl_ppl.compiling import small
from lsrl_ppl.corpus.text import owners_of
from lsrl_ppl.inference.events.lattice import EventLattice, Factors
from lsrl_ppl.inference.events.likelihood import score
from lsrl_ppl.inference.events.summed import EventLikelihood
from lsrl_ppl.inference.events.updates import pointwise
from lsrl_ppl.inference.events.work import Work, work_for
from lsrl_ppl.inference.learner.summed import Likelihood


class Fold(NamedTuple):
    """The marked sentences, and a fit to all the others."""

    held_out: np.ndarray
    standing: Factors
    u: np.ndarray
    w: np.ndarray
    q: np.ndarray


def held_out_likelihood(
    lattice: EventLattice, sentences: np.ndarray, folds: Iterable[Fold], templates: np.ndarray
) -> EventLikelihood:
    """As a function of the marked `templates`' weights, which start at the folds' mean.

    With no feedback factors, it is the scene's probability. It keeps the `sentences` that have a reading.
    """
    features, numbered = np.unique(lattice.role_features[:, templates], return_inverse=True)
    candidates, pairs = len(lattice.predicate_features), len(lattice.part_token)
    candidate_sentence = owners_of(np.diff(lattice.candidate_start))
    pair_sentence = np.repeat(candidate_sentence, np.diff(lattice.part_start))
    roles = lattice.standing.roles.shape[1]
    u, offsets = np.zeros(candidates, np.float32), np.zeros((pairs, roles + 1), np.float32)
    by_count, by_role = lattice.standing.by_count.copy(), lattice.standing.roles.copy()
    free, distractors = [], []
    for fold in folds:
        rest = fold.w.copy()
        rest[features] = 0
        _scores(lattice, np.flatnonzero(fold.held_out), fold.u, rest, work_for(lattice, roles), u, offsets)
        own = fold.held_out[candidate_sentence]
        by_count[own] = fold.standing.by_count[own]
        if len(by_role):
            own = fold.held_out[pair_sentence]
            by_role[own] = fold.standing.roles[own] if len(fold.standing.roles) else 1
        free.append(fold.w[features])
        distractors.append(fold.q)
    standing = Factors(by_count, by_role, lattice.standing.once)
    rows = np.column_stack([numbered.reshape(pairs, -1), len(features) + np.arange(pairs)])
    fixed = lattice._replace(
        predicate_features=np.arange(candidates, dtype=np.int32)[:, None],
        argument_features=np.empty((pairs, 0), np.int32),
        role_features=rows.astype(np.int32),
        no_role_bias=0.0,
        salience=np.zeros_like(lattice.salience),
        standing=standing,
        feedback=standing,
    )
    w, q = np.vstack([np.mean(free, 0), offsets]), np.mean(distractors, 0)
    sentences = sentences[pointwise(fixed, sentences, u, w, q) > -np.inf]
    return EventLikelihood(fixed, features, sentences, u, w, q, np.zeros(len(sentences)))


@dataclass(frozen=True, eq=False)
class WithLapses(Likelihood):
    """A few scenes are lapses, which owe nothing to the words and have the log-probabilities `chance`.

    So every sentence has a finite value, even one with no reading. It takes a flat vector: the weights of
    the `model`, and last the log odds of a lapse.
    """

    model: EventLikelihood
    chance: np.ndarray

    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        model, odds = self.model, float(w[-1])
        floor, values = self.chance + odds, np.full(len(self.chance), -np.inf)
        weights = w[:-1].reshape(len(model.features), model.w.shape[1])
        values[model.sentences], gradient = model.evaluate(weights, floor[model.sentences])
        slope = (expit(floor - values) - expit(odds)).sum()
        return np.logaddexp(values, floor) - np.logaddexp(0, odds), np.append(gradient, slope)


@small
def _scores(
    lattice: EventLattice,
    sentences: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    work: Work,
    predicates: np.ndarray,
    roles: np.ndarray,
) -> None:
    """Fill in these sentences' log odds: each candidate's, and each role's against none."""
    for sentence in sentences:
        first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
        start = lattice.part_start[first]
        score(lattice, sentence, u, w, work)
        for candidate in range(first, last):
            predicates[candidate] = work.predicate[candidate - first]
        for part in range(start, lattice.part_start[last]):
            for role in range(w.shape[1] - 1):
                roles[part, role] = work.odds[part - start, role]

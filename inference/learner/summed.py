"""The likelihood of a whole corpus, sentence by sentence, and what a sampler asks of one."""

from abc import ABC, abstractmethod

import numpy as np

from lsrl_ppl.compiling import compiled
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.likelihood import log_likelihood
from lsrl_ppl.inference.learner.scoring import Work, score_structures, work_for
from lsrl_ppl.models.learner.design import Parameters


class Likelihood(ABC):
    """`features` are the rows of w that it takes, and `sentences` those that have a reading."""

    features: np.ndarray
    sentences: np.ndarray
    # How many sets of weights are worth taking together.
    at_once = 1

    @abstractmethod
    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's log-likelihood, and the gradient of their sum, for w [features, roles]."""

    def values(self, ws: np.ndarray) -> np.ndarray:
        """[sets, sentences], for up to `at_once` sets of weights."""
        return np.array([self.evaluate(w)[0] for w in ws])

    def totals(self, ws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each set's `values`, and its gradient."""
        values, gradients = zip(*map(self.evaluate, ws), strict=True)
        return np.sum(values, 1), np.array(gradients)


def pointwise(lattice: Lattice, parameters: Parameters) -> np.ndarray:
    """Each sentence's log-likelihood, or -inf where the constraints leave it no reading."""
    return _pointwise(lattice, parameters.u, parameters.w, work_for(lattice))


def structure_scores(lattice: Lattice, u: np.ndarray) -> np.ndarray:
    """u's score of each structure, with its standing factors."""
    return _structure_scores(lattice, u, work_for(lattice))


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
def _structure_scores(lattice: Lattice, u: np.ndarray, work: Work) -> np.ndarray:
    scores = np.empty(len(lattice.parts))
    for sentence in range(len(lattice.structure_start) - 1):
        score_structures(lattice, sentence, u, work)
        for structure in range(lattice.structure_start[sentence], lattice.structure_start[sentence + 1]):
            scores[structure] = work.structure[structure - lattice.structure_start[sentence]]
    return scores

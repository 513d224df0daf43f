"""The event program, evaluated once for a corpus into the arrays that the loops read."""

from typing import NamedTuple

import numpy as np


class Factors(NamedTuple):
    """The standing factors, or those and the feedback's.

    `by_count[candidate, m]` is their log for the candidate as a predicate with m roles.
    `roles[pair, role]` is what a role then multiplies them by, or empty for all ones.
    A role of `once` cannot appear twice.
    """

    by_count: np.ndarray
    roles: np.ndarray
    once: np.ndarray


class EventLattice(NamedTuple):
    """Sentence i owns candidates `candidate_start[i]:candidate_start[i + 1]`, and each its pairs likewise.

    The arrays from `event_start` on are those of `EventScenes`.
    """

    candidate_start: np.ndarray
    predicate_features: np.ndarray  # [candidates, templates]
    part_start: np.ndarray
    part_token: np.ndarray
    argument_features: np.ndarray  # [pairs, templates]
    role_features: np.ndarray  # [pairs, templates]
    no_role_bias: float
    standing: Factors
    feedback: Factors
    event_start: np.ndarray
    label_start: np.ndarray
    labels: np.ndarray
    padded: np.ndarray
    stray: np.ndarray
    tied_start: np.ndarray
    tied: np.ndarray

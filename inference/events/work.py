"""The arrays in which the loops work on one sentence at a time."""

from typing import NamedTuple

import numpy as np

from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.matching import FEWEST
from lsrl_ppl.inference.rows import padded
from lsrl_ppl.models.events.scene import MAX_EVENTS, MAX_LABELS


class Work(NamedTuple):
    """Candidates, pairs and events are numbered within the sentence.

    A row over roles is padded to whole blocks of lanes.
    """

    predicate: np.ndarray  # each candidate's log odds
    odds: np.ndarray  # [pairs, roles]: each role's log odds against none, and after `exponentiate` the odds
    normaliser: np.ndarray  # the sum of each pair's odds, with none's 1
    base: np.ndarray  # the log weight of each candidate as a predicate with no role
    predicate_mass: np.ndarray  # signed sums of marginal probabilities: the makings of a gradient
    role_mass: np.ndarray  # [pairs, roles and none]
    left: np.ndarray  # the expected number of distractors of each role, summed over sentences
    softmax: np.ndarray  # [pairs, roles]: the chances before any factor
    events: np.ndarray  # [candidates, events]
    weights: np.ndarray  # [words, labels]
    event_table: np.ndarray  # [candidates, subsets of events]
    table: np.ndarray  # [words, subsets of labels]
    rest: np.ndarray  # [events, subsets of labels]: the chance of the labels that are not in the subset
    flow: np.ndarray
    sizes: np.ndarray  # of each subset
    by_size: np.ndarray


def work_for(lattice: EventLattice, roles: int) -> Work:
    def most(starts: np.ndarray) -> int:
        return int(np.diff(starts).max(initial=0))

    candidates, words = most(lattice.candidate_start), most(lattice.part_start)
    rows = most(lattice.part_start[lattice.candidate_start]), padded(roles + 1)
    shown = min(most(lattice.event_start), MAX_EVENTS), min(most(lattice.label_start), MAX_LABELS)
    columns = max(*shown, len(lattice.standing.once), FEWEST)
    return Work(
        predicate=np.zeros(candidates),
        odds=np.zeros(rows, np.float32),
        normaliser=np.zeros(rows[0]),
        base=np.zeros(candidates),
        predicate_mass=np.zeros(candidates),
        role_mass=np.zeros(rows, np.float32),
        left=np.zeros(roles),
        softmax=np.zeros(rows, np.float32),
        events=np.zeros((candidates, columns)),
        weights=np.zeros((words, columns)),
        event_table=np.zeros((candidates + 1, 1 << columns)),
        table=np.zeros((words + 1, 1 << columns)),
        rest=np.zeros((shown[0], 1 << columns)),
        flow=np.zeros((2, 1 << columns)),
        sizes=np.bitwise_count(np.arange(1 << columns)),
        by_size=np.zeros(columns + 1),
    )

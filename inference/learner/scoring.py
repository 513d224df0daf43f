"""Scoring one sentence's parts and structures. Every learner builds on this."""

from typing import NamedTuple

import numpy as np

from lsrl_ppl.compiling import inlined, small
from lsrl_ppl.inference.lanes import BLOCK, load_over, store, zeros
from lsrl_ppl.inference.learner.labelings import room_to_search
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.rows import padded
from lsrl_ppl.models.learner.space import SLOTS


class Work(NamedTuple):
    """Room for one sentence at a time. Parts and structures are numbered within the sentence.

    A row over roles is padded to whole blocks of lanes.
    """

    predicate: np.ndarray  # u's score of each predicate part
    part: np.ndarray  # u's score of each argument part
    structure: np.ndarray  # u's score of each structure, with its standing factors
    ready: np.ndarray  # whether a part's row of `role` is filled; most parts never need it
    role: np.ndarray  # [parts, roles]: w's scores, or their softmax
    weight: np.ndarray  # each structure's share of a sum
    predicate_mass: np.ndarray  # signed sums of marginal probabilities: the makings of a gradient
    part_mass: np.ndarray
    role_mass: np.ndarray
    slots: np.ndarray  # [4, roles]
    table: np.ndarray
    room: tuple[np.ndarray, np.ndarray]
    rival_roles: np.ndarray


def work_for(lattice: Lattice) -> Work:
    predicates, structures = (
        int(np.diff(start).max()) for start in (lattice.predicate_start, lattice.structure_start)
    )
    parts, width = int(np.diff(lattice.part_start).max()), padded(lattice.role_count)
    return Work(
        predicate=np.zeros(predicates),
        part=np.zeros(parts),
        structure=np.zeros(structures),
        ready=np.zeros(parts, bool),
        role=np.zeros((parts, width)),
        weight=np.zeros(structures),
        predicate_mass=np.zeros(predicates),
        part_mass=np.zeros(parts),
        role_mass=np.zeros((parts, width)),
        slots=np.zeros((SLOTS, width)),
        table=np.zeros((3, lattice.role_count + 1, 1 << SLOTS)),
        room=room_to_search(),
        rival_roles=np.zeros(SLOTS, np.int8),
    )


@small
def score_structures(lattice: Lattice, sentence: int, u: np.ndarray, work: Work) -> None:
    """Start on a sentence: score its structures, and clear what the last one left."""
    first, last = lattice.predicate_start[sentence], lattice.predicate_start[sentence + 1]
    _score_parts(lattice.predicate_features[first:last], u, work.predicate)
    for part in range(last - first):
        work.predicate_mass[part] = 0.0
    first, last = lattice.part_start[sentence], lattice.part_start[sentence + 1]
    _score_parts(lattice.argument_features[first:last], u, work.part)
    for part in range(last - first):
        work.part_mass[part], work.ready[part] = 0.0, False
    first, parts = lattice.structure_start[sentence], lattice.parts
    for structure in range(first, lattice.structure_start[sentence + 1]):
        score = lattice.standing[structure] + work.predicate[parts[structure, 0]]
        for slot in range(argument_count(parts, structure)):
            score += work.part[parts[structure, 1 + slot]]
        work.structure[structure - first] = score


@inlined
def argument_count(parts: np.ndarray, structure: int) -> int:
    return parts[structure, 0] % SLOTS + 1


@small
def score_roles(features: np.ndarray, row: int, w: np.ndarray, scores: np.ndarray, part: int) -> None:
    """Fill `scores[part]` with w's score of each role for `features[row]`. Its rows are padded."""
    for block in range(0, w.shape[1], BLOCK):
        summed = zeros(scores)
        for template in range(features.shape[1]):
            summed += load_over(w, features[np.uint32(row), template], block)
        store(scores, part, block, summed)


@inlined
def fill_slots(lattice: Lattice, sentence: int, structure: int, w: np.ndarray, work: Work) -> int:
    """Fill `work.slots` with a structure's role scores, standing factors included. Returns their count."""
    count = argument_count(lattice.parts, structure)
    for slot in range(count):
        row = lattice.part_start[sentence] + lattice.parts[structure, 1 + slot]
        score_roles(lattice.role_features, row, w, work.slots, slot)
        for role in range(w.shape[1], work.slots.shape[1]):
            work.slots[slot, role] = -np.inf
        if len(lattice.standing_roles):
            for role in range(w.shape[1]):
                work.slots[slot, role] += np.log(lattice.standing_roles[structure, slot, role])
    return count


@inlined
def _score_parts(features: np.ndarray, u: np.ndarray, scores: np.ndarray) -> None:
    for part in range(len(features)):
        score = 0.0
        for template in range(features.shape[1]):
            score += u[np.uint32(features[part, template])]
        scores[part] = score

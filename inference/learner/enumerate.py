"""Exact search for a program that has standing factors, by going through each sentence's structures."""

from dataclasses import dataclass

import numpy as np

from lsrl_ppl.compiling import compiled
from lsrl_ppl.inference.learner.decode import Decoded, Scores
from lsrl_ppl.inference.learner.labelings import best_labeling, room_to_search
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.likelihood import sum_standing
from lsrl_ppl.inference.learner.scoring import Work, argument_count, score_structures, work_for
from lsrl_ppl.models.learner.design import Parameters
from lsrl_ppl.models.learner.scene import NO_ROLE
from lsrl_ppl.models.learner.space import NO_PART, SLOTS, Space


@dataclass(frozen=True)
class Enumeration:
    lattice: Lattice
    space: Space

    def best(self, scores: Scores, joint: bool, soft: bool) -> Decoded:
        size = len(self.space.candidates)
        found = np.full(size, -np.inf), np.full((size, SLOTS), NO_PART), np.zeros((size, SLOTS), np.int8)
        _best(
            self.lattice,
            scores.predicate,
            scores.part,
            scores.role,
            scores.role.max(1),
            joint,
            soft,
            room_to_search(),
            *found,
        )
        return Decoded(*found)

    def marginals(self, scores: Scores, parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
        predicates, part_roles = np.zeros(len(scores.predicate)), np.zeros(scores.role.shape)
        _marginals(self.lattice, parameters.u, parameters.w, work_for(self.lattice), predicates, part_roles)
        probability = predicates.reshape(-1, SLOTS).sum(1)
        given = np.maximum(probability[self.space.part_table[0], None], np.finfo(float).tiny)
        return probability, (part_roles / given).astype(np.float32)


@compiled
def _marginals(
    lattice: Lattice, u: np.ndarray, w: np.ndarray, work: Work, predicates: np.ndarray, part_roles: np.ndarray
) -> None:
    for sentence in range(len(lattice.structure_start) - 1):
        if lattice.structure_start[sentence] == lattice.structure_start[sentence + 1]:
            continue
        score_structures(lattice, sentence, u, work)
        if not sum_standing(lattice, sentence, w, work, 1.0, False, 0.0) > -np.inf:
            continue
        first = lattice.predicate_start[sentence]
        for part in range(lattice.predicate_start[sentence + 1] - first):
            predicates[first + part] = work.predicate_mass[part]
        first = lattice.part_start[sentence]
        for part in range(lattice.part_start[sentence + 1] - first):
            for role in range(part_roles.shape[1] if work.ready[part] else 0):
                part_roles[first + part, role] = work.role_mass[part, role]


@compiled
def _best(
    lattice: Lattice,
    predicate_scores: np.ndarray,
    part_scores: np.ndarray,
    role_scores: np.ndarray,
    best_roles: np.ndarray,
    joint: bool,
    soft: bool,
    room: tuple[np.ndarray, np.ndarray],
    scores: np.ndarray,
    parts: np.ndarray,
    roles: np.ndarray,
) -> None:
    nothing, labeling = np.full(SLOTS, NO_ROLE, np.int8), np.zeros(SLOTS, np.int8)
    slots = np.zeros((SLOTS, role_scores.shape[1]))
    for sentence in range(len(lattice.structure_start) - 1):
        first = lattice.part_start[sentence]
        for structure in range(lattice.structure_start[sentence], lattice.structure_start[sentence + 1]):
            predicate = lattice.predicate_start[sentence] + lattice.parts[structure, 0]
            candidate, count = predicate // SLOTS, argument_count(lattice.parts, structure)
            score = predicate_scores[predicate] + soft * lattice.standing[structure]
            # No labeling scores more than each argument's own best role.
            most = 0.0
            for slot in range(count):
                score += part_scores[first + lattice.parts[structure, 1 + slot]]
                most += best_roles[first + lattice.parts[structure, 1 + slot]]
            if (score + most if joint else score) <= scores[candidate]:
                continue
            for slot in range(count):
                for role in range(slots.shape[1]):
                    slots[slot, role] = role_scores[first + lattice.parts[structure, 1 + slot], role]
                for role in range(slots.shape[1] if len(lattice.standing_roles) else 0):
                    factor = lattice.standing_roles[structure, slot, role]
                    if factor < 1 and (soft or factor == 0):
                        slots[slot, role] += np.log(factor)
            labeled = best_labeling(slots, count, lattice.once, nothing, labeling, room)
            if labeled > -np.inf and score + joint * labeled > scores[candidate]:
                scores[candidate] = score + joint * labeled
                for slot in range(SLOTS):
                    parts[candidate, slot] = (
                        first + lattice.parts[structure, 1 + slot] if slot < count else NO_PART
                    )
                    roles[candidate, slot] = labeling[slot]

"""Decoding a program that has standing factors, by going through each sentence's structures."""

import numpy as np

from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.learner.decode import Decoded, tie_breaks
from lsrl_ppl.inference.learner.labelings import ROLES, best_labeling, compiled
from lsrl_ppl.inference.learner.likelihood import sum_standing
from lsrl_ppl.inference.learner.problem import Problem
from lsrl_ppl.inference.learner.scoring import Work, argument_count, fill_slots, score_structures, work_for
from lsrl_ppl.models.learner.design import Parameters
from lsrl_ppl.models.learner.space import SLOTS, Space


def decode_enumerated(
    problem: Problem, space: Space, algorithm: Algorithm, parameters: Parameters, seed: int
) -> Decoded:
    size = len(space.candidates)
    best = np.full(size, -np.inf), np.full((size, SLOTS), -1), np.zeros((size, SLOTS), np.int8)
    probability, part_roles = (
        np.zeros(size),
        np.zeros((space.part_start[-1] * algorithm.probabilistic, ROLES)),
    )
    joint, noise = not algorithm.learns_structure, tie_breaks(space, seed)
    _decode(
        problem, parameters.u, parameters.w, work_for(problem), joint, *noise, *best, probability, part_roles
    )
    if not algorithm.probabilistic:
        return Decoded(*best)
    given = np.maximum(probability[space.part_table[0], None], np.finfo(float).tiny)
    return Decoded(*best, probability, (part_roles / given).astype(np.float32))


@compiled
def _decode(
    problem: Problem,
    u: np.ndarray,
    w: np.ndarray,
    work: Work,
    joint: bool,
    part_noise: np.ndarray,
    role_noise: np.ndarray,
    scores: np.ndarray,
    parts: np.ndarray,
    roles: np.ndarray,
    probability: np.ndarray,
    part_roles: np.ndarray,
) -> None:
    nothing, labeling = np.full(SLOTS, -1, np.int8), np.zeros(SLOTS, np.int8)
    for sentence in range(len(problem.structure_start) - 1):
        first, last = problem.structure_start[sentence], problem.structure_start[sentence + 1]
        if first == last:
            continue
        score_structures(problem, sentence, u, work)
        base = problem.part_start[sentence]
        if len(part_roles):
            sum_standing(problem, sentence, w, work, 1.0, False, 0.0)
            for part in range(problem.part_start[sentence + 1] - base):
                for role in range(ROLES if work.ready[part] else 0):
                    part_roles[base + part, role] = work.role_mass[part, role]
        for structure in range(first, last):
            candidate = (problem.predicate_start[sentence] + problem.parts[structure, 0]) // SLOTS
            score, count = work.structure[structure - first], argument_count(problem.parts, structure)
            if len(part_roles) and work.weight[structure - first] > 0:
                probability[candidate] += work.weight[structure - first]
                score = np.log(work.weight[structure - first])
            elif len(part_roles):
                continue
            for slot in range(count):
                score += part_noise[base + problem.parts[structure, 1 + slot]]
            if joint or score > scores[candidate]:
                fill_slots(problem, sentence, structure, w, work)
                for slot in range(count):
                    for role in range(ROLES):
                        work.slots[slot, role] += role_noise[role]
                labeled = best_labeling(work.slots, count, problem.once, nothing, labeling)
                if labeled > -np.inf and score + joint * labeled > scores[candidate]:
                    scores[candidate] = score + joint * labeled
                    for slot in range(SLOTS):
                        parts[candidate, slot] = (
                            base + problem.parts[structure, 1 + slot] if slot < count else -1
                        )
                        roles[candidate, slot] = labeling[slot]

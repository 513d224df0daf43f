"""Listing, searching and summing over the role labelings of one structure."""

import numpy as np

from lsrl_ppl.compiling import compiled, inlined
from lsrl_ppl.inference.rows import row_sum, scale_row
from lsrl_ppl.models.learner.space import SLOTS

# A slot's choice before its first role is tried.
UNTRIED = -1


@inlined
def place_of_best(values: np.ndarray) -> int:
    """`argmax`, which as numba has it takes seconds to compile."""
    best = 0
    for place in range(len(values)):
        if values[place] > values[best]:
            best = place
    return best


@compiled
def count_labelings(counts: np.ndarray, scores: np.ndarray, limits: np.ndarray) -> int:
    """How many labelings `list_labelings` would give."""
    nothing = np.empty(0, np.int32), np.empty((0, SLOTS), np.int8), np.empty(0, np.float32)
    return _walk(counts, scores, limits, *nothing)


def list_labelings(
    counts: np.ndarray, scores: np.ndarray, limits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each labeling with a finite score and within the limits: its structure, its roles and its score.

    Structure s has `counts[s]` arguments, `scores[s]` [4, roles] and `limits[s]` [roles]. One row
    of scores or limits serves all structures.
    """
    total = count_labelings(counts, scores, limits)
    found = np.empty(total, np.int32), np.zeros((total, SLOTS), np.int8), np.zeros(total, np.float32)
    _walk(counts, scores, limits, *found)
    return found


@compiled
def _walk(
    counts: np.ndarray,
    scores: np.ndarray,
    limits: np.ndarray,
    owner: np.ndarray,
    labelings: np.ndarray,
    totals: np.ndarray,
) -> int:
    roles = limits.shape[1]
    options, option_count = np.empty((SLOTS, roles), np.int64), np.empty(SLOTS, np.int64)
    choice, used = np.empty(SLOTS, np.int64), np.zeros(roles, np.int64)
    found = 0
    for structure in range(len(counts)):
        count, row, limit_row = (
            counts[structure],
            min(structure, len(scores) - 1),
            min(structure, len(limits) - 1),
        )
        for slot in range(count):
            option_count[slot] = 0
            for role in range(roles):
                if limits[limit_row, role] > 0 and scores[row, slot, role] > -np.inf:
                    options[slot, option_count[slot]] = role
                    option_count[slot] += 1
        slot, choice[0] = (0 if count else -1), UNTRIED
        while slot >= 0:
            choice[slot] += 1
            if choice[slot] == option_count[slot]:
                slot -= 1
                if slot >= 0:
                    used[options[slot, choice[slot]]] -= 1
                continue
            role = options[slot, choice[slot]]
            if used[role] >= limits[limit_row, role]:
                continue
            if slot + 1 < count:
                used[role] += 1
                slot += 1
                choice[slot] = UNTRIED
                continue
            if len(owner):
                owner[found] = structure
                for each in range(count):
                    labelings[found, each] = options[each, choice[each]]
                    totals[found] += scores[row, each, options[each, choice[each]]]
            found += 1
    return found


def room_to_search() -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((3, SLOTS), np.int64), np.zeros((2, SLOTS + 1))


@inlined
def best_labeling(
    scores: np.ndarray,
    count: int,
    once: np.ndarray,
    avoid: np.ndarray,
    best: np.ndarray,
    room: tuple[np.ndarray, np.ndarray],
) -> float:
    """Put in `best` the top labeling but `avoid` with no role of `once` twice, and return its score.

    `scores` is [4, roles]. Branch and bound, which starts from each slot's own best role.
    """
    first, choice, current, bound, so_far = room[0][0], room[0][1], room[0][2], room[1][0], room[1][1]
    bound[count] = 0.0
    for slot in range(count - 1, -1, -1):
        first[slot], choice[slot] = place_of_best(scores[slot]), UNTRIED
        bound[slot] = bound[slot + 1] + scores[slot, first[slot]]
    top, slot, roles = -np.inf, 0, scores.shape[1]
    while slot >= 0:
        choice[slot] += 1
        if choice[slot] == roles:
            choice[slot] = UNTRIED
            slot -= 1
            continue
        role = current[slot] = (first[slot] + choice[slot]) % roles
        total = so_far[slot + 1] = so_far[slot] + scores[slot, role]
        if not total + bound[slot + 1] > top:
            continue
        repeated, avoided = False, role == avoid[slot]
        for earlier in range(slot):
            repeated |= current[earlier] == role
            avoided &= current[earlier] == avoid[earlier]
        barred = False
        for step in range(len(once) if repeated else 0):
            barred |= once[step] == role
        if barred:
            continue
        if slot + 1 < count:
            slot += 1
        elif not avoided:
            top = total
            for each in range(count):
                best[each] = current[each]
    return top


@inlined
def sum_labelings(
    weights: np.ndarray, count: int, once: np.ndarray, table: np.ndarray, shares: bool
) -> float:
    """Sum the products of `weights` [4, padded roles] over the labelings with no role of `once` twice.

    With `shares`, each weight becomes the part of that sum that uses it. Otherwise they are spoilt.
    `table` [3, roles + 1, 16] is room for a forward and a backward recursion over the roles of `once`,
    whose state is the subset of slots filled so far.
    """
    forward, backward, kept, steps, full = 0, 1, 2, len(once), (1 << count) - 1
    table[backward, steps, full] = 1.0
    for slot in range(count):
        for step in range(steps):
            table[kept, step, slot] = weights[slot, once[step]]
            weights[slot, once[step]] = 0.0
        others = row_sum(weights, slot)
        table[kept, steps, slot] = others
        for empty in range(1 << slot):
            table[backward, steps, full ^ empty ^ 1 << slot] = table[backward, steps, full ^ empty] * others
    for step in range(steps - 1, -1, -1):
        for subset in range(full + 1):
            total = table[backward, step + 1, subset]
            for slot in range(count):
                if not subset >> slot & 1:
                    total += table[kept, step, slot] * table[backward, step + 1, subset | 1 << slot]
            table[backward, step, subset] = total
    if not shares:
        return table[backward, 0, 0]
    for subset in range(full + 1):
        table[forward, 0, subset] = subset == 0
    for step in range(steps):
        for subset in range(full + 1):
            table[forward, step + 1, subset] = table[forward, step, subset]
        for slot in range(count):
            share = 0.0
            for subset in range(full + 1):
                if not subset >> slot & 1:
                    flow = table[forward, step, subset] * table[kept, step, slot]
                    table[forward, step + 1, subset | 1 << slot] += flow
                    share += flow * table[backward, step + 1, subset | 1 << slot]
            table[kept, step, slot] = share
    for slot in range(count):
        share = 0.0
        for subset in range(full + 1):
            if not subset >> slot & 1:
                share += table[forward, steps, subset] * table[backward, steps, subset | 1 << slot]
        scale_row(weights, slot, share)
        for step in range(steps):
            weights[slot, once[step]] = table[kept, step, slot]
    return table[backward, 0, 0]

"""Greedy search for one verb's partition, compiled.

A move takes one key, or one whole role, to the role where the collapsed joint gains most. Counts are
kept in a table [item, role], whose items are the verb's occurrences and its fillers.
"""

import math
from typing import NamedTuple

import numpy as np

from lsrl_ppl.inference.compiling import compiler

_TOLERANCE = 1e-7
_MOST_SWEEPS = 100


class Verb(NamedTuple):
    """Key k's arguments are rows `starts[k]:starts[k + 1]` of `items`: an occurrence, then its fillers.

    `mass` [items] is each filler's prior pseudo-count, and 0 for an occurrence. `similarity` is the
    strict lower triangle, by rows. `aligned` [keys, roles of the other language] counts links.
    """

    occurrences: int
    starts: np.ndarray
    items: np.ndarray
    mass: np.ndarray
    similarity: np.ndarray
    aligned: np.ndarray


class Settings(NamedTuple):
    """`presence` and `repeat` are Beta parameters, or (p, -1) for a fixed probability p.

    `key_mass` is each key's pseudo-count, or -1 for a uniform choice. `filler_mass` [views] is the
    total of each view's pseudo-counts.
    """

    concentration: float
    presence: tuple[float, float]
    repeat: tuple[float, float]
    key_mass: float
    filler_mass: np.ndarray
    penalty: float


@compiler()
def _agreement(counts: np.ndarray) -> float:
    """Σ_r f_r max_s log P(s | r), over the rows of `counts` [roles, roles] and over its columns."""
    total = 0.0
    for axis in range(2):
        for line in range(counts.shape[axis]):
            best = times = 0.0
            for cell in range(counts.shape[1 - axis]):
                count = counts[cell, line] if axis else counts[line, cell]
                best, times = max(best, count), times + count
            if times:
                total += times * math.log(best / times)
    return total


@compiler()
def _rising(start: float, steps: float) -> float:
    """log[start (start + 1) ... (start + steps - 1)]"""
    return math.lgamma(start + steps) - math.lgamma(start)


@compiler()
def _coin(prior: tuple[float, float], heads: float, tails: float) -> float:
    a, b = prior
    if b < 0:
        return heads * math.log(a) + tails * math.log1p(-a)
    return _rising(a, heads) + _rising(b, tails) - _rising(a + b, heads + tails)


@compiler()
def _totals_score(settings: Settings, occurrences: int, size: float, present: float, keys: float) -> float:
    """The terms of a role's score that depend on its totals alone."""
    score = _coin(settings.presence, present, occurrences - present)
    score += _coin(settings.repeat, size - present, present)
    score -= size * math.log(keys) if settings.key_mass < 0 else _rising(settings.key_mass * keys, size)
    for mass in settings.filler_mass:
        score -= _rising(mass, size)
    return score


@compiler()
def _link_score(similarity: np.ndarray, role: np.ndarray, one: int, other: int, members: np.ndarray) -> float:
    """The log weight of the links that would hold together the keys of two roles."""
    score, count = 0.0, 0
    for key in range(len(role)):
        if role[key] == one or role[key] == other:
            pull = 0.0
            for member in range(count):
                pull += similarity[key * (key - 1) // 2 + members[member]]
            if count:
                score += math.log(max(pull, 1e-300))
            members[count] = key
            count += 1
    return score


@compiler()
def _move(
    verb: Verb, table: np.ndarray, totals: np.ndarray, aligned: np.ndarray, key: int, old: int, new: int
) -> None:
    """Move a key's counts. `totals` [role] holds arguments, occurrences with one, and keys."""
    for row in range(verb.starts[key], verb.starts[key + 1]):
        for view in range(verb.items.shape[1]):
            table[verb.items[row, view], old] -= 1
            table[verb.items[row, view], new] += 1
        totals[old, 0] -= 1
        totals[new, 0] += 1
        totals[old, 1] -= table[verb.items[row, 0], old] == 0
        totals[new, 1] += table[verb.items[row, 0], new] == 1
    totals[old, 2] -= 1
    totals[new, 2] += 1
    for column in range(aligned.shape[1]):
        aligned[old, column] -= verb.aligned[key, column]
        aligned[new, column] += verb.aligned[key, column]


@compiler()
def _gains(
    verb: Verb,
    settings: Settings,
    role: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
    aligned: np.ndarray,
    counted: np.ndarray,
) -> np.ndarray:
    """What the joint gains if the keys in hand, which are role `len(role)`, join each role.

    `counted` [items + 1] marks the items met in this call, with the call's number, which is its last.
    """
    hand = len(role)
    gains, shared, members = np.zeros(hand), np.zeros(hand), np.zeros(hand, np.int64)
    counted[-1] += 1
    for key in range(hand):
        for row in range(verb.starts[key], verb.starts[key + 1] if role[key] == hand else 0):
            for view in range(verb.items.shape[1]):
                item = verb.items[row, view]
                if counted[item] == counted[-1]:
                    continue
                counted[item] = counted[-1]
                mass, held = verb.mass[item], table[item, hand]
                apart = _rising(mass, held) if view else 0.0
                for other in range(hand):
                    if table[item, other] and view:
                        gains[other] += _rising(mass + table[item, other], held) - apart
                    elif table[item, other]:
                        shared[other] += 1
    size, present, keys = totals[hand, 0], totals[hand, 1], totals[hand, 2]
    alone = _totals_score(settings, verb.occurrences, size, present, keys) + math.log(settings.concentration)
    alone += _link_score(verb.similarity, role, hand, hand, members) + settings.penalty * _agreement(aligned)
    for other in range(hand):
        if not totals[other, 0]:
            continue
        its_size, its_present, its_keys = totals[other, 0], totals[other, 1], totals[other, 2]
        together = present + its_present - shared[other]
        gain = _totals_score(settings, verb.occurrences, size + its_size, together, keys + its_keys)
        gain -= _totals_score(settings, verb.occurrences, its_size, its_present, its_keys)
        gain += _link_score(verb.similarity, role, other, hand, members)
        gain -= _link_score(verb.similarity, role, other, other, members)
        if aligned.shape[1]:
            merged = aligned.copy()
            for column in range(aligned.shape[1]):
                merged[other, column] += merged[hand, column]
                merged[hand, column] = 0
            gain += settings.penalty * _agreement(merged)
        gains[other] += gain - alone
    return gains


@compiler()
def _counts(verb: Verb, role: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    keys = len(role)
    # After the roles come the keys in hand, and a source of counts that nothing reads.
    table = np.zeros((len(verb.mass), keys + 2), np.int32)
    totals, aligned = np.zeros((keys + 2, 3)), np.zeros((keys + 2, verb.aligned.shape[1]))
    for key in range(keys):
        _move(verb, table, totals, aligned, key, keys + 1, role[key])
    return table, totals, aligned


@compiler()
def objective(verb: Verb, settings: Settings, role: np.ndarray) -> float:
    """log p(partition, arguments | similarity), all else summed out, plus the weighted agreement."""
    table, totals, aligned = _counts(verb, role)
    score, members = settings.penalty * _agreement(aligned[: len(role)]), np.zeros(len(role), np.int64)
    for key in range(len(role)):
        first = key * (key - 1) // 2
        score -= math.log(settings.concentration + verb.similarity[first : first + key].sum())
        if settings.key_mass > 0:
            score += _rising(settings.key_mass, verb.starts[key + 1] - verb.starts[key])
    for each in range(len(role)):
        if totals[each, 0]:
            score += math.log(settings.concentration) + _link_score(
                verb.similarity, role, each, each, members
            )
            score += _totals_score(
                settings, verb.occurrences, totals[each, 0], totals[each, 1], totals[each, 2]
            )
            for item in range(len(verb.mass)):
                score += _rising(verb.mass[item], table[item, each]) if verb.mass[item] else 0.0
    return score


@compiler()
def climb(verb: Verb, settings: Settings, role: np.ndarray) -> None:
    """Change `role` [keys] in place, until no move improves it."""
    hand = len(role)
    table, totals, aligned = _counts(verb, role)
    counted = np.zeros(len(verb.mass) + 1, np.int64)
    for _ in range(_MOST_SWEEPS):
        moved = False
        for step in range(2 * hand):
            home = role[step] if step < hand else step - hand
            if not totals[home, 0]:
                continue
            for key in range(hand):
                if key == step or (step >= hand and role[key] == home):
                    _move(verb, table, totals, aligned, key, home, hand)
                    role[key] = hand
            gains = _gains(verb, settings, role, table, totals, aligned[: hand + 1], counted)
            best = home
            for other in range(hand):
                if gains[other] > gains[best] + _TOLERANCE:
                    best, moved = other, True
            for key in range(hand):
                if role[key] == hand:
                    _move(verb, table, totals, aligned, key, hand, best)
                    role[key] = best
        if not moved:
            break

"""Greedy search for one verb's partition, compiled.

A move picks up one key, or one whole role, and puts it down in the role where the collapsed joint gains
most. With n keys the roles are numbered below n, and the keys in hand count as role n.
"""

import math
from typing import NamedTuple

import numpy as np

from lsrl_ppl.compiling import compiler
from lsrl_ppl.inference.induction.sites import FIXED

_TOLERANCE = 1e-7
_MOST_SWEEPS = 100
# A role's totals: its arguments, the occurrences in which it has one, and its keys.
SIZE, PRESENT, KEYS = range(3)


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
    """`presence` and `repeat` are Beta parameters, or (p, FIXED) for a fixed probability p.

    `key_mass` is each key's pseudo-count, or FIXED for a uniform choice. `filler_mass` [views] is the
    total of each view's pseudo-counts.
    """

    concentration: float
    presence: tuple[float, float]
    repeat: tuple[float, float]
    key_mass: float
    filler_mass: np.ndarray
    penalty: float


class Counts(NamedTuple):
    items: np.ndarray  # [items, roles]: the items are the verb's occurrences and its fillers
    totals: np.ndarray  # [roles, 3]
    aligned: np.ndarray  # [roles, roles of the other language]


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
    if b == FIXED:
        return heads * math.log(a) + tails * math.log1p(-a)
    return _rising(a, heads) + _rising(b, tails) - _rising(a + b, heads + tails)


@compiler()
def _totals_score(settings: Settings, occurrences: int, size: float, present: float, keys: float) -> float:
    """The terms of a role's score that depend on its totals alone."""
    score = _coin(settings.presence, present, occurrences - present)
    score += _coin(settings.repeat, size - present, present)
    score -= size * math.log(keys) if settings.key_mass == FIXED else _rising(settings.key_mass * keys, size)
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
def _move(verb: Verb, counts: Counts, key: int, old: int, new: int) -> None:
    """Move a key's counts from one role to another."""
    items, totals, aligned = counts
    for row in range(verb.starts[key], verb.starts[key + 1]):
        for view in range(verb.items.shape[1]):
            items[verb.items[row, view], old] -= 1
            items[verb.items[row, view], new] += 1
        totals[old, SIZE] -= 1
        totals[new, SIZE] += 1
        totals[old, PRESENT] -= items[verb.items[row, 0], old] == 0
        totals[new, PRESENT] += items[verb.items[row, 0], new] == 1
    totals[old, KEYS] -= 1
    totals[new, KEYS] += 1
    for column in range(aligned.shape[1]):
        aligned[old, column] -= verb.aligned[key, column]
        aligned[new, column] += verb.aligned[key, column]


@compiler()
def _move_role(verb: Verb, counts: Counts, role: np.ndarray, old: int, new: int) -> None:
    for key in range(len(role)):
        if role[key] == old:
            _move(verb, counts, key, old, new)
            role[key] = new


@compiler()
def _overlaps(verb: Verb, role: np.ndarray, items: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each role, the gain from fillers that it shares with the hand, and the occurrences that they share.

    `seen` [items + 1] marks the items met in this call with the call's number, which is its last entry.
    """
    hand = len(role)
    gains, shared = np.zeros(hand), np.zeros(hand)
    seen[-1] += 1
    for key in range(hand):
        for row in range(verb.starts[key], verb.starts[key + 1] if role[key] == hand else 0):
            for view in range(verb.items.shape[1]):
                item, is_filler = verb.items[row, view], view > 0
                if seen[item] == seen[-1]:
                    continue
                seen[item] = seen[-1]
                mass, held = verb.mass[item], items[item, hand]
                apart = _rising(mass, held) if is_filler else 0.0
                for other in range(hand):
                    if items[item, other] and is_filler:
                        gains[other] += _rising(mass + items[item, other], held) - apart
                    elif items[item, other]:
                        shared[other] += 1
    return gains, shared


@compiler()
def _merged_agreement(aligned: np.ndarray, hand: int, other: int) -> float:
    merged = aligned[:hand].copy()
    for column in range(aligned.shape[1]):
        merged[other, column] += aligned[hand, column]
    return _agreement(merged)


@compiler()
def _gains(verb: Verb, settings: Settings, role: np.ndarray, counts: Counts, seen: np.ndarray) -> np.ndarray:
    """What the joint gains if the keys in hand join each role, rather than make one of their own."""
    hand, members, (items, totals, aligned) = len(role), np.zeros(len(role), np.int64), counts
    gains, shared = _overlaps(verb, role, items, seen)
    # The score of the hand as a role of its own.
    size, present, keys = totals[hand]
    alone = _totals_score(settings, verb.occurrences, size, present, keys) + math.log(settings.concentration)
    agreement = settings.penalty * _agreement(aligned[: hand + 1])
    alone += _link_score(verb.similarity, role, hand, hand, members) + agreement
    for other in range(hand):
        its_size, its_present, its_keys = totals[other, SIZE], totals[other, PRESENT], totals[other, KEYS]
        if not its_size:
            continue
        # The joined role's score, less that of the other role and of the hand apart.
        together = present + its_present - shared[other]
        gain = _totals_score(settings, verb.occurrences, size + its_size, together, keys + its_keys)
        gain -= _totals_score(settings, verb.occurrences, its_size, its_present, its_keys)
        gain += _link_score(verb.similarity, role, other, hand, members)
        gain -= _link_score(verb.similarity, role, other, other, members)
        if aligned.shape[1]:
            gain += settings.penalty * _merged_agreement(aligned, hand, other)
        gains[other] += gain - alone
    return gains


@compiler()
def _counts(verb: Verb, role: np.ndarray) -> Counts:
    # Each key is moved into its role from a spare one after the hand, whose counts go negative unread.
    source, size = len(role) + 1, len(role) + 2
    items = np.zeros((len(verb.mass), size), np.int32)
    counts = Counts(items, np.zeros((size, 3)), np.zeros((size, verb.aligned.shape[1])))
    for key in range(len(role)):
        _move(verb, counts, key, source, role[key])
    return counts


@compiler()
def objective(verb: Verb, settings: Settings, role: np.ndarray) -> float:
    """log p(partition, arguments | similarity), all else summed out, plus the weighted agreement."""
    items, totals, aligned = _counts(verb, role)
    score, members = settings.penalty * _agreement(aligned[: len(role)]), np.zeros(len(role), np.int64)
    # What no partition changes: each key's normaliser in the restaurant, and its own count.
    for key in range(len(role)):
        first = key * (key - 1) // 2
        score -= math.log(settings.concentration + verb.similarity[first : first + key].sum())
        if settings.key_mass != FIXED:
            score += _rising(settings.key_mass, verb.starts[key + 1] - verb.starts[key])
    # Each role: its opening, the links between its keys, its totals and its fillers.
    for each in range(len(role)):
        size, present, keys = totals[each]
        if size:
            links = _link_score(verb.similarity, role, each, each, members)
            score += math.log(settings.concentration) + links
            score += _totals_score(settings, verb.occurrences, size, present, keys)
            for item in range(len(verb.mass)):
                score += _rising(verb.mass[item], items[item, each]) if verb.mass[item] else 0.0
    return score


@compiler()
def _put_down(
    verb: Verb, settings: Settings, role: np.ndarray, counts: Counts, seen: np.ndarray, home: int
) -> bool:
    """Give the keys in hand to the role that gains most, and say whether that is not `home`."""
    gains, best = _gains(verb, settings, role, counts, seen), home
    for other in range(len(role)):
        if gains[other] > gains[best] + _TOLERANCE:
            best = other
    _move_role(verb, counts, role, len(role), best)
    return best != home


@compiler()
def climb(verb: Verb, settings: Settings, role: np.ndarray) -> None:
    """Change `role` [keys] in place, until no move improves it."""
    hand, counts, seen = len(role), _counts(verb, role), np.zeros(len(verb.mass) + 1, np.int64)
    for _ in range(_MOST_SWEEPS):
        moved = False
        # Pick up each key in turn, and then each whole role.
        for key in range(hand):
            home, role[key] = role[key], hand
            _move(verb, counts, key, home, hand)
            moved |= _put_down(verb, settings, role, counts, seen, home)
        for home in range(hand):
            if counts.totals[home, SIZE]:
                _move_role(verb, counts, role, home, hand)
                moved |= _put_down(verb, settings, role, counts, seen, home)
        if not moved:
            break

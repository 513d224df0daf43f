"""A sentence's log-likelihood, log Z(standing, feedback and scene) - log Z(standing), and its gradient.

Every weight here is a ratio: a role's to that of no role, and a predicate's to that of not being one.
The gradient of each log Z is a marginal probability. With `maximise` the same code finds the best reading.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.matching import shares, total
from lsrl_ppl.inference.learner.labelings import NO, YES, compiled, inlined, pasted
from lsrl_ppl.models.events.scene import MAX_EVENTS, MAX_LABELS

# A term below this share of its sum is dropped: the noise of one online step is far larger.
NEGLIGIBLE = 1e-5
# Log odds are held within this, so that the product of an event's twelve cannot overflow.
STEEPEST = 45.0


class Work(NamedTuple):
    """Room for one sentence at a time. Candidates, pairs and events are numbered within the sentence."""

    predicate: np.ndarray  # each candidate's log odds
    odds: np.ndarray  # [pairs, roles]: each role's log odds against none, and after `exponentiate` the odds
    normaliser: np.ndarray  # the sum of each pair's odds, with none's 1
    base: np.ndarray  # the log weight of each candidate as a predicate with no role
    predicate_mass: np.ndarray  # signed sums of marginal probabilities: the makings of a gradient
    role_mass: np.ndarray  # [pairs, roles and none]
    left: np.ndarray  # the expected number of distractors of each role, summed over sentences
    events: np.ndarray  # [candidates, events]
    weights: np.ndarray  # [words, labels]
    final: np.ndarray
    table: np.ndarray
    flow: np.ndarray
    softmax: np.ndarray  # [pairs, roles]: the chances before any factor
    sizes: np.ndarray  # of each subset
    by_size: np.ndarray


def work_for(lattice: EventLattice, roles: int) -> Work:
    def most(starts: np.ndarray) -> int:
        return int(np.diff(starts).max(initial=0))

    candidates, words = most(lattice.candidate_start), most(lattice.part_start)
    parts = most(lattice.part_start[lattice.candidate_start])
    shown = min(most(lattice.event_start), MAX_EVENTS), min(most(lattice.label_start), MAX_LABELS)
    columns = max(*shown, len(lattice.standing.once))
    return Work(
        predicate=np.zeros(candidates),
        odds=np.zeros((parts, roles + 1), np.float32),
        normaliser=np.zeros(parts),
        base=np.zeros(candidates),
        predicate_mass=np.zeros(candidates),
        role_mass=np.zeros((parts, roles + 1), np.float32),
        left=np.zeros(roles),
        events=np.zeros((candidates, columns)),
        weights=np.zeros((words, columns)),
        final=np.zeros(1 << columns),
        table=np.zeros((max(words, candidates) + 1, 1 << columns)),
        flow=np.zeros((2, 1 << columns)),
        softmax=np.zeros((parts, roles), np.float32),
        sizes=np.bitwise_count(np.arange(1 << columns)),
        by_size=np.zeros(columns + 1),
    )


@compiled
def score(lattice: EventLattice, sentence: int, u: np.ndarray, w: np.ndarray, work: Work) -> None:
    """Start on a sentence: fill in the log odds of its predicates and roles."""
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    odds, features, none = work.odds, lattice.role_features, w.shape[1] - 1
    for candidate in range(first, last):
        work.predicate[candidate - first] = _sum_of(u, lattice.predicate_features, candidate)
    start = lattice.part_start[first]
    for part in range(lattice.part_start[last] - start):
        for role in range(none + 1):
            odds[part, role] = 0.0
        # A row is so short that starting its loop costs more than its sums, so one loop adds four rows.
        own, odd = start + part, features.shape[1] % 4
        for template in range(odd, features.shape[1], 4):
            one, two = np.uint32(features[own, template]), np.uint32(features[own, template + 1])
            three, four = np.uint32(features[own, template + 2]), np.uint32(features[own, template + 3])
            for role in range(none + 1):
                odds[part, role] += w[one, role] + w[two, role] + w[three, role] + w[four, role]
        for template in range(odd):
            feature = np.uint32(features[own, template])
            for role in range(none + 1):
                odds[part, role] += w[feature, role]
        shift = _sum_of(u, lattice.argument_features, start + part) - odds[part, none] - lattice.no_role_bias
        for role in range(none):
            odds[part, role] += np.float32(shift)
        noun = lattice.part_token[start + part] - lattice.spoken
        for role in range(none if noun >= 0 else 0):
            odds[part, role] += lattice.salience[noun, role]


@compiled
def exponentiate(lattice: EventLattice, sentence: int, work: Work, normalised: bool) -> None:
    """Turn the roles' log odds into odds, and clear the masses."""
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    odds, start, roles = work.odds, lattice.part_start[first], work.odds.shape[1] - 1
    for candidate in range(first, last):
        base = work.predicate[candidate - first]
        for part in range(lattice.part_start[candidate] - start, lattice.part_start[candidate + 1] - start):
            normaliser = 1.0
            for role in range(roles):
                odds[part, role] = np.exp(np.float32(min(max(odds[part, role], -STEEPEST), STEEPEST)))
                normaliser += odds[part, role]
                work.role_mass[part, role] = 0.0
            work.normaliser[part] = normaliser
            base -= np.log(normaliser) if normalised else 0.0
        work.base[candidate - first], work.predicate_mass[candidate - first] = base, 0.0


@compiled
def with_scene(lattice: EventLattice, sentence: int, q: np.ndarray, work: Work, maximise: bool) -> float:
    """log Z(standing, feedback and scene). Its marginals are added to the masses, and to `left`."""
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    first_event = lattice.event_start[sentence]
    events, count, final = work.events, lattice.event_start[sentence + 1] - first_event, work.final

    # How well each candidate explains each event, relative to the event's best explanation.
    log_z = -lgamma(count + 1.0)
    for event in range(count):
        top = lattice.stray[first_event + event]
        for candidate in range(first, last):
            chance = _match_labels(lattice, first, candidate, first_event + event, q, work, maximise)
            events[candidate - first, event] = work.base[candidate - first] + chance
            top = max(top, events[candidate - first, event])
        if top == -np.inf:
            return top
        for candidate in range(last - first):
            events[candidate, event] = np.exp(events[candidate, event] - top)
        log_z += top
        work.flow[0, event] = np.exp(lattice.stray[first_event + event] - top)

    # The events that no predicate describes are neighbours'.
    final[(1 << count) - 1] = 1.0
    for event in range(count):
        for left in range(1 << event):
            final[(1 << count) - 1 - left - (1 << event)] = (
                final[(1 << count) - 1 - left] * work.flow[0, event]
            )
    chance = total(events, last - first, count, final, work.table, maximise)
    if not chance > 0.0:
        return -np.inf
    shares(events, last - first, count, work.table, work.flow, maximise)

    for event in range(first_event, first_event + count):
        labels = lattice.labels[lattice.label_start[event] : lattice.label_start[event + 1]]
        for candidate in range(first, last):
            mass = events[candidate - first, event - first_event]
            if mass > NEGLIGIBLE:
                start = lattice.part_start[candidate] - lattice.part_start[first]
                words = lattice.part_start[candidate + 1] - lattice.part_start[candidate]
                _match_labels(lattice, first, candidate, event, q, work, maximise)
                shares(work.weights, words, len(labels), work.table, work.flow, maximise)
                work.predicate_mass[candidate - first] += mass
                for place in range(len(labels)):
                    work.left[labels[place]] += mass
                    for word in range(words):
                        work.role_mass[start + word, labels[place]] += mass * work.weights[word, place]
                        work.left[labels[place]] -= mass * work.weights[word, place]
    return log_z + np.log(chance)


@compiled
def as_predicate(lattice: EventLattice, first: int, candidate: int, work: Work, maximise: bool) -> float:
    """The candidate's log odds under the standing factors. Its pairs' odds become their chances, given that.

    With `maximise`, those are 1 for the best roles and 0 for the rest.
    """
    standing, odds, weights, roles = lattice.standing, work.odds, work.weights, work.odds.shape[1] - 1
    offset, once = lattice.part_start[first], lattice.standing.once
    start, words = (
        lattice.part_start[candidate] - offset,
        lattice.part_start[candidate + 1] - lattice.part_start[candidate],
    )
    log_odds = work.base[candidate - first] + standing.by_count[candidate, 0]
    # Roles that may repeat are independent between words. The others are matched to the words.
    for part in range(start, start + words):
        for role in range(roles if len(standing.roles) else 0):
            odds[part, role] *= standing.roles[offset + part, role]
        for place in range(len(once)):
            weights[part - start, place], odds[part, once[place]] = odds[part, once[place]], 0.0
        free, best = np.float32(1.0), -1
        if maximise:
            for role in range(roles):
                if odds[part, role] > free:
                    free, best = odds[part, role], role
                odds[part, role] = 0.0
            odds[part, best] = 1.0
        else:
            for role in range(roles):
                free += odds[part, role]
            for role in range(roles):
                odds[part, role] /= free
        for place in range(len(once)):
            weights[part - start, place] /= free
        log_odds += np.log(free)
    if len(once):
        work.final[: 1 << len(once)] = 1.0
        log_odds += np.log(total(weights, words, len(once), work.final, work.table, maximise))
        shares(weights, words, len(once), work.table, work.flow, maximise)
        for word in range(words):
            rest = 1.0 - weights[word, : len(once)].sum()
            for role in range(roles):
                odds[start + word, role] *= rest
            for place in range(len(once)):
                odds[start + word, once[place]] = weights[word, place]
    return log_odds


@pasted
def log_likelihood(lattice: EventLattice, sentence: int, q: np.ndarray, work: Work) -> float:
    """Call `score` first. Afterwards the masses hold the gradient in the scores, with none's last."""
    exponentiate(lattice, sentence, work, YES)
    return with_scene(lattice, sentence, q, work, NO) + _less_standing(lattice, sentence, work)


@compiled
def _less_standing(lattice: EventLattice, sentence: int, work: Work) -> float:
    """-log Z(standing). Its marginals are taken from the masses."""
    value = 0.0
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    odds, mass, offset, roles = work.odds, work.role_mass, lattice.part_start[first], work.odds.shape[1] - 1
    for candidate in range(first, last):
        parts = range(lattice.part_start[candidate] - offset, lattice.part_start[candidate + 1] - offset)
        for part in parts:
            for role in range(roles):
                work.softmax[part, role] = odds[part, role] / np.float32(work.normaliser[part])
        log_odds = as_predicate(lattice, first, candidate, work, NO)
        unaided = np.float32(1.0 / (1.0 + np.exp(-log_odds)))
        value -= np.logaddexp(0.0, log_odds)
        work.predicate_mass[candidate - first] -= unaided
        for part in parts:
            through_normaliser, any_role = np.float32(work.predicate_mass[candidate - first]), np.float32(0.0)
            for role in range(roles):
                mass[part, role] -= unaided * odds[part, role] + through_normaliser * work.softmax[part, role]
                any_role += mass[part, role]
            mass[part, roles] = -any_role
    return value


@inlined
def _match_labels(
    lattice: EventLattice, first: int, candidate: int, event: int, q: np.ndarray, work: Work, maximise: bool
) -> float:
    """The log of the sum, over the candidate's roles, of their odds, the feedback and the event's chance."""
    feedback, weights, final = lattice.feedback, work.weights, work.final
    first_label, start = lattice.label_start[event], lattice.part_start[candidate]
    size, words = lattice.label_start[event + 1] - first_label, lattice.part_start[candidate + 1] - start
    offset, log_chance = lattice.part_start[first], -lgamma(size + 1.0)
    final[0] = 1.0
    for place in range(size):
        label = first_label + place
        role = lattice.labels[label]
        # An explained label need not be drawn from q.
        drawn = q[role] if lattice.padded[event] else 1.0
        log_chance += np.log(drawn)
        for word in range(words):
            weight = work.odds[start + word - offset, role] / drawn
            if len(feedback.roles):
                weight *= feedback.roles[start + word, role]
            allowed = len(lattice.tied) == 0
            for token in range(lattice.tied_start[label], lattice.tied_start[label + 1]):
                allowed |= lattice.tied[token] == lattice.part_token[start + word]
            weights[word, place] = weight * allowed
        # The labels before this one that the same reading cannot also explain.
        rivals = 0
        for limited in feedback.once:
            for earlier in range(place if limited == role else 0):
                rivals |= (lattice.labels[first_label + earlier] == role) << earlier
        for subset in range(1 << place):
            final[subset + (1 << place)] = 0.0 if subset & rivals else final[subset]
    top = -np.inf
    for explained in range(0 if lattice.padded[event] else size, size + 1):
        top = max(top, feedback.by_count[candidate, explained])
    if top == -np.inf:
        return top
    arrangements = 1.0
    for explained in range(size, -1, -1):
        possible = lattice.padded[event] or explained == size
        work.by_size[explained] = (
            arrangements * np.exp(feedback.by_count[candidate, explained] - top) if possible else 0.0
        )
        arrangements *= size - explained + 1
    for subset in range(1 << size):
        final[subset] *= work.by_size[work.sizes[subset]]
    return log_chance + top + np.log(total(weights, words, size, final, work.table, maximise))


@inlined
def _sum_of(u: np.ndarray, features: np.ndarray, row: int) -> float:
    summed = 0.0
    for template in range(features.shape[1]):
        summed += u[np.uint32(features[row, template])]
    return summed

"""A sentence's readings under its scene: predicates are matched to events, and words to their labels."""

import numpy as np

from lsrl_ppl.compiling import inner
from lsrl_ppl.inference.events.lanes import GROUP, load, store
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.matching import shares, total
from lsrl_ppl.inference.events.work import Work

# A term below this share of its sum is dropped: the noise of one online step is far larger.
NEGLIGIBLE = 1e-5


@inner
def with_scene(lattice: EventLattice, sentence: int, q: np.ndarray, work: Work, maximise: bool) -> float:
    """log Z(standing, feedback and scene). Its marginals are added to the masses, and to `left`."""
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    first_event, events, table, size = (
        lattice.event_start[sentence],
        work.events,
        work.event_table,
        last - first,
    )
    count = lattice.event_start[sentence + 1] - first_event

    # How well each candidate explains each event, relative to the event's best explanation.
    log_z, words = 0.0, 0
    for event in range(count):
        top = lattice.stray[first_event + event]
        for group in range(0, size, GROUP):
            words = _match_labels(lattice, sentence, group, first_event + event, q, work, maximise)
            for lane in range(min(GROUP, size - group)):
                events[group + lane, event, 0] = work.base[group + lane] + work.match[lane]
                top = max(top, events[group + lane, event, 0])
        if top == -np.inf:
            return top
        for candidate in range(size):
            events[candidate, event, 0] = np.exp(events[candidate, event, 0] - top)
        log_z += top - np.log(event + 1.0)
        work.flow[0, event, 0] = np.exp(lattice.stray[first_event + event] - top)

    # The events that no predicate describes are neighbours'.
    every = (1 << count) - 1
    table[size, every, 0] = 1.0
    for event in range(count):
        for left in range(1 << event):
            table[size, every - left - (1 << event), 0] = (
                table[size, every - left, 0] * work.flow[0, event, 0]
            )
    total(events, size, count, table, maximise)
    if not table[0, 0, 0] > 0.0:
        return -np.inf
    log_z += np.log(table[0, 0, 0])
    shares(events, size, count, table, work.flow, maximise)

    # Backwards, since the last group's matchings are still at hand.
    for event in range(count - 1, -1, -1):
        first_label = lattice.label_start[first_event + event]
        labels = lattice.label_start[first_event + event + 1] - first_label
        for group in range((size - 1) // GROUP * GROUP, -1, -GROUP):
            shared = False
            for lane in range(min(GROUP, size - group)):
                mass, candidate = events[group + lane, event, 0], first + group + lane
                if not mass > NEGLIGIBLE:
                    continue
                if not shared:
                    if event < count - 1 or group + GROUP < size:
                        words = _match_labels(
                            lattice, sentence, group, first_event + event, q, work, maximise
                        )
                    shares(work.weights, words, labels, work.table, work.flow, maximise)
                    shared = True
                work.predicate_mass[group + lane] += mass
                start = lattice.part_start[candidate] - lattice.part_start[first]
                for place in range(labels):
                    role, left = lattice.labels[first_label + place], mass
                    for word in range(lattice.part_start[candidate + 1] - lattice.part_start[candidate]):
                        work.role_mass[start + word, role] += mass * work.weights[word, place, lane]
                        left -= mass * work.weights[word, place, lane]
                    work.left[role] += left
    return log_z


@inner
def _match_labels(
    lattice: EventLattice, sentence: int, group: int, event: int, q: np.ndarray, work: Work, maximise: bool
) -> int:
    """Match the event's labels to the words of each candidate from `group` on. Returns their most words.

    A lane's `match` is the log of the sum, over roles, of their odds, the feedback and the event's chance.
    """
    feedback, weights, first = lattice.feedback, work.weights, lattice.candidate_start[sentence] + group
    lanes = min(GROUP, lattice.candidate_start[sentence + 1] - first)
    offset, first_label = lattice.part_start[first - group], lattice.label_start[event]
    size, padded, words = lattice.label_start[event + 1] - first_label, lattice.padded[event], 0
    for lane in range(lanes):
        words = max(words, lattice.part_start[first + lane + 1] - lattice.part_start[first + lane])

    for word in range(words):
        for place in range(size):
            store(weights, word, place, 0.0)
    labels = lattice.labels[first_label:]
    for lane in range(lanes):
        start = lattice.part_start[first + lane]
        for word in range(lattice.part_start[first + lane + 1] - start):
            part, own = np.uint32(start + word), np.uint32(start + word - offset)
            for place in range(size):
                role = np.uint8(labels[place])
                told = feedback.roles[part, role] if len(feedback.roles) else np.float32(1.0)
                weights[word, place, lane] = np.float64(work.odds[own, role]) * told
            for place in range(size if len(lattice.tied) else 0):
                allowed, label = False, first_label + place
                for token in range(lattice.tied_start[label], lattice.tied_start[label + 1]):
                    allowed |= lattice.tied[token] == lattice.part_token[part]
                weights[word, place, lane] *= allowed

    # For each subset that is explained, the chance that the other labels are drawn from q, in their order.
    rest = work.rest
    rest[0] = 1.0
    for place in range(size):
        # The labels before this one that the same reading cannot also explain.
        rivals, drawn = 0, q[labels[place]] / (place + 1)
        for limited in feedback.once:
            for earlier in range(place if limited == labels[place] else 0):
                rivals |= (labels[earlier] == limited) << earlier
        for subset in range(1 << place):
            rest[np.uint32(subset + (1 << place))] = 0.0 if subset & rivals else rest[subset] / (place + 1)
            rest[subset] *= drawn

    # The weight of explaining so many labels, relative to the greatest factor on that number.
    fewest = 0 if padded else size
    for lane in range(lanes):
        top, arrangements = -np.inf, 1.0
        for explained in range(fewest, size + 1):
            top = max(top, feedback.by_count[first + lane, explained])
        for explained in range(size, -1, -1):
            factor = feedback.by_count[first + lane, explained]
            share = 0.0 if explained < fewest else 1.0 if factor == top else np.exp(factor - top)
            work.by_size[0, explained, lane] = arrangements * share
            arrangements *= size - explained + 1
        work.match[lane] = top
    for subset in range(1 << size):
        store(work.table, words, subset, load(work.by_size, 0, work.sizes[subset]) * rest[subset])

    total(weights, words, size, work.table, maximise)
    for lane in range(lanes):
        work.match[lane] += np.log(work.table[0, 0, lane])
    return words

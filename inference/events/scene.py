"""A sentence's readings under its scene: predicates are matched to events, and words to their labels."""

import numpy as np

from lsrl_ppl.compiling import inlined, pasted, small
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.matching import shares, total
from lsrl_ppl.inference.events.work import Work
from lsrl_ppl.inference.lanes import RUN, load_run, store_run

# A term below this share of its sum is dropped: the noise of one online step is far larger.
NEGLIGIBLE = 1e-5


@small
def with_scene(lattice: EventLattice, sentence: int, q: np.ndarray, work: Work, maximise: bool) -> float:
    """log Z(standing, feedback and scene). Its marginals are added to the masses, and to `left`."""
    first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
    first_event, events, table = lattice.event_start[sentence], work.events, work.event_table
    size, count = last - first, lattice.event_start[sentence + 1] - first_event

    # How well each candidate explains each event, relative to the event's best explanation.
    log_z = 0.0
    for event in range(count):
        _unexplained(lattice, first_event + event, q, work.sizes, work.rest[event])
        top = lattice.stray[first_event + event]
        for candidate in range(size):
            chance = _match_labels(lattice, sentence, candidate, event, work, maximise)
            events[candidate, event] = work.base[candidate] + chance
            top = max(top, events[candidate, event])
        if top == -np.inf:
            return top
        for candidate in range(size):
            events[candidate, event] = np.exp(events[candidate, event] - top)
        log_z += top - np.log(event + 1.0)
        work.flow[0, event] = np.exp(lattice.stray[first_event + event] - top)

    # The events that no predicate describes are neighbours'.
    every = (1 << count) - 1
    table[size, every] = 1.0
    for event in range(count):
        for left in range(1 << event):
            table[size, every - left - (1 << event)] = table[size, every - left] * work.flow[0, event]
    chance = total(events, size, count, table, maximise)
    if not chance > 0.0:
        return -np.inf
    shares(events, size, count, table, work.flow, maximise)

    # Backwards, since the last matching is still at hand.
    for event in range(count - 1, -1, -1):
        labels = _labels(lattice, first_event + event)
        for candidate in range(size - 1, -1, -1):
            mass = events[candidate, event]
            if mass > NEGLIGIBLE:
                start = lattice.part_start[first + candidate] - lattice.part_start[first]
                words = lattice.part_start[first + candidate + 1] - lattice.part_start[first + candidate]
                if event < count - 1 or candidate < size - 1:
                    _match_labels(lattice, sentence, candidate, event, work, maximise)
                shares(work.weights, words, len(labels), work.table, work.flow, maximise)
                work.predicate_mass[candidate] += mass
                for place in range(len(labels)):
                    role, left = np.uint8(labels[place]), mass
                    for word in range(words):
                        work.role_mass[np.uint32(start + word), role] += mass * work.weights[word, place]
                        left -= mass * work.weights[word, place]
                    work.left[role] += left
    return log_z + np.log(chance)


@inlined
def _unexplained(
    lattice: EventLattice, event: int, q: np.ndarray, sizes: np.ndarray, rest: np.ndarray
) -> None:
    """For each subset of the event's labels that a reading explains, the event's chance."""
    labels = _labels(lattice, event)
    rest[0] = 1.0
    for place in range(len(labels)):
        # The labels before this one that the same reading cannot also explain.
        rivals, drawn = 0, q[labels[place]] if lattice.padded[event] else 0.0
        for limited in lattice.feedback.once:
            for earlier in range(place if limited == labels[place] else 0):
                rivals |= (labels[earlier] == limited) << earlier
        # The others are drawn from q, in any of their orders.
        for subset in range(1 << place):
            own = rest[subset] / (place + 1)
            rest[np.uint32(subset + (1 << place))] = 0.0 if subset & rivals else own
            rest[subset] = own * drawn * (place + 1 - sizes[subset])


@inlined
def _match_labels(
    lattice: EventLattice, sentence: int, candidate: int, event: int, work: Work, maximise: bool
) -> float:
    """The log of the sum, over the candidate's roles, of their odds, the feedback and the event's chance."""
    feedback, weights, table = lattice.feedback, work.weights, work.table
    first, shown = lattice.candidate_start[sentence], lattice.event_start[sentence] + event
    start, labels = lattice.part_start[first + candidate], _labels(lattice, shown)
    size, words = len(labels), lattice.part_start[first + candidate + 1] - start
    for word in range(words):
        part, own = np.uint32(start + word), np.uint32(start + word - lattice.part_start[first])
        for place in range(size):
            role = np.uint8(labels[place])
            told = feedback.roles[part, role] if len(feedback.roles) else np.float32(1.0)
            weights[word, place] = np.float64(work.odds[own, role]) * told
        for place in range(size if len(lattice.tied) else 0):
            allowed, label = False, lattice.label_start[shown] + place
            for token in range(lattice.tied_start[label], lattice.tied_start[label + 1]):
                allowed |= lattice.tied[token] == lattice.part_token[part]
            weights[word, place] *= allowed

    for run in range(0, 1 << size, RUN):
        store_run(table, words, run, load_run(work.rest, event, run))
    by_count, fewest = feedback.by_count[first + candidate], 0 if lattice.padded[shown] else size
    top = low = by_count[size]
    for explained in range(fewest, size):
        top, low = max(top, by_count[explained]), min(low, by_count[explained])
    if low < top:
        for explained in range(size + 1):
            work.by_size[explained] = np.exp(by_count[explained] - top)
        for subset in range(1 << size):
            table[words, subset] *= work.by_size[work.sizes[subset]]
    return top + np.log(total(weights, words, size, table, maximise))


@pasted
def _labels(lattice: EventLattice, event: int) -> np.ndarray:
    return lattice.labels[lattice.label_start[event] : lattice.label_start[event + 1]]

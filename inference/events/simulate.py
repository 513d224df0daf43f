"""Drawing readings from the event program under its standing factors, and the scenes that show them."""

from dataclasses import dataclass

import numpy as np

from lsrl_ppl.compiling import NO, YES, small
from lsrl_ppl.corpus.text import owners_of
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.likelihood import as_predicate, exponentiate, score
from lsrl_ppl.inference.events.work import Work, work_for
from lsrl_ppl.inference.rows import weigh_row
from lsrl_ppl.models.events.scene import NEIGHBOURS_SHARE, EventScenes
from lsrl_ppl.models.learner.scene import NO_ROLE


@dataclass(frozen=True, eq=False)
class SceneCounts:
    """The number of `events` [..., sentences], and of `labels` [..., sentences, roles]."""

    events: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, scenes: EventScenes) -> SceneCounts:
        events = np.diff(scenes.event_start)
        return cls(events, _summed(_label_counts(scenes), events))


def draw_readings(
    lattice: EventLattice, u: np.ndarray, w: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each candidate is a predicate, and each pair's role or NO_ROLE."""
    predicates = np.zeros(len(lattice.predicate_features), bool)
    roles = np.full(len(lattice.part_token), NO_ROLE, np.int8)
    work = work_for(lattice, w.shape[1] - 1)
    chance = rng.logistic(size=len(predicates)), rng.random(len(roles))
    bits = np.zeros(w.shape[1], np.int64)
    bits[lattice.standing.once] = 1 << np.arange(len(lattice.standing.once))
    _draw(lattice, u, w, work, *chance, bits, np.zeros(len(bits)), predicates, roles)
    return predicates, roles


def draw_scenes(
    lattice: EventLattice,
    scenes: EventScenes,
    fit: tuple[np.ndarray, np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> SceneCounts:
    """A scene for each sentence under the `fit` of u, w and q, with distractors of the kind in `scenes`."""
    u, w, q = fit
    predicates, roles = draw_readings(lattice, u, w, rng)
    events = _summed(predicates, np.diff(lattice.candidate_start))
    owners = np.repeat(np.cumsum(predicates) - 1, np.diff(lattice.part_start))
    own = _tally(owners[roles != NO_ROLE], roles[roles != NO_ROLE], (int(predicates.sum()), len(q)))
    if scenes.padded.any():
        size = np.diff(scenes.label_start)[scenes.padded].max()
        own += rng.multinomial(np.maximum(size - own.sum(1), 0), q / q.sum())
    labels = _summed(own, events)
    if np.isfinite(scenes.stray).any():
        strays = rng.poisson(NEIGHBOURS_SHARE * len(scenes.stray) / len(events), len(events))
        labels += _summed(rng.choice(_label_counts(scenes), strays.sum()), strays)
        events += strays
    return SceneCounts(events, labels)


def _label_counts(scenes: EventScenes) -> np.ndarray:
    """[events, roles]"""
    sizes = np.diff(scenes.label_start)
    return _tally(owners_of(sizes), scenes.labels, (len(sizes), len(scenes.frequencies)))


def _tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def _summed(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The sums of runs of rows with these sizes, which may be 0."""
    so_far = np.insert(values.cumsum(0), 0, 0, axis=0)
    return so_far[sizes.cumsum()] - so_far[sizes.cumsum() - sizes]


@small
def _draw(
    lattice: EventLattice,
    u: np.ndarray,
    w: np.ndarray,
    work: Work,
    logistic: np.ndarray,
    uniform: np.ndarray,
    bits: np.ndarray,
    so_far: np.ndarray,
    predicates: np.ndarray,
    roles: np.ndarray,
) -> None:
    """`bits` has each role's place in a subset of those that cannot repeat, and `so_far` is room for sums."""
    standing, odds, none = lattice.standing, work.softmax, w.shape[1] - 1
    for sentence in range(len(lattice.candidate_start) - 1):
        first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
        offset = lattice.part_start[first]
        score(lattice, sentence, u, w, work)
        exponentiate(lattice, sentence, work, YES)
        for part in range(offset, lattice.part_start[last]):
            weigh_row(work.odds, part - offset, standing.roles, part, odds, part - offset)
            odds[part - offset, none] = 1.0
        for candidate in range(first, last):
            predicates[candidate] = as_predicate(lattice, first, candidate, work, NO) > logistic[candidate]
            start, taken = lattice.part_start[candidate], 0
            for part in range(start, lattice.part_start[candidate + 1] if predicates[candidate] else start):
                total = 0.0
                for role in range(none + 1):
                    # `as_predicate` left in the table the weight of the later words, given the roles taken.
                    onward = work.table[part - start + 1, taken | bits[role]] if len(standing.once) else 1.0
                    total += 0.0 if taken & bits[role] else odds[part - offset, role] * onward
                    so_far[role] = total
                chosen = 0
                while chosen < none and so_far[chosen] <= uniform[part] * total:
                    chosen += 1
                roles[part], taken = chosen if chosen < none else NO_ROLE, taken | bits[chosen]

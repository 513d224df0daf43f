"""MAP search over the partitions of all verbs, in one language or two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.corpus.text import offsets_of
from lsrl_ppl.inference.induction import kernel
from lsrl_ppl.inference.induction.sites import Priors
from lsrl_ppl.models.induction.observations import Observations, VerbPair

ROUNDS = 3
_SIMILARITY_STEPS = 5


class SearchSpace:
    """A corpus and its priors, laid out verb by verb for the kernel."""

    def __init__(self, data: Observations, priors: Priors) -> None:
        self.data, self.priors = data, priors
        order = np.argsort(data.slot, kind="stable")
        self._starts = offsets_of(np.bincount(data.slot))
        # Occurrences and each view's fillers become one list of items, numbered within each verb.
        mass = [np.zeros(data.occurrence.max() + 1), *priors.fillers.values()]
        columns = np.column_stack([data.occurrence, *(view.values for view in data.views)])[order]
        offsets = offsets_of(np.array([len(each) for each in mass]))
        verb = data.slot_verb[data.slot[order], None]
        distinct, items = np.unique(verb * offsets[-1] + columns + offsets[:-1], return_inverse=True)
        self._first_item = offsets_of(np.bincount(distinct // offsets[-1]))
        self._items = items.reshape(columns.shape) - self._first_item[verb]
        self._mass = np.concatenate(mass)[distinct % offsets[-1]]
        totals = np.array([each.sum() for each in priors.fillers.values()], float)
        self.settings = kernel.Settings(
            priors.concentration, priors.presence, priors.repeat, priors.key_mass, totals, 0.0
        )

    def verb(self, verb: int, similarity: np.ndarray, aligned: np.ndarray | None = None) -> kernel.Verb:
        data = self.data
        starts = self._starts[data.first_slot[verb] : data.first_slot[verb + 1] + 1]
        return kernel.Verb(
            int(data.occurrences[verb]),
            starts - starts[0],
            self._items[starts[0] : starts[-1]],
            self._mass[self._first_item[verb] : self._first_item[verb + 1]],
            similarity[data.pairs_of(verb)],
            np.zeros((len(starts) - 1, 0)) if aligned is None else np.ascontiguousarray(aligned),
        )


@dataclass(frozen=True, eq=False)
class Solution:
    """`partition` [slots] gives each slot's role, and `similarity` [pairs] each pair of keys'."""

    partition: np.ndarray
    similarity: np.ndarray


def search(space: SearchSpace) -> Solution:
    """Start with a role for each key. Improve each verb's partition and the similarities in turn."""
    data, priors = space.data, space.priors
    partition, similarity = data.singletons.copy(), priors.similarity
    for turn in range(1 if priors.similarity_rate is None else ROUNDS):
        for _ in range(_SIMILARITY_STEPS if turn else 0):
            similarity = improve_similarity(space, partition, similarity)
        for verb in np.flatnonzero(np.diff(data.first_slot) > 1).tolist():
            kernel.climb(space.verb(verb, similarity), space.settings, partition[data.slots(verb)])
    return Solution(partition, similarity)


def improve_similarity(space: SearchSpace, partition: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """One minorise-maximise step towards the most probable similarities, given the partitions."""
    priors, (later, earlier), pair = space.priors, space.data.links, space.data.key_pairs[2]
    assert priors.similarity_rate is not None
    weight = similarity[pair]
    inside = weight * (partition[later] == partition[earlier])
    links = inside / np.maximum(np.bincount(later, inside)[later], 1e-300)
    chances = 1 / (priors.concentration + np.bincount(later, weight)[later])
    prior_links = priors.similarity * priors.similarity_rate
    return (prior_links + np.bincount(pair, links)) / (priors.similarity_rate + np.bincount(pair, chances))


def agree(
    spaces: Sequence[SearchSpace], alone: Sequence[Solution], pairs: Sequence[VerbPair], weight: float
) -> tuple[tuple[Solution, ...], tuple[int, ...]]:
    """Revise each pair of verbs under the agreement penalty, and say which language led in each.

    One language keeps its roles and the other is searched again; then the reverse; and the direction
    with the higher objective is kept.
    """
    partitions, leaders = [solution.partition.copy() for solution in alone], []
    for pair in pairs:
        slots = [space.data.slots(verb) for space, verb in zip(spaces, pair.verbs, strict=True)]
        options = [_follow(spaces, alone, pair, leader, weight) for leader in (0, 1)]
        leader = int(options[1][0] > options[0][0] + 1e-7)
        partitions[1 - leader][slots[1 - leader]] = options[leader][1]
        leaders.append(leader)
    solutions = (
        Solution(partition, old.similarity) for partition, old in zip(partitions, alone, strict=True)
    )
    return tuple(solutions), tuple(leaders)


def _follow(
    spaces: Sequence[SearchSpace], alone: Sequence[Solution], pair: VerbPair, leader: int, weight: float
) -> tuple[float, np.ndarray]:
    """The pair's objective, and the follower's partition, when `leader` keeps its roles."""
    (lead, lead_verb, led), (space, verb, own) = (
        (spaces[side], pair.verbs[side], alone[side]) for side in (leader, 1 - leader)
    )
    fixed = led.partition[lead.data.slots(lead_verb)]
    aligned = (pair.counts if leader else pair.counts.T) @ np.eye(len(fixed))[fixed]
    follower = space.verb(verb, own.similarity, aligned[:, aligned.any(0)])
    settings = space.settings._replace(penalty=weight)
    # From the monolingual roles alone, a swap of two keys would need a step downhill.
    starts = [start[space.data.slots(verb)].copy() for start in (own.partition, space.data.singletons)]
    for start in starts:
        kernel.climb(follower, settings, start)
    scores = [kernel.objective(follower, settings, start) for start in starts]
    score = max(scores) + kernel.objective(lead.verb(lead_verb, led.similarity), lead.settings, fixed)
    return score, starts[int(np.argmax(scores))]

"""What the model observes: each argument's verb, occurrence, key and fillers, as arrays."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.text import offsets_of, owners_of, ranges
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.induction.keys import Key

MAX_KEYS_OF_A_VERB = 3000


@dataclass(frozen=True, eq=False)
class View:
    """One description of the fillers, such as their lemmas. `values` [arguments] index `names`."""

    name: str
    names: tuple[str, ...]
    values: np.ndarray

    @cached_property
    def base(self) -> np.ndarray:
        """Each name's share of the corpus."""
        return np.bincount(self.values) / len(self.values)


@dataclass(frozen=True, eq=False)
class Observations:
    """A slot is one key of one verb. A partition gives each slot a role, numbered within its verb.

    Verb v has `occurrences[v]` occurrences and the slots `first_slot[v]:first_slot[v + 1]`. Keys are
    numbered from the most frequent, and a verb's slots are in that order. `slot` and `occurrence`
    have an entry for each argument; occurrences are numbered across the corpus.
    """

    verbs: tuple[str, ...]
    keys: tuple[Key, ...]
    occurrences: np.ndarray
    first_slot: np.ndarray
    slot_key: np.ndarray
    slot: np.ndarray
    occurrence: np.ndarray
    views: tuple[View, ...]

    @classmethod
    def of(
        cls,
        lemmas: Sequence[str],
        occurrence: Sequence[int] | np.ndarray,
        keys: Sequence[Key],
        fillers: Mapping[str, Sequence[str]],
    ) -> Observations:
        """`lemmas` has an entry for each occurrence of a verb, and the rest one for each argument."""
        verbs, verb = numbered(lemmas)
        key_names, key = numbered(keys)
        occurrence = np.asarray(occurrence, np.int64)
        slots, slot = np.unique(verb[occurrence] * len(key_names) + key, return_inverse=True)
        sizes = np.bincount(slots // len(key_names), minlength=len(verbs))
        if sizes.max() > MAX_KEYS_OF_A_VERB:
            raise LsrlError(
                f"the verb '{verbs[sizes.argmax()]}' has {sizes.max():,} argument keys, more than the "
                f"limit of {MAX_KEYS_OF_A_VERB:,}; use coarser keys"
            )
        views = tuple(View(name, *numbered(values)) for name, values in fillers.items())
        counts = np.bincount(verb)
        return cls(
            verbs, key_names, counts, offsets_of(sizes), slots % len(key_names), slot, occurrence, views
        )

    @cached_property
    def slot_verb(self) -> np.ndarray:
        return owners_of(np.diff(self.first_slot))

    @cached_property
    def singletons(self) -> np.ndarray:
        """The partition in which every key is a role."""
        return np.arange(len(self.slot_key)) - self.first_slot[self.slot_verb]

    @cached_property
    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """Each slot with each earlier slot of its verb, ordered by the first and then the second."""
        later = owners_of(self.singletons)
        return later, ranges(self.first_slot[self.slot_verb], self.singletons)

    @cached_property
    def key_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct pairs of keys among `links`, commoner key first, and each link's pair."""
        later, earlier = (self.slot_key[slots] for slots in self.links)
        pairs, pair = np.unique(earlier * len(self.keys) + later, return_inverse=True)
        return pairs // len(self.keys), pairs % len(self.keys), pair

    @cached_property
    def _first_link(self) -> np.ndarray:
        """Where each verb's `links` start, then their total."""
        return offsets_of(self.singletons)[self.first_slot]

    def slots(self, verb: int) -> slice:
        return slice(self.first_slot[verb], self.first_slot[verb + 1])

    def size(self, verb: int) -> int:
        """How many keys the verb has."""
        return int(self.first_slot[verb + 1] - self.first_slot[verb])

    def pairs_of(self, verb: int) -> np.ndarray:
        """The pair of each of the verb's `links`: a strict lower triangle, by rows."""
        return self.key_pairs[2][self._first_link[verb] : self._first_link[verb + 1]]

    def role_ids(self, partition: np.ndarray) -> np.ndarray:
        """Each slot's role as a number that no other verb uses."""
        return self.first_slot[self.slot_verb] + partition


@dataclass(frozen=True, eq=False)
class VerbPair:
    """A verb and its translation. `counts` [keys, keys] is how often their arguments are aligned."""

    verbs: tuple[int, int]
    counts: np.ndarray

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The counts between roles, under these partitions of the two verbs' keys."""
        counts = np.zeros(self.counts.shape)
        np.add.at(counts, (first[:, None], second[None, :]), self.counts)
        return counts


def numbered[Name: Hashable](items: Sequence[Name]) -> tuple[tuple[Name, ...], np.ndarray]:
    """The distinct items, most frequent first, and each item's index among them."""
    counts = Counter(items)
    # Ties go by name, so that the order of the input changes nothing.
    names = tuple(sorted(counts, key=lambda name: (-counts[name], name)))
    index = {name: number for number, name in enumerate(names)}
    return names, np.fromiter(map(index.__getitem__, items), np.int64, len(items))

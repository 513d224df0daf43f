"""From word alignments to pairs of verbs with aligned arguments, and to the mapping between roles."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lsrl_ppl.corpus.treebanks.alignments import Alignment
from lsrl_ppl.corpus.treebanks.treebank import ROOT
from lsrl_ppl.fitted.roles.language import Language, Occurrence
from lsrl_ppl.fitted.roles.verb_roles import role_name
from lsrl_ppl.models.induction.observations import VerbPair


class RoleLink(NamedTuple):
    """A role of the first language, and the role that `aligned` of its `total` aligned arguments have."""

    first_verb: str
    first_role: str
    second_verb: str
    second_role: str
    aligned: int
    total: int
    leader: str


def verb_pairs(
    languages: Sequence[Language], banks: Sequence[int], alignments: list[Alignment]
) -> list[VerbPair]:
    """Match verbs one to one, those with the most aligned arguments first."""
    first, second = (language.data for language in languages)
    slots: dict[tuple[int, int], Counter[tuple[int, int]]] = defaultdict(Counter)
    for alignment in alignments:
        for one, other in _aligned_arguments(languages, banks, alignment):
            here, there = first.slot[one], second.slot[other]
            verbs = int(first.slot_verb[here]), int(second.slot_verb[there])
            slots[verbs][first.singletons[here], second.singletons[there]] += 1
    pairs, taken = [], set[tuple[int, int]]()
    for verbs in sorted(slots, key=lambda verbs: (-slots[verbs].total(), verbs)):
        if taken.isdisjoint(enumerate(verbs)):
            taken.update(enumerate(verbs))
            counts = np.zeros((first.size(verbs[0]), second.size(verbs[1])))
            for cell, count in slots[verbs].items():
                counts[cell] = count
            pairs.append(VerbPair(verbs, counts))
    return pairs


def role_mapping(
    languages: Sequence[Language],
    partitions: Sequence[np.ndarray],
    pairs: list[VerbPair],
    leaders: Sequence[int],
) -> Iterator[RoleLink]:
    first, second = (language.data for language in languages)
    for pair, leader in zip(pairs, leaders, strict=True):
        one, other = pair.verbs
        counts = pair.between(partitions[0][first.slots(one)], partitions[1][second.slots(other)]).astype(int)
        for role in np.flatnonzero(counts.any(1)):
            yield RoleLink(
                first.verbs[one],
                role_name(int(role)),
                second.verbs[other],
                role_name(int(counts[role].argmax())),
                int(counts[role].max()),
                int(counts[role].sum()),
                ("first", "second")[leader],
            )


def _aligned_arguments(
    languages: Sequence[Language], banks: Sequence[int], alignment: Alignment
) -> Iterator[tuple[int, int]]:
    """Arguments of aligned verbs, where the first's head word is aligned into the second's phrase."""
    targets = defaultdict(list)
    for source, target in alignment.links:
        targets[source].append(target)
    for link in alignment.links:
        here, there = (
            language.occurrence_at.get((bank, tree, token))
            for language, bank, tree, token in zip(languages, banks, alignment.trees, link, strict=True)
        )
        for one in range(here.start, here.end) if here and there else ():
            holders = (
                _holder(languages[1], there, token)
                for token in targets[languages[0].arguments[one].head]
                if there
            )
            other = next((holder for holder in holders if holder is not None), None)
            if other is not None:
                yield one, other


def _holder(language: Language, occurrence: Occurrence, token: int) -> int | None:
    """The argument of this occurrence whose phrase holds `token`."""
    heads = language.banks[occurrence.bank].trees[occurrence.tree].heads
    index = {language.arguments[each].token: each for each in range(occurrence.start, occurrence.end)}
    while token not in (ROOT, occurrence.predicate) and token not in index:
        token = heads[token]
    return index.get(token)

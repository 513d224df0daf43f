"""Finding the copies of one recording, whatever their names and formats."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from lsrl_ppl.corpus.memo import memo
from lsrl_ppl.corpus.recordings.splits import is_test_transcript
from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Transcript

# Short utterances recur in every recording, so only longer ones are evidence of a copy.
_LEAST_TOKENS = 6
_LEAST_SHARED = 10
# Editions differ in spelling and markup, so a copy need share only half of the larger one's utterances.
_LEAST_SHARE = 0.5
_SAME_AGE = 0.5
# Copies are almost sure to share some of their smallest fingerprints, so only those are indexed.
_INDEXED = 16
# A phrase that many recordings hold says little, and comparing them all would take quadratic time.
_MOST_HOLDERS = 20
_BLOCK = 20_000


class Fingerprinted(NamedTuple):
    """A transcript, and a 64-bit number for each of its utterances."""

    transcript: Transcript
    prints: np.ndarray

    @classmethod
    def of(cls, transcript: Transcript) -> Fingerprinted:
        return cls(transcript, fingerprints(transcript.text))

    def telling(self) -> np.ndarray:
        return self.prints[self.transcript.text.lengths >= _LEAST_TOKENS]


def recordings(found: Sequence[Fingerprinted]) -> tuple[Transcript, ...]:
    """One transcript of each recording, in order, with the others as its `copies`.

    The one to keep has roles, then trees, then tags, then is known as a test transcript, then has the
    fewest words in its name, then comes first.
    """
    holders: dict[object, deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_HOLDERS))
    copies: dict[int, list[Transcript]] = {}
    for index in sorted(range(len(found)), key=lambda index: _rank(found[index].transcript)):
        keys = {found[index].prints.tobytes(), *np.sort(found[index].telling())[:_INDEXED].tolist()}
        others = {other for key in keys for other in holders.get(key, ())}
        if same := [other for other in others if _same(found[index], found[other])]:
            copies[min(same)].append(found[index].transcript)
        else:
            copies[index] = []
            for key in keys:
                holders[key].append(index)
    return tuple(replace(found[index].transcript, copies=tuple(copies[index])) for index in sorted(copies))


def is_same_recording(one: Transcript, other: Transcript) -> bool:
    """Whether they are editions of one recording. A shared name alone is no sign of that."""
    return any(_is_edition(first, second) for first in one.editions for second in other.editions)


def _is_edition(one: Transcript, other: Transcript) -> bool:
    if not _may_be_same(one, other):
        return False
    is_dated = one.child and None not in (one.age, other.age)
    if is_dated and (one.name, one.child, one.collection) == (other.name, other.child, other.collection):
        return True
    return _same(Fingerprinted.of(one), Fingerprinted.of(other))


def fingerprints(text: Text) -> np.ndarray:
    """A 64-bit hash of each utterance. Word order counts. Punctuation, in which formats differ, does not."""
    codes = np.fromiter(map(_code, text.types), np.uint64, len(text.types))
    blocks = np.array_split(np.arange(len(text)), 1 + len(text) // _BLOCK)
    return np.concatenate([_fingerprints(text.take(block), codes) for block in blocks])


def _rank(transcript: Transcript) -> tuple[int, ...]:
    words = len(re.findall(r"[^\W_]+", transcript.name))
    return (
        not transcript.has_roles,
        not transcript.parses,
        not transcript.sentences,
        not is_test_transcript(transcript),
        words,
    )


def _may_be_same(one: Transcript, other: Transcript) -> bool:
    if one.path == other.path and one.name != other.name:
        return False
    return one.age is None or other.age is None or abs(one.age - other.age) <= _SAME_AGE


def _same(first: Fingerprinted, second: Fingerprinted) -> bool:
    one, other = first.transcript, second.transcript
    if not _may_be_same(one, other):
        return False
    if np.array_equal(first.prints, second.prints):
        if one.has_roles and other.has_roles and len(one.text) < _LEAST_SHARED:
            return [s.words for s in one.sentences] == [s.words for s in other.sentences]
        return len(one.text) > 0 or one.checksum == other.checksum
    # Near copies with nothing else in common are more likely variants that someone made on purpose.
    if None in (one.age, other.age) and one.name != other.name and one.format == other.format:
        return False
    ones, others = set(first.telling().tolist()), set(second.telling().tolist())
    return len(ones & others) >= max(_LEAST_SHARED, _LEAST_SHARE * max(len(ones), len(others)))


def _fingerprints(text: Text, codes: np.ndarray) -> np.ndarray:
    coded, starts = codes[text.ids], text.offsets[:-1]
    place = np.cumsum(coded > 0, dtype=np.uint64)
    place -= np.repeat(place[starts] - (coded[starts] > 0), text.lengths)
    coded *= 2 * place + 1
    # A plain sum of words times places could not tell "a b b a" from "b a a b".
    coded ^= coded >> np.uint64(29)
    coded *= np.uint64(0xBF58476D1CE4E5B9)
    return np.add.reduceat(coded ^ coded >> np.uint64(32), starts)


@memo
def _code(word: str) -> int:
    if is_punctuation(word):
        return 0
    return int.from_bytes(blake2b(ascii(word).encode(), digest_size=8).digest())

"""Finding the copies of one recording, whatever their names and formats."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from lsrl_ppl.corpus.splits import is_test_transcript
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.tokens import is_punctuation
from lsrl_ppl.corpus.transcript import Transcript

# Short utterances recur in every recording, so only longer ones are evidence of a copy.
_LEAST_TOKENS = 6
_LEAST_SHARED = 10
# Editions differ in spelling and markup, so a copy need share only half of the larger one's utterances.
_LEAST_SHARE = 0.5
_SAME_AGE = 0.5
_INDEXED = 16


def copies(transcripts: Sequence[Transcript]) -> dict[int, int]:
    """For each transcript that repeats another, the index of the one to keep.

    That is the labelled one, then the one known as a test transcript, then the first.
    """
    order = sorted(
        range(len(transcripts)),
        key=lambda i: (not _has_roles(transcripts[i]), not is_test_transcript(transcripts[i])),
    )
    prints = [_fingerprints(transcript.text) for transcript in transcripts]
    holders: dict[object, list[int]] = defaultdict(list)
    found = {}
    for index in order:
        transcript = transcripts[index]
        telling = prints[index][transcript.text.lengths >= _LEAST_TOKENS]
        # Copies are almost sure to share some of their smallest fingerprints, so only those are indexed.
        keys = [prints[index].tobytes(), *np.sort(telling)[:_INDEXED].tolist()]
        for other in dict.fromkeys(holder for key in keys for holder in holders.get(key, ())):
            if _same(transcript, transcripts[other], prints[index], prints[other]):
                found[index] = other
                break
        else:
            for key in set(keys):
                holders[key].append(index)
    return found


def _same(one: Transcript, other: Transcript, ones: np.ndarray, others: np.ndarray) -> bool:
    if one.path == other.path and one.name != other.name:
        return False
    dated = one.age is not None and other.age is not None
    if dated and abs((one.age or 0) - (other.age or 0)) > _SAME_AGE:
        return False
    if np.array_equal(ones, others):
        if _has_roles(one) and _has_roles(other) and len(ones) < _LEAST_SHARED:
            return [s.words for s in one.sentences] == [s.words for s in other.sentences]
        return len(ones) > 0 or one.checksum == other.checksum
    if not (dated or one.name == other.name or one.format != other.format):
        return False
    first = set(ones[one.text.lengths >= _LEAST_TOKENS].tolist())
    second = set(others[other.text.lengths >= _LEAST_TOKENS].tolist())
    return len(first & second) >= max(_LEAST_SHARED, _LEAST_SHARE * max(len(first), len(second)))


def _has_roles(transcript: Transcript) -> bool:
    return any(sentence.propositions for sentence in transcript.sentences)


def _fingerprints(text: Text) -> np.ndarray:
    """A number for each utterance's bag of words. Formats differ in punctuation, so it counts for 0."""
    codes = np.fromiter(map(_code, text.types), np.uint64, len(text.types))
    return np.add.reduceat(codes[text.ids], text.offsets[:-1])


@lru_cache(maxsize=2**18)
def _code(word: str) -> int:
    return (
        0 if is_punctuation(word) else int.from_bytes(blake2b(ascii(word).encode(), digest_size=8).digest())
    )

"""Whether some text holds more of a set of sentences than the repeating of stock phrases explains."""

import zlib
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.corpus.recordings.duplicates import fingerprints
from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.text import Text

# How much better a leak must explain the shared sentences than chance does.
LEAK_ODDS = 1000
LONG = 6
# An utterance's code holds its number of words, up to this, in its lowest bits.
_LENGTH = 7
# A sentence that the text has this often is a stock phrase, and no evidence either way.
_STOCK = 3
_LEAST_CHANCE, _MOST_CHANCE = 0.05, 0.9
# The chance that a long sentence recurs in two million words of other speech is under 0.07.
_LONG_CHANCE = 0.1
_LEAKED_SHARES = np.array([0.15, 0.3, 0.5, 0.75, 0.95])[:, None]


def codes_of(text: Text) -> np.ndarray:
    """A 32-bit hash of each utterance's words and their order, which also gives their number."""
    return (fingerprints(text).astype(np.uint32) & ~np.uint32(_LENGTH)) | _words(text).clip(max=_LENGTH)


def lengths_of(codes: np.ndarray) -> np.ndarray:
    return codes & _LENGTH


def signatures(text: Text) -> np.ndarray:
    """Format 1's hash of each long utterance. It is weak on word order, so `codes_of` is preferred."""
    hashes = np.array(
        [0 if is_punctuation(word) else zlib.crc32(word.encode()) | 1 for word in text.types], np.uint32
    )
    values, words = hashes[text.ids], _words(text).view(np.int32)
    long = values[np.repeat(words >= LONG, text.lengths) & (values > 0)]
    lengths = words[words >= LONG]
    starts = np.cumsum(lengths, dtype=np.int32) - lengths
    position = (np.arange(len(long), dtype=np.int32) - np.repeat(starts, lengths)).view(np.uint32)
    mixed = (long + position * np.uint32(0x9E3779B9)) * np.uint32(0x85EBCA6B)
    return np.add.reduceat(mixed ^ mixed >> 15, starts, dtype=np.uint32)


@dataclass(frozen=True, eq=False)
class Matches:
    """For some distinct sentences: their codes, whether the text has each, and the chance that it would."""

    codes: np.ndarray
    found: np.ndarray
    chance: np.ndarray

    @property
    def odds(self) -> float:
        """The log likelihood ratio of a leak of the likeliest size to none, on all or on the long ones."""
        ratios = np.log(1 - _LEAKED_SHARES + _LEAKED_SHARES * self.found / self.chance)
        return float(max(ratios.sum(1).max(), ratios[:, lengths_of(self.codes) >= LONG].sum(1).max()))


@dataclass(frozen=True, eq=False)
class Repertoire:
    """A text's distinct utterances, how often each was said, and by length how often a new one recurs."""

    codes: np.ndarray
    counts: np.ndarray
    chance: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray) -> Repertoire:
        """From the code of each utterance, in order."""
        order = np.argsort(codes, kind="stable")
        # Neither a passage that was copied nor a phrase that is said again at once shows a habit.
        pairs = np.roll(codes, 1).astype(np.uint64) << np.uint64(32) | codes
        fresh = np.zeros(len(codes), bool)
        fresh[np.unique(pairs, return_index=True)[1]] = True
        again = (np.diff(codes[order]) == 0) & (np.diff(order) <= 1 + len(codes) // 1000)
        fresh[order[1:][again]] = False
        distinct, counts = np.unique(codes[fresh], return_counts=True)
        # Good-Turing: take out one utterance, and see whether the rest has it, short of being stock.
        once, rare = (
            np.bincount(lengths_of(distinct), counts * (counts <= most), _LENGTH + 1) for most in (1, _STOCK)
        )
        # A length with few utterances borrows the rate of all lengths.
        overall = (rare.sum() - once.sum() + 1) / (rare.sum() + 2)
        chance = (rare - once + 5 * overall) / (rare + 5)
        return cls(distinct, counts, chance.clip(_LEAST_CHANCE, _MOST_CHANCE))

    def matches(self, sentences: Text) -> Matches:
        codes = np.unique(codes_of(sentences))
        # Filters keep the shortest utterances out of an HMM's text.
        codes = codes[lengths_of(codes) >= lengths_of(self.codes).min(initial=_LENGTH)]
        # `np.isin` would sort the whole repertoire again for each transcript.
        place = self.codes.searchsorted(codes)
        counts = np.where(
            self.codes.searchsorted(codes, "right") > place, np.append(self.counts, 0)[place], 0
        )
        codes, counts = codes[counts < _STOCK], counts[counts < _STOCK]
        return Matches(codes, counts > 0, self.chance[lengths_of(codes)])


@dataclass(frozen=True, eq=False)
class LongUtterances:
    """A text of which only the `signatures` are known."""

    signatures: np.ndarray

    def matches(self, sentences: Text) -> Matches:
        codes = codes_of(sentences)
        codes, first = np.unique(codes[lengths_of(codes) >= LONG], return_index=True)
        found = np.isin(signatures(sentences)[first], self.signatures)
        return Matches(codes, found, np.full(len(codes), _LONG_CHANCE))


def _words(text: Text) -> np.ndarray:
    is_word = np.array([not is_punctuation(word) for word in text.types], bool)
    return np.add.reduceat(is_word[text.ids], text.offsets[:-1], dtype=np.uint32)

"""The function words and seed nouns that suit a corpus: ours for English, or else made from its tags."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from textwrap import fill

import numpy as np

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.spelling.languages import ENGLISH
from lsrl_ppl.corpus.transcript import Transcript, heard_in
from lsrl_ppl.corpus.trees import trees_of
from lsrl_ppl.corpus.wordlists import WordList

_log = logging.getLogger(__name__)

# Function words are over a third of English speech to children.
MIN_FUNCTION_SHARE = 0.15
SEEDS = 75
NEARLY_ALWAYS = 0.9
_CLOSED = frozenset({"ADP", "AUX", "CCONJ", "CONJ", "DET", "INTJ", "PART", "SCONJ"})
_NOUNS = frozenset({"NOUN", "PROPN", "PRON"})


class OwnLists:
    """For these training transcripts. The user's list comes first, and is tokenised as they are."""

    def __init__(self, transcripts: Sequence[Transcript]) -> None:
        self.transcripts, self.language = transcripts, heard_in(transcripts).language

    def function_words(self, given: WordList | None = None) -> frozenset[str]:
        is_made = given is None and self.are_made
        return self._function_words if is_made else wordlists.function_words(given, self.language)

    def seed_nouns(self, given: WordList | None = None) -> frozenset[str]:
        is_made = given is None and self.are_made
        return self._seed_nouns if is_made else wordlists.seed_nouns(given, self.language)

    def animate_nouns(self, given: WordList | None = None) -> frozenset[str]:
        return wordlists.animate_nouns(given, self.language)

    @property
    def is_english(self) -> bool:
        return self.language == ENGLISH and not self.are_made

    @cached_property
    def are_made(self) -> bool:
        """Files often name no language, so speech is English only if it also has English's function words."""
        parsed = [t for t in self.transcripts if t.parses]
        ours, tokens = wordlists.function_words(), sum(len(t.text.ids) for t in parsed)
        known = sum(
            np.array([word in ours for word in t.text.types], bool)[t.text.ids].sum()
            for t in parsed
            if t.language == ENGLISH
        )
        return known < MIN_FUNCTION_SHARE * tokens

    @cached_property
    def _counts(self) -> tuple[Counter[str], Counter[str], Counter[str]]:
        """How often each word occurs, in a closed class, and as a noun."""
        every, closed, nouns = Counter[str](), Counter[str](), Counter[str]()
        uses = Counter(
            use
            for transcript in self.transcripts
            for tree, _ in trees_of(transcript).parsed
            for use in zip(tree.words, tree.tags, tree.relations, strict=True)
        )
        for (word, tag, relation), count in uses.items():
            every[word] += count * (tag != "PUNCT")
            closed[word] += count * (tag in _CLOSED or (tag == "VERB" and relation == "cop"))
            nouns[word] += count * (tag in _NOUNS)
        return +every, closed, nouns

    @cached_property
    def _function_words(self) -> frozenset[str]:
        every, closed, _ = self._counts
        words = [word for word, count in _commonest_first(every) if count > 1 and 2 * closed[word] > count]
        return _shown("Function words", "--function-words", words)

    @cached_property
    def _seed_nouns(self) -> frozenset[str]:
        every, _, nouns = self._counts
        words = [word for word, count in _commonest_first(every) if nouns[word] >= NEARLY_ALWAYS * count]
        return _shown("Seed nouns", "--seed-nouns", words[:SEEDS])


def _commonest_first(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def _shown(what: str, option: str, words: Sequence[str]) -> frozenset[str]:
    listed = fill(" ".join(words), 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    _log.warning(
        "%s from the training files' tags (%d; %s replaces them):\n%s", what, len(words), option, listed
    )
    return frozenset(words)

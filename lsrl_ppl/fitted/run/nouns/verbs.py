"""Deciding how many verbs a sentence has, from which words the learner itself took as predicates.

The program ranks a sentence's candidate predicates against each other. These rates say whether a word
is a predicate at all. No gold label is in them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.models.learner.space import Space

# The best candidate needs only some support, since most utterances have a verb. Others need more.
FIRST_VERB = 0.1
FURTHER_VERB = 0.5
# A word's own rate outweighs that of its state after this many tokens.
STATE_WEIGHT = 1.0


@dataclass(frozen=True, eq=False)
class VerbRates:
    """`by_word[:, words[word]]` is how often it was the predicate and how often heard. Column 0 is empty."""

    words: dict[str, int]
    by_word: np.ndarray
    by_state: np.ndarray

    @classmethod
    def of(cls, space: Space, chosen: np.ndarray, usable: np.ndarray, same_as: Sequence[int]) -> VerbRates:
        """Count the `chosen` candidates.

        A sentence heard once for each of its verbs counts as its `same_as`.
        """
        heard = space.heard
        text: Text = heard.text
        token = np.arange(heard.edge) + (text.offsets[same_as] - text.offsets[:-1])[heard.sentence_of]
        tokens = [np.unique(token[space.candidates[chosen]]), np.unique(token[usable[heard.sentence_of]])]
        by_word = np.stack(
            [np.bincount(text.ids[some] + 1, minlength=len(text.types) + 1) for some in tokens]
        )
        verbs, total = (heard.state_probabilities[some].sum(0) for some in tokens)
        words = {word: number for number, word in enumerate(text.types, 1)}
        return cls(words, by_word.astype(np.int32), verbs / (total + 1))

    def rates(self, space: Space) -> np.ndarray:
        """How likely each candidate is to be a predicate."""
        text, tokens = space.heard.text, space.candidates
        verbs, total = self.by_word[
            :, np.array([self.words.get(word, 0) for word in text.types])[text.ids[tokens]]
        ]
        prior = (space.heard.state_probabilities[tokens] * self.by_state).sum(1)
        return (verbs + STATE_WEIGHT * prior) / (total + STATE_WEIGHT)

    def choose(self, space: Space, scores: np.ndarray, best: np.ndarray) -> np.ndarray:
        """The candidates that are predicates, given each one's score and each sentence's best."""
        needed = np.full(len(scores), FURTHER_VERB)
        needed[best[best >= 0]] = FIRST_VERB
        return np.flatnonzero((self.rates(space) >= needed) & (scores > -np.inf))

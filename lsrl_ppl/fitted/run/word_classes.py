"""What the learner knows before it learns any role: an HMM, and which of its states are nouns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence, Words
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.models.learner.heard import Heard
from lsrl_ppl.models.learner.memory import with_memory
from lsrl_ppl.models.learner.nouns import noun_states
from lsrl_ppl.models.learner.origins import Origins
from lsrl_ppl.models.learner.space import SLOTS

LEADING_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class WordClasses:
    """`nouns` marks the noun states.

    `counts[state, n]` is the share of its tokens in sentences with n nouns.
    """

    hmm: FittedHmm
    nouns: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, hmm: FittedHmm, text: Text, seeds: frozenset[str], rule: str = "share") -> WordClasses:
        """Find the noun states in unlabelled `text`."""
        state, content = hmm.tag(text), hmm.layout.is_content(text)
        is_seed = np.array([word in seeds for word in text.types])[text.ids]
        size = hmm.layout.states
        nouns = noun_states(
            np.bincount(state[is_seed & content], minlength=size), np.bincount(state, minlength=size), rule
        )
        counts = np.zeros((hmm.layout.states, SLOTS + 1), np.float32)
        np.add.at(counts, (state, _noun_counts(text, nouns[state] & content)), 1)
        return cls(hmm, nouns, counts / np.maximum(counts.sum(1, keepdims=True), 1))

    @cached_property
    def leading_states(self) -> tuple[int, ...]:
        """The states that mostly go on to a noun state, directly or through one or two of their own kind.

        A noun state must do so directly, or subjects would count as leading to their verbs' objects.
        """
        transition = self.hmm.estimate.mean.transition.numpy()
        leading = transition[:, self.nouns].sum(1) > LEADING_SHARE
        for _ in range(2):
            leading |= (transition[:, self.nouns | leading].sum(1) > LEADING_SHARE) & ~self.nouns
        return tuple(np.flatnonzero(leading).tolist())

    def hear(
        self, sentences: Sequence[Sentence], tagged: bool = False, training: bool = False, memory: int = 0
    ) -> Heard:
        """Only the words and their origins are read, and with `tagged` the gold tags.

        Each sentence remembers the nouns of its last `memory` utterances.
        """
        heard = self._heard(Text.of(sentence.words for sentence in sentences), Origins(sentences, training))
        if memory and any(sentence.memory for sentence in sentences):
            numbers: dict[Words, int] = {}
            before = [
                [numbers.setdefault(words, len(numbers)) for words in s.memory[-memory:]] for s in sentences
            ]
            heard = with_memory(heard, self._heard(Text.of(numbers), Origins(())), before)
        if not tagged:
            return heard
        if not all(sentence.tags for sentence in sentences):
            raise LsrlError("this condition is given gold part-of-speech tags, and these sentences have none")
        return replace(heard, tags=Text.of(sentence.tags for sentence in sentences))

    def _heard(self, text: Text, origins: Origins) -> Heard:
        marginals, content = self.hmm.marginals(text), self.hmm.layout.is_content(text)
        state = marginals.argmax(1)
        is_noun = self.nouns[state] & content
        fit = self.counts[state, _noun_counts(text, is_noun)]
        return Heard(
            text,
            marginals,
            state,
            content,
            is_noun,
            marginals[:, self.nouns].sum(1) * content,
            fit,
            None,
            self.leading_states,
            origins,
        )


def _noun_counts(text: Text, is_noun: np.ndarray) -> np.ndarray:
    """For each token, the number of nouns in its utterance."""
    return np.repeat(
        np.add.reduceat(is_noun, text.offsets[:-1], dtype=np.int64).clip(max=SLOTS), text.lengths
    )

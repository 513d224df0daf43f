"""The hidden events: any candidate word may be a predicate, and any other word one of its arguments.

The parts are each candidate, and each pair of a candidate and another word. They grow as the square of
a sentence's length.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from lsrl_ppl.corpus.text import offsets_of, owners_of, ranges
from lsrl_ppl.models.learner.heard import Heard, Labels, Token
from lsrl_ppl.models.learner.space import PATTERN_NAMES, PATTERNS, SLOTS, ArgumentPart, PredicatePart

# Where a sentence has fewer candidates or words than another in the same run of the program.
ABSENT = -1


class WordPart(ArgumentPart):
    """Its `pattern` counts the HMM's nouns, apart from the predicate. Any other word's is "none"."""

    @cached_property
    def side(self) -> Labels:
        after = (self.argument.index > self.predicate.index).long()
        return Labels(after + self.argument.is_remembered, ("before", "after", "remembered"))

    @cached_property
    def rank(self) -> torch.Tensor:
        return torch.tensor([*(rank + 1 for rank, _ in PATTERNS), 0])[self.pattern.ids]

    @cached_property
    def count(self) -> torch.Tensor:
        return torch.tensor([*(count for _, count in PATTERNS), 0])[self.pattern.ids]


@dataclass(frozen=True)
class Turn:
    """One candidate of each row's sentence, and its pairs with the other words, a tensor for each."""

    candidate: torch.Tensor
    parts: list[torch.Tensor]


@dataclass(frozen=True, eq=False)
class EventSpace:
    """`words` and the `candidates` among them are token indices, sentence by sentence."""

    heard: Heard
    words: np.ndarray
    candidates: np.ndarray

    def without(self, sentences: np.ndarray) -> EventSpace:
        """The space in which the marked sentences have no words."""
        kept = (
            tokens[~sentences[self.heard.sentence_of[tokens]]] for tokens in (self.words, self.candidates)
        )
        return EventSpace(self.heard, *kept)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of words in each sentence, with those that it remembers."""
        return np.bincount(self.heard.sentence_of[self.words], minlength=len(self.heard))

    @cached_property
    def sentence_of(self) -> np.ndarray:
        """Of each candidate."""
        return self.heard.sentence_of[self.candidates]

    @cached_property
    def candidate_start(self) -> np.ndarray:
        return offsets_of(np.bincount(self.sentence_of, minlength=len(self.heard)))

    @cached_property
    def part_start(self) -> np.ndarray:
        """Where each candidate's pairs start."""
        return offsets_of(self.sizes[self.sentence_of] - 1)

    @cached_property
    def part_table(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's candidate, and its other word's token."""
        sizes = self.sizes[self.sentence_of]
        candidate = owners_of(sizes)
        token = self.words[ranges(offsets_of(self.sizes)[self.sentence_of], sizes)]
        other = token != self.candidates[candidate]
        return candidate[other], token[other]

    @cached_property
    def predicate_parts(self) -> PredicatePart:
        """Their `count` is that of the sentence's other nouns, up to four."""
        predicate, nouns = Token(self.heard, torch.from_numpy(self.candidates)), self._nouns
        others = self.heard.total(nouns)[self.sentence_of] - predicate[nouns].long()
        return PredicatePart(predicate, others.clamp(max=SLOTS))

    @cached_property
    def argument_parts(self) -> WordPart:
        candidate, token = self.part_table
        argument, predicate = (
            Token(self.heard, torch.from_numpy(index)) for index in (token, self.candidates[candidate])
        )
        noun = argument[self._nouns]
        before = torch.from_numpy(offsets_of(noun.numpy()))
        count = self.predicate_parts.count[candidate]
        rank = torch.minimum(before[:-1] - before[self.part_start[candidate]], count - 1)
        pattern = torch.where(noun, count * (count - 1) // 2 + rank, len(PATTERNS))
        return WordPart(argument, predicate, Labels(pattern, (*PATTERN_NAMES, "none")))

    def turns(self, sentences: np.ndarray) -> list[Turn]:
        """A turn for each candidate of these sentences, with all its pairs."""
        first, last = self.candidate_start[sentences], self.candidate_start[sentences + 1]
        turns = []
        for number in range((last - first).max()):
            candidate = np.where(first + number < last, first + number, ABSENT)
            slot = np.arange(self.sizes[sentences].max() - 1)[:, None]
            exists = (candidate != ABSENT) & (slot < self.sizes[sentences] - 1)
            parts = np.where(exists, self.part_start[candidate] + slot, ABSENT)
            turns.append(Turn(torch.from_numpy(candidate), list(torch.from_numpy(parts))))
        return turns

    @cached_property
    def _nouns(self) -> torch.Tensor:
        return self.heard.tokens.is_noun & ~self.heard.tokens.is_remembered

"""Sentences as the learner hears them, and views of their tokens for features and constraints.

Everything here holds many tokens at once: an attribute of a `Token` is a tensor.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch

from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.text import Text, owners_of
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.learner.origins import Origins

EDGE = "<edge>"
UNKNOWN = "<unknown>"


@dataclass(frozen=True, eq=False)
class Labels:
    """A tensor of strings, such as words: `names[ids]`. Compare it with `==` or `isin`."""

    ids: torch.Tensor
    names: Sequence[str]

    def __eq__(self, other: object) -> torch.Tensor:  # type: ignore[override]
        if isinstance(other, Labels) and other.names is self.names:
            return self.ids == other.ids
        if not isinstance(other, str):
            raise LsrlError(f"words can be compared with a string or other words, not {type(other).__name__}")
        return self.isin([other])

    def __ne__(self, other: object) -> torch.Tensor:  # type: ignore[override]
        return ~(self == other)

    def isin(self, names: Collection[str]) -> torch.Tensor:
        wanted = {name.lower() for name in ([names] if isinstance(names, str) else names)}
        return torch.tensor([name in wanted for name in self.names])[self.ids]

    def map(self, function: Callable[[str], object]) -> Labels:
        """Apply a function of one string to each."""
        index: dict[str, int] = {}
        numbers = [index.setdefault(str(function(name)), len(index)) for name in self.names]
        return Labels(torch.tensor(numbers)[self.ids], tuple(index))


@dataclass(frozen=True, eq=False)
class Memory:
    """Remembered nouns, sentence by sentence. Each was last heard at the token `source` of `earlier`.

    That was `recency` utterances ago. `order` counts a sentence's nouns from the latest, and `mentions` is
    how often its remembered utterances have the word.
    """

    sentence: np.ndarray
    word: np.ndarray
    recency: np.ndarray
    order: np.ndarray
    mentions: np.ndarray
    earlier: Heard | None
    source: np.ndarray


_NONE = np.empty(0, np.int64)
NO_MEMORY = Memory(_NONE, _NONE, _NONE, _NONE, _NONE, None, _NONE)


@dataclass(frozen=True, eq=False)
class Heard:
    """Words, with what the HMM and the seed nouns make of them. Arrays are [tokens].

    `count_fit` is how typical the sentence's number of nouns is for the token's state. `tags` are
    gold, and are present only for a condition that is given them as input. `leading_states` nearly always
    lead on to a noun, as those of determiners, adjectives and prepositions do.

    The nouns in `memory` are tokens too, after all that are spoken. They have no position or neighbours.
    """

    text: Text
    state_probabilities: np.ndarray  # [tokens, states]
    state: np.ndarray
    is_content: np.ndarray
    is_noun: np.ndarray
    noun_probability: np.ndarray
    count_fit: np.ndarray
    tags: Text | None = None
    leading_states: tuple[int, ...] = ()
    origins: Origins = field(default_factory=lambda: Origins(()))
    memory: Memory = NO_MEMORY

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def edge(self) -> int:
        """The index of one extra token, which stands for everything outside a sentence."""
        return self.spoken + len(self.memory.word)

    @property
    def spoken(self) -> int:
        """How many tokens the sentences themselves have."""
        return len(self.text.ids)

    @cached_property
    def remembered(self) -> list[dict[str, int]]:
        """For each sentence, the token of each noun in its memory, the latest first."""
        found: list[dict[str, int]] = [{} for _ in range(len(self))]
        nouns = zip(self.memory.sentence.tolist(), self.memory.word.tolist(), strict=True)
        for token, (sentence, word) in enumerate(nouns, self.spoken):
            found[sentence][self.text.types[word]] = token
        return found

    @cached_property
    def sentence_of(self) -> np.ndarray:
        return np.append(owners_of(self.text.lengths), self.memory.sentence)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.text.types, EDGE)

    @cached_property
    def columns(self) -> dict[str, torch.Tensor]:
        index = np.arange(self.edge)
        unsaid, words = index >= self.spoken, np.append(self.text.ids, self.memory.word)
        position = np.where(unsaid, -1, index - self.text.offsets[self.sentence_of])
        last = unsaid | (position + 1 == self.text.lengths[self.sentence_of])
        values_and_edges = {
            "word": (words, len(self.text.types)),
            "state": (self.state.astype(np.int64), -1),
            "is_word": (~np.array(list(map(is_punctuation, self.text.types)))[words], False),
            "is_content": (self.is_content, False),
            "is_noun": (self.is_noun, False),
            "noun_probability": (self.noun_probability, 0),
            "count_fit": (self.count_fit, 0),
            "position": (position, -1),
            "previous": (np.where(position <= 0, self.edge, index - 1), self.edge),
            "next": (np.where(last, self.edge, index + 1), self.edge),
            "end": (self.text.offsets[self.sentence_of + 1] - 1, self.edge),
        }
        for name in ("recency", "order", "mentions"):
            values_and_edges[name] = np.append(np.zeros(self.spoken, np.int64), getattr(self.memory, name)), 0
        return {name: padded(values, edge) for name, (values, edge) in values_and_edges.items()}

    @cached_property
    def origin_columns(self) -> dict[str, Labels]:
        """The child and the speaker of every token, then of the edge token."""

        def labels(name: str) -> Labels:
            own = [getattr(sentence, name) or UNKNOWN for sentence in self.origins.sentences]
            names, ids = np.unique(own or [UNKNOWN] * len(self), return_inverse=True)
            return Labels(padded(ids[self.sentence_of], len(names)), (*names.tolist(), EDGE))

        return {name: labels(name) for name in ("child", "speaker")}

    @cached_property
    def ages(self) -> torch.Tensor:
        ages = np.array(
            [sentence.age for sentence in self.origins.sentences] or [None] * len(self), np.float32
        )
        return padded(ages[self.sentence_of], np.nan)

    @cached_property
    def leads_to_noun(self) -> torch.Tensor:
        """Whether each token is in a leading state, and a noun follows, directly or after such words."""
        every = self.tokens
        leading = torch.isin(every.state, torch.tensor(self.leading_states, dtype=torch.long)) & every.is_word
        leads = torch.zeros_like(leading)
        for _ in range(3):
            leads = leading & every.next[every.is_noun | leads]
        return leads

    # Not cached: a reference cycle would keep each batch of a stream alive until the collector ran.
    @property
    def tokens(self) -> Token:
        """Every token, in order."""
        return Token(self, torch.arange(self.edge))

    def total(self, values: torch.Tensor) -> torch.Tensor:
        """The sum over each sentence's spoken tokens of a value for every token: [sentences]."""
        values = values.long() if values.dtype == torch.bool else values
        sentences = torch.from_numpy(self.sentence_of[: self.spoken])
        return values.new_zeros(len(self)).index_add_(0, sentences, values[: self.spoken])


def padded(values: np.ndarray, edge: object) -> torch.Tensor:
    """A value for every token, then the edge token's."""
    return torch.from_numpy(np.append(values, np.array(edge, values.dtype)))


def _taken(values: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    """As `values.take(index)`, in half the time."""
    return values.index_select(0, index.reshape(-1)).view(index.shape)


@dataclass(frozen=True, eq=False)
class Token:
    """Tokens by index. Past either end of a sentence the word is `<edge>`, and tests are false."""

    heard: Heard
    index: torch.Tensor

    def __getitem__(self, values: torch.Tensor) -> torch.Tensor:
        """Look these tokens up in a tensor that has a value for every token. The edge gets zero."""
        return _taken(torch.cat([values, values.new_zeros(1)]), self.index)

    def _column(self, name: str) -> torch.Tensor:
        return _taken(self.heard.columns[name], self.index)

    @cached_property
    def word(self) -> Labels:
        return Labels(self._column("word"), self.heard.names)

    @cached_property
    def state(self) -> torch.Tensor:
        """The HMM state with the highest posterior probability."""
        return self._column("state")

    @cached_property
    def position(self) -> torch.Tensor:
        return self._column("position")

    @property
    def is_word(self) -> torch.Tensor:
        """Whether it is not punctuation."""
        return self._column("is_word")

    @property
    def is_content(self) -> torch.Tensor:
        return self._column("is_content")

    @cached_property
    def is_noun(self) -> torch.Tensor:
        """Whether the state is one that the seed nouns mark as a noun state."""
        return self._column("is_noun")

    @property
    def noun_probability(self) -> torch.Tensor:
        return self._column("noun_probability")

    @property
    def leads_to_noun(self) -> torch.Tensor:
        """Whether it belongs with a noun that follows, as each word before "box" does in "in the big box"."""
        return self[self.heard.leads_to_noun]

    @property
    def count_fit(self) -> torch.Tensor:
        return self._column("count_fit")

    @property
    def recency(self) -> torch.Tensor:
        """How many utterances ago a remembered noun was last heard. A spoken word has 0."""
        return self._column("recency")

    @property
    def is_remembered(self) -> torch.Tensor:
        return self.recency > 0

    @property
    def order(self) -> torch.Tensor:
        """A remembered noun's place among its sentence's, from 1 for the latest."""
        return self._column("order")

    @property
    def mentions(self) -> torch.Tensor:
        """How often a remembered noun was heard in the utterances that are remembered."""
        return self._column("mentions")

    @cached_property
    def source(self) -> Token:
        """A remembered noun in the utterance where it was last heard. A spoken word has the edge."""
        memory = self.heard.memory
        earlier = memory.earlier or self.heard
        sources = np.append(np.full(self.heard.spoken, earlier.edge), memory.source)
        return Token(earlier, padded(sources, earlier.edge).take(self.index))

    @property
    def child(self) -> Labels:
        """Who heard the sentence."""
        return self._origin("child")

    @property
    def speaker(self) -> Labels:
        """The speaker's role, such as "mother"."""
        return self._origin("speaker")

    @property
    def age(self) -> torch.Tensor:
        """The child's, in months, or NaN if it is unknown."""
        self.heard.origins.note("age")
        return self.heard.ages.take(self.index)

    def _origin(self, name: str) -> Labels:
        self.heard.origins.note(name)
        column = self.heard.origin_columns[name]
        return Labels(column.ids.take(self.index), column.names)

    @property
    def tag(self) -> Labels:
        if self.heard.tags is None:
            raise LsrlError("only the `original` condition is given gold tags")
        tags = self.heard.tags
        ids = padded(tags.ids.astype(np.int64), len(tags.types)).take(self.index)
        return Labels(ids, (*map(str.lower, tags.types), EDGE))

    @cached_property
    def previous(self) -> Token:
        return Token(self.heard, self._column("previous"))

    @cached_property
    def next(self) -> Token:
        return Token(self.heard, self._column("next"))

    @property
    def end(self) -> Token:
        """The sentence's last token."""
        return Token(self.heard, self._column("end"))

    def first_after(self, test: torch.Tensor) -> Token:
        """The nearest later token in the sentence that passes `test`, a truth value for every token."""
        every, edge = self.heard.tokens, self.heard.edge
        nearest = torch.where(test, every.index, edge).flip(0).cummin(0).values.flip(0).roll(-1)
        inside = (nearest > every.index) & (nearest <= every.end.index)
        return Token(self.heard, padded(torch.where(inside, nearest, edge).numpy(), edge).take(self.index))

    def last_before(self, test: torch.Tensor) -> Token:
        """The nearest earlier token in the sentence that passes `test`, a truth value for every token."""
        every = self.heard.tokens
        latest = torch.where(test, every.index, -1).cummax(0).values.roll(1)
        inside = (every.position > 0) & (latest >= every.index - every.position)
        return Token(
            self.heard,
            padded(torch.where(inside, latest, self.heard.edge).numpy(), self.heard.edge).take(self.index),
        )


class Situated:
    """A part or a reading has the child, speaker and age of its predicate's sentence."""

    predicate: Token

    @property
    def child(self) -> Labels:
        return self.predicate.child

    @property
    def speaker(self) -> Labels:
        return self.predicate.speaker

    @property
    def age(self) -> torch.Tensor:
        return self.predicate.age

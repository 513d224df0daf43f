"""Which states may emit which words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.text import Text, offsets_of
from lsrl_ppl.errors import LsrlError

UNKNOWN = "<unknown>"
CLOSED_CLASSES = ("function", "punctuation")
MAX_STATES = 1_000
MAX_WORDS = 500_000
MAX_EMISSIONS = 100_000_000


@dataclass(frozen=True)
class Block:
    """A class of words and the states that emit them. Word 0 stands for every rare or unseen word."""

    name: str
    states: int
    words: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of its emission matrix."""
        return self.states, len(self.words)


def usual_class(word: str, function_words: frozenset[str]) -> str:
    if is_punctuation(word):
        return "punctuation"
    return "function" if word in function_words else "content"


@dataclass(frozen=True)
class Layout:
    """States and words are both numbered block by block."""

    blocks: tuple[Block, ...]
    function_words: frozenset[str]

    @classmethod
    def of(
        cls,
        text: Text,
        states: Mapping[str, int],
        function_words: frozenset[str],
        word_class: Callable[[str, str], str],
    ) -> Layout:
        """Keep the words seen twice or more. Those seen once teach the HMM what new words are like."""
        words: dict[str, list[str]] = {name: [] for name in states}
        counts = np.bincount(text.ids, minlength=len(text.types))
        for word in sorted(word for word, count in zip(text.types, counts, strict=True) if count > 1):
            name = word_class(word, usual_class(word, function_words))
            if name not in words and name not in ("punctuation", "function", "content"):
                raise LsrlError(f"word_class puts '{word}' in '{name}', but `states` has only {list(states)}")
            words.get(name, words[_fallback(list(states))]).append(word)
        blocks = tuple(Block(name, states[name], (UNKNOWN, *words[name])) for name in states)
        for what, size, limit in (
            ("states", sum(states.values()), MAX_STATES),
            ("words", sum(map(len, words.values())), MAX_WORDS),
            ("state-word pairs", sum(block.states * len(block.words) for block in blocks), MAX_EMISSIONS),
        ):
            if size > limit:
                raise LsrlError(f"the HMM would have {size:,} {what}; the limit is {limit:,}")
        return cls(blocks, function_words)

    @cached_property
    def first_state(self) -> list[int]:
        return offsets_of(np.array([block.states for block in self.blocks])).tolist()

    @cached_property
    def first_word(self) -> np.ndarray:
        return offsets_of(np.array([len(block.words) for block in self.blocks]))

    @property
    def states(self) -> int:
        return self.first_state[-1]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(word for block in self.blocks for word in block.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words) if word != UNKNOWN}

    def encode(self, text: Text) -> Text:
        """The same utterances, numbered by this vocabulary."""
        numbers = [self.index[word] if word in self.index else self._unknown(word) for word in text.types]
        return Text(self.words, np.array(numbers, np.int32)[text.ids], text.offsets)

    def is_content(self, text: Text) -> np.ndarray:
        """Whether each token is a content word: by its block, or without the split by the word list."""
        names = [block.name for block in self.blocks]
        if "function" in names:
            closed = np.repeat([name in CLOSED_CLASSES for name in names], np.diff(self.first_word))
            return (
                ~closed[self.encode(text).ids]
                & ~np.array([is_punctuation(word) for word in text.types])[text.ids]
            )
        return np.array([usual_class(word, self.function_words) == "content" for word in text.types])[
            text.ids
        ]

    def _unknown(self, word: str) -> int:
        names = [block.name for block in self.blocks]
        name = usual_class(word, self.function_words)
        return self.first_word[names.index(name if name in names else _fallback(names))]


def _fallback(names: list[str]) -> str:
    """The block for words whose usual class has no states of its own."""
    return "content" if "content" in names else names[-1]

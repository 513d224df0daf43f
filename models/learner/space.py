"""The hidden structures H: one predicate and one to four arguments among a sentence's candidate words.

A structure's score is a sum over its parts: the predicate with its number of arguments, and each
argument with its predicate, its rank and that number. A sentence has far fewer parts than structures.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import Self

import numpy as np
import torch

from lsrl_ppl.corpus.text import offsets_of, ranges
from lsrl_ppl.models.learner.heard import Heard, Labels, Situated, Token

SLOTS = 4
# The argument part of an empty slot.
NO_PART = -1
PATTERNS = tuple((rank, count) for count in range(1, SLOTS + 1) for rank in range(count))
PATTERN_NAMES = tuple(f"{rank + 1} of {count}" for rank, count in PATTERNS)
# Structures grow as the fifth power of the candidates, and parts as the square.
MAX_ENUMERATED = 24
MAX_CANDIDATES = 100


@cache
def argument_parts(size: int, most: int) -> np.ndarray:
    """The predicate, pattern and argument of each part that some structure has: [parts, 3]."""
    predicate, pattern, argument = np.indices((size, len(PATTERNS), size))
    rank, count = np.array(PATTERNS).T[:, pattern]
    before = argument - (predicate < argument)
    possible = (
        (predicate != argument) & (count <= most) & (rank <= before) & (count - 1 - rank <= size - 2 - before)
    )
    return np.argwhere(possible)


@cache
def structures(size: int, most: int) -> np.ndarray:
    """Each structure's predicate part and its four argument parts, or NO_PART."""
    number = np.full((size, len(PATTERNS), size), -1)
    number[tuple(argument_parts(size, most).T)] = np.arange(len(argument_parts(size, most)))
    tables = [np.empty((0, 1 + SLOTS), np.int32)]
    for count in range(1, min(most, size - 1) + 1):
        others = np.array(list(combinations(range(size - 1), count)))
        patterns = PATTERNS.index((0, count)) + np.arange(count)
        for predicate in range(size):
            table = np.full((len(others), 1 + SLOTS), NO_PART, np.int32)
            table[:, 0] = predicate * SLOTS + count - 1
            table[:, 1 : 1 + count] = number[predicate, patterns, others + (others >= predicate)]
            tables.append(table)
    return np.concatenate(tables)


@dataclass(frozen=True)
class PredicatePart(Situated):
    """What a predicate feature sees: the predicate, and its number of arguments."""

    predicate: Token
    count: torch.Tensor


@dataclass(frozen=True)
class ArgumentPart(Situated):
    """What an argument or role feature sees. `pattern` is the noun pattern, such as "1 of 2"."""

    argument: Token
    predicate: Token
    pattern: Labels

    def at(self, parts: np.ndarray | slice) -> Self:
        argument, predicate = (Token(own.heard, own.index[parts]) for own in (self.argument, self.predicate))
        return type(self)(argument, predicate, Labels(self.pattern.ids[parts], self.pattern.names))

    @cached_property
    def rank(self) -> torch.Tensor:
        """The argument's place among the arguments, from 1."""
        return torch.tensor([rank + 1 for rank, _ in PATTERNS])[self.pattern.ids]

    @cached_property
    def count(self) -> torch.Tensor:
        return torch.tensor([count for _, count in PATTERNS])[self.pattern.ids]

    @cached_property
    def side(self) -> Labels:
        return Labels((self.argument.index > self.predicate.index).long(), ("before", "after"))

    @cached_property
    def marker(self) -> Labels:
        """The function word that opens the argument's phrase, as `in` does in "put it in the big box".

        It starts the last run of function words before the argument, unless a noun or the verb intervenes.
        """
        argument, verb, every = self.argument, self.predicate.position, self.argument.heard.tokens
        function = ~every.is_content
        start = argument.last_before(function & ~every.previous[function])
        noun = argument.last_before(every.is_noun & ~every.next.is_noun)
        cut_off = (noun.position > start.position) | (start.position < verb) & (verb < argument.position)
        return Token(every.heard, start.index.masked_fill(cut_off, every.heard.edge)).word


@dataclass(frozen=True, eq=False)
class Space:
    """`candidates` are token indices, sentence by sentence. Candidate c has predicate parts 4c to 4c + 3."""

    heard: Heard
    candidates: np.ndarray
    most: int

    def without(self, sentences: np.ndarray) -> Space:
        """The space in which the marked sentences have no candidates."""
        return Space(
            self.heard, self.candidates[~sentences[self.heard.sentence_of[self.candidates]]], self.most
        )

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.heard.sentence_of[self.candidates], minlength=len(self.heard))

    @cached_property
    def candidate_start(self) -> np.ndarray:
        return offsets_of(self.sizes)

    @cached_property
    def part_start(self) -> np.ndarray:
        return offsets_of(self._parts[2])

    @cached_property
    def structure_counts(self) -> np.ndarray:
        return self._structures[2]

    @property
    def slots(self) -> int:
        """The most arguments that any structure here has."""
        return max(1, min(self.most, int(self.sizes.max()) - 1))

    @cached_property
    def predicate_parts(self) -> PredicatePart:
        tokens = torch.from_numpy(self.candidates).repeat_interleave(SLOTS)
        return PredicatePart(
            Token(self.heard, tokens), torch.arange(1, SLOTS + 1).repeat(len(self.candidates))
        )

    @cached_property
    def part_table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each argument part's predicate and argument, as numbers of candidates, and its pattern."""
        table, starts, counts = self._parts
        rows, first = ranges(starts, counts), np.repeat(self.candidate_start[:-1], counts)
        return table[:, 0][rows] + first, table[:, 2][rows] + first, table[:, 1][rows]

    @cached_property
    def argument_parts(self) -> ArgumentPart:
        predicate, argument, pattern = self.part_table
        tokens = (
            Token(self.heard, torch.from_numpy(self.candidates[which])) for which in (argument, predicate)
        )
        return ArgumentPart(next(tokens), next(tokens), Labels(torch.from_numpy(pattern), PATTERN_NAMES))

    def local_parts(self, sentence: np.ndarray, structure: np.ndarray) -> np.ndarray:
        """The parts of each sentence's given structure, numbered within the sentence: [..., 5]."""
        table, starts, counts = self._structures
        return table.take(starts[sentence] + np.minimum(structure, counts[sentence] - 1), axis=0)

    def parts(
        self, sentence: torch.Tensor, structure: torch.Tensor
    ) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """A structure's predicate part and its argument parts, or NO_PART, numbered through all sentences."""
        rows = sentence.numpy()
        local = np.moveaxis(self.local_parts(rows, structure.numpy()), -1, 0)
        first = self.part_start[rows]
        arguments = [torch.from_numpy(np.where(part < 0, NO_PART, part + first)) for part in local[1:]]
        return torch.from_numpy(local[0] + SLOTS * self.candidate_start[rows]), arguments

    @cached_property
    def _parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._stacked([argument_parts(size, self.most) for size in np.unique(self.sizes).tolist()])

    @cached_property
    def _structures(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._stacked([structures(size, self.most) for size in np.unique(self.sizes).tolist()])

    def _stacked(self, tables: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One table for each size of sentence, end to end, with each sentence's first row and row count."""
        which = np.unique(self.sizes, return_inverse=True)[1]
        counts = np.array([len(table) for table in tables])
        return np.concatenate(tables), offsets_of(counts)[which], counts[which]

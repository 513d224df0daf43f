"""A scene: an unordered list of events, each a list of role labels. It does not say which word is which."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, repeat
from math import lgamma, log
from typing import Literal

import numpy as np
import torch

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.corpus.text import offsets_of, owners_of
from lsrl_ppl.models.learner.scene import SceneSettings

# The sums go over every subset of a scene's events, and of an event's labels.
MAX_EVENTS = 12
MAX_LABELS = 12
# Of all the events in scenes that hold their neighbours'.
NEIGHBOURS_SHARE = 2 / 3

# What a condition shows of an event: its labels among distractors, its labels, or each label with its words.
View = Literal["superset", "set", "tied"]
# A label's role, and the positions of the words that it may be tied to.
Label = tuple[int, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class EventScenes:
    """Sentence i has events `event_start[i]:event_start[i + 1]`, and likewise event e its `labels`.

    An event that is `padded` may hold distractors. Under the tied view label k lies on one of the
    tokens `tied[tied_start[k]:tied_start[k + 1]]`. `stray` is each event's log-probability as a
    neighbour's, times their expected number, or -inf where scenes hold no neighbours.

    The gold `sentences` are here only for constraints that are told more, through the two marks below.
    `remembered` has the token of each noun in each sentence's memory, to which a missing argument is tied.
    """

    event_start: np.ndarray
    label_start: np.ndarray
    labels: np.ndarray
    frequencies: np.ndarray
    padded: np.ndarray
    stray: np.ndarray
    tied_start: np.ndarray
    tied: np.ndarray
    sentences: Sequence[Sentence] = field(repr=False)
    animate: frozenset[str]
    remembered: Sequence[Mapping[str, int]] = field(default=(), repr=False)

    @classmethod
    def of(
        cls,
        sentences: Sequence[Sentence],
        roles: Roles,
        settings: SceneSettings,
        view: View,
        animate: frozenset[str] = frozenset(),
        remembered: Sequence[Mapping[str, int]] = (),
    ) -> EventScenes:
        swapping, dropping, padding = np.random.default_rng(settings.scene_seed).spawn(3)
        starts = offsets_of(np.array([len(sentence.words) for sentence in sentences]))
        # The true events, and then what is seen of them.
        true = [
            _events(sentence, roles, view, {word: token - starts[at] for word, token in nouns.items()})
            for at, (sentence, nouns) in enumerate(zip(sentences, remembered or repeat({}), strict=False))
        ]
        seen = _swapped(true, sentences, settings.wrong_scenes, swapping)
        if settings.missing_roles:
            seen = [
                [[label for label in event if dropping.random() >= settings.missing_roles] for event in scene]
                for scene in seen
            ]
        crowded = view == "superset" and settings.distractors == "neighbours"
        if crowded:
            seen = _with_neighbours(seen, sentences)
        # In a fixed order, so that neither an event's place nor a label's says anything about the words.
        events = [sorted(event) for scene in seen for event in scene]

        # Fill each event up with distractors, and sort each scene's events.
        size = settings.superset if view == "superset" and not crowded else 0
        padded = np.array([len(event) <= size for event in events], bool) & (size > 0)
        if size:
            counts = np.bincount(
                [role for scene in true for e in scene for role, _ in e], minlength=len(roles)
            )
            weights = counts + 1.0 if settings.distractors == "frequency" else np.ones(len(roles))
            extra = iter(padding.choice(len(roles), size * len(events), p=weights / weights.sum()).tolist())
            events = [sorted(e + [(next(extra), ()) for _ in range(size - len(e))]) for e in events]
        event_start = offsets_of(np.array(list(map(len, seen)), int))
        owner = owners_of(np.diff(event_start))
        order = sorted(range(len(events)), key=lambda e: (owner[e], events[e]))
        events = [events[e] for e in order]
        labels = [
            (sentence, *label) for sentence, event in zip(owner, events, strict=True) for label in event
        ]
        shown = np.array([role for _, role, _ in labels], np.int8)
        totals = np.bincount(shown, minlength=len(roles)) + 1.0
        return cls(
            event_start,
            offsets_of(np.array(list(map(len, events)), int)),
            shown,
            totals / totals.sum(),
            padded[order],
            _as_strays(events, len(seen)) if crowded else np.full(len(events), -np.inf),
            offsets_of(np.array([len(words) for *_, words in labels], int)),
            np.array([starts[sentence] + word for sentence, _, words in labels for word in words], int),
            sentences,
            animate,
            remembered,
        )

    @cached_property
    def is_predicate(self) -> torch.Tensor:
        spoken = self._marked(lambda _, gold: gold.predicate[:1])
        return torch.tensor(spoken + [False] * sum(map(len, self.remembered)))

    @cached_property
    def in_argument(self) -> torch.Tensor:
        spoken = self._marked(lambda own, gold: [at for a in gold.arguments for at in _words_of(own, a)])
        missing = ({a.word for gold in own.predicates for a in gold.missing} for own in self.sentences)
        pairs = zip(self.remembered, missing, strict=False)
        return torch.tensor(spoken + [word in some for nouns, some in pairs for word in nouns])

    def _marked(self, tokens: Callable[[Sentence, Proposition], Sequence[int]]) -> list[bool]:
        marked = ({at for gold in own.predicates for at in tokens(own, gold)} for own in self.sentences)
        pairs = zip(self.sentences, marked, strict=True)
        return [at in some for own, some in pairs for at in range(len(own.words))]

    def distractors(self, evenness: torch.Tensor) -> torch.Tensor:
        """q, for each value of `evenness`: [..., roles]."""
        return torch.lerp(
            torch.from_numpy(self.frequencies),
            torch.tensor(1 / len(self.frequencies)).double(),
            evenness.double()[..., None],
        )

    def by_chance(self) -> np.ndarray:
        """Each scene's log-probability if it owes nothing to the words.

        Numbers of events, sizes and labels are as common as in all scenes. Tied labels fall on any word.
        """
        counts, sizes = np.diff(self.event_start), np.diff(self.label_start)
        event_owner = owners_of(counts)
        label_owner, labels = np.repeat(event_owner, sizes), self.frequencies[self.labels]
        if len(self.tied):
            lengths = np.array([len(sentence.words) for sentence in self.sentences])
            labels = labels * np.diff(self.tied_start) / lengths[label_owner]
        return (
            np.log(np.bincount(counts)[counts] / len(counts))
            + np.bincount(event_owner, np.log(np.bincount(sizes)[sizes] / len(sizes)), len(counts))
            + np.bincount(label_owner, np.log(labels), len(counts))
        )

    def events(self, sentence: int) -> range:
        return range(*self.event_start[sentence : sentence + 2])

    @property
    def too_large(self) -> np.ndarray:
        """Which sentences' scenes are past the limits."""
        counts = np.diff(self.event_start)
        long = owners_of(counts)[np.diff(self.label_start) > MAX_LABELS]
        return (counts > MAX_EVENTS) | np.isin(np.arange(len(counts)), long)


def _events(sentence: Sentence, roles: Roles, view: View, remembered: Mapping[str, int]) -> list[list[Label]]:
    """A missing argument's label is tied to its word in memory, and is not shown if that is not there."""

    def labels(gold: Proposition) -> list[tuple[str, tuple[int, ...]]]:
        if view != "tied":
            return [(role, ()) for role in gold.roles]
        unsaid = [(a.role, (remembered[a.word],)) for a in gold.missing if a.word in remembered]
        return [(a.role, _words_of(sentence, a)) for a in gold.arguments] + unsaid

    return sorted(
        sorted((roles.names.index(role), words) for role, words in labels(gold) if role in roles.names)
        for gold in sentence.predicates
    )


def _words_of(sentence: Sentence, argument: GoldArgument) -> tuple[int, ...]:
    """A phrase's label lies on its head noun, and any other label anywhere in its span."""
    return argument.tokens if (head := sentence.phrase_head(argument)) is None else (head,)


def _swapped(
    scenes: list[list[list[Label]]], sentences: Sequence[Sentence], share: float, rng: np.random.Generator
) -> list[list[list[Label]]]:
    """Give a share of the sentences another's scene. Its tied labels fall on words at random."""
    size, seen = len(scenes), list(scenes)
    others = (np.arange(size) + rng.integers(1, max(size, 2), size)) % size
    for own in np.flatnonzero(rng.random(size) < share).tolist():
        places = cycle(rng.permutation(max(len(sentences[own].words) - 1, 1)).tolist())
        seen[own] = [[(role, words and (next(places),)) for role, words in e] for e in scenes[others[own]]]
    return seen


def _with_neighbours(
    scenes: list[list[list[Label]]], sentences: Sequence[Sentence]
) -> list[list[list[Label]]]:
    return [
        [
            event
            for other in range(max(own - 1, 0), min(own + 2, len(scenes)))
            if sentences[other].file == sentence.file
            for event in scenes[other]
        ]
        for own, sentence in enumerate(sentences)
    ]


def _as_strays(events: list[list[Label]], scenes: int) -> np.ndarray:
    """Neighbours are two in three of all events, and each kind is as common among them as in all scenes."""
    kinds = Counter(map(tuple, events))

    def orders(event: list[Label]) -> float:
        return lgamma(len(event) + 1) - sum(lgamma(count + 1) for count in Counter(event).values())

    return np.array(
        [log(NEIGHBOURS_SHARE * kinds[tuple(event)] / scenes) - orders(event) for event in events]
    )

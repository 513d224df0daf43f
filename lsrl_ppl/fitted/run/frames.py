"""The frames that a learner's own readings give its verbs. No gold label is in them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.stems import stem
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.inference.frames import shared_beta
from lsrl_ppl.metrics.roles import Prediction
from lsrl_ppl.models.learner.frames import verb_frames

# By stem: how many readings took each role, and last how many there were.
Counts = dict[str, np.ndarray]
# Sentences are read so many at a time, since their pairs of words take much memory.
BATCH = 5000


@dataclass(frozen=True, eq=False)
class Frames:
    """All verbs share Beta(`taken`, `passed`), which has one pair for each role."""

    counts: Counts
    taken: np.ndarray
    passed: np.ndarray

    @classmethod
    def of(cls, assumptions: Assumptions, roles: Roles, counts: Counts) -> Frames:
        assumptions.require("frames")
        table = torch.tensor(np.array([*counts.values()] or [np.zeros(len(roles) + 1)]), dtype=torch.float64)
        prior = assumptions.program.frame_prior
        with assumptions.model.blamed():
            return cls(
                counts, *shared_beta(partial(verb_frames, prior, roles.names, table[:, -1], table[:, :-1]))
            )

    def chances(self, verb: str, more: Counts | None = None, without: int = 0) -> np.ndarray:
        """The chance that a stem takes each role, after any `more` readings, and so many `without` it."""
        counts = sum(
            (some[verb] for some in (self.counts, more or {}) if verb in some), np.zeros(len(self.taken) + 1)
        )
        return (self.taken + counts[:-1]) / (self.taken + self.passed + counts[-1] + without)


def frames_of(
    assumptions: Assumptions, learners: Sequence[Trained], sentences: Sequence[Sentence], language: str
) -> list[Frames]:
    """Each learner's, from its readings of the `sentences` with no scene."""
    assumptions.require("frames")
    counts: list[Counts] = [{} for _ in learners]
    for start in range(0, len(sentences), BATCH):
        batch = sentences[start : start + BATCH]
        for number, decoder in decoders(assumptions, learners, batch):
            count_roles(
                counts[number], batch, decoder.whole(learners[number]), decoder.design.roles, language
            )
    return [Frames.of(assumptions, learners[0].names.roles, own) for own in counts]


def count_roles(
    counts: Counts,
    sentences: Iterable[Sentence],
    readings: Iterable[Sequence[Prediction]],
    roles: Roles,
    language: str,
) -> Counts:
    """Add to `counts`. A role that a reading has twice counts once."""
    for sentence, predictions in zip(sentences, readings, strict=True):
        for found in predictions:
            assert found.predicate is not None
            verb = stem(sentence.words[found.predicate], language)
            taken = {roles.names.index(argument.role) for argument in found.arguments}
            counts.setdefault(verb, np.zeros(len(roles) + 1))[[*taken, -1]] += 1
    return counts


def decoders(
    assumptions: Assumptions, learners: Sequence[Trained], sentences: Sequence[Sentence]
) -> Iterator[tuple[int, Decoder]]:
    """Each learner's number, with a decoder. Those with the same word classes come together and share it."""
    for classes in dict.fromkeys(trained.classes for trained in learners):
        numbers = [number for number, trained in enumerate(learners) if trained.classes is classes]
        decoder = Decoder.of(assumptions, classes, learners[numbers[0]].names, sentences)
        yield from ((number, decoder) for number in numbers)

"""A trained learner's reading of sentences."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.fitted.run.assumptions import Assumptions, with_values
from lsrl_ppl.fitted.run.nouns.verbs import VerbRates
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.metrics.roles import Prediction
from lsrl_ppl.models.learner.design import Design, FeatureNames, Parameters

NO_CANDIDATE = -1
Latents = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Trained:
    """What one run has learned. It heard the `words`. Only the noun structure needs `verbs`.

    `latents` are the fitted values of the program's own sites, unless it has only plain Normal weights.
    """

    classes: WordClasses
    names: FeatureNames
    parameters: Parameters
    words: Mapping[str, int]
    seed: int
    verbs: VerbRates | None = None
    latents: Latents | None = None


class Decoder(ABC):
    """Sentences made ready for the runs that share their word classes. Gold roles are never looked at.

    A sentence with more than `limit` candidate words gets no reading, and is marked in `too_long`.
    One that is made `only` for one learner's `whole` readings leaves out the work that cannot affect them.
    """

    def __init__(
        self,
        assumptions: Assumptions,
        classes: WordClasses,
        names: FeatureNames,
        sentences: Sequence[Sentence],
        only: Trained | None = None,
    ) -> None:
        self.assumptions, self.only = assumptions, only
        space, self.too_long = assumptions.space(classes, sentences, False, self.limit)
        self.design = self.described(space, names)
        self.space = self.design.space
        self.latents: Latents = {}
        self.constrained: Any = None

    @staticmethod
    def of(
        assumptions: Assumptions,
        classes: WordClasses,
        names: FeatureNames,
        sentences: Sequence[Sentence],
        only: Trained | None = None,
    ) -> Decoder:
        # Imported here, since only the event structure needs numba to read.
        if assumptions.recipe.events:
            from lsrl_ppl.fitted.run.events.decoder import EventDecoder

            return EventDecoder(assumptions, classes, names, sentences, only)
        from lsrl_ppl.fitted.run.nouns.decoder import NounDecoder

        return NounDecoder(assumptions, classes, names, sentences, only)

    def prepare(self, trained: Trained) -> Any:
        """What `constrain` gives for this run's latent variables. Runs with the same ones share it."""
        latents = trained.latents or {}
        if self.constrained is None or any(
            not np.array_equal(latents[name], self.latents.get(name, ())) for name in latents
        ):
            with self.assumptions.model.blamed():
                self.latents, self.constrained = (
                    latents,
                    self.constrain(with_values(self.assumptions.program, latents)),
                )
        return self.constrained

    def single(self, trained: Trained, decoded: Any = None) -> list[Prediction]:
        """The best reading of each sentence, taking it to have one predicate."""
        best = self.best(decoded := decoded or self.decode(trained))
        predictions = iter(self.predictions(decoded, best[best != NO_CANDIDATE]))
        return [
            Prediction() if candidate == NO_CANDIDATE else next(predictions) for candidate in best.tolist()
        ]

    def whole(
        self, trained: Trained, decoded: Any = None, known: np.ndarray | None = None
    ) -> list[tuple[Prediction, ...]]:
        """A reading for each predicate of each sentence. A sentence may have several, or none.

        The tokens marked as `known` are predicates wherever they can be.
        """
        chosen = self.predicates(decoded := decoded or self.decode(trained), trained)
        if known is not None:
            possible = known[self.space.candidates] & (self.merits(decoded) > -np.inf)
            chosen = np.union1d(chosen, np.flatnonzero(possible))
        found: list[list[Prediction]] = [[] for _ in self.space.sizes]
        sentences = self.space.heard.sentence_of[self.space.candidates[chosen]].tolist()
        for sentence, prediction in zip(sentences, self.predictions(decoded, chosen), strict=True):
            found[sentence].append(prediction)
        return list(map(tuple, found))

    def best(self, decoded: Any) -> np.ndarray:
        """Each sentence's best candidate, or NO_CANDIDATE."""
        space, merits = self.space, self.merits(decoded)
        order = np.lexsort((merits, space.heard.sentence_of[space.candidates]))
        best, has_any = np.full(len(space.sizes), NO_CANDIDATE), np.diff(space.candidate_start) > 0
        top = order[space.candidate_start[1:][has_any] - 1]
        best[has_any] = np.where(merits[top] > -np.inf, top, NO_CANDIDATE)
        return best

    @property
    @abstractmethod
    def limit(self) -> int: ...

    @abstractmethod
    def described(self, space: Any, names: FeatureNames) -> Design:
        """The parts that reading needs, with their features."""

    @abstractmethod
    def constrain(self, program: Any) -> Any:
        """The sentences under the program's standing constraints, in the structure's own form."""

    @abstractmethod
    def decode(self, trained: Trained) -> Any:
        """Each candidate's reading as a predicate, in the structure's own form."""

    @abstractmethod
    def merits(self, decoded: Any) -> np.ndarray:
        """What ranks the candidates. It is -inf for one that cannot be a predicate."""

    @abstractmethod
    def predicates(self, decoded: Any, trained: Trained) -> np.ndarray:
        """The candidates that are taken for predicates."""

    @abstractmethod
    def predictions(self, decoded: Any, chosen: np.ndarray) -> list[Prediction]: ...

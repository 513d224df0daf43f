"""A trained learner's reading of sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.verbs import VerbRates
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.learner.chain import ChainSearch
from lsrl_ppl.inference.learner.decode import Decoded, Search, decode, guess
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction
from lsrl_ppl.models.learner.design import FeatureNames, Parameters
from lsrl_ppl.models.learner.space import MAX_CANDIDATES, MAX_ENUMERATED


@dataclass(frozen=True, eq=False)
class Trained:
    """What one run has learned."""

    classes: WordClasses
    names: FeatureNames
    parameters: Parameters
    verbs: VerbRates
    seed: int


class Decoder:
    """Sentences made ready for the runs that share word classes. Gold roles are never looked at.

    A sentence with more than `limit` candidate words gets no reading, and is marked in `too_long`.
    """

    def __init__(
        self,
        assumptions: Assumptions,
        classes: WordClasses,
        names: FeatureNames,
        sentences: Sequence[Sentence],
    ) -> None:
        self.assumptions, program = assumptions, assumptions.program
        self.limit = MAX_ENUMERATED if program.standing or assumptions.guesses else MAX_CANDIDATES
        self.design, self.too_long = assumptions.design(classes, sentences, names, self.limit)
        self.space = self.design.space

    def single(self, trained: Trained) -> list[Prediction]:
        """The best reading of each sentence, taking it to have one predicate."""
        decoded = self.decode(trained)
        best = self._best(decoded)
        predictions = iter(self._predictions(decoded, best[best >= 0]))
        return [next(predictions) if candidate >= 0 else Prediction() for candidate in best.tolist()]

    def whole(self, trained: Trained) -> list[tuple[Prediction, ...]]:
        """A reading for each verb of each sentence. A sentence may have several, or none."""
        decoded, space = self.decode(trained), self.space
        chosen = trained.verbs.choose(space, decoded.scores, self._best(decoded))
        found: list[list[Prediction]] = [[] for _ in space.sizes]
        sentences = space.heard.sentence_of[space.candidates[chosen]].tolist()
        if decoded.probability is not None:
            # The program shares one probability among the verbs, but they are not each other's rivals.
            own = decoded.probability[chosen] + 1e-12
            rest = np.maximum(1 - np.bincount(sentences, own)[sentences], 0) if sentences else own
            decoded.probability[chosen] = own / (own + rest)
        for sentence, prediction in zip(sentences, self._predictions(decoded, chosen), strict=True):
            found[sentence].append(prediction)
        return list(map(tuple, found))

    @cached_property
    def search(self) -> Search:
        if not self.assumptions.program.standing:
            return ChainSearch(self.space)
        # Imported here so that labelling with the stock program does not wait for numba.
        from lsrl_ppl.inference.learner.enumerate import Enumeration
        from lsrl_ppl.inference.learner.lattice import compile_program

        with self.assumptions.model.blamed():
            return Enumeration(
                compile_program(self.assumptions.program, self.design, None).lattice, self.space
            )

    def decode(self, trained: Trained) -> Decoded:
        if self.assumptions.guesses or not self.space.part_start[-1]:
            return guess(self.space, len(self.design.roles), trained.seed)
        return decode(
            self.search, self.design, self.assumptions.recipe.algorithm, trained.parameters, trained.seed
        )

    def _best(self, decoded: Decoded) -> np.ndarray:
        """Each sentence's best candidate, or -1."""
        space = self.space
        order = np.lexsort((decoded.scores, space.heard.sentence_of[space.candidates]))
        best = np.full(len(space.sizes), -1)
        top = order[space.candidate_start[1:][space.sizes > 0] - 1]
        best[space.sizes > 0] = np.where(decoded.scores[top] > -np.inf, top, -1)
        return best

    def _predictions(self, decoded: Decoded, chosen: np.ndarray) -> list[Prediction]:
        position = self.space.heard.columns["position"].numpy()[self.space.candidates]
        parts = decoded.parts[chosen]
        tokens = np.full(parts.shape, -1)
        tokens[parts >= 0] = position[self.space.part_table[1][parts[parts >= 0]]]
        probability, chances = (
            np.full(shape, None) if values is None else values[chosen].clip(max=1).round(4)
            for values, shape in ((decoded.probability, len(chosen)), (decoded.chances, parts.shape))
        )
        columns = position[chosen], probability, tokens, decoded.roles[chosen], chances
        return [
            Prediction(
                verb,
                tuple(
                    LabelledArgument(token, self.design.roles[role], p)
                    for token, role, p in zip(*slots, strict=True)
                    if token >= 0
                ),
                chance,
            )
            for verb, chance, *slots in zip(*(column.tolist() for column in columns), strict=True)
        ]

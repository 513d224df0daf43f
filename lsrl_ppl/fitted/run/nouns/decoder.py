"""Reading sentences under the noun structure."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.inference.learner.chain import ChainSearch
from lsrl_ppl.inference.learner.decode import Decoded, Search, decode, guess
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction
from lsrl_ppl.models.learner.space import MAX_CANDIDATES, MAX_ENUMERATED


class NounDecoder(Decoder):
    @property
    def limit(self) -> int:
        return (
            MAX_ENUMERATED
            if self.assumptions.program.standing or self.assumptions.guesses
            else MAX_CANDIDATES
        )

    def decode(self, trained: Trained) -> Decoded:
        if self.assumptions.guesses or not self.space.part_start[-1]:
            return guess(self.space, len(self.design.roles), trained.seed)
        return decode(
            self.prepare(trained),
            self.design,
            self.assumptions.recipe.algorithm,
            trained.parameters,
            trained.seed,
        )

    def merits(self, decoded: Decoded) -> np.ndarray:
        return decoded.scores

    def predicates(self, decoded: Decoded, trained: Trained) -> np.ndarray:
        space, verbs = self.space, trained.verbs
        assert verbs is not None
        return verbs.choose(space, decoded.scores, self.best(decoded))

    def constrain(self, program: Any) -> Search:
        if not program.standing:
            return ChainSearch(self.space)
        # Imported here so that labelling with the stock program does not wait for numba.
        from lsrl_ppl.inference.learner.enumerate import Enumeration
        from lsrl_ppl.inference.learner.lattice import compile_program

        return Enumeration(compile_program(program, self.design, None).lattice, self.space)

    def predictions(self, decoded: Decoded, chosen: np.ndarray) -> list[Prediction]:
        sentences = self.space.heard.sentence_of[self.space.candidates[chosen]]
        if decoded.probability is not None and len(chosen):
            # The program shares one probability among the verbs, but they are not each other's rivals.
            own, stated = decoded.probability[chosen] + 1e-12, decoded.probability.copy()
            stated[chosen] = own / (own + np.maximum(1 - np.bincount(sentences, own)[sentences], 0))
            decoded = replace(decoded, probability=stated)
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

"""Reading sentences under the noun structure."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.inference.learner.chain import ChainSearch
from lsrl_ppl.inference.learner.decode import Decoded, Search, best_roles, decode, guess
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction
from lsrl_ppl.models.learner.design import Design, FeatureNames
from lsrl_ppl.models.learner.space import MAX_CANDIDATES, MAX_ENUMERATED, NO_PART, Space


class NounDecoder(Decoder):
    @property
    def limit(self) -> int:
        return (
            MAX_ENUMERATED
            if self.assumptions.program.standing or self.assumptions.guesses
            else MAX_CANDIDATES
        )

    @property
    def _roles_come_last(self) -> bool:
        """Algorithm 2 chooses a structure by u alone, so only the chosen parts need role features."""
        algorithm, is_free = self.assumptions.recipe.algorithm, not self.assumptions.program.standing
        return bool(self.only) and is_free and algorithm.learns_structure and not algorithm.probabilistic

    def described(self, space: Space, names: FeatureNames) -> Design:
        templates = self.assumptions.program.templates
        return self.assumptions.described(
            space, replace(templates, role=()) if self._roles_come_last else templates, names
        )

    def decode(self, trained: Trained) -> Decoded:
        if self.assumptions.guesses or not self.space.part_start[-1]:
            return guess(self.space, len(self.design.roles), trained.seed)
        search, algorithm, weights = (
            self.prepare(trained),
            self.assumptions.recipe.algorithm,
            trained.parameters,
        )
        if not self._roles_come_last:
            return decode(search, self.design, algorithm, weights, trained.seed)
        # With no role features yet, one column of w will do.
        decoded = decode(search, self.design, algorithm, replace(weights, w=weights.w[:, :1]), trained.seed)
        filled = decoded.parts != NO_PART
        with self.assumptions.describing():
            rows = self.design.role_at(self.assumptions.program.templates, decoded.parts[filled])
        decoded.roles[filled] = best_roles(rows, weights.w, trained.seed)
        return decoded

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

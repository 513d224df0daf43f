"""The rival readings of a sentence under the noun structure: one predicate and up to four arguments."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lsrl_ppl.fitted.run.explanation import RIVALS_OF_A_KIND, STANDING, Reading
from lsrl_ppl.fitted.run.nouns.decoder import NounDecoder
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.learner.decode import WORTH, Scores, part_scores, role_chances
from lsrl_ppl.inference.learner.enumerate import Enumeration
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction
from lsrl_ppl.models.learner.space import PATTERNS, SLOTS

NORMALISER = "(all roles)"


class _Choice(NamedTuple):
    """A candidate as the predicate, with its argument parts and their roles."""

    predicate: int
    parts: tuple[int, ...]
    roles: tuple[int, ...]


def noun_readings(decoder: NounDecoder, trained: Trained) -> list[Reading]:
    """The best reading of the decoder's one sentence, any other that is labelled, and the nearest rivals."""
    sentence, decoded = _Sentence(decoder, trained), decoder.decode(trained)
    labelled = {found.predicate: found for found in decoder.whole(trained)[0]}
    by_predicate = [
        _Choice(
            at, *(tuple(each[at][decoded.parts[at] >= 0].tolist()) for each in (decoded.parts, decoded.roles))
        )
        for at in np.argsort(decoded.scores, kind="stable")[::-1].tolist()
        if decoded.scores[at] > -np.inf
    ]
    by_predicate.sort(key=lambda choice: sentence.tokens[choice.predicate] not in labelled)
    if not by_predicate:
        return []
    assert trained.verbs is not None
    best, algorithm, rates = by_predicate[0], sentence.algorithm, trained.verbs.rates(decoder.space)
    # Algorithm 2 has chosen the structure before it looks at a role.
    of_structure = ("u",) if algorithm.learns_structure and not algorithm.probabilistic else ("u", "w")

    def readings(choices: list[_Choice], differs: str) -> Iterator[Reading]:
        for choice in choices:
            if (terms := sentence.terms(choice)) is not None:
                found, sites = sentence.prediction(choice), ("w",) if differs == "roles" else of_structure
                figures = {"verb_rate": float(rates[choice.predicate])}
                if decoded.probability is not None:
                    stated = labelled.get(found.predicate, found).probability
                    figures["predicate_probability"] = stated or float(decoded.probability[choice.predicate])
                    figures["expected_gain"] = float(
                        (sentence.chances[choice.parts, choice.roles] - WORTH).sum()
                    )
                yield Reading(found, differs, choice in by_predicate[: len(labelled)], terms, sites, figures)

    def nearest(choices: Iterator[_Choice], differs: str) -> list[Reading]:
        ranked = sorted(readings(list(choices), differs), key=lambda each: each.merit, reverse=True)
        return ranked[:RIVALS_OF_A_KIND]

    return [
        *readings([best], ""),
        *nearest(sentence.other_roles(best), "roles"),
        *nearest(sentence.other_arguments(best), "arguments"),
        *readings(by_predicate[1 : max(len(labelled), 1) + RIVALS_OF_A_KIND], "predicate"),
    ]


@dataclass(frozen=True)
class _Sentence:
    decoder: NounDecoder
    trained: Trained

    @property
    def algorithm(self) -> Algorithm:
        return self.decoder.assumptions.recipe.algorithm

    @cached_property
    def tokens(self) -> list[int]:
        return self.decoder.space.candidates.tolist()

    @cached_property
    def arguments(self) -> list[int]:
        """Each part's argument, as a candidate."""
        return self.decoder.space.part_table[1].tolist()

    @cached_property
    def names(self) -> dict[str, list[str]]:
        return {"u": list(self.trained.names.structure), "w": list(self.trained.names.role)}

    @cached_property
    def scores(self) -> Scores:
        return part_scores(self.decoder.design, self.trained.parameters)

    @cached_property
    def chances(self) -> np.ndarray:
        return role_chances(
            self.decoder.prepare(self.trained), self.decoder.design, self.scores, self.trained.parameters
        )[1]

    def other_roles(self, best: _Choice) -> Iterator[_Choice]:
        """With one argument's role changed, or two swapped."""
        slots, count = range(len(best.roles)), len(self.decoder.design.roles)
        changes = [{slot: role} for slot in slots for role in range(count)]
        changes += [{one: best.roles[other], other: best.roles[one]} for one, other in combinations(slots, 2)]
        for change in changes:
            if (roles := tuple(change.get(slot, best.roles[slot]) for slot in slots)) != best.roles:
                yield best._replace(roles=roles)

    def other_arguments(self, best: _Choice) -> Iterator[_Choice]:
        """With one argument dropped, added or replaced, and each in its likeliest role."""
        table = np.column_stack(self.decoder.space.part_table)
        own = np.flatnonzero(table[:, 0] == best.predicate).tolist()
        part_of = {
            (argument, PATTERNS[pattern]): at for at in own for _, argument, pattern in [table[at].tolist()]
        }
        chosen = {self.arguments[part] for part in best.parts}
        free = sorted({*range(len(self.tokens))} - chosen - {best.predicate})
        for dropped in (None, *sorted(chosen)):
            for added in (None, *free):
                words = sorted(word for word in {*chosen, added} if word is not None and word != dropped)
                keys = [(word, (rank, len(words))) for rank, word in enumerate(words)]
                if words and {*words} != chosen and all(key in part_of for key in keys):
                    parts = [part_of[key] for key in keys]
                    yield _Choice(
                        best.predicate, tuple(parts), tuple(self.scores.role[parts].argmax(1).tolist())
                    )

    def prediction(self, choice: _Choice) -> Prediction:
        arguments = (
            LabelledArgument(self.tokens[self.arguments[part]], self.decoder.design.roles[role])
            for part, role in zip(choice.parts, choice.roles, strict=True)
        )
        return Prediction(self.tokens[choice.predicate], tuple(arguments))

    def terms(self, choice: _Choice) -> dict[tuple[str, int, str], float] | None:
        """None for a reading that the standing constraints rule out."""
        design, (u, w) = self.decoder.design, (self.trained.parameters.u, self.trained.parameters.w)
        terms: dict[tuple[str, int, str], float] = defaultdict(float)
        verb, verb_part = self.tokens[choice.predicate], SLOTS * choice.predicate + len(choice.parts) - 1
        words = [self.tokens[self.arguments[part]] for part in choice.parts]
        sums = [("u", verb, design.predicate[verb_part], u)]
        for word, part, role in zip(words, choice.parts, choice.roles, strict=True):
            sums += [("u", word, design.argument[part], u), ("w", word, design.role[part], w[:, role])]
            if self.algorithm.probabilistic:
                terms["w", word, NORMALISER] = -float(np.logaddexp.reduce(self.scores.role[part]))
        for site, token, rows, weights in sums:
            for row in rows.tolist():
                terms[site, token, self.names[site][row]] += float(weights[row])
        if isinstance(self.decoder.prepare(self.trained), Enumeration):
            lattice, empty = self.decoder.prepare(self.trained).lattice, [-1] * (SLOTS - len(words))
            listed = np.flatnonzero((lattice.parts == [verb_part, *choice.parts, *empty]).all(1))
            if not len(listed) or any(choice.roles.count(role) > 1 for role in lattice.once):
                return None
            terms["u", verb, STANDING] = float(lattice.standing[listed[0]])
            for slot, word in enumerate(words if len(lattice.standing_roles) else ()):
                if not (factor := lattice.standing_roles[listed[0], slot, choice.roles[slot]]):
                    return None
                terms["w", word, STANDING] = float(np.log(factor))
        return terms

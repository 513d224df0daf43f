"""The program that a recipe and a model describe, and applying it to sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.run.recipe import Recipe
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.traces import NoSites
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.conditions import CONDITIONS, Condition
from lsrl_ppl.models.learner.design import Design, FeatureNames
from lsrl_ppl.models.learner.features import Templates, group_names, templates_of
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.learner.trial import NOUN_FIELDS, fields_read
from lsrl_ppl.models.pieces import Step, pieces_of


@dataclass(frozen=True)
class Assumptions:
    """`pieces` names the learner's pieces that the model sets. `tagged` gives it gold tags as input.

    `untrusted` is the path of the saved run that the model came with, if its code was not allowed to run.
    The program then lacks the pieces that are code, and the steps that need one are refused.
    """

    recipe: Recipe
    model: ModelFile
    program: Learner
    tagged: bool
    pieces: tuple[str, ...]
    untrusted: str | None = None

    @classmethod
    def of(cls, recipe: Recipe, model: ModelFile) -> "Assumptions":
        conditions = conditions_of(model)
        if recipe.condition not in conditions:
            raise unknown_name("condition", recipe.condition, conditions)
        condition, pieces = conditions[recipe.condition], model.pieces("learner")
        return cls(recipe, model, _program(recipe, model, condition, pieces), condition.tagged, tuple(pieces))

    @classmethod
    def without_code(
        cls, recipe: Recipe, model: ModelFile, pieces: Sequence[str], data: Mapping[str, Any], path: str
    ) -> "Assumptions":
        """From the `data` that was saved of some of the model's `pieces`."""
        condition = CONDITIONS.get(recipe.condition, Condition(()))
        program = _program(recipe, model, condition, data)
        return cls(recipe, model, program, condition.tagged, tuple(pieces), path)

    @property
    def guesses(self) -> bool:
        return self.recipe.condition == "random"

    @cached_property
    def fields_read(self) -> frozenset[str]:
        """What the program looks at, of the scene and of the seed nouns' work."""
        if self.guesses:
            return fields_read(Learner(Templates(), False, candidate=self.program.candidate))
        return fields_read(self.program)

    @property
    def reads_seed_nouns(self) -> bool:
        return not self.fields_read.isdisjoint(NOUN_FIELDS) and self.recipe.seed_noun_count != 0

    def withheld(self, step: Step) -> list[str]:
        """The pieces that `step` needs, and that were not allowed to run."""
        unused = {"conditions"} if self.recipe.condition in CONDITIONS else set()
        needed = {name for name, piece in pieces_of("learner").items() if step in piece.needed} - unused
        return [name for name in self.pieces if self.untrusted and name in needed]

    def require(self, step: Step) -> None:
        if code := self.withheld(step):
            raise LsrlError(
                f"{self.untrusted} needs the code of its model file {self.model.name} "
                f"(for {', '.join(code)}). That code is saved in run.json and could do anything; "
                "if you trust it, pass --trust-model"
            )

    def design(
        self, classes: WordClasses, sentences: Sequence[Sentence], names: FeatureNames | Roles, limit: int
    ) -> tuple[Design, np.ndarray]:
        """The sentences' parts and features, and which are left out for having over `limit` candidates."""
        self.require("reading")
        with self.model.blamed(), NoSites("candidate and feature templates"):
            space = self.program.space(classes.hear(sentences, self.tagged))
            too_long = space.sizes > limit
            return Design.of(space.without(too_long), self.program.templates, names), too_long


def conditions_of(model: ModelFile) -> dict[str, Condition]:
    added = _learner(model, Templates(), False, model.pieces("learner")).conditions
    for name in added.keys() & CONDITIONS.keys():
        raise LsrlError(f"{model.name}: there is already a condition called '{name}'; rename yours")
    return CONDITIONS | {name: Condition(tuple(feedback)) for name, feedback in added.items()}


def _program(recipe: Recipe, model: ModelFile, condition: Condition, pieces: Mapping[str, Any]) -> Learner:
    own = _learner(model, templates_of(group_names(recipe.features)), recipe.algorithm.probabilistic, pieces)
    return replace(
        own, standing=condition.standing + own.standing, feedback=condition.feedback + own.feedback
    )


def _learner(model: ModelFile, stock: Templates, normalised: bool, pieces: Mapping[str, Any]) -> Learner:
    try:
        return Learner(stock, normalised, **pieces)
    except LsrlError as error:
        raise LsrlError(f"{model.name}: {error}") from None

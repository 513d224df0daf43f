"""The program that a recipe and a model describe, and applying it to sentences."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.run.recipe import Recipe
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.inference.schedule import Schedule
from lsrl_ppl.inference.traces import NoSites
from lsrl_ppl.models.events import conditions as event_conditions
from lsrl_ppl.models.events import features as event_features
from lsrl_ppl.models.events.program import EventLearner
from lsrl_ppl.models.events.remembered import with_remembered
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner import priors
from lsrl_ppl.models.learner.conditions import CONDITIONS, Condition
from lsrl_ppl.models.learner.constraints import Constraint
from lsrl_ppl.models.learner.design import Design, FeatureNames
from lsrl_ppl.models.learner.features import Templates, group_names, templates_of
from lsrl_ppl.models.learner.pieces import any_word, content_word
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.learner.shared import fixed
from lsrl_ppl.models.pieces import Step, pieces_of
from lsrl_ppl.models.trial import NOUN_FIELDS, SCENE_FIELDS, fields_read


@dataclass(frozen=True)
class Assumptions:
    """`pieces` names the learner's pieces that the model sets.

    `untrusted` is the path of the saved run that the model came with, if its code was not allowed to run.
    The program then lacks the pieces that are code, and the steps that need one are refused. Priors are
    saved as numbers, which state them in full only if they are `plain_priors`.
    """

    recipe: Recipe
    model: ModelFile
    program: Any  # a Learner or an EventLearner
    pieces: tuple[str, ...]
    untrusted: str | None = None
    plain_priors: bool = True

    @classmethod
    def of(cls, recipe: Recipe, model: ModelFile) -> Assumptions:
        if recipe.condition not in (conditions := conditions_of(model, recipe.events)):
            if recipe.condition in CONDITIONS:
                raise LsrlError(
                    f"the condition '{recipe.condition}' is an earlier model, so it needs --structure nouns"
                )
            raise unknown_name("condition", recipe.condition, conditions)
        pieces = model.pieces("learner")
        return cls(recipe, model, _program(recipe, model, pieces), tuple(pieces))

    @classmethod
    def without_code(
        cls,
        recipe: Recipe,
        model: ModelFile,
        pieces: Sequence[str],
        data: Mapping[str, Any],
        path: str,
        plain_priors: bool,
    ) -> Assumptions:
        """From the `data` that was saved of some of the model's `pieces`."""
        return cls(recipe, model, _program(recipe, model, data), tuple(pieces), path, plain_priors)

    @property
    def tagged(self) -> bool:
        """Whether the learner is given gold tags as input."""
        return _condition(self.recipe, {}).tagged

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
    def needs_annotation(self) -> bool:
        """Whether training reads anything of a scene that only labels or trees can give."""
        is_told = not self.fields_read.isdisjoint(SCENE_FIELDS - {"animate"})
        return is_told or self.recipe.events or self.tagged or self.guesses

    @property
    def reads_seed_nouns(self) -> bool:
        return not self.fields_read.isdisjoint(NOUN_FIELDS) and self.recipe.seed_noun_count != 0

    @property
    def schedule(self) -> Schedule:
        recipe = self.recipe
        length = recipe.algorithm.epochs_a_stage * recipe.staged
        stages = tuple(template.stage * length for template in self.program.templates.role)
        own, settling = len(self.program.role_features), recipe.algorithm.settling
        return Schedule(recipe.epochs, stages, recipe.averaged, recipe.in_order, own, settling=settling)

    def as_marginal(self) -> Assumptions:
        """The same model, trained by the marginal learner on its usual schedule."""
        usual: Any = {
            "epochs": LEARNERS["marginal"].epochs,
            "staged": True,
            "averaged": True,
            "in_order": False,
        }
        return replace(self, recipe=replace(self.recipe, learner="marginal", **usual))

    def withheld(self, step: Step) -> list[str]:
        """The pieces that `step` needs, and that were not allowed to run."""
        unused = {"conditions"} if self.recipe.condition in CONDITIONS else set()
        needed = {name for name, piece in pieces_of("learner").items() if step in piece.needed} - unused
        needed |= {"structure_prior", "role_prior"} if step == "training" and not self.plain_priors else set()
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
        space, too_long = self.space(classes, sentences, isinstance(names, Roles), limit)
        return self.described(space, self.program.templates, names), too_long

    def space(
        self, classes: WordClasses, sentences: Sequence[Sentence], training: bool, limit: int
    ) -> tuple[Any, np.ndarray]:
        self.require("reading")
        with self.describing():
            heard = classes.hear(sentences, self.tagged, training, self.recipe.memory)
            if self.recipe.events:
                # Only the noun structure reads these, and they take more memory than all else that is heard.
                heard = replace(heard, state_probabilities=heard.state_probabilities[:, :0].copy())
            space = self.program.space(heard)
            too_long = space.sizes - np.bincount(heard.memory.sentence, minlength=len(heard)) > limit
            return space.without(too_long), too_long

    def described(self, space: Any, templates: Templates, names: FeatureNames | Roles) -> Design:
        with self.describing():
            return Design.of(space, templates, names)

    @contextmanager
    def describing(self) -> Iterator[None]:
        """For running the model's `candidate` and feature templates."""
        with self.model.blamed(), NoSites("candidate and feature templates"):
            yield


def with_values[Program: (Learner, EventLearner)](program: Program, values: Mapping[str, Any]) -> Program:
    """With its constraints' latent variables at these `values`, and the stock priors, for reading."""
    standing = (
        tuple(fixed(constraint, values) for constraint in program.standing) if values else program.standing
    )
    return replace(
        program, standing=standing, structure_prior=priors.structure_prior, role_prior=priors.role_prior
    )


def conditions_of(model: ModelFile, events: bool = False) -> list[str]:
    """The names of the structure's conditions, and of the model's own."""
    added = _learner(Learner, model, Templates(), False, model.pieces("learner")).conditions
    for name in added.keys() & CONDITIONS.keys():
        raise LsrlError(f"{model.name}: there is already a condition called '{name}'; rename yours")
    return [*(event_conditions.CONDITIONS if events else CONDITIONS), *added]


def _condition(recipe: Recipe, added: Mapping[str, Sequence[Constraint]]) -> Condition:
    """One whose code was not allowed to run has no constraints."""
    if not recipe.events:
        return CONDITIONS.get(recipe.condition) or Condition(tuple(added.get(recipe.condition, ())))
    if recipe.condition in added:
        return event_conditions.condition_of(recipe.condition, added[recipe.condition])
    return event_conditions.CONDITIONS.get(recipe.condition, event_conditions.EventCondition(()))


def _program(recipe: Recipe, model: ModelFile, pieces: Mapping[str, Any]) -> Learner | EventLearner:
    groups, normalised = group_names(recipe.features), recipe.algorithm.probabilistic
    if not recipe.events:
        own = _learner(Learner, model, templates_of(groups), normalised, pieces)
        condition = _condition(recipe, own.conditions)
        return replace(
            own, standing=condition.standing + own.standing, feedback=condition.feedback + own.feedback
        )
    pieces = {"candidate": any_word if recipe.predicates == "all" else content_word, **pieces}
    stock = event_features.templates_of(groups)
    if recipe.memory:
        known = event_conditions.CONDITIONS.get(recipe.condition)
        stock = with_remembered(stock, detailed=known is not None and known.view == "tied")
    events = _learner(EventLearner, model, stock, normalised, pieces)
    condition = _condition(recipe, events.conditions)
    assert isinstance(condition, event_conditions.EventCondition)
    return replace(
        events,
        standing=condition.standing + event_conditions.for_events(events.standing),
        feedback=condition.feedback + event_conditions.for_events(events.feedback),
        view=condition.view,
    )


def _learner[Program: (Learner, EventLearner)](
    kind: type[Program], model: ModelFile, stock: Templates, normalised: bool, pieces: Mapping[str, Any]
) -> Program:
    try:
        return kind(stock, normalised, **pieces)
    except LsrlError as error:
        raise LsrlError(f"{model.name}: {error}") from None

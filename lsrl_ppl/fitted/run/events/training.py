"""Training under the event structure, on every sentence with its scene."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lsrl_ppl.corpus.files.limits import MAX_SENTENCE_TOKENS
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.assumptions import Assumptions, with_values
from lsrl_ppl.fitted.run.events.spoken_first import SpokenFirst
from lsrl_ppl.fitted.run.latents import first_program, priors_of, settled
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.training_set import TrainingSet, check_compiled, count_skipped
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.events import online
from lsrl_ppl.inference.events.compiled import CompiledEvents, compile_events
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.parity import check_events
from lsrl_ppl.inference.events.updates import Pair, add_gradient, pointwise
from lsrl_ppl.inference.events.work import work_for
from lsrl_ppl.inference.latent.likelihood import EVERY, CorpusLikelihood, Kernel
from lsrl_ppl.models.events.conditions import CONDITIONS
from lsrl_ppl.models.events.scene import MAX_EVENTS, MAX_LABELS, EventScenes
from lsrl_ppl.models.learner.design import BLANK, EventParameters, Parameters
from lsrl_ppl.models.learner.scene import SceneSettings


@dataclass(frozen=True, eq=False)
class EventTraining(TrainingSet):
    def epochs(self, seed: int) -> Iterator[Parameters]:
        return online.train(self.compiled, self.assumptions.recipe.algorithm, self.assumptions.schedule, seed)

    def trained(self, parameters: Parameters, seed: int) -> Trained:
        return Trained(self.classes, self.design.names, parameters, self._words, seed, latents=self.latents)

    def compile(self, program: Any) -> CompiledEvents:
        return compile_events(program, self.design, self.scenes)

    def kernel(self) -> Kernel:
        fit, order = self.reference_fit, np.flatnonzero(self.compiled.usable)
        assert isinstance(fit, EventParameters)
        q = self.compiled.q(fit.evenness)

        def kernel(
            lattice: EventLattice, u: np.ndarray, w: np.ndarray, into: Pair, some: slice = EVERY
        ) -> np.ndarray:
            own, work = order[some].copy(), work_for(lattice, len(q))
            if not self._remembers:
                return add_gradient(lattice, own, (u, w), q, into, work)
            # Left free, the blank row would count once for each template that does not apply.
            w = w.copy()
            w[BLANK] = 0
            values = add_gradient(lattice, own, (u, w), q, into, work)
            into[1][BLANK] = 0
            return values

        return kernel

    def site_likelihood(self) -> CorpusLikelihood:
        joint = self.corpus_likelihood
        return SpokenFirst.of(joint, len(self.design.names.role)) if self._remembers else joint

    def without(self, held_out: np.ndarray) -> EventTraining:
        """The same set, where neither the learners nor the prior's own sites hear the marked sentences."""

        def masked(own: Any) -> EventTraining:
            return replace(own, compiled=replace(own.compiled, usable=own.compiled.usable & ~held_out))

        # Settling may compile the program afresh, and the mask is then lost.
        return masked(settled(masked(self)))

    def observed(self) -> Sequence[np.ndarray]:
        return [value for value in vars(self.scenes).values() if isinstance(value, np.ndarray)]

    @property
    def _remembers(self) -> bool:
        return len(self.compiled.lattice.salience) > 0

    @cached_property
    def _words(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.design.space.heard.text.types, 1)}


def event_training(
    assumptions: Assumptions,
    classes: WordClasses,
    sentences: Sequence[Sentence],
    roles: Roles,
    animate: frozenset[str],
) -> EventTraining:
    program = assumptions.program
    design = assumptions.design(classes, sentences, roles, MAX_SENTENCE_TOKENS)[0].with_unseen(
        program.templates
    )
    remembered = design.space.heard.remembered
    if assumptions.recipe.memory:
        _check_memory(remembered, roles)
    scenes = EventScenes.of(sentences, roles, assumptions.recipe, program.view, animate, remembered)
    if not len(design.role):
        raise LsrlError("no training sentence has both a candidate for its predicate and another word")
    with assumptions.model.blamed():
        priors = priors_of(assumptions, design)
        program = first_program(assumptions, priors)
        compiled = compile_events(program, design, scenes)
        check_compiled(assumptions, classes, compiled)
        if not assumptions.guesses:
            check_events(program, design, compiled, assumptions.recipe.algorithm.probabilistic)
    reasons = {
        f"more than {MAX_EVENTS} events, or {MAX_LABELS} labels in one": scenes.too_large,
        "no reading fits the scene": ~compiled.usable,
    }
    return EventTraining(
        assumptions, classes, design, scenes, compiled, count_skipped(reasons), priors, program
    )


def _check_memory(remembered: Sequence[Mapping[str, int]], roles: Roles) -> None:
    idle = "--memory (`memory`) would have no effect"
    if not any(remembered):
        raise LsrlError(f"{idle}: the learner finds no noun in the utterances before any training sentence")
    if not roles.agent_and_patient:
        raise LsrlError(f"{idle}: it fills an agent or a patient, and the roles are {', '.join(roles)}")


def gold_log_likelihood(
    assumptions: Assumptions, sentences: Sequence[Sentence], peers: Sequence[Trained]
) -> list[np.ndarray]:
    """Of each sentence's gold reading, for each of the `peers`, which share their word classes."""
    design, _ = assumptions.design(peers[0].classes, sentences, peers[0].names, MAX_SENTENCE_TOKENS)
    scenes = EventScenes.of(
        sentences, design.roles, SceneSettings(), "tied", remembered=design.space.heard.remembered
    )
    program = replace(
        with_values(assumptions.program, peers[0].latents or {}),
        feedback=CONDITIONS["gold"].feedback,
        view="tied",
    )
    compiled = compile_events(program, design, scenes)
    values, usable = np.full((len(peers), len(sentences)), -np.inf), np.flatnonzero(compiled.usable)
    for own, trained in zip(values, peers, strict=True):
        own[usable] = pointwise(
            compiled.lattice, usable, trained.parameters.u, trained.parameters.w, scenes.frequencies
        )
    return list(values)

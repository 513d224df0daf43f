"""Training under the noun structure, which lists every structure of a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.assumptions import Assumptions, with_values
from lsrl_ppl.fitted.run.latents import first_program, priors_of
from lsrl_ppl.fitted.run.nouns.verbs import VerbRates
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.selection import examples_of
from lsrl_ppl.fitted.run.training_set import TrainingSet, check_compiled, count_skipped
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.latent.likelihood import EVERY, Kernel
from lsrl_ppl.inference.learner import online
from lsrl_ppl.inference.learner.lattice import Compiled, compile_program
from lsrl_ppl.inference.learner.marginal import marginal_steps
from lsrl_ppl.inference.learner.parity import check_learner
from lsrl_ppl.inference.learner.scoring import work_for
from lsrl_ppl.inference.learner.summed import pointwise
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.models.learner.design import Parameters
from lsrl_ppl.models.learner.scene import Scenes, SceneSettings

# A sentence this long has 31,000 structures.
MAX_TRAINED_CANDIDATES = 16
# Under these each reading fits exactly one scene, so the sum over a scene's readings is its probability.
LIKELIHOODS = ("gold", "full", "set")


@dataclass(frozen=True, eq=False)
class NounTraining(TrainingSet):
    """A sentence is an example once for each of its verbs, and `same_as` gives each example's first."""

    same_as: list[int]

    def epochs(self, seed: int) -> Iterator[Parameters]:
        return online.train(self.compiled, self.assumptions.recipe.algorithm, self.assumptions.schedule, seed)

    def trained(self, parameters: Parameters, seed: int) -> Trained:
        chosen = online.predicates_in_training(self.compiled, parameters)
        verbs = VerbRates.of(self.design.space, chosen, self.compiled.usable, self.same_as)
        return Trained(self.classes, self.design.names, parameters, verbs.words, seed, verbs, self.latents)

    def compile(self, program: Any) -> Compiled:
        return compile_program(program, self.design, self.scenes)

    def kernel(self) -> Kernel:
        order = np.flatnonzero(self.compiled.usable)
        ones = np.ones_like(self.compiled.sites.u.mean), np.ones_like(self.compiled.sites.w.mean)
        return lambda lattice, u, w, into, some=EVERY: marginal_steps(
            lattice, order[some].copy(), u, w, into, *ones, work_for(lattice)
        )

    @property
    def shown(self) -> np.ndarray | None:
        """The count of each label in each example's scene, if the feedback reads any."""
        read = self.assumptions.fields_read
        if not read.isdisjoint({"labels", "head_role", "span_role"}):
            return self.scenes.labels.numpy()
        return self.scenes.superset.numpy() if "superset" in read else None

    @property
    def is_likelihood(self) -> bool:
        """Whether the feedback's score of a sentence is the probability of what was observed."""
        return any(self.assumptions.program.feedback == CONDITIONS[name].feedback for name in LIKELIHOODS)

    def observed(self) -> Sequence[np.ndarray]:
        lattice = compile_program(replace(self.program, standing=()), self.design, self.scenes).lattice
        return lattice.feedback, lattice.labelings, lattice.bonus


def noun_training(
    assumptions: Assumptions,
    classes: WordClasses,
    sentences: Sequence[Sentence],
    roles: Roles,
    animate: frozenset[str],
) -> NounTraining:
    program, examples = assumptions.program, examples_of(sentences, assumptions.recipe.whole_sentences)
    scenes, heard = (
        Scenes.of(examples, roles, assumptions.recipe, animate),
        [sentence for sentence, _ in examples],
    )
    design, long = assumptions.design(classes, heard, roles, MAX_TRAINED_CANDIDATES)
    design, short = design.with_unseen(program.templates), (design.space.sizes < 2) & ~long
    if (long | short).all():
        raise LsrlError(
            "no training sentence has the two candidate words that a predicate and an argument need"
        )
    with assumptions.model.blamed():
        priors = priors_of(assumptions, design)
        program = first_program(assumptions, priors)
        compiled = compile_program(program, design, None if assumptions.guesses else scenes)
        check_compiled(assumptions, classes, compiled)
        if not assumptions.guesses:
            check_learner(program, design, scenes, compiled, assumptions.recipe.algorithm.probabilistic)
    reasons = {
        "fewer than two candidate words": short,
        f"more than {MAX_TRAINED_CANDIDATES} candidate words": long,
        "standing constraints allow no structure": np.diff(compiled.lattice.structure_start) == 0,
        "feedback allows no structure": ~(compiled.usable | assumptions.guesses),
    }
    first: dict[int, int] = {}
    same_as = [first.setdefault(id(sentence), number) for number, sentence in enumerate(heard)]
    return NounTraining(
        assumptions, classes, design, scenes, compiled, count_skipped(reasons), priors, program, same_as
    )


def gold_log_likelihood(
    assumptions: Assumptions, sentences: Sequence[Sentence], peers: Sequence[Trained]
) -> list[np.ndarray]:
    """Of each one-verb sentence's gold reading, for each of the `peers`, which share their word classes."""
    design, _ = assumptions.design(peers[0].classes, sentences, peers[0].names, MAX_TRAINED_CANDIDATES)
    scenes = Scenes.of(examples_of(sentences, False), design.roles, SceneSettings(), frozenset())
    lattice = compile_program(
        replace(
            with_values(assumptions.program, peers[0].latents or {}), feedback=CONDITIONS["gold"].feedback
        ),
        design,
        scenes,
    ).lattice
    return [pointwise(lattice, trained.parameters) for trained in peers]

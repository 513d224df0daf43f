"""Training sentences made ready for learning. Everything here is shared by the runs of one HMM."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.selection import Example
from lsrl_ppl.fitted.run.verbs import VerbRates
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.learner import online
from lsrl_ppl.inference.learner.lattice import Compiled, compile_program
from lsrl_ppl.inference.learner.parity import check_learner
from lsrl_ppl.models.learner.design import Design, Parameters
from lsrl_ppl.models.learner.scene import Scenes

# Training lists every structure. A sentence this long has 31,000.
MAX_TRAINED_CANDIDATES = 16


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`skipped` counts the examples that teach nothing, by reason."""

    assumptions: Assumptions
    classes: WordClasses
    design: Design
    scenes: Scenes
    compiled: Compiled
    same_as: list[int]
    skipped: dict[str, int]

    @classmethod
    def of(
        cls,
        assumptions: Assumptions,
        classes: WordClasses,
        examples: Sequence[Example],
        roles: Roles,
        animate: frozenset[str],
    ) -> "TrainingSet":
        assumptions.require("training")
        program, sentences = assumptions.program, [sentence for sentence, _ in examples]
        scenes = Scenes.of(examples, roles, assumptions.recipe, animate)
        design, long = assumptions.design(classes, sentences, roles, MAX_TRAINED_CANDIDATES)
        design, short = design.with_unseen(program.templates), (design.space.sizes < 2) & ~long
        if (long | short).all():
            raise LsrlError(
                "no training sentence has the two candidate words that a predicate and an argument need"
            )
        with assumptions.model.blamed():
            compiled = compile_program(program, design, None if assumptions.guesses else scenes)
        if not assumptions.guesses and not compiled.usable.any():
            names = dict.fromkeys(factor.name.split("/")[1] for factor in compiled.sites.factors)
            nouns = "" if classes.nouns.any() else "; the seed nouns mark no HMM state as a noun state"
            raise LsrlError(
                f"the constraints ({', '.join(names)}) leave no training sentence a reading{nouns}"
            )
        for factor in compiled.sites.factors:
            # Reading new sentences goes by this field, and runs the program only if it is set.
            if factor.standing and not program.standing:
                raise LsrlError(
                    f"factor '{factor.name}' would not apply at test; list its constraint under `standing`"
                )
        if not assumptions.guesses:
            with assumptions.model.blamed():
                check_learner(program, design, scenes, compiled, assumptions.recipe.algorithm.probabilistic)
        barred = (np.diff(compiled.lattice.structure_start) == 0) & ~(long | short)
        reasons = {
            "fewer than two candidate words": short,
            f"more than {MAX_TRAINED_CANDIDATES} candidate words": long,
            "standing constraints allow no structure": barred,
            "feedback allows no structure": ~(compiled.usable | long | short | barred | assumptions.guesses),
        }
        first: dict[int, int] = {}
        same_as = [first.setdefault(id(sentence), number) for number, sentence in enumerate(sentences)]
        skipped = {reason: int(which.sum()) for reason, which in reasons.items() if which.any()}
        return cls(assumptions, classes, design, scenes, compiled, same_as, skipped)

    def epochs(self, seed: int) -> Iterator[Parameters]:
        """The weights after each epoch."""
        recipe = self.assumptions.recipe
        stages = tuple(template.stage * recipe.staged for template in self.assumptions.program.templates.role)
        schedule = online.Schedule(recipe.epochs, stages, recipe.averaged, recipe.in_order)
        return online.train(self.compiled, recipe.algorithm, schedule, seed)

    def trained(self, parameters: Parameters, seed: int) -> Trained:
        chosen = online.predicates_in_training(self.compiled, parameters)
        verbs = VerbRates.of(self.design.space, chosen, self.compiled.usable, self.same_as)
        return Trained(self.classes, self.design.names, parameters, verbs, seed)

    def learn(self, seed: int) -> Trained:
        return self.trained(deque(self.epochs(seed), maxlen=1)[0], seed)

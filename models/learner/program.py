"""Latent BabySRL (the chapter's section 4), as a Pyro program.

A sentence has a hidden structure h, one predicate and one to four arguments among its content words,
scored by the weights u. Each argument has a role, scored by the weights w. Standing constraints are
part of the learner and always apply. Feedback constraints apply only when there is a scene.

A sentence's log-likelihood is log Z(standing and feedback) - log Z(standing). The perceptrons take
maxima of the same program's raw scores, so for them the two choices are not `normalised`.
"""

from dataclasses import replace

import pyro
import torch
from pyro.contrib.autoname import scope

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.learner.constraints import Constraint
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.distributions import RoleChoice, Structures
from lsrl_ppl.models.learner.heard import Heard
from lsrl_ppl.models.learner.pieces import LearnerPieces
from lsrl_ppl.models.learner.priors import Weights
from lsrl_ppl.models.learner.reading import Reading
from lsrl_ppl.models.learner.scene import Scenes
from lsrl_ppl.models.learner.shared import Shared
from lsrl_ppl.models.learner.space import Space

ENUMERATE = {"enumerate": "parallel"}
WeightValues = tuple[torch.Tensor, torch.Tensor]


class Learner(LearnerPieces):
    """The program. A condition supplies its constraints, and a model file adds to or replaces its pieces."""

    def __call__(self, design: Design, sentences: torch.Tensor, scenes: Scenes | None = None) -> WeightValues:
        u = self.structure_prior(Weights(design.names.structure, by_role=False))
        w = self.role_prior(Weights(design.names.role, by_role=True, roles=design.roles))
        with pyro.plate("sentences", len(sentences), dim=-1):
            h = pyro.sample(
                "structure", Structures(u, design, sentences, self.normalised), infer=dict(ENUMERATE)
            )
            predicate, arguments = design.space.parts(sentences, h)
            y = [
                pyro.sample(
                    f"roles_{slot}",
                    RoleChoice(w, design, arguments[slot], self.normalised),
                    infer=dict(ENUMERATE),
                )
                for slot in range(design.space.slots)
            ]
            reading = Reading.of(design, sentences, predicate, arguments, y)
            apply_constraints("standing", self.standing, reading)
            if scenes is not None:
                apply_constraints("feedback", self.feedback, replace(reading, scenes=scenes))
        return u, w

    def glance(self, design: Design) -> WeightValues:
        """Run on one sentence, which is enough to meet every site that all sentences share."""
        return self(design, torch.from_numpy(design.space.sizes.argmax(keepdims=True)))

    def space(self, heard: Heard) -> Space:
        """The support of `structure`."""
        return Space(heard, self.candidates(heard).nonzero()[:, 0].numpy(), self.max_arguments)


def apply_constraints(
    kind: str,
    constraints: tuple[Constraint, ...],
    reading: Reading,
    shared: dict[str, torch.Tensor] | None = None,
) -> None:
    """Run constraints, naming their factors `kind/constraint/site`. `shared` has their latent variables."""
    shared = {} if shared is None else shared
    names = [getattr(constraint, "__name__", "constraint") for constraint in constraints]
    for place, (name, constraint) in enumerate(zip(names, constraints, strict=True)):
        with (
            scope(prefix=kind),
            scope(prefix=f"{name}_{place}" if name in names[:place] else name),
            pyro.poutine.trace() as own,
            Shared(kind, shared),
        ):
            returned = constraint(reading)
        if callable(returned):
            raise LsrlError(f"'{name}' makes a constraint, so call it in the list: {name}()")
        if returned is not None or (len(reading.arguments) and not own.trace.nodes):
            fault = "adds no factor" if returned is None else "returned a value"
            raise LsrlError(f"constraint '{name}' {fault}; it should call pyro.factor or require")

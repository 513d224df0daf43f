"""The event structure, as a Pyro program.

Each candidate word is a predicate or not, by the weights u. For each predicate, each other word has one
role or none, by the weights w. A noun that is remembered from earlier utterances is one more word, which
can have a role but be no predicate. In training the learner also observes the scene, a list of events in
which the predicates' roles are mixed with distractors. It learns their distribution as well:
the roles' frequencies in the scenes, or all roles evenly, or some mixture of the two.

A sentence's log-likelihood is log Z(standing, feedback and scene) - log Z(standing). The perceptrons take
maxima of the same program's raw scores, so for them the choices are not `normalised`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyro
import pyro.distributions as dist
import torch
from pyro.contrib.autoname import scope

from lsrl_ppl.models.events.distributions import IsPredicate, RoleOrNone, Scene
from lsrl_ppl.models.events.reading import EventReading
from lsrl_ppl.models.events.scene import EventScenes, View
from lsrl_ppl.models.events.space import EventSpace, Turn
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.heard import Heard
from lsrl_ppl.models.learner.pieces import LearnerPieces
from lsrl_ppl.models.learner.priors import Weights
from lsrl_ppl.models.learner.program import ENUMERATE, WeightValues, apply_constraints


@dataclass(frozen=True, kw_only=True)
class EventLearner(LearnerPieces):
    """The program. A condition supplies its constraints, and its `view` of the scene."""

    view: View = "superset"

    def __call__(
        self,
        design: Design,
        sentences: torch.Tensor,
        turns: Sequence[Turn],
        scenes: EventScenes | None = None,
    ) -> WeightValues:
        u = self.structure_prior(Weights(design.names.structure, by_role=False))
        w = self.role_prior(Weights(design.names.role, by_role=True, roles=design.roles.or_none()))
        evenness = pyro.sample("evenness", dist.Uniform(0.0, 1.0))
        with pyro.plate("sentences", len(sentences), dim=-1):
            readings, shared = [], dict[str, torch.Tensor]()
            for number, turn in enumerate(turns):
                with scope(prefix=f"candidate_{number}"):
                    choice = IsPredicate(u, design, turn.candidate, self.normalised)
                    is_predicate = pyro.sample("predicate", choice, infer=dict(ENUMERATE))
                    roles = [
                        pyro.sample(
                            f"role_{slot}",
                            RoleOrNone(u, w, design, part, is_predicate, self.normalised),
                            infer=dict(ENUMERATE),
                        )
                        for slot, part in enumerate(turn.parts)
                    ]
                    readings.append(EventReading.of_turn(design, sentences, turn, is_predicate, roles))
                    with pyro.poutine.mask(mask=readings[-1].is_predicate):
                        apply_constraints("standing", self.standing, readings[-1], shared)
                        if scenes is not None:
                            apply_constraints("feedback", self.feedback, replace(readings[-1], scenes=scenes))
            if scenes is not None:
                pyro.sample(
                    "scene", Scene(readings, scenes.distractors(evenness), scenes), obs=torch.empty(0)
                )
        return u, w

    def glance(self, design: Design) -> WeightValues:
        """Run on one pair of words, which is enough to meet every site that all sentences share."""
        candidate, pair = torch.from_numpy(design.space.part_table[0][:1]), torch.zeros(1, dtype=torch.long)
        return self(
            design, torch.from_numpy(design.space.sentence_of[candidate.numpy()]), [Turn(candidate, [pair])]
        )

    def space(self, heard: Heard) -> EventSpace:
        every = heard.tokens
        candidates = every.is_word & ~every.is_remembered & self.candidates(heard)
        words = every.is_word.nonzero()[:, 0].numpy()
        # Each sentence's remembered nouns follow its own words.
        words = words[heard.sentence_of[words].argsort(kind="stable")]
        return EventSpace(heard, words, candidates.nonzero()[:, 0].numpy())

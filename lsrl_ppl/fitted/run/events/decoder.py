"""Reading sentences under the event structure."""

from typing import Any

import numpy as np
from scipy.special import expit

from lsrl_ppl.corpus.files.limits import MAX_SENTENCE_TOKENS
from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.inference.events.compiled import for_reading
from lsrl_ppl.inference.events.decode import DecodedEvents, decode, guess
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction
from lsrl_ppl.models.learner.scene import NO_ROLE


class EventDecoder(Decoder):
    limit = MAX_SENTENCE_TOKENS

    def constrain(self, program: Any) -> EventLattice:
        return for_reading(program, self.design, bool(program.standing))

    def decode(self, trained: Trained) -> DecodedEvents:
        if self.assumptions.guesses:
            return guess(self.prepare(trained), len(self.design.roles), trained.seed)
        return decode(self.prepare(trained), self.assumptions.recipe.algorithm, trained.parameters)

    def merits(self, decoded: DecodedEvents) -> np.ndarray:
        return decoded.log_odds

    def predicates(self, decoded: DecodedEvents, trained: Trained) -> np.ndarray:
        return np.flatnonzero(decoded.log_odds > 0)

    def predictions(self, decoded: DecodedEvents, chosen: np.ndarray) -> list[Prediction]:
        space, names = self.space, self.design.roles.names
        position, (owner, token) = space.heard.columns["position"].numpy(), space.part_table
        parts = np.flatnonzero((decoded.roles != NO_ROLE) & np.isin(owner, chosen))
        stated, chances = np.full(len(chosen), None), np.full(len(parts), None)
        if decoded.chances is not None:
            stated, chances = (
                expit(decoded.log_odds[chosen]).round(4),
                decoded.chances[parts].clip(max=1).round(4),
            )
        roles = map(names.__getitem__, decoded.roles[parts].tolist())
        arguments = tuple(map(LabelledArgument, position[token[parts]].tolist(), roles, chances.tolist()))
        starts, ends = (np.searchsorted(owner[parts], chosen, side).tolist() for side in ("left", "right"))
        own = (arguments[start:end] for start, end in zip(starts, ends, strict=True))
        return list(map(Prediction, position[space.candidates[chosen]].tolist(), own, stated.tolist()))

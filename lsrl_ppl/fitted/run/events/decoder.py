"""Reading sentences under the event structure."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from lsrl_ppl.corpus.files.limits import MAX_SENTENCE_TOKENS
from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.inference.events.compiled import for_reading
from lsrl_ppl.inference.events.decode import DecodedEvents, decode, guess
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.metrics.roles import ImplicitArgument, LabelledArgument, Prediction
from lsrl_ppl.models.events.space import EventSpace
from lsrl_ppl.models.learner.design import Design, FeatureNames
from lsrl_ppl.models.learner.features import Templates
from lsrl_ppl.models.learner.scene import NO_ROLE

# Sums of weights in single precision are well within this of the decoder's own.
ROUNDING = 0.01


class EventDecoder(Decoder):
    limit = MAX_SENTENCE_TOKENS

    def described(self, space: EventSpace, names: FeatureNames) -> Design:
        """A predicate's log odds are at most its own score, since the stock constraints are all penalties.

        So most candidates need no pairs. Only Algorithm 1 lets the roles' scores make a predicate.
        """
        assumptions, templates = self.assumptions, self.assumptions.program.templates
        is_bounded = assumptions.recipe.algorithm.learns_structure and "standing" not in assumptions.pieces
        if self.only and is_bounded and not assumptions.guesses:
            rows = assumptions.described(space, Templates(predicate=templates.predicate), names).predicate
            scores = self.only.parameters.u.take(rows.numpy()).sum(1)
            space = replace(space, candidates=space.candidates[scores > -ROUNDING])
        return assumptions.described(space, templates, names)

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
        space, heard, (owner, token) = self.space, self.space.heard, self.space.part_table
        position, word, recency = (heard.columns[name].numpy() for name in ("position", "word", "recency"))
        given = (decoded.roles != NO_ROLE) & np.isin(owner, chosen)

        def dealt(parts: np.ndarray, kind: Any, first: Iterable[Any], *more: Iterable[Any]) -> Iterator[Any]:
            """The arguments of these pairs, a tuple for each chosen candidate."""
            roles = map(self.design.roles.names.__getitem__, decoded.roles[parts].tolist())
            stated = [] if decoded.chances is None else [decoded.chances[parts].clip(max=1).round(4).tolist()]
            arguments = tuple(map(kind, first, roles, *more, *stated, strict=True))
            starts, ends = (
                np.searchsorted(owner[parts], chosen, side).tolist() for side in ("left", "right")
            )
            return (arguments[start:end] for start, end in zip(starts, ends, strict=True))

        said, unsaid = (
            np.flatnonzero(given & mask) for mask in (token < heard.spoken, token >= heard.spoken)
        )
        nouns = map(heard.names.__getitem__, word[token[unsaid]].tolist())
        stated = (
            np.full(len(chosen), None)
            if decoded.chances is None
            else expit(decoded.log_odds[chosen]).round(4)
        )
        return list(
            map(
                Prediction,
                position[space.candidates[chosen]].tolist(),
                dealt(said, LabelledArgument, position[token[said]].tolist()),
                stated.tolist(),
                dealt(unsaid, ImplicitArgument, nouns, recency[token[unsaid]].tolist()),
                strict=True,
            )
        )

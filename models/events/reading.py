"""What a constraint sees under the event structure: one candidate, taken as a predicate, and its roles."""

from dataclasses import dataclass
from typing import Any

import pyro
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.events.space import Turn
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.heard import Token
from lsrl_ppl.models.learner.reading import Argument, Reading


class EveryWord(tuple[Argument, ...]):
    """A slot for each other word, which is empty where the word has no role."""

    def __getitem__(self, _: Any) -> Any:
        raise LsrlError(
            "under the event structure every word has a slot, so there is no first or second argument; "
            "loop over reading.arguments, and use argument.position"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class EventReading(Reading):
    """Its factors count only where it `is_predicate`."""

    is_predicate: torch.Tensor

    @classmethod
    def of_turn(
        cls,
        design: Design,
        sentence: torch.Tensor,
        turn: Turn,
        is_predicate: torch.Tensor,
        labels: list[torch.Tensor],
    ) -> EventReading:
        space, heard, roles = design.space, design.space.heard, design.roles
        tokens = space.argument_parts.argument.index
        arguments = EveryWord(
            Argument(heard, tokens[part].masked_fill(label >= len(roles), heard.edge), label, roles)
            for part, label in zip(turn.parts, labels, strict=True)
        )
        present = sum((argument.present for argument in arguments), torch.zeros_like(sentence))
        count = pyro.deterministic("count", present, event_dim=0)
        predicate = Token(heard, space.predicate_parts.predicate.index[turn.candidate])
        return cls(heard, roles, sentence, predicate, count, arguments, is_predicate=is_predicate == 1)

    def first_of_several_has(self, role: str) -> torch.Tensor:
        """Whether the first of the HMM's nouns has the role, if another noun follows it."""
        nouns = self.tokens.is_noun
        first = nouns & ~self.tokens.last_before(nouns).is_noun & self.tokens.first_after(nouns).is_noun
        found = (argument[first] & argument.has_role(role) for argument in self.arguments)
        return sum(found, torch.zeros_like(self.sentence))

"""What a constraint sees: a candidate reading of a sentence, that is, a structure and its roles.

Every attribute is a tensor over all the readings under consideration, so a constraint uses `&`, `|`
and `~` in place of `and`, `or` and `if`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.heard import Heard, Situated, Token
from lsrl_ppl.models.learner.scene import NO_ROLE
from lsrl_ppl.models.learner.space import SLOTS


@dataclass(frozen=True, eq=False)
class Argument(Token):
    """One of a reading's four argument slots: a token with a role. Later slots may be empty."""

    label: torch.Tensor
    roles: Roles

    @cached_property
    def present(self) -> torch.Tensor:
        return self.index != self.heard.edge

    @cached_property
    def role(self) -> torch.Tensor:
        """The role's number among `roles`, or NO_ROLE in an empty slot."""
        return torch.where(self.present, self.label, NO_ROLE)

    def has_role(self, *roles: str) -> torch.Tensor:
        return (
            torch.isin(self.label, torch.tensor([self.roles.number(role) for role in roles])) & self.present
        )


@dataclass(frozen=True, eq=False)
class Reading(Situated):
    """`sentence` numbers the sentence, and its `count` arguments come in sentence order."""

    heard: Heard
    roles: Roles
    sentence: torch.Tensor
    predicate: Token
    count: torch.Tensor
    arguments: tuple[Argument, ...]
    scenes: Any = None

    @classmethod
    def of(
        cls,
        design: Design,
        sentence: torch.Tensor,
        predicate: torch.Tensor,
        parts: list[torch.Tensor],
        labels: list[torch.Tensor],
    ) -> Reading:
        space, heard, tokens = design.space, design.space.heard, design.space.argument_parts.argument.index
        labels = labels + [torch.zeros((), dtype=torch.long)] * (SLOTS - len(labels))
        arguments = tuple(
            Argument(heard, tokens.take(part).masked_fill_(part < 0, heard.edge), label, design.roles)
            for part, label in zip(parts, labels, strict=True)
        )
        verb = Token(heard, space.predicate_parts.predicate.index.take(predicate))
        return cls(
            heard, design.roles, sentence, verb, space.predicate_parts.count.take(predicate), arguments
        )

    @property
    def tokens(self) -> Token:
        """Every token of every sentence, to make the `values` that the next two methods take."""
        return self.heard.tokens

    def in_sentence(self, values: torch.Tensor) -> torch.Tensor:
        """The sum of `values` over the reading's sentence."""
        return self.heard.total(values).take(self.sentence)

    def in_arguments(self, values: torch.Tensor) -> torch.Tensor:
        """The sum of `values` over the reading's arguments."""
        values = values.long() if values.dtype == torch.bool else values
        return sum((argument[values] for argument in self.arguments), values.new_zeros(()))

    def disagreements(self, marked: torch.Tensor) -> torch.Tensor:
        """How many tokens are marked but are not arguments, or the reverse. A mark may be a probability."""
        return self.in_sentence(marked) + self.count - 2 * self.in_arguments(marked)

    def first_of_several_has(self, role: str) -> torch.Tensor:
        return self.arguments[0].has_role(role) & (self.count > 1)

    @property
    def scene(self) -> Any:
        if self.scenes is None:
            raise LsrlError(
                "a standing constraint also applies at test, "
                "so it cannot see the scene; list it under `feedback`"
            )
        return self.scenes

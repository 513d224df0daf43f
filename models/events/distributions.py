"""The event program's distributions. They hold what defines them, and compute only when asked."""

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from math import factorial, lgamma

import numpy as np
import torch
from pyro.distributions import constraints

from lsrl_ppl.models.distribution import Transparent
from lsrl_ppl.models.events.reading import EventReading
from lsrl_ppl.models.events.remembered import salience
from lsrl_ppl.models.events.scene import EventScenes
from lsrl_ppl.models.events.space import ABSENT
from lsrl_ppl.models.learner.design import Design, linear_scores
from lsrl_ppl.models.learner.distributions import LogLinear

# Before any learning most words have no role. This is the log odds of that against any one role.
NO_ROLE_BIAS = 3.5


class IsPredicate(LogLinear):
    """Whether each candidate in `rows` is a predicate, with log odds u . features."""

    @cached_property
    def scores(self) -> torch.Tensor:  # type: ignore[override]
        odds = linear_scores(self.weights, self.design.predicate[self.rows])
        return torch.stack([torch.zeros_like(odds), odds.masked_fill(self.rows == ABSENT, -torch.inf)], -1)


class RoleOrNone(LogLinear):
    """Over the roles of the pairs in `rows`, then no role. Only a predicate's words can have one.

    w scores each choice, and u adds to all but the last. Scores are measured from that of no role.
    A remembered noun's `salience` is added to its scores.
    """

    def __init__(
        self,
        u: torch.Tensor,
        w: torch.Tensor,
        design: Design,
        rows: torch.Tensor,
        is_predicate: torch.Tensor,
        normalised: bool,
    ) -> None:
        super().__init__(w, design, torch.where(is_predicate == 1, rows, ABSENT), normalised)
        self.u = u

    @cached_property
    def scores(self) -> torch.Tensor:  # type: ignore[override]
        by_role = linear_scores(self.weights, self.design.role[self.rows])
        any_role = linear_scores(self.u, self.design.argument[self.rows]) - by_role[..., -1] - NO_ROLE_BIAS
        odds = by_role[..., :-1] + any_role[..., None] + self._salience
        return torch.nn.functional.pad(odds.masked_fill(self.rows[..., None] == ABSENT, -torch.inf), (0, 1))

    @property
    def _salience(self) -> torch.Tensor:
        space = self.design.space
        nouns = torch.from_numpy(salience(space.heard, self.design.roles))
        noun = space.argument_parts.argument.index[self.rows] - space.heard.spoken
        return torch.nn.functional.pad(nouns, (0, 0, 0, 1))[noun.clamp(min=-1)]


class Scene(Transparent):
    """The probability of each row's scene, given the `readings` of its candidates.

    Each predicate describes one event, and the events come in random order. Any others are neighbours',
    whose number is Poisson. An event of K labels holds its predicate's m roles in random places, and
    distractors drawn from `q` in the rest.
    """

    support = constraints.real_vector

    def __init__(self, readings: Sequence[EventReading], q: torch.Tensor, scenes: EventScenes) -> None:
        self.readings, self.q, self.scenes, self.rows = readings, q, scenes, readings[0].sentence
        shapes = [reading.count.shape for reading in readings] + [r.is_predicate.shape for r in readings]
        super().__init__(torch.Size(np.broadcast_shapes(*shapes)), torch.Size([0]), validate_args=False)

    def log_prob(self, value: torch.Tensor) -> torch.Tensor:
        rows = range(len(self.rows))
        chance = torch.stack([self._scene(row).expand(self.batch_shape)[..., row] for row in rows], -1)
        # The inner `where` keeps the gradient of an impossible reading from being NaN.
        return torch.where(chance > 0, chance.where(chance > 0, 1).log(), -torch.inf).float()

    def _scene(self, row: int) -> torch.Tensor:
        """The sum over the ways to give each event a predicate of its own, or else to a neighbour."""
        events, total = self.scenes.events(int(self.rows[row])), torch.zeros((), dtype=torch.float64)
        predicates = sum(reading.is_predicate.long() for reading in self.readings)
        chances = {(e, r): self._event(e, r) * r.is_predicate for e in events for r in self.readings}
        for owners in set(permutations([*self.readings, *[None] * len(events)], len(events))):
            chance = torch.as_tensor(predicates == len(events) - owners.count(None)).double()
            for event, reading in zip(events, owners, strict=True):
                chance = chance * (chances[event, reading] if reading else np.exp(self.scenes.stray[event]))
            total = total + chance
        return total / factorial(len(events))

    def _event(self, event: int, reading: EventReading) -> torch.Tensor:
        """(K - m)! / K!, times the ways to place the roles on equal labels, times q of each label left."""
        scenes, count = self.scenes, reading.count
        places = range(*scenes.label_start[event : event + 2])
        chance = (torch.lgamma((len(places) - count).clamp(min=0) + 1.0) - lgamma(len(places) + 1)).exp()
        chance = chance.double() * ((count == len(places)) | bool(scenes.padded[event]))
        if len(scenes.tied):
            for place in places:
                tokens = torch.from_numpy(scenes.tied[slice(*scenes.tied_start[place : place + 2])])
                role = int(scenes.labels[place])
                chance = chance * (
                    sum(torch.isin(a.index, tokens) & (a.role == role) for a in reading.arguments) == 1
                )
            return chance
        shown = np.bincount(scenes.labels[places], minlength=len(self.q))
        explained = torch.zeros((), dtype=torch.long)
        for role in np.flatnonzero(shown).tolist():
            used = sum((a.role == role for a in reading.arguments), torch.zeros((), dtype=torch.long))
            for place in range(shown[role]):
                chance = chance * torch.where(used > place, shown[role] - place, self.q[role].double())
            explained = explained + used.clamp(max=shown[role])
        return chance * (explained == count)

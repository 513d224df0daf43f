"""The learner program's own distributions. They hold what defines them, and compute only when asked.

That lets fast inference run the program over a whole corpus and read each site from the trace.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from pyro.distributions import constraints

from lsrl_ppl.models.distribution import Transparent
from lsrl_ppl.models.learner.design import Design, linear_scores
from lsrl_ppl.models.learner.reading import Reading


class LogLinear(Transparent):
    """A choice whose log-weight is linear in `weights`: a softmax if `normalised`, else the raw score."""

    has_enumerate_support = True
    support = constraints.nonnegative_integer
    scores: torch.Tensor

    def __init__(self, weights: torch.Tensor, design: Design, rows: torch.Tensor, normalised: bool) -> None:
        self.weights, self.design, self.rows, self.normalised = weights, design, rows, normalised
        super().__init__(rows.shape, validate_args=False)

    def log_prob(self, value: torch.Tensor) -> torch.Tensor:
        scores = self.scores.log_softmax(-1) if self.normalised else self.scores
        value, scores = torch.broadcast_tensors(value[..., None], scores)
        return scores.gather(-1, value[..., :1]).squeeze(-1)

    def sample(self, sample_shape: Sequence[int] = ()) -> torch.Tensor:
        return torch.distributions.Categorical(logits=self.scores).sample(torch.Size(sample_shape))

    def enumerate_support(self, expand: bool = True) -> torch.Tensor:
        values = torch.arange(self.scores.shape[-1]).view(-1, *[1] * len(self.batch_shape))
        return values.expand(-1, *self.batch_shape) if expand else values


class Structures(LogLinear):
    """Over the structures h of the sentences in `rows`, scored by u . features(x, h)."""

    @cached_property
    def scores(self) -> torch.Tensor:  # type: ignore[override]
        space = self.design.space
        counts = torch.from_numpy(space.structure_counts)[self.rows, None]
        structure = torch.arange(int(counts.max()))
        predicate, arguments = space.parts(self.rows[..., None], structure)
        scores = linear_scores(self.weights, self.design.predicate[predicate])
        for part in arguments:
            scores = scores + linear_scores(self.weights, self.design.argument[part]) * (part >= 0)
        return scores.masked_fill(structure >= counts, -torch.inf)


class RoleChoice(LogLinear):
    """Over the roles y of the argument parts in `rows`, scored by w . features(x, h, y)."""

    @cached_property
    def scores(self) -> torch.Tensor:  # type: ignore[override]
        # An empty slot has one value, so that it adds nothing to sums or maxima.
        empty = torch.eye(len(self.design.roles), dtype=self.weights.dtype)[0].log()
        return torch.where(
            self.rows[..., None] >= 0, linear_scores(self.weights, self.design.role[self.rows]), empty
        )


class RoleLimit(Transparent):
    """A hard factor that allows each role at most `limits[..., role]` times in a reading."""

    support = constraints.real_vector

    def __init__(self, reading: Reading, limits: torch.Tensor) -> None:
        self.arguments, self.limits = list(reading.arguments), limits
        shapes = [
            reading.sentence.shape,
            *(each.shape for a in self.arguments for each in (a.index, a.label)),
        ]
        super().__init__(torch.Size(np.broadcast_shapes(*shapes)), torch.Size([0]), validate_args=False)

    def log_prob(self, value: torch.Tensor) -> torch.Tensor:
        allowed = torch.ones((), dtype=torch.bool)
        for slot, argument in enumerate(self.arguments):
            uses = sum(
                (earlier.role == argument.role).to(torch.int8) for earlier in self.arguments[: slot + 1]
            )
            role, limits = torch.broadcast_tensors(argument.role.clamp(min=0)[..., None], self.limits)
            allowed = allowed & (~argument.present | (uses <= limits.gather(-1, role[..., :1]).squeeze(-1)))
        return allowed.float().log().expand(self.batch_shape)

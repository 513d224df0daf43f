"""The guide of a standard Normal site. Nearly all of a program's numbers are in such sites.

With millions of them, each of torch's passes takes a tenth as long as the likelihood, so these are fused.
"""

from typing import Any

import numpy as np
import torch

from lsrl_ppl.compiling import compiled

# The places at which a draw's noise may begin. It is far more than there are steps.
WINDOWS = 1 << 20


class StandardGuide:
    """Normal(start + unit * shift, exp(log_scale)), for the parameters `shift` and `log_scale`."""

    def __init__(self, start: torch.Tensor, unit: torch.Tensor) -> None:
        self.start, self.unit = _flat(start), _flat(unit.to(start.dtype).expand_as(start))
        # Drawing noise is slow, so each step takes a window on the same, where each number meets new noise.
        self.noise = torch.randn(start.numel() + WINDOWS, dtype=start.dtype).numpy()

    def draw(self, shift: torch.Tensor, log_scale: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """A draw, and the guide's KL divergence from the standard Normal."""
        first = int(torch.randint(WINDOWS, ()))
        return _Drawn.apply(shift, log_scale, self.start, self.unit, self.noise[first:][: len(self.start)])


class _Drawn(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, shift: torch.Tensor, log_scale: torch.Tensor, *fixed: np.ndarray
    ) -> tuple[torch.Tensor, torch.Tensor]:
        ctx.given = _flat(shift), _flat(log_scale.exp()), *fixed
        draw = shift.new_empty(shift.shape)
        return draw, torch.tensor(_forward(*ctx.given, _flat(log_scale), _flat(draw)), dtype=torch.float64)

    @staticmethod
    def backward(ctx: Any, of_draw: torch.Tensor, weight: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        found = of_draw.new_empty(of_draw.shape), of_draw.new_empty(of_draw.shape)
        _backward(*ctx.given, _flat(of_draw), weight.to(of_draw.dtype).numpy()[()], *map(_flat, found))
        return *found, None, None, None


@compiled
def _forward(
    shift: np.ndarray,
    scale: np.ndarray,
    start: np.ndarray,
    unit: np.ndarray,
    noise: np.ndarray,
    log_scale: np.ndarray,
    draw: np.ndarray,
) -> float:
    summed = 0.0
    for at in range(len(draw)):
        loc = start[at] + unit[at] * shift[at]
        draw[at] = loc + scale[at] * noise[at]
        summed += loc * loc + scale[at] * scale[at] - log_scale[at] - log_scale[at]
    return (summed - len(draw)) / 2


@compiled
def _backward(
    shift: np.ndarray,
    scale: np.ndarray,
    start: np.ndarray,
    unit: np.ndarray,
    noise: np.ndarray,
    of_draw: np.ndarray,
    weight: float,
    of_shift: np.ndarray,
    of_log_scale: np.ndarray,
) -> None:
    for at in range(len(of_draw)):
        of_shift[at] = unit[at] * (of_draw[at] + weight * (start[at] + unit[at] * shift[at]))
        of_log_scale[at] = scale[at] * (of_draw[at] * noise[at] + weight * scale[at]) - weight


def _flat(values: torch.Tensor) -> np.ndarray:
    return values.detach().numpy().ravel()

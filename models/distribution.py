"""The base of our own Pyro distributions."""

from collections.abc import Sequence
from typing import Any

from pyro.distributions import TorchDistribution


class Transparent(TorchDistribution):
    """A distribution that a plate leaves unwrapped, so that inference finds it in the trace."""

    arg_constraints: dict[str, Any] = {}

    def expand(self, batch_shape: Sequence[int], _instance: None = None) -> TorchDistribution:
        return self if tuple(batch_shape) == tuple(self.batch_shape) else super().expand(batch_shape)

"""Tracing the program once, and refusing the sites that the search cannot sum out."""

from collections.abc import Callable

import numpy as np
import torch
from pyro import poutine
from pyro.poutine.util import site_is_subsample
from torch import distributions as families

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import Site, inner, is_plain, sample_sites
from lsrl_ppl.models.induction.restaurant import ChineseRestaurant

FAMILIES: dict[str, type] = {
    "partition_prior": ChineseRestaurant,
    "similarity_prior": families.Gamma,
    "presence_prior": families.Beta,
    "repeat_prior": families.Beta,
    "key_prior": families.Dirichlet,
    "filler_prior": families.Dirichlet,
}
_SUPPORTED = ", ".join(f"{family.__name__} in {piece}" for piece, family in FAMILIES.items())


def traced(run: Callable[[], object]) -> dict[str, Site]:
    try:
        with own_state(0), _Probe():
            trace = poutine.trace(run).get_trace()
    except ValueError as error:
        # The program's own distributions check what the pieces return.
        if "Expected parameter probs" in str(error):
            raise LsrlError("a prior returned values that are not probabilities") from error
        raise
    return sample_sites(trace)


class _Probe(poutine.messenger.Messenger):
    """Check each site of a piece, and give it a lopsided value, so that any change to it shows."""

    def __init__(self) -> None:
        super().__init__()
        self.scopes: set[str] = set()

    def _pyro_param(self, msg: Site) -> None:
        raise LsrlError(f"pyro.param '{msg['name']}' cannot be fitted by the search; give a number")

    def _pyro_sample(self, msg: Site) -> None:
        parts = msg["name"].split("/")
        place = next((place for place, part in enumerate(parts) if part in FAMILIES), None)
        if place is None or site_is_subsample(msg):
            return
        piece, scope, family = parts[place], "/".join(parts[: place + 1]), inner(msg["fn"])
        plain = is_plain(msg) and msg["value"] is None
        simple = type(family).__name__ == FAMILIES[piece].__name__ and isinstance(family, FAMILIES[piece])
        if not (plain and simple) or scope in self.scopes or len(parts) > place + 2:
            raise LsrlError(
                f"the search does not support the site '{parts[-1]}' ({type(family).__name__}) in {piece}. "
                f"A prior has at most one site, not observed, scaled or masked: {_SUPPORTED}"
            )
        self.scopes.add(scope)
        shape = msg["fn"].shape()
        ramp = torch.linspace(0.3, 0.7, shape.numel(), dtype=torch.float64).reshape(shape)
        if isinstance(family, ChineseRestaurant):
            msg["value"] = torch.as_tensor(probe_partition(shape.numel()))
        else:
            msg["value"] = ramp / ramp.sum() if isinstance(family, families.Dirichlet) else ramp


def probe_partition(keys: int) -> np.ndarray:
    """A partition with roles of one key, two keys and the rest."""
    return np.minimum((np.arange(keys) + 1) // 2, 2)

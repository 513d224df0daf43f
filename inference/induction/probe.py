"""Tracing the program once, and refusing the sites that the search cannot sum out."""

import copy
from collections.abc import Callable
from typing import NoReturn

import numpy as np
import torch
from pyro import poutine
from pyro.poutine.util import site_is_subsample
from torch import distributions as families

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import Site, inner, is_plain, sample_sites
from lsrl_ppl.models.induction.observations import Observations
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


def traced(run: Callable[[], object], seed: int = 0) -> dict[str, Site]:
    """The sites of one run, with the latent ones at random values that `seed` decides."""
    try:
        with own_state(seed), _Probe(np.random.default_rng(seed)):
            trace = poutine.trace(run).get_trace()
    except ValueError as error:
        # The program's own distributions check what the pieces return.
        if "Expected parameter probs" in str(error):
            raise LsrlError("a prior returned values that are not probabilities") from error
        raise
    return sample_sites(trace)


def nameless(data: Observations) -> Observations:
    """The same data, but for the verbs' names. Few verbs are traced, so none may be singled out."""
    hidden = copy.copy(data)
    object.__setattr__(hidden, "verbs", _Hidden(data.verbs))
    return hidden


class _Hidden(tuple):
    def _refuse(self, *_: object) -> NoReturn:
        raise LsrlError("the program reads `data.verbs`, but the search gives every verb the same priors")

    __getitem__ = __iter__ = __contains__ = index = count = _refuse


class _Probe(poutine.messenger.Messenger):
    """Check each site of a piece, and give it a random value, so that any change to it shows."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.rng = rng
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
        if isinstance(family, ChineseRestaurant):
            msg["value"] = torch.as_tensor(self._partition(shape.numel()))
            return
        odds = torch.as_tensor(self.rng.lognormal(0, 2, tuple(shape)))
        if isinstance(family, families.Gamma):
            msg["value"] = odds
        else:
            msg["value"] = odds / (odds.sum() if isinstance(family, families.Dirichlet) else 1 + odds)

    def _partition(self, keys: int) -> np.ndarray:
        """Roles of one key, two keys and the rest, in a random order."""
        return self.rng.permutation(np.minimum((np.arange(keys) + 1) // 2, 2))

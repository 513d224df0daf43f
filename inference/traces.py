"""What every reader of a program's trace needs."""

from collections.abc import Iterable
from typing import Any

import torch
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import prune_subsample_sites

from lsrl_ppl.errors import LsrlError

Site = dict[str, Any]

# Checks draw from a stream of their own. A seed that people seldom choose keeps it apart from a user's.
CHECK_SEED = 902_114_357


def sample_sites(trace: Any) -> dict[str, Site]:
    """The sample sites and factors by name, without those that plates add."""
    return {
        name: site for name, site in prune_subsample_sites(trace).nodes.items() if site["type"] == "sample"
    }


def is_plain(site: Site) -> bool:
    """Whether it is neither masked nor scaled."""
    return site["mask"] is None and bool(torch.as_tensor(site["scale"] == 1).all())


def inner(distribution: Any) -> Any:
    """The distribution inside any `to_event`."""
    while isinstance(distribution, torch.distributions.Independent):
        distribution = distribution.base_dist
    return distribution


def depends_on(results: Iterable[torch.Tensor], value: torch.Tensor) -> bool:
    """Whether autograd finds a path from `value` to any of `results`."""
    totals = [result.sum() for result in results if result.requires_grad]
    return (
        bool(totals)
        and torch.autograd.grad(totals, value, allow_unused=True, retain_graph=True)[0] is not None
    )


class NoSites(Messenger):
    """Refuse sites in `pieces` that run before the program, where no trace would hold them."""

    def __init__(self, pieces: str) -> None:
        super().__init__()
        self.pieces = pieces

    def _pyro_sample(self, msg: Site) -> None:
        raise LsrlError(f"site '{msg['name']}' cannot be fitted: {self.pieces} run outside the program")

    _pyro_param = _pyro_sample

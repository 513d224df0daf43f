"""What every reader of a program's trace needs."""

from typing import Any

import torch
from pyro.poutine.util import prune_subsample_sites

Site = dict[str, Any]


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

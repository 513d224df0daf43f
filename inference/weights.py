"""Reading a learner's weights and factors from its trace, whatever its structure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro import poutine

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.traces import Site, depends_on, inner, is_plain, sample_sites

# In the name of a factor that applies only in the first epochs.
EARLY = "/early/"


@dataclass(frozen=True)
class Prior:
    """Independent Normals. Online learners start at `mean`, and scale each weight's steps by `variance`."""

    mean: np.ndarray
    variance: np.ndarray


def log_factor(site: Site) -> torch.Tensor:
    """A factor's values, in the smallest shape that broadcasts to them."""
    values = site["fn"].log_prob(site["value"])
    if values.dtype == torch.bool:
        raise LsrlError(
            f"factor '{site['name']}' holds truth values; multiply them by a weight, or pass them to require"
        )
    if not is_plain(site):
        values = dist.util.scale_and_mask(values, site["scale"], site["mask"])
    values = values[tuple(slice(None) if stride else slice(1) for stride in values.stride())].detach().float()
    if not values.max() < torch.inf:
        raise LsrlError(
            f"factor '{site['name']}' is NaN or +inf for some readings; a hard factor is 0 or -inf"
        )
    return values


def take_weights(piece: str, sites: dict[str, Site], weights: object) -> Site:
    """Take the site of u or w out of `sites`."""
    name = next((name for name, site in sites.items() if site["value"] is weights), None)
    if name is None:
        raise LsrlError(f"{piece} must return the value of one pyro.sample, for the program to use unchanged")
    site = sites.pop(name)
    normal = inner(site["fn"])
    if type(normal) not in (dist.Normal, torch.distributions.Normal):
        raise LsrlError(
            f"site '{name}' has a {type(normal).__name__} prior; the online learners take only a plain Normal"
        )
    if site["is_observed"] or not is_plain(site):
        raise LsrlError(f"site '{name}' must be a plain Normal: not observed, scaled or masked")
    return site


def prior_of(site: Site, shape: tuple[int, ...]) -> Prior:
    name, normal = site["name"], inner(site["fn"])
    if normal.loc.shape != shape or not (normal.loc.isfinite().all() and normal.scale.isfinite().all()):
        raise LsrlError(
            f"site '{name}' must be finite and have shape {shape}; build it with weights.full(...)"
        )
    mean, variance = (
        values.detach().float().contiguous().numpy().copy() for values in (normal.loc, normal.scale**2)
    )
    return Prior(mean, variance)


class Given(poutine.messenger.Messenger):
    def __init__(self, values: dict[str, torch.Tensor], weights: Mapping[torch.Size, torch.Tensor]) -> None:
        super().__init__()
        self.values, self.weights = values, weights

    def _pyro_sample(self, msg: Site) -> None:
        if msg["name"] in self.values:
            msg["value"] = self.values[msg["name"]]
        elif not msg["is_observed"] and isinstance(inner(msg["fn"]), torch.distributions.Normal):
            mean = msg["fn"].mean
            msg["value"] = self.weights.get(mean.shape, mean).detach().requires_grad_()


@torch.enable_grad()
def sites_given(
    values: dict[str, torch.Tensor],
    weights: Mapping[torch.Size, torch.Tensor] | None,
    program: Callable[..., object],
    *arguments: Any,
) -> dict[str, Site]:
    """Run the program with these `values`. u and w are at their means, unless `weights` has their shape."""
    with Given(values, weights or {}), pyro.get_param_store().scope():
        trace = poutine.trace(program).get_trace(*arguments)
    if trace.param_nodes:
        raise LsrlError(
            f"pyro.param '{trace.param_nodes[0]}' cannot be fitted: the learners fit only u and w"
        )
    return sample_sites(trace)


def check_factor(site: Site, name: str, weights: Sequence[Site]) -> None:
    """Refuse a site that is not a constraint's factor, or that the weights bear on."""
    if not site["is_observed"]:
        raise LsrlError(
            f"site '{name}' is a latent variable; the learners fit only u and w, and sum over the rest"
        )
    if not name.startswith(("standing/", "feedback/")):
        raise LsrlError(f"factor '{name}' is outside any constraint; state a prior on u or w as its Normal")
    for prior in weights if isinstance(site["fn"], dist.Unit) else ():
        if depends_on([site["fn"].log_factor], prior["value"]):
            raise LsrlError(
                f"factor '{name}' depends on '{prior['name']}', "
                "but constraints are evaluated once, before the weights are learned"
            )


def check_weights(site: Site, prior: Prior, given: np.ndarray) -> None:
    normal = inner(site["fn"])
    if not (
        torch.equal(normal.loc.float(), torch.from_numpy(prior.mean))
        and torch.equal((normal.scale**2).float(), torch.from_numpy(prior.variance))
    ):
        raise LsrlError(
            f"the prior of site '{site['name']}' changes from one run of the program to the next; "
            "it cannot depend on another site, on the sentences or on unseeded random numbers"
        )
    if not torch.equal(site["value"], torch.from_numpy(given)):
        raise LsrlError(f"the program alters the value of site '{site['name']}', which it must use unchanged")

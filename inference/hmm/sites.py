"""Reading from the HMM program's trace how each of its sites can be fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from torch.distributions import biject_to

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.traces import Site, depends_on, inner, is_plain, sample_sites
from lsrl_ppl.models.hmm.prefixes import Batch
from lsrl_ppl.models.hmm.ragged import RaggedHMM

Program = Callable[[Batch, int], None]


@dataclass(frozen=True)
class Plan:
    """How to fit a program.

    `conjugate` maps each Dirichlet site that feeds the HMM, and nothing else, to its place among the
    HMM's parameters. `other` are the remaining latent sites and `pyro.param`s. `sites` describes all.
    `power` is the program's own scale on the observed site.
    """

    observed: str
    conjugate: dict[str, int]
    other: tuple[str, ...]
    sites: tuple[tuple[str, str, str], ...]
    power: float


def dirichlet_of(distribution: Any) -> Any:
    """The Dirichlet inside `to_event`, or None if it is something else."""
    distribution = inner(distribution)
    return distribution if type(distribution) in (dist.Dirichlet, torch.distributions.Dirichlet) else None


def plan_for(program: Program, batch: Batch) -> Plan:
    with Values(torch.zeros):
        trace = poutine.trace(program).get_trace(batch, len(batch))
    sites = sample_sites(trace)
    observed = [name for name, site in sites.items() if isinstance(site["fn"], RaggedHMM)]
    if len(observed) != 1:
        raise LsrlError(f"the program must observe one RaggedHMM site; it has {len(observed)}")
    words = sites.pop(observed[0])
    power, parameters = _power(words, batch), list(words["fn"].parameters)
    for tensor in parameters:
        if (tensor < 0).any() or not torch.allclose(tensor.sum(-1), torch.ones(()).to(tensor), atol=1e-2):
            raise LsrlError(
                f"a prior returned rows of shape {tuple(tensor.shape)} that are not probabilities"
            )
    # Over thousands of words, single precision fails Pyro's test that a row sums to one.
    with pyro.validation_enabled(False):
        densities = {name: site["fn"].log_prob(site["value"]) for name, site in sites.items()}
    conjugate, other, described = {}, [], []
    for name, site in sites.items():
        value = site["value"]
        places = [place for place, tensor in enumerate(parameters) if tensor is value]
        users = [tensor for tensor in parameters if tensor is not value]
        users += [density for user, density in densities.items() if user != name]
        plain = is_plain(site)
        if isinstance(site["fn"], dist.Unit) and not densities[name].requires_grad:
            raise LsrlError(
                f"factor '{name}' has no gradient in any latent site or pyro.param, "
                "so it cannot change the fit"
            )
        if site["is_observed"]:
            method = "added to the ELBO"
        elif (
            dirichlet_of(site["fn"]) is not None
            and len(places) == 1
            and plain
            and not depends_on(users, value)
        ):
            conjugate[name], method = places[0], "natural-gradient SVI"
        else:
            other.append(name)
            method = "ordinary SVI, with a Normal guide"
        recorded = site["infer"].get("_deterministic")
        described.append(
            (name, *(("deterministic", "not fitted") if recorded else (_describe(site["fn"], value), method)))
        )
    other += trace.param_nodes
    described += [(name, "pyro.param", "point estimate, by gradient") for name in trace.param_nodes]
    described.append((observed[0], "RaggedHMM", "observed; states summed out by forward-backward"))
    return Plan(observed[0], conjugate, tuple(other), tuple(described), power)


def _power(site: Site, batch: Batch) -> float:
    if site["value"] is not batch:
        raise LsrlError(f"site '{site['name']}' must observe the batch of utterances, unchanged")
    scale = torch.as_tensor(site["scale"])
    if site["mask"] is not None or scale.dim() or scale.requires_grad:
        raise LsrlError(
            f"site '{site['name']}' cannot be masked, and its scale must be one fixed number; "
            "to leave utterances out, take them out of the text"
        )
    return float(scale)


class Values(poutine.messenger.Messenger):
    """Give each latent site `unconstrained(shape)`, mapped to its support. Autograd can trace its uses."""

    def __init__(self, unconstrained: Callable[[torch.Size], torch.Tensor]) -> None:
        super().__init__()
        self.unconstrained = unconstrained

    def _pyro_sample(self, msg: dict[str, Any]) -> None:
        if msg["is_observed"] or poutine.util.site_is_subsample(msg):
            return
        if msg["fn"].support.is_discrete:
            raise LsrlError(f"site '{msg['name']}' is discrete, and an HMM's priors must be differentiable")
        transform = biject_to(msg["fn"].support)
        value = self.unconstrained(transform.inverse_shape(msg["fn"].shape()))
        msg["value"] = transform(value).requires_grad_()


def _describe(distribution: Any, value: torch.Tensor) -> str:
    distribution = inner(distribution)
    if isinstance(distribution, dist.Unit):
        return "factor"
    if dirichlet_of(distribution) is None:
        return f"{type(distribution).__name__} {list(value.shape)}"
    low, high = (bound.item() for bound in distribution.concentration.detach().aminmax())
    size = (
        "learned"
        if distribution.concentration.requires_grad
        else f"{low:g}"
        if low == high
        else f"{low:g} to {high:g}"
    )
    return f"Dirichlet({size}) {list(value.shape)}"

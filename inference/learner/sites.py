"""Reading the learner program's trace: its priors, and what each factor depends on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro import poutine

from lsrl_ppl.corpus.sentence import ROLES
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.traces import inner, is_plain, sample_sites
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.distributions import RoleLimit, Roles, Structures
from lsrl_ppl.models.learner.scene import Scenes
from lsrl_ppl.models.learner.space import SLOTS

Program = Callable[[Design, torch.Tensor, Scenes | None], None]


@dataclass(frozen=True)
class Prior:
    """Independent Normals. Online learners start at `mean`, and scale each weight's steps by `variance`."""

    mean: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Factor:
    """`slots` are the arguments whose roles it depends on.

    A `limit` is the declared form that couples them.
    """

    name: str
    standing: bool
    slots: tuple[int, ...]
    limit: bool

    @property
    def description(self) -> str:
        if self.limit:
            return "limit on repeated roles"
        return {0: "factor on the structure", 1: "factor on one role"}.get(
            len(self.slots), "factor on several roles"
        )


@dataclass(frozen=True)
class Sites:
    u: Prior
    w: Prior
    normalised: bool
    factors: tuple[Factor, ...]


def traced(
    program: Program,
    design: Design,
    scenes: Scenes | None,
    sentences: np.ndarray,
    structures: np.ndarray,
    roles: Sequence[torch.Tensor],
) -> dict[str, Any]:
    """The program's sites with each row's sentence, structure and roles given, and weights at their mean."""
    values = {"structure": torch.from_numpy(structures)} | {
        f"roles_{slot}": role for slot, role in enumerate(roles)
    }
    with _Given(values), pyro.get_param_store().scope():
        trace = poutine.trace(program).get_trace(design, torch.from_numpy(sentences), scenes)
    if trace.param_nodes:
        raise LsrlError(
            f"pyro.param '{trace.param_nodes[0]}' cannot be fitted: the learners fit only u and w"
        )
    return sample_sites(trace)


def read_sites(program: Program, design: Design, scenes: Scenes | None) -> Sites:
    """Run the program with each role in a dimension of its own, so that shapes show what depends on what."""
    sentences = np.repeat(design.space.structure_counts.argmax(), 2)
    slots = design.space.slots
    roles = [torch.arange(len(ROLES)).view(-1, *[1] * (slot + 1)) for slot in range(slots)]
    sites = traced(program, design, scenes, sentences, np.zeros(2, np.int64), roles)
    structure, *labels = (
        sites.pop(name) for name in ["structure", *(f"roles_{slot}" for slot in range(slots))]
    )
    for site, kind in [(structure, Structures), *((label, Roles) for label in labels)]:
        same = type(site["fn"]) is kind and site["fn"].normalised == structure["fn"].normalised
        if not same or site["fn"].design is not design or not is_plain(site):
            raise LsrlError(
                f"site '{site['name']}' must be a plain {kind.__name__} distribution for fast inference"
            )
    u = _prior("structure_prior", sites, structure["fn"].weights, (len(design.names.structure),))
    w = _prior("role_prior", sites, labels[0]["fn"].weights, (len(design.names.role), len(ROLES)))
    return Sites(u, w, structure["fn"].normalised, tuple(_factor(site) for site in sites.values()))


def log_factor(site: dict[str, Any]) -> torch.Tensor:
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


def _factor(site: dict[str, Any]) -> Factor:
    name = site["name"]
    if not site["is_observed"]:
        raise LsrlError(
            f"site '{name}' is a latent variable; the learners fit only u and w, and sum over the rest"
        )
    if not name.startswith(("standing/", "feedback/")):
        raise LsrlError(f"factor '{name}' is outside any constraint; state a prior on u or w as its Normal")
    standing = name.startswith("standing/")
    if isinstance(site["fn"], RoleLimit):
        limits = site["fn"].limits
        if (
            not is_plain(site)
            or standing
            and (limits.dim() > 1 or not ((limits == 1) | (limits >= SLOTS)).all())
        ):
            raise LsrlError(
                f"limit '{name}' cannot be masked or scaled, and a standing one must be no_role_twice(roles)"
            )
        return Factor(name, standing, (), True)
    shape = log_factor(site).shape
    slots = tuple(slot for slot, size in enumerate(reversed(shape[:-1])) if size > 1)
    if any(size not in (1, len(ROLES)) for size in shape[:-1]) or len(shape) > 1 + SLOTS:
        raise LsrlError(f"factor '{name}' has shape {tuple(shape)}; it must hold one number for each reading")
    if standing and len(slots) > 1:
        raise LsrlError(
            f"standing factor '{name}' couples the roles of several arguments, "
            "and their labelings are too many to "
            "list. Give each argument a factor of its own, use no_role_twice, "
            "or list the constraint under `feedback`"
        )
    return Factor(name, standing, slots, False)


def _prior(piece: str, sites: dict[str, Any], weights: object, shape: tuple[int, ...]) -> Prior:
    name = next((name for name, site in sites.items() if site["value"] is weights), None)
    if name is None:
        raise LsrlError(f"{piece} must return the value of one pyro.sample, unchanged")
    site = sites.pop(name)
    normal = inner(site["fn"])
    if not isinstance(normal, torch.distributions.Normal) or site["is_observed"] or not is_plain(site):
        raise LsrlError(
            f"site '{name}' has a {type(normal).__name__} prior; the online learners take only a plain Normal"
        )
    if normal.loc.shape != shape or not (normal.loc.isfinite().all() and normal.scale.isfinite().all()):
        raise LsrlError(
            f"site '{name}' must be finite and have shape {shape}; build it with weights.full(...)"
        )
    mean, variance = (
        values.detach().float().contiguous().numpy().copy() for values in (normal.loc, normal.scale**2)
    )
    mean[0] = 0
    return Prior(mean, variance)


class _Given(poutine.messenger.Messenger):
    def __init__(self, values: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.values = values

    def _pyro_sample(self, msg: dict[str, Any]) -> None:
        if msg["name"] in self.values:
            msg["value"] = self.values[msg["name"]]
        elif not msg["is_observed"] and isinstance(
            getattr(msg["fn"], "base_dist", None), torch.distributions.Normal
        ):
            msg["value"] = msg["fn"].mean.view_as(msg["fn"].mean)

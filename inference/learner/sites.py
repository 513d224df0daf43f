"""Reading the learner program's trace: its priors, and what each factor depends on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.traces import Site, is_plain
from lsrl_ppl.inference.weights import (
    EARLY,
    Prior,
    check_factor,
    log_factor,
    prior_of,
    sites_given,
    take_weights,
)
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.distributions import LogLinear, RoleChoice, RoleLimit, Structures
from lsrl_ppl.models.learner.scene import Scenes
from lsrl_ppl.models.learner.space import NO_PART, SLOTS

Program = Callable[[Design, torch.Tensor, Scenes | None], object]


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


@dataclass(frozen=True)
class Trace:
    """One run of the program, whose every site is one of these. `roles` has a site for each slot."""

    u: Site
    w: Site
    structure: Site
    roles: tuple[Site, ...]
    factors: dict[str, Site]

    def require(self, factors: Sequence[Factor]) -> None:
        if differing := self.factors.keys() ^ {factor.name for factor in factors}:
            raise LsrlError(
                f"factor '{min(differing)}' exists for only some sentences or scenes; "
                "use torch.where in place of `if`"
            )


@torch.enable_grad()
def traced(
    program: Program,
    design: Design,
    scenes: Scenes | None,
    sentences: np.ndarray,
    structures: np.ndarray,
    roles: Sequence[torch.Tensor],
    weights: Mapping[torch.Size, torch.Tensor] | None = None,
) -> Trace:
    """Run the program with each row's sentence, structure and roles given, and refuse what is not fitted.

    u and w are at their means, unless `weights` has a value of their shape.
    """
    names = [f"roles_{slot}" for slot in range(design.space.slots)]
    values = {"structure": torch.from_numpy(structures)} | dict(zip(names, roles, strict=False))
    rows = torch.from_numpy(sentences)
    sites = sites_given(values, weights, program, design, rows, scenes)
    parts = design.space.parts(rows, values["structure"])[1]
    structure = _choice(sites, "structure", Structures, design, rows)
    labels = [
        _choice(sites, name, RoleChoice, design, part) for name, part in zip(names, parts, strict=False)
    ]
    for label in labels:
        if label["fn"].weights is not labels[0]["fn"].weights:
            raise LsrlError(f"site '{label['name']}' must take the same w as 'roles_0', unchanged")
        if label["fn"].normalised != structure["fn"].normalised:
            raise LsrlError(f"sites '{label['name']}' and 'structure' must both be normalised, or neither")
    u = take_weights("structure_prior", sites, structure["fn"].weights)
    w = take_weights("role_prior", sites, labels[0]["fn"].weights)
    for site in sites.values():
        _check_factor(site, (u, w), [label["value"] for label in labels], parts)
    return Trace(u, w, structure, tuple(labels), sites)


def read_sites(program: Program, design: Design, scenes: Scenes | None) -> Sites:
    """Run the program with each role in a dimension of its own, so that shapes show what depends on what."""
    sentences = np.repeat(design.space.structure_counts.argmax(), 2)
    roles = [
        torch.arange(len(design.roles)).view(-1, *[1] * (slot + 1)) for slot in range(design.space.slots)
    ]
    trace = traced(program, design, scenes, sentences, np.zeros(2, np.int64), roles)
    return Sites(
        prior_of(trace.u, (len(design.names.structure),)),
        prior_of(trace.w, (len(design.names.role), len(design.roles))),
        trace.structure["fn"].normalised,
        tuple(_factor(site, len(design.roles)) for site in trace.factors.values()),
    )


def _choice(
    sites: dict[str, Site], name: str, kind: type[LogLinear], design: Design, rows: torch.Tensor
) -> Site:
    """Take the site of the structure or of a role out of `sites`."""
    site = sites.pop(name, None)
    if site is None or type(site["fn"]) is not kind or site["is_observed"] or not is_plain(site):
        raise LsrlError(
            f"site '{name}' must be a {kind.__name__} distribution that is not observed, scaled or masked"
        )
    if site["fn"].design is not design or not torch.equal(site["fn"].rows, rows):
        own = "sentences" if kind is Structures else "its own slot of the structure"
        raise LsrlError(f"site '{name}' must take the design and {own}, unchanged")
    return site


def _check_factor(
    site: Site, weights: Sequence[Site], labels: Sequence[torch.Tensor], parts: Sequence[torch.Tensor]
) -> None:
    name = site["name"]
    check_factor(site, name, weights)
    if EARLY in name:
        raise LsrlError(f"factor '{name}' is early feedback, which only --structure events has")
    if isinstance(site["fn"], RoleLimit):
        arguments = site["fn"].arguments
        every = len(arguments) >= len(labels) and all(
            argument.label is label and torch.equal(argument.present, part != NO_PART)
            for argument, label, part in zip(arguments, labels, parts, strict=False)
        )
        if type(site["fn"]) is not RoleLimit or not every or not is_plain(site):
            raise LsrlError(f"limit '{name}' must cover all of a reading's arguments, with no mask or scale")


def _factor(site: Site, roles: int) -> Factor:
    name = site["name"]
    standing = name.startswith("standing/")
    if isinstance(site["fn"], RoleLimit):
        limits = site["fn"].limits
        if standing and (limits.dim() > 1 or not ((limits == 1) | (limits >= SLOTS)).all()):
            raise LsrlError(f"limit '{name}' is standing, so it must be no_role_twice(roles)")
        return Factor(name, standing, (), True)
    shape = log_factor(site).shape
    # With one role there is nothing to choose, and every factor is rightly taken as one on the structure.
    slots = tuple(slot for slot, size in enumerate(reversed(shape[:-1])) if size > 1)
    if any(size not in (1, roles) for size in shape[:-1]) or len(shape) > 1 + SLOTS:
        raise LsrlError(f"factor '{name}' has shape {tuple(shape)}; it must hold one number for each reading")
    if standing and len(slots) > 1:
        raise LsrlError(
            f"standing factor '{name}' couples the roles of several arguments, "
            "and their labelings are too many to "
            "list. Give each argument a factor of its own, use no_role_twice, "
            "or list the constraint under `feedback`"
        )
    return Factor(name, standing, slots, False)

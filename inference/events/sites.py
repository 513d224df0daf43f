"""Running the event program with its choices given, and refusing what the fast code would not fit."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.traces import Site, is_plain
from lsrl_ppl.inference.weights import EARLY, check_factor, sites_given, take_weights
from lsrl_ppl.models.events.distributions import IsPredicate, RoleOrNone, Scene
from lsrl_ppl.models.events.scene import EventScenes
from lsrl_ppl.models.events.space import Turn
from lsrl_ppl.models.learner.design import Design

Program = Callable[[Design, torch.Tensor, Sequence[Turn], EventScenes | None], object]
# The value that a traced program is given. It is no round number, so that a wrong formula for q shows.
EVENNESS = 0.37


@dataclass(frozen=True)
class Choices:
    """For a turn: whether it is a predicate, and each slot's role. `count` stands in for the true one."""

    turn: Turn
    is_predicate: torch.Tensor
    roles: Sequence[torch.Tensor]
    count: torch.Tensor | None = None


@dataclass(frozen=True)
class Trace:
    """One run of the program, whose every site is one of these. The lists have an entry for each turn."""

    u: Site
    w: Site | None
    predicates: list[Site]
    roles: list[list[Site]]
    factors: list[dict[str, Site]]
    scene: Site | None


def traced(
    program: Program,
    design: Design,
    scenes: EventScenes | None,
    sentences: np.ndarray,
    chosen: Sequence[Choices],
    weights: Mapping[torch.Size, torch.Tensor] | None = None,
) -> Trace:
    values = {"evenness": torch.tensor(EVENNESS)}
    for number, own in enumerate(chosen):
        named = {"predicate": own.is_predicate} | {
            f"role_{slot}": role for slot, role in enumerate(own.roles)
        }
        named |= {} if own.count is None else {"count": own.count}
        values |= {f"candidate_{number}/{name}": value for name, value in named.items()}
    turns = [own.turn for own in chosen]
    sites = sites_given(values, weights, program, design, torch.from_numpy(sentences), turns, scenes)
    predicates, roles = [], []
    for number, turn in enumerate(turns):
        prefix = f"candidate_{number}"
        predicates.append(_take(sites, f"{prefix}/predicate", IsPredicate))
        roles.append([_take(sites, f"{prefix}/role_{slot}", RoleOrNone) for slot in range(len(turn.parts))])
        sites.pop(f"{prefix}/count", None)
    flat = [site for own in roles for site in own]
    u = take_weights("structure_prior", sites, predicates[0]["fn"].weights)
    w = take_weights("role_prior", sites, flat[0]["fn"].weights) if flat else None
    if not flat:
        # With no pairs, nothing takes w. It is checked where there are some.
        sites = {name: site for name, site in sites.items() if site["is_observed"] or name == "evenness"}
    evenness = sites.pop("evenness", None)
    if evenness is None or type(evenness["fn"]).__name__ != "Uniform" or not is_plain(evenness):
        raise LsrlError("site 'evenness' must be a plain Uniform")
    if (float(evenness["fn"].low), float(evenness["fn"].high)) != (0, 1) or evenness["is_observed"]:
        raise LsrlError("site 'evenness' must be a latent Uniform(0, 1)")
    scene = None if scenes is None else _take(sites, "scene", Scene)
    factors: list[dict[str, Site]] = [{} for _ in turns]
    for full, site in sites.items():
        place = re.fullmatch(r"candidate_(\d+)/(.*)", full)
        name = place[2] if place else full
        check_factor(site, name, [u, *filter(None, [w])])
        if EARLY in name and name.startswith("standing/"):
            raise LsrlError(f"factor '{name}' is early, so list its constraint under `feedback`")
        if not place:
            raise LsrlError(f"factor '{name}' is outside any candidate's turn")
        factors[int(place[1])][name] = site
    return Trace(u, w, predicates, roles, factors, scene)


def _take(sites: dict[str, Site], name: str, kind: type) -> Site:
    site = sites.pop(name, None)
    if (
        site is None
        or type(site["fn"]) is not kind
        or site["is_observed"] != (kind is Scene)
        or not is_plain(site)
    ):
        state = "observed, and not" if kind is Scene else "not observed,"
        raise LsrlError(
            f"site '{name}' must be a {kind.__name__} distribution that is {state} scaled or masked"
        )
    return site

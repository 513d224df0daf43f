"""The part of a learner's program that does not depend on the sentences: its priors, with all their sites.

A site from a location-scale family is standardised, so that a learned scale moves its weights with it.
A `Point` holds a value for each site that is then left, in unconstrained space.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from pyro.infer.reparam.reparam import Reparam
from torch.distributions import biject_to

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.traces import Site, depends_on, inner, is_plain, sample_sites
from lsrl_ppl.models.learner.shared import IN_CONSTRAINT, Fixed

Point = dict[str, torch.Tensor]
# The program, applied to as little as lets every constraint run. It returns u and w.
Glance = Callable[[], tuple[torch.Tensor, torch.Tensor]]

STANDARD = "/standard"
_FAMILIES = {
    torch.distributions.Normal: dist.Normal,
    torch.distributions.Laplace: dist.Laplace,
    torch.distributions.Cauchy: dist.Cauchy,
    torch.distributions.StudentT: dist.StudentT,
}


class Values(NamedTuple):
    """The weights, and the value of each site and parameter under the name that the program gives it."""

    u: torch.Tensor
    w: torch.Tensor
    named: dict[str, torch.Tensor]


Function = Callable[[Values], torch.Tensor]


@dataclass(frozen=True)
class Latent:
    """`transform` leads from unconstrained space to the site's support.

    There, `start` is its median, and `spread` a standard deviation by its quartiles.
    """

    family: str
    transform: torch.distributions.Transform
    start: torch.Tensor
    spread: torch.Tensor

    @property
    def is_real(self) -> bool:
        return getattr(self.transform, "base_transform", self.transform) == dist.transforms.identity_transform


class Priors:
    """`strengths` are the constraints' sites and parameters. `unusual` names all but plain Normal weights."""

    def __init__(self, glance: Glance) -> None:
        self.glance = glance
        self.latents: dict[str, Latent] = {}
        with pyro.get_param_store().scope(), poutine.trace() as tracer, _Survey(self.latents):
            values = self()
        nodes = {name: site for name, site in tracer.trace.nodes.items() if site["type"] == "param"}
        self.parameters = {name: site["value"].detach() for name, site in nodes.items()}
        nodes |= sample_sites(tracer.trace)
        self.strengths = tuple(name for name, site in nodes.items() if site["infer"].get(IN_CONSTRAINT))
        self.weights = tuple(
            name for name, value in values.named.items() if value is values.u or value is values.w
        )
        self.factors = tuple(
            name
            for name, site in sample_sites(tracer.trace).items()
            if name not in self.latents and not isinstance(inner(_unmasked(site["fn"])), dist.Delta)
        )
        self.unusual = tuple(dict.fromkeys(self._unusual(nodes)))

    def __call__(self) -> Values:
        """A Pyro model."""
        named: dict[str, torch.Tensor] = {}
        with _Recorded(named), poutine.reparam(config=_standardised), _WithoutSentences():
            u, w = self.glance()
        return Values(u, w, named)

    def at(self, point: Mapping[str, torch.Tensor], parameters: Mapping[str, torch.Tensor]) -> Values:
        with poutine.block(), Fixed(parameters), poutine.condition(data=self.constrained(point)):
            return self()

    def draw(self, parameters: Mapping[str, torch.Tensor]) -> Values:
        """From the prior, less any factors."""
        with poutine.block(), Fixed(parameters), pyro.validation_enabled(False):
            return self()

    def with_densities(
        self, point: Point, parameters: Mapping[str, torch.Tensor], without: Collection[str] = ()
    ) -> tuple[Values, Point]:
        """Also the log density of each latent site in unconstrained space, and of each factor."""
        values = self.constrained(point)
        with poutine.block(), Fixed(parameters), poutine.trace() as tracer, poutine.condition(data=values):
            found = self()
        sites = {name: site for name, site in sample_sites(tracer.trace).items() if name not in without}
        tracer.trace.compute_log_prob(lambda name, _: name in sites)
        densities = {name: site["log_prob_sum"] for name, site in sites.items()}
        for name in filter(self.latents.__contains__, sites):
            stretch = self.latents[name].transform.log_abs_det_jacobian(point[name], values[name])
            densities[name] = densities[name] + stretch.sum()
        return found, densities

    def constrained(self, point: Mapping[str, torch.Tensor]) -> Point:
        return {name: latent.transform(point[name]) for name, latent in self.latents.items()}

    @property
    def start(self) -> Point:
        return {name: latent.start for name, latent in self.latents.items()}

    @property
    def standard(self) -> list[str]:
        """The sites that are standard Normals."""
        return [
            name for name, own in self.latents.items() if name.endswith(STANDARD) and own.family == "Normal"
        ]

    def check(self, structure_features: int, role_features: int) -> None:
        """Refuse weights of the wrong shape or that vary by chance, and a site that nothing depends on."""
        point = {
            name: (start + 0.3 * torch.rand_like(start)).requires_grad_()
            for name, start in self.start.items()
        }
        parameters = {name: value.clone().requires_grad_() for name, value in self.parameters.items()}
        values, again = (self.at(point, parameters) for _ in range(2))
        for piece, rows, dim, found, other in zip(
            ("structure_prior", "role_prior"),
            (structure_features, role_features),
            (1, 2),
            values[:2],
            again[:2],
            strict=True,
        ):
            if not (isinstance(found, torch.Tensor) and found.dim() == dim and len(found) == rows):
                raise LsrlError(
                    f"{piece} must return a tensor of weights.shape; build it with weights.full(...)"
                )
            if not torch.equal(found, other):
                raise LsrlError(f"{piece} is not finite, or draws random numbers without pyro.sample")
        densities = self.with_densities(point, parameters)[1]
        used = [values.u, values.w, *(values.named[name] for name in self.strengths)]
        for name, value in (point | parameters).items():
            if not depends_on(
                [*used, *(density for site, density in densities.items() if site != name)], value
            ):
                raise LsrlError(
                    f"site '{name.removesuffix(STANDARD)}' would have no effect: no weight depends on it"
                )

    def _unusual(self, nodes: Mapping[str, Site]) -> list[str]:
        found = []
        for full, site in nodes.items():
            name = full.removesuffix(STANDARD)
            if site["type"] == "param":
                found.append(f"the parameter '{name}'")
            elif full not in self.latents:
                found += [f"the factor '{name}'"] * (name in self.factors)
            elif name not in self.weights:
                found.append(f"the latent variable '{name}'")
            elif self.latents[full].family != "Normal":
                found.append(f"the {self.latents[full].family} prior of '{name}'")
        return found + ["weights that are computed from their sites"] * (len(self.weights) < 2 and not found)


class _WithoutSentences(poutine.messenger.Messenger):
    """Hides the choices and factors of sentences, and the distractors' distribution."""

    def _pyro_sample(self, msg: Site) -> None:
        if msg["name"] in ("sentences", "evenness") or any(
            f.name == "sentences" for f in msg["cond_indep_stack"]
        ):
            if msg["value"] is None and msg["name"] != "sentences":
                msg.update(value=torch.zeros(msg["fn"].batch_shape, dtype=torch.long), done=True)
            msg["stop"] = True


class _Recorded(poutine.messenger.Messenger):
    def __init__(self, named: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.named = named

    def _pyro_post_sample(self, msg: Site) -> None:
        is_value = not msg["is_observed"] or isinstance(inner(_unmasked(msg["fn"])), dist.Delta)
        is_factor = isinstance(msg["fn"], dist.Unit) or not isinstance(
            msg["fn"], torch.distributions.Distribution
        )
        if (is_value or msg["infer"].get("_latent")) and not is_factor and not msg["name"].endswith(STANDARD):
            self.named[msg["name"]] = msg["value"]

    def _pyro_sample(self, msg: Site) -> None:
        msg["infer"]["_latent"] = not msg["is_observed"]

    def _pyro_post_param(self, msg: Site) -> None:
        self.named[msg["name"]] = msg["value"]


class _Survey(poutine.messenger.Messenger):
    """Notes each latent site, and gives it its median."""

    def __init__(self, latents: dict[str, Latent]) -> None:
        super().__init__()
        self.latents = latents

    def _pyro_sample(self, msg: Site) -> None:
        name, prior = msg["name"], msg["fn"]
        if msg["is_observed"] or not hasattr(prior, "support"):
            return
        if prior.support.is_discrete:
            raise LsrlError(f"site '{name}' is discrete, and a prior's sites must be continuous")
        if not is_plain(msg):
            raise LsrlError(f"site '{name.removesuffix(STANDARD)}' cannot be scaled or masked")
        transform = biject_to(prior.support)
        if name.endswith(STANDARD):
            start, spread = torch.zeros(prior.shape()), torch.ones(())
        else:
            draws = prior.sample((max(15, min(1001, 3_000_000 // prior.shape().numel())),))
            ordered = transform.inv(draws).sort(0).values
            low, start, high = (ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3))
            spread = (high - low) / 1.35
        self.latents[name] = Latent(type(inner(prior)).__name__, transform, start, spread)
        msg.update(value=transform(start), done=True)


class _Standardise(Reparam):
    def apply(self, msg: Any) -> Any:
        prior, base = msg["fn"], inner(msg["fn"])
        family = _family(base)
        standard = (family(base.df) if family is dist.StudentT else family(0.0, 1.0)).expand(prior.shape())
        z = pyro.sample(msg["name"] + STANDARD, standard.to_event(prior.event_dim))
        value = torch.addcmul(base.loc, base.scale, z)
        return {
            "fn": dist.Delta(value, event_dim=prior.event_dim).mask(False),
            "value": value,
            "is_observed": True,
        }


def _standardised(msg: Any) -> Reparam | None:
    is_own = not msg["is_observed"] and not msg["name"].endswith(STANDARD) and is_plain(msg)
    return _Standardise() if is_own and _family(inner(msg["fn"])) else None


def _family(base: Any) -> Any:
    return next((ours for theirs, ours in _FAMILIES.items() if type(base) in (theirs, ours)), None)


def _unmasked(distribution: Any) -> Any:
    return distribution.base_dist if isinstance(distribution, dist.MaskedDistribution) else distribution

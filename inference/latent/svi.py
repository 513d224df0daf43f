"""SVI on the learner's own program, whose sentences are summed out into one factor."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from pyro.infer import TraceMeanField_ELBO
from torch.optim.adam import adam

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.latent.likelihood import CorpusLikelihood, pulled_back
from lsrl_ppl.inference.latent.priors import Point, Priors, Values
from lsrl_ppl.inference.latent.standard import StandardGuide
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.progress import track

SHARES = 12
FEW = 32
# How much wider than a site's prior its guide may be.
WIDEST = 1.1
NARROW = 0.1
# Adam's rate falls from the first to the second over the number of steps, so a longer fit ends more finely.
FIRST_RATE, LAST_STRIDE = 0.2, 1.8


@dataclass(frozen=True, eq=False)
class Guide:
    """Independent Normals over a program's unconstrained sites, its `parameters`, and each step's ELBO."""

    loc: Point
    scale: Point
    parameters: Point
    elbo: np.ndarray

    @classmethod
    def unfitted(cls, priors: Priors) -> Guide:
        scale = {name: torch.ones_like(start) for name, start in priors.start.items()}
        return cls(priors.start, scale, priors.parameters, np.empty(0))

    def draw(self) -> Point:
        return {name: torch.normal(loc, self.scale[name]) for name, loc in self.loc.items()}

    def median(self, priors: Priors) -> Values:
        return priors.at(self.loc, self.parameters)


def collapsed(priors: Priors, likelihood: CorpusLikelihood) -> None:
    """The Pyro model."""
    pyro.factor("scenes", likelihood(priors()))


def steps_for(priors: Priors) -> int:
    """Few weights are cheap, and their noise averages out less, so they get more."""
    return int(np.clip(1e7 / sum(start.numel() for start in priors.start.values()), 60, 150))


def likely_scales(priors: Priors, likelihood: CorpusLikelihood, point: Point, parameters: Point) -> Point:
    """Each number's standard deviation given all others, roughly, by the spread of sentences' gradients."""
    sites = {name: value.clone().requires_grad_() for name, value in point.items()}
    inputs = likelihood.inputs(priors.at(sites, parameters))
    information = [torch.ones_like(value) for value in point.values()]
    for share in range(SHARES):
        gradients = likelihood.gradient(*inputs, some=slice(share, None, SHARES))[1:]
        for total, own in zip(information, pulled_back(inputs, gradients, list(sites.values())), strict=True):
            total.addcmul_(own, own)
    return {name: total.rsqrt() for name, total in zip(point, information, strict=True)}


class _Adam:
    """torch's step without its class, which imports torch's compiler and so adds seconds to a command."""

    # A short memory, since the first gradients of a scale are far larger than the later ones.
    OPTIONS: ClassVar[dict[str, Any]] = {
        "beta1": 0.8,
        "beta2": 0.95,
        "eps": 1e-8,
        "weight_decay": 0,
        "amsgrad": False,
        "maximize": False,
    }

    def __init__(self, parameters: list[torch.Tensor]) -> None:
        self.parameters, self.steps = parameters, [torch.zeros(()) for _ in parameters]
        self.means, self.squares = ([torch.zeros_like(own) for own in parameters] for _ in range(2))

    def step(self, loss: torch.Tensor, rate: float) -> None:
        loss.backward()
        gradients: list[Any] = [own.grad for own in self.parameters]
        with torch.no_grad():
            adam(
                self.parameters,
                gradients,
                self.means,
                self.squares,
                [],
                self.steps,
                fused=True,
                lr=rate,
                **self.OPTIONS,
            )
        for own in self.parameters:
            own.grad = None


def fit_guide(priors: Priors, likelihood: CorpusLikelihood, start: Point, steps: int, seed: int) -> Guide:
    scales = likely_scales(priors, likelihood, start, priors.parameters)
    # Local scales start narrow. Else their noise costs so much that the scale above them shrinks to nothing.
    scales |= {
        name: scale.clamp(max=NARROW) for name, scale in scales.items() if not priors.latents[name].is_real
    }
    # Adam's steps are all of one size, which is too much for a weight that every sentence bears on.
    units = {
        name: scale.sqrt() if scale.numel() > FEW and priors.latents[name].is_real else torch.ones(())
        for name, scale in scales.items()
    }

    def model() -> None:
        """Nearly all numbers are standard Normals, so those skip the densities that a trace takes."""
        drawn = {}
        for name, own in standard.items():
            drawn[name], divergence = own.draw(*learned(name))
            pyro.factor(f"{name}/divergence", -divergence)
        with poutine.block(hide_fn=lambda site: site["name"] in drawn), poutine.condition(data=drawn):
            collapsed(priors, likelihood)

    def guide() -> None:
        for name, latent in priors.latents.items():
            if name in priors.standard:
                continue
            loc, log_scale = moments(name)
            normal = dist.Normal(loc, log_scale.exp()).to_event(latent.transform.domain.event_dim)
            pyro.sample(
                name, normal if latent.is_real else dist.TransformedDistribution(normal, latent.transform)
            )

    def learned(name: str) -> tuple[torch.Tensor, torch.Tensor]:
        shift = pyro.param(f"{name}/shift", lambda: torch.zeros_like(start[name]))
        return shift, pyro.param(f"{name}/log_scale", scales[name].log)

    def moments(name: str) -> tuple[torch.Tensor, torch.Tensor]:
        shift, log_scale = learned(name)
        return start[name].addcmul(units[name], shift), log_scale

    with own_state(seed), pyro.validation_enabled(False):
        standard = {name: StandardGuide(start[name], units[name]) for name in priors.standard}
        loss, elbo, optimiser = TraceMeanField_ELBO().differentiable_loss, [], None
        for rate in track(np.geomspace(FIRST_RATE, min(LAST_STRIDE / steps, FIRST_RATE), steps), "SVI"):
            value = loss(model, guide)
            elbo.append(-value.item())
            optimiser = optimiser or _Adam([own for _, own in pyro.get_param_store().named_parameters()])
            optimiser.step(value, float(rate))
            # A scale's gradient is skewed, which Adam turns into a drift that a heavy tail does not stop.
            for name, latent in priors.latents.items():
                pyro.param(f"{name}/log_scale").data.clamp_(max=(WIDEST * latent.spread).log())
            if not np.isfinite(elbo[-1]):
                raise LsrlError(
                    f"SVI overflowed in step {len(elbo)}; a prior is too wide, or has no finite density"
                )
        loc = {name: moments(name)[0].detach() for name in start}
        scale = {name: moments(name)[1].detach().exp() for name in start}
        parameters = {name: pyro.param(name).detach() for name in priors.parameters}
    return Guide(loc, scale, parameters, np.array(elbo))

"""The Laplace approximation to the posterior of one function of the weights, with the rest integrated out.

Its variance is c . H⁻¹ c, for the function's gradient c. Conjugate gradients find that from products of the
Hessian with vectors, each of which costs one gradient of the likelihood. The priors enter as their stand-in
Normals. A learned scale has no useful joint mode, so it is set where the approximate evidence peaks.
"""

from functools import cached_property
from typing import NamedTuple

import torch

from lsrl_ppl.inference.latent.likelihood import CorpusLikelihood, pulled_back
from lsrl_ppl.inference.latent.normal import StandIn
from lsrl_ppl.inference.latent.priors import Function, Point, Priors, Values
from lsrl_ppl.inference.latent.solver import Solved, solve
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.traces import CHECK_SEED

MOST_STEPS = 300
# The search for the mode ends when ten steps gain less than this for each sentence, in nats.
LEAST_GAIN = 2e-4
# How far a finite difference moves the site that it moves most.
NUDGE = 0.02
# Beyond so many numbers, as with a scale for each feature, a site of scales stays at SVI's median.
MOST_SCALES = 4
NEWTON_STEPS, PROBES = 3, 2


class Marginal(NamedTuple):
    """Unless it `is_settled`, the solver ran out of steps, and `sd` is too small."""

    mean: float
    sd: float
    is_settled: bool


class Laplace:
    """It works on one vector of all sites, in units of the guide's scales, so the Hessian's diagonal is 1."""

    def __init__(self, priors: Priors, likelihood: CorpusLikelihood, guide: Guide, sentences: int) -> None:
        self.priors, self.likelihood, self.guide, self.sentences = priors, likelihood, guide, sentences
        self.stand_in = StandIn.of(priors, guide)
        self.loc, self.scale = self.flat(guide.loc), self.flat(guide.scale)
        self.precision = self.flat(self.stand_in.sites.precision) * self.scale**2
        self.centre = (self.flat(self.stand_in.sites.centre) - self.loc) / self.scale
        self.random = torch.Generator().manual_seed(CHECK_SEED)

    def marginal(self, function: Function) -> Marginal:
        around = self._around_mode
        mean = function(around.values)
        (gradient,) = torch.autograd.grad(mean, around.at, retain_graph=True)
        solved = around.solve(gradient)
        return Marginal(float(mean.detach()), solved.variance**0.5, solved.is_settled)

    def flat(self, point: Point) -> torch.Tensor:
        return torch.cat([point[name].reshape(-1) for name in self.guide.loc])

    def values(self, at: torch.Tensor) -> Values:
        loc = self.guide.loc
        parts = torch.addcmul(self.loc, self.scale, at).split([value.numel() for value in loc.values()])
        point = {name: part.view(loc[name].shape) for name, part in zip(loc, parts, strict=True)}
        return self.priors.at(point, self.guide.parameters)

    def inputs(self, at: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.likelihood.inputs(self.values(at))

    @cached_property
    def _around_mode(self) -> _Around:
        scaled = {name: moved for name in self.stand_in.shared if (moved := self._scaled_by(name)).any()}
        is_free = ~self._marks(*scaled)
        few = [name for name in scaled if self.guide.loc[name].numel() <= MOST_SCALES]
        around = _Around(self, self._climb(torch.zeros_like(self.loc), is_free))
        if not few:
            return around
        places = self._marks(*few).nonzero()[:, 0]
        probed = torch.stack([scaled[name] for name in few]).any(0) & is_free
        probes = [self._signs() * probed / self.scale for _ in range(PROBES)]
        for _ in range(NEWTON_STEPS):
            traces = sum(around.trace_slope(probe, is_free)[places] for probe in probes) / PROBES
            slope, at = -around.energy_slope[places] - traces, around.at.detach().clone()
            for place, own in zip(places.tolist(), slope, strict=True):
                unit = torch.zeros_like(at).index_fill_(0, torch.tensor(place), 1)
                # Gauss-Newton has half of the average information that the data give about a scale.
                information = 2 / around.solve(unit).variance - self.precision[place]
                at[place] += (own / information * self.scale[place]).clamp(-0.7, 0.7) / self.scale[place]
            around = _Around(self, self._climb(at, is_free))
        return around

    def _climb(self, start: torch.Tensor, is_free: torch.Tensor) -> torch.Tensor:
        at = start.clone().requires_grad_()

        def energy() -> float:
            around = _Around(self, at.detach())
            at.grad = around.energy_slope * is_free
            return around.energy

        search = torch.optim.LBFGS([at], max_iter=10, history_size=5, line_search_fn="strong_wolfe")
        last = torch.inf
        for _ in range(MOST_STEPS // 10):
            now = float(search.step(energy))
            if last - now < LEAST_GAIN * self.sentences:
                break
            last = now
        return at.detach()

    def _scaled_by(self, name: str) -> torch.Tensor:
        """Which numbers move the weights by more or less when this site changes."""
        points = [(step * self._marks(name)).requires_grad_() for step in (0.0, 1.0)]
        inputs = [self.inputs(point) for point in points]
        pulls = [torch.rand(value.shape, generator=self.random) for value in inputs[0]]
        before, after = (
            pulled_back(own, pulls, [point])[0] for own, point in zip(inputs, points, strict=True)
        )
        return ~torch.isclose(before, after, rtol=1e-4, atol=0) & ~self._marks(name)

    def _marks(self, *names: str) -> torch.Tensor:
        return self.flat({name: torch.full(loc.shape, name in names) for name, loc in self.guide.loc.items()})

    def _signs(self) -> torch.Tensor:
        return torch.randn(self.loc.shape, generator=self.random).sign()


class _Around:
    """The energy, which is minus the log posterior, around one point."""

    def __init__(self, whole: Laplace, at: torch.Tensor) -> None:
        self.whole, self.at = whole, at.clone().requires_grad_()
        self.values = whole.values(self.at)
        self.inputs = whole.likelihood.inputs(self.values)
        value, *self.gradients = whole.likelihood.gradient(*self.inputs)
        pull = whole.precision * (at - whole.centre)
        self.energy = float((pull * (at - whole.centre)).sum(dtype=torch.float64)) / 2 - value
        self.energy_slope = pull - pulled_back(self.inputs, self.gradients, [self.at])[0]

    def solve(self, target: torch.Tensor, is_free: torch.Tensor | float = 1.0) -> Solved:
        """H⁻¹ `target` over the free numbers."""
        precision = self.whole.precision

        def times_hessian(vector: torch.Tensor) -> torch.Tensor:
            return precision * vector + pulled_back(self.inputs, self._bend(vector), [self.at])[0] * is_free

        return solve(times_hessian, precision, target)

    def trace_slope(self, probe: torch.Tensor, is_free: torch.Tensor) -> torch.Tensor:
        """The slope of ½ log det H in each scale, by Hutchinson's estimate from a `probe` of random signs."""
        bends = self._bend(self.solve(probe * self.whole.scale**2, is_free).solution)
        moved = (self.at.detach() + probe).requires_grad_()
        return (
            pulled_back(self.whole.inputs(moved), bends, [moved])[0]
            - pulled_back(self.inputs, bends, [self.at])[0]
        )

    def _bend(self, vector: torch.Tensor) -> list[torch.Tensor]:
        """How fast the likelihood's gradients fall along `vector`."""
        step = NUDGE / max(float((vector * self.whole.scale).abs().max()), 1e-12)
        moved = self.whole.likelihood.gradient(*self.whole.inputs(self.at.detach() + step * vector))[1:]
        return [
            torch.from_numpy(before - after) / step
            for before, after in zip(self.gradients, moved, strict=True)
        ]

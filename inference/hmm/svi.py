"""Stochastic variational inference for the HMM program.

A conjugate site's posterior is Dirichlet(prior + counts). Its natural gradient is the difference
between `counts` and the expected counts under exp E[log theta], so a step of 1 on the whole corpus is
VB-EM (Beal 2003). Every other site has a Normal guide and takes Adam steps through the same kernel.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import pyro
import torch
from pyro import poutine
from pyro.infer import SVI
from pyro.infer.autoguide import AutoNormal, init_to_feasible
from pyro.poutine.util import prune_subsample_sites

from lsrl_ppl.inference.hmm.estimate import POSTERIOR_DRAWS, Estimate, normalised
from lsrl_ppl.inference.hmm.sites import Plan, Program, dirichlet_of
from lsrl_ppl.models.hmm.kernel import Parameters, floored
from lsrl_ppl.models.hmm.prefixes import Batch

# Larger steps let the guide's scales drift upwards, and the ELBO down. Only `imitate` needs them.
ADAM_RATE = 0.02
GUIDE_DRAWS = 20
SMOOTHING = 0.15

# The program's trace, log p - log q of its other sites, and each conjugate site's prior and posterior.
Traced = tuple[Any, torch.Tensor, dict[str, tuple[torch.Tensor, torch.Tensor]]]


class Svi:
    """Call within `own_state`: the variational parameters live in Pyro's parameter store."""

    def __init__(self, program: Program, plan: Plan, counts: Parameters, corpus_size: int) -> None:
        self.program, self.plan, self.corpus_size = program, plan, corpus_size
        self.counts = {
            name: list(counts)[place].contiguous().clone() for name, place in plan.conjugate.items()
        }
        self.smoothed = {name: counts.clone() for name, counts in self.counts.items()}
        hidden = poutine.block(program, hide=[plan.observed, *plan.conjugate])
        self.normal = AutoNormal(hidden, init_loc_fn=init_to_feasible) if plan.other else None
        self.optimiser = _Steps()
        self.svi = SVI(
            program,
            self._guide,
            self.optimiser,
            loss=self._loss_and_grads,
            loss_and_grads=self._loss_and_grads,
        )

    def step(self, batch: Batch, rate: float = 1.0) -> float:
        """One update. Returns the batch's share of the ELBO's expected log-likelihood."""
        self.batch, self.optimiser.rate = batch, rate
        likelihood = -self.svi.step(batch, None) * self.plan.power
        # Minibatch steps wander about the optimum, so the estimate is their running mean.
        for name, counts in self.counts.items():
            self.smoothed[name].lerp_(counts.detach(), 1.0 if len(batch) == self.corpus_size else SMOOTHING)
        return likelihood

    def imitate(self, batch: Batch, counts: Parameters, steps: int = 300) -> None:
        """Move the Normal guides to their optimum for fixed expected counts, which is cheap."""
        for step in range(steps):
            self.batch, self.optimiser.rate = batch, 5 * min(1.0, 3 * (1 - step / steps))
            self.svi.step(batch, counts)

    @torch.no_grad()
    def penalty(self) -> float:
        """What the ELBO takes off the expected log-likelihood: KL(posterior || prior), and any factors."""
        _, log_ratio, posteriors = self._trace(self.batch, self.counts)
        total = -log_ratio
        for prior, posterior in posteriors.values():
            expected_log = posterior.double().digamma() - posterior.double().sum(-1, keepdim=True).digamma()
            total += ((posterior - prior) * expected_log).sum() - _log_beta(posterior) + _log_beta(prior)
        return float(total)

    @torch.no_grad()
    def parameters(self) -> Parameters:
        return self._mean(self._draws(1 if self.normal is None else 4))

    @torch.no_grad()
    def estimate(self) -> Estimate:
        draws = self._draws(1 if self.normal is None else GUIDE_DRAWS)
        mean, (trace, _, posteriors) = self._mean(draws), draws[0]
        totals = {self.plan.conjugate[name]: posterior.sum(-1) for name, (_, posterior) in posteriors.items()}
        small = [name for name in self.plan.other if trace.nodes[name]["value"].numel() <= 1000]
        more = (self._draws(1)[0] for _ in range(POSTERIOR_DRAWS - len(draws) if small else 0))
        values = [[draw[0].nodes[name]["value"] for name in small] for draw in chain(draws, more)]
        kept = dict(zip(small, map(torch.stack, zip(*values, strict=True)), strict=True))
        sampled = zip(*(draw[0].nodes[self.plan.observed]["fn"].parameters for draw in draws), strict=True)
        spreads = {
            place: torch.stack(values).log().std(0, correction=min(1, len(draws) - 1))
            for place, values in enumerate(sampled)
            if place not in totals
        }
        return Estimate(mean, totals, spreads, kept)

    def _guide(self, batch: Batch, fixed: Parameters | None) -> None:
        for name, counts in self.counts.items():
            pyro.param(f"counts.{name}", counts)
        if self.normal is not None:
            self.normal(batch, self.corpus_size)

    # `plan_for` has validated the program, and a fit that breaks down shows in its objective.
    @pyro.validation_enabled(False)
    def _trace(self, batch: Batch, counts: dict[str, torch.Tensor]) -> Traced:
        with torch.device(batch.device):
            guide = prune_subsample_sites(poutine.trace(self._guide).get_trace(batch, None))
            with _MeanField(counts) as mean_field:
                replayed = poutine.replay(self.program, guide)
                trace = prune_subsample_sites(poutine.trace(replayed).get_trace(batch, self.corpus_size))
        own = {self.plan.observed, *self.plan.conjugate}
        log_ratio = trace.log_prob_sum(lambda name, _: name not in own) - guide.log_prob_sum()
        return trace, torch.as_tensor(log_ratio, device=batch.device).double(), mean_field.posteriors

    def _loss_and_grads(self, model: Program, guide: Any, batch: Batch, fixed: Parameters | None) -> float:
        trace, objective, posteriors = self._trace(batch, self.counts)
        site = trace.nodes[self.plan.observed]
        if fixed is None:
            likelihood = site["fn"].log_prob(batch).sum()
            objective = objective + site["scale"] * likelihood
        else:
            pairs = zip(fixed, site["fn"].parameters, strict=True)
            likelihood = torch.stack([(counts * floored(value).log()).sum() for counts, value in pairs]).sum()
            objective = objective + self.plan.power * likelihood
        for prior, posterior in posteriors.values():
            if prior.requires_grad:
                # With the counts fixed, this is all of the ELBO that depends on the prior.
                objective = objective + _log_beta(posterior) - _log_beta(prior)
        objective.backward()
        for name, counts in self.counts.items():
            value = trace.nodes[name]["value"]
            self.optimiser.targets[counts] = value.grad.mul_(value.detach())
        return -likelihood.item()

    def _draws(self, count: int) -> list[Traced]:
        return [self._trace(self.batch, self.smoothed) for _ in range(count)]

    def _mean(self, draws: list[Traced]) -> Parameters:
        means = []
        for trace, _, posteriors in draws:
            values = list(trace.nodes[self.plan.observed]["fn"].parameters)
            for name, (_, posterior) in posteriors.items():
                values[self.plan.conjugate[name]] = normalised(posterior)
            means.append(values)
        return Parameters.of([torch.stack(values).mean(0) for values in zip(*means, strict=True)])


class _MeanField(poutine.messenger.Messenger):
    """Give each conjugate site the value exp E[log theta], under its prior as the program states it."""

    def __init__(self, counts: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.counts = counts
        self.posteriors: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}

    def _pyro_sample(self, msg: dict[str, Any]) -> None:
        if msg["name"] in self.counts:
            prior = dirichlet_of(msg["fn"]).concentration
            posterior = prior + self.counts[msg["name"]].detach()
            self.posteriors[msg["name"]] = prior, posterior
            with torch.no_grad():
                value = floored(
                    _exp_digamma(posterior).div_(_exp_digamma(posterior.sum(-1, keepdim=True)) + 1e-30)
                )
            msg["value"] = value.requires_grad_()


class _Steps(pyro.optim.PyroOptim):
    """Natural-gradient steps of size `rate` for counts, and Adam ascent for everything else."""

    def __init__(self) -> None:
        options = self.options = {"lr": ADAM_RATE, "betas": (0.9, 0.95), "maximize": True, "fused": True}
        super().__init__(torch.optim.Adam, lambda name: options)
        self.rate = 1.0
        self.targets: dict[torch.Tensor, torch.Tensor] = {}

    @torch.no_grad()
    def __call__(self, params: Iterable[torch.Tensor]) -> None:
        for counts, target in self.targets.items():
            counts.lerp_(target, min(self.rate, 1.0))
        for options in (self.options, *(adam.param_groups[0] for adam in self.optim_objs.values())):
            options["lr"] = ADAM_RATE * self.rate
        super().__call__([param for param in params if param not in self.targets])


def _exp_digamma(x: torch.Tensor) -> torch.Tensor:
    """exp(digamma(x)). Single precision takes a vectorised series, right to 1e-5 and far faster."""
    if x.dtype == torch.float64:
        return x.digamma().exp()
    shifted = x + 2.5
    steps = x.reciprocal().add_((x + 1).reciprocal_()).add_((x + 2).reciprocal_())
    return (
        steps.clamp_(max=80)
        .neg_()
        .exp_()
        .mul_(shifted.add_(shifted.addcdiv(x.new_tensor(0.15), shifted).reciprocal_(), alpha=1 / 24))
    )


def _log_beta(concentration: torch.Tensor) -> torch.Tensor:
    concentration = concentration.double()
    return concentration.lgamma().sum() - concentration.sum(-1).lgamma().sum()

"""What fitting an HMM gives."""

from dataclasses import dataclass, field

import torch

from lsrl_ppl.models.hmm.kernel import Parameters

POSTERIOR_DRAWS = 50


@dataclass(frozen=True)
class Estimate:
    """`mean` is the posterior mean, or EM's point estimate.

    The rest describes the posterior, by place among the parameters. Where it is Dirichlet, `totals`
    holds each row's summed concentration; elsewhere `spreads` holds the standard deviation of each log
    probability under the guide. `draws` holds samples of small sites, such as a concentration, by name.
    `counts` are each block's expected emissions in the text, under `mean`.
    """

    mean: Parameters
    totals: dict[int, torch.Tensor] = field(default_factory=dict)
    spreads: dict[int, torch.Tensor] = field(default_factory=dict)
    draws: dict[str, torch.Tensor] = field(default_factory=dict)
    counts: tuple[torch.Tensor, ...] = ()

    def on_cpu(self) -> Estimate:
        totals, spreads = (
            {place: value.cpu() for place, value in kind.items()} for kind in (self.totals, self.spreads)
        )
        draws = {name: value.cpu() for name, value in self.draws.items()}
        return Estimate(
            Parameters.of([tensor.cpu() for tensor in self.mean]),
            totals,
            spreads,
            draws,
            tuple(c.cpu() for c in self.counts),
        )


@dataclass(frozen=True)
class Pass:
    """The objective (the ELBO, or EM's log-likelihood) in nats a token, and the held-out perplexity."""

    objective: float
    perplexity: float


def normalised(counts: torch.Tensor) -> torch.Tensor:
    """Rows that sum to one. A row with no counts becomes uniform."""
    counts = counts + 1e-30
    return counts / counts.sum(-1, keepdim=True)

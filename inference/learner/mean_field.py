"""A mean-field posterior over many role weights, by SVI."""

from dataclasses import dataclass

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro.infer import SVI, TraceMeanField_ELBO

from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.progress import track


@dataclass(frozen=True, eq=False)
class MeanField:
    """Independent Normals [features, roles], and the ELBO at each step."""

    mean: np.ndarray
    sd: np.ndarray
    elbo: np.ndarray


def fit_mean_field(
    likelihood: Likelihood, prior: Prior, start: np.ndarray, steps: int, seed: int
) -> MeanField:
    """`prior` and `start` cover all of w; the result covers the likelihood's features."""
    mean, sd = (
        torch.from_numpy(prior.mean[likelihood.features]),
        torch.from_numpy(prior.variance[likelihood.features]).sqrt(),
    )

    def model() -> None:
        w = pyro.sample("w", dist.Normal(mean, sd, validate_args=False).to_event(2))
        pyro.factor("feedback", likelihood(w))

    def guide() -> None:
        loc = pyro.param("loc", lambda: torch.from_numpy(start[likelihood.features]))
        scale = pyro.param("log_scale", lambda: (0.3 * sd).log()).exp()
        pyro.sample("w", dist.Normal(loc, scale, validate_args=False).to_event(2))

    with own_state(seed):
        optimiser = pyro.optim.ClippedAdam({"lr": 0.1, "lrd": 0.05 ** (1 / steps), "clip_norm": 1e3})
        svi = SVI(model, guide, optimiser, TraceMeanField_ELBO())
        elbo = [-svi.step() for _ in track(range(steps), "SVI")]
        return MeanField(
            pyro.param("loc").detach().numpy(), pyro.param("log_scale").detach().exp().numpy(), np.array(elbo)
        )

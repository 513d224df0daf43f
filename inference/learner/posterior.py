"""Posteriors over role weights: mean-field SVI for many, and NUTS for a few."""

from dataclasses import dataclass

import numpy as np
import pyro
import pyro.distributions as dist
import scipy.optimize
import torch
from pyro.infer import MCMC, NUTS, SVI, TraceMeanField_ELBO

from lsrl_ppl.inference.learner.sites import Prior
from lsrl_ppl.inference.learner.summed import RoleLikelihood
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.progress import track

# A mode this many nats below the best holds under 1% of the posterior.
NEGLIGIBLE_MODE = 5


@dataclass(frozen=True, eq=False)
class MeanField:
    """Independent Normals [features, roles], and the ELBO at each step."""

    mean: np.ndarray
    sd: np.ndarray
    elbo: np.ndarray


@dataclass(frozen=True, eq=False)
class Chains:
    """Arrays over [chains, draws], and then over [features, roles] for `w` and [sentences] for `pointwise`."""

    w: np.ndarray
    diverging: np.ndarray
    pointwise: np.ndarray


def fit_mean_field(
    likelihood: RoleLikelihood, prior: Prior, start: np.ndarray, steps: int, seed: int
) -> MeanField:
    """`prior` and `start` cover all of w; the result covers the likelihood's features."""
    mean, sd = _prior_of(likelihood, prior)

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


def sample_chains(
    likelihood: RoleLikelihood, prior: Prior, start: np.ndarray, chains: int, draws: int, seed: int
) -> Chains:
    """Chains start near the modes reached from `start` and from draws of the prior.

    Ambiguous scenes leave a second mode, with agent and patient swapped. If it is a real rival, chains
    start in both and R-hat shows it. Sampling runs in coordinates that the best mode's curvature makes round.
    """
    mean, sd = (values.double() for values in _prior_of(likelihood, prior))

    def energy(flat: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior, and its gradient, for weights in units of the prior."""
        values, gradient = likelihood.evaluate(mean.numpy() + sd.numpy() * flat.reshape(mean.shape))
        return flat @ flat / 2 - values.sum(), flat - (gradient * sd.numpy()).ravel()

    rng = np.random.default_rng(seed)
    starts = [
        ((start[likelihood.features] - mean.numpy()) / sd.numpy()).ravel(),
        *rng.normal(size=(chains, mean.numel())),
    ]
    found = [
        scipy.optimize.minimize(energy, flat, jac=True, method="L-BFGS-B", options={"ftol": 1e-7})
        for flat in starts
    ]
    found.sort(key=lambda mode: mode.fun)
    modes = [mode for mode in found if mode.fun < found[0].fun + NEGLIGIBLE_MODE]
    # From best to worst, so that even two chains meet both ends.
    modes = [modes[place] for place in np.linspace(0, len(modes) - 1, chains).round().astype(int)]
    centre = modes[0].x
    hessian = scipy.optimize.approx_fprime(centre, lambda flat: energy(flat)[1], 1e-2)
    curvature, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    stretch = axes / np.sqrt(curvature.clip(min=0.5))
    offset, basis = torch.from_numpy(centre), torch.from_numpy(stretch)

    def potential(params: dict[str, torch.Tensor]) -> torch.Tensor:
        flat = offset + basis @ params["z"]
        return flat @ flat / 2 - likelihood(mean + sd * flat.view(mean.shape))

    samples, diverging = [], np.zeros((chains, draws), bool)
    for chain, mode in enumerate(track(modes, "NUTS")):
        first = np.linalg.solve(stretch, mode.x - centre) + rng.normal(size=len(centre))
        kernel = NUTS(potential_fn=potential, step_size=0.3, adapt_mass_matrix=False, max_tree_depth=6)
        with own_state(int(rng.integers(2**31))):
            mcmc = MCMC(
                kernel,
                draws,
                warmup_steps=min(draws, 60),
                initial_params={"z": torch.from_numpy(first)},
                disable_progbar=True,
            )
            mcmc.run()
        samples.append(mean + sd * (offset + mcmc.get_samples()["z"] @ basis.T).view(draws, *mean.shape))
        diverging[chain, mcmc._diagnostics[0]["divergences"]] = True
    w = torch.stack(samples).float().numpy()
    return Chains(
        w, diverging, np.array([[likelihood.evaluate(draw)[0] for draw in chain] for chain in w], np.float32)
    )


def _prior_of(likelihood: RoleLikelihood, prior: Prior) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.from_numpy(prior.mean[likelihood.features]), torch.from_numpy(
        prior.variance[likelihood.features]
    ).sqrt()

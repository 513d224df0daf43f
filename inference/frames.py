"""Fitting the prior that verbs' frames share. Given it, each verb's posterior is a Beta."""

from collections.abc import Callable

import numpy as np
import pyro.distributions as dist
import scipy.optimize
import torch
from pyro import poutine
from pyro.infer.autoguide.initialization import InitMessenger, init_to_feasible

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.scope import own_state

OPTIONS = {"maxiter": 60, "ftol": 1e-7}
# In unconstrained units.
REACH, BOXES = 8.0, 20


def shared_beta(program: Callable[[], None]) -> tuple[np.ndarray, np.ndarray]:
    """The two concentrations [roles] of the site `taken`, at the mode of the program's other sites."""
    with own_state(0), torch.enable_grad():
        first = poutine.trace(InitMessenger(init_to_feasible)(program)).get_trace()
        sites = poutine.util.prune_subsample_sites(first).nodes
        free = {name: sites[name] for name in first.stochastic_nodes if name in sites}
        for name in [
            *first.param_nodes,
            *(name for name, site in free.items() if site["fn"].support.is_discrete),
        ]:
            raise LsrlError(f"site '{name}' of frame_prior must be a continuous pyro.sample")
        maps = {name: torch.distributions.biject_to(site["fn"].support) for name, site in free.items()}
        start = {name: maps[name].inv(site["value"]).detach() for name, site in free.items()}

        def traced(flat: torch.Tensor) -> tuple[poutine.Trace, torch.Tensor | int]:
            """At unconstrained values, with the log volume of their maps."""
            parts = zip(start.items(), flat.split([at.numel() for at in start.values()]), strict=True)
            point = {name: part.reshape(at.shape).to(at.dtype) for (name, at), part in parts}
            values = {name: maps[name](at) for name, at in point.items()}
            volume = sum(maps[name].log_abs_det_jacobian(point[name], values[name]).sum() for name in point)
            return poutine.trace(poutine.condition(program, values)).get_trace(), volume

        def loss(at: np.ndarray) -> tuple[float, np.ndarray]:
            flat = torch.tensor(at, requires_grad=True)
            trace, volume = traced(flat)
            value = -(trace.log_prob_sum() + volume)
            return value.item(), torch.autograd.grad(value, flat)[0].numpy()

        if start:
            # SciPy's, since torch.optim takes seconds to import.
            flat = np.concatenate([at.numpy().ravel() for at in start.values()], dtype=float)
            first, _ = traced(torch.from_numpy(_descend(loss, flat)))
        site = first.nodes["taken"]
    counts = getattr(site["fn"], "base_dist", None)
    if not isinstance(counts, dist.BetaBinomial) or site["scale"] != 1 or site["mask"] is not None:
        raise LsrlError("site 'taken' must be a BetaBinomial, with no scale or mask")
    return counts.concentration1[0].detach().numpy(), counts.concentration0[0].detach().numpy()


def _descend(loss: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray) -> np.ndarray:
    """L-BFGS, a box at a time. A long trial step would give concentrations whose density is all rounding."""
    for _ in range(BOXES):
        box = scipy.optimize.Bounds(start - REACH, start + REACH)
        found = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=box, options=OPTIONS)
        if np.abs(found.x - start).max() < 0.99 * REACH:
            break
        start = found.x
    return found.x

"""Fitting the prior that verbs' frames share. Given it, each verb's posterior is a Beta."""

from collections.abc import Callable

import numpy as np
import pyro.distributions as dist
import torch
from pyro import poutine
from pyro.infer.autoguide.initialization import InitMessenger, init_to_feasible

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.scope import own_state

STEPS = 60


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
        point = {
            name: maps[name].inv(site["value"]).detach().clone().requires_grad_()
            for name, site in free.items()
        }

        def traced() -> poutine.Trace:
            values = {name: maps[name](value) for name, value in point.items()}
            return poutine.trace(poutine.condition(program, values)).get_trace()

        def loss() -> torch.Tensor:
            optimiser.zero_grad()
            volume = sum(
                maps[name].log_abs_det_jacobian(at, maps[name](at)).sum() for name, at in point.items()
            )
            value = -(traced().log_prob_sum() + volume)
            value.backward()
            return value.detach()

        if point:
            optimiser = torch.optim.LBFGS(point.values(), max_iter=STEPS, line_search_fn="strong_wolfe")
            optimiser.step(loss)
        site = traced().nodes["taken"]
    counts = getattr(site["fn"], "base_dist", None)
    if not isinstance(counts, dist.BetaBinomial) or site["scale"] != 1 or site["mask"] is not None:
        raise LsrlError("site 'taken' must be a BetaBinomial, with no scale or mask")
    return counts.concentration1[0].detach().numpy(), counts.concentration0[0].detach().numpy()

"""Checking, before each fit, that the kernel gives the program's own likelihood."""

import numpy as np
import pyro
import torch
from pyro import poutine

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.hmm.sites import Plan, Program, Values, plan_for
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import CHECK_SEED, sample_sites
from lsrl_ppl.models.hmm.kernel import log_likelihood
from lsrl_ppl.models.hmm.layout import Layout
from lsrl_ppl.models.hmm.prefixes import Batch

UTTERANCES = 8


def checked_plan(program: Program, text: Text, held_out: Batch) -> Plan:
    """The plan, once it also holds for a few utterances of the training `text`, at random parameters."""
    chosen = np.random.default_rng(CHECK_SEED).choice(len(text), min(UTTERANCES, len(text)), replace=False)
    batch = Batch(text.take(chosen), held_out.layout, held_out.device)
    with torch.device(batch.device):
        plan = plan_for(program, held_out)
        with own_state(CHECK_SEED, batch.device):
            _check(program, plan, batch, len(text))
    return plan


def check_em(plan: Plan, layout: Layout) -> None:
    """EM sets every table to its normalised counts, and leaves out their Dirichlet priors."""
    for name, what, _ in plan.sites:
        if name != plan.observed and name not in plan.conjugate and what != "deterministic":
            raise LsrlError(f"EM maximises the likelihood alone, and cannot fit '{name}'; use --method vb")
    if plan.power != 1:
        raise LsrlError(f"a scale on site '{plan.observed}' cannot change what EM finds; use --method vb")
    tables = ["initial_prior", "transition_prior", *["emission_prior"] * len(layout.blocks)]
    for place, piece in enumerate(tables):
        if place not in plan.conjugate.values():
            raise LsrlError(f"EM would refit the probabilities that {piece} fixes; use --method vb")


# Over thousands of words, single precision fails Pyro's test that a row sums to one.
@pyro.validation_enabled(False)
@torch.no_grad()
def _check(program: Program, plan: Plan, batch: Batch, corpus_size: int) -> None:
    with Values(torch.randn):
        trace = poutine.trace(program).get_trace(batch, corpus_size)
    sites = sample_sites(trace)
    again = sample_sites(poutine.trace(poutine.replay(program, trace)).get_trace(batch, corpus_size))
    if differing := {*sites, *trace.param_nodes} ^ {name for name, _, _ in plan.sites}:
        raise LsrlError(f"site '{min(differing)}' exists for only some batches or values, so it has no guide")
    densities = {name: site["fn"].log_prob(site["value"]) for name, site in sites.items()}
    for name, density in densities.items():
        repeated = again[name]["fn"].log_prob(again[name]["value"]) if name in again else None
        if repeated is None or not torch.allclose(density, repeated, equal_nan=True):
            raise LsrlError(
                f"site '{name}' changes from one run of the program to the next; "
                "draw random numbers with pyro.sample, or once, outside the function"
            )
    words = sites[plan.observed]
    own, fast = densities[plan.observed], log_likelihood(words["fn"].parameters, batch)
    if words["mask"] is not None or own.shape != fast.shape or not torch.allclose(own, fast, equal_nan=True):
        raise LsrlError(
            f"site '{plan.observed}' does not give the likelihood of an HMM with its parameters, "
            "which is all that EM, the held-out score and tagging compute"
        )

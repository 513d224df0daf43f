"""Checking, before each search, that the kernel's objective is the program's log joint on a few verbs."""

from collections.abc import Sequence

import numpy as np
import pyro.distributions as dist
import torch
from numpy.typing import ArrayLike

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.induction import kernel
from lsrl_ppl.inference.induction.search import SearchSpace
from lsrl_ppl.inference.induction.sites import (
    Draws,
    Priors,
    Trace,
    read_priors,
    read_weight,
    trace_pairs,
    trace_verbs,
)
from lsrl_ppl.inference.traces import CHECK_SEED, inner
from lsrl_ppl.models.induction.crosslingual import Crosslingual
from lsrl_ppl.models.induction.observations import Observations, VerbPair
from lsrl_ppl.models.induction.program import Induction

VERBS = 3
# A verb with this many keys has a role of one key and roles of two.
KEYS = 5


def checked_space(program: Induction, data: Observations) -> SearchSpace:
    """The search space that the program states."""
    space = SearchSpace(data, read_priors(program, data))
    verbs = np.argsort(np.abs(np.diff(data.first_slot) - KEYS), kind="stable")[:VERBS].tolist()
    _check_language(space, trace_verbs(program, data, verbs, CHECK_SEED))
    return space


def checked_weight(program: Crosslingual, spaces: Sequence[SearchSpace], pairs: Sequence[VerbPair]) -> float:
    """The weight of the agreement penalty, if the program is these two search spaces and that penalty."""
    languages, rng = (spaces[0].data, spaces[1].data), np.random.default_rng(CHECK_SEED)
    chosen = sorted(pairs, key=lambda pair: abs(min(pair.counts.shape) - KEYS))[:2]
    # Where roles translate one to one, most penalties are 0. Extra links tell them apart.
    chosen = [VerbPair(pair.verbs, pair.counts + rng.poisson(1.0, pair.counts.shape)) for pair in chosen]
    weight = read_weight(program, languages, pairs[-1])
    traces, penalty = trace_pairs(program, languages, chosen, CHECK_SEED)
    for space, trace in zip(spaces, traces, strict=True):
        _check_language(space, trace)
    fast = 0.0
    for pair in chosen:
        own, other = (
            trace.partitions[verb]["value"].numpy() for trace, verb in zip(traces, pair.verbs, strict=True)
        )
        space = spaces[0]
        verb = space.verb(pair.verbs[0], space.priors.similarity, pair.counts @ np.eye(len(other))[other])
        fast += kernel.objective(verb, space.settings._replace(penalty=weight), own)
        fast -= kernel.objective(verb, space.settings, own)
    if not np.isclose(
        float(penalty["scale"] * penalty["fn"].log_factor.sum()), fast, atol=1e-6 * max(1, weight)
    ):
        raise LsrlError(
            "factor 'agreement' is not the penalty that the search uses, the sum over roles r of "
            "f_r max_s log P(s | r) in each direction; only its weight can be changed"
        )
    return weight


def _check_language(space: SearchSpace, trace: Trace) -> None:
    data = space.data
    for (piece, one), (_, other) in zip(_numbers(trace.priors(data)), _numbers(space.priors), strict=True):
        if not np.allclose(one, other, atol=0):
            raise LsrlError(
                f"{piece} differs between verbs or runs of the program; "
                "it cannot depend on another site, on the language or on random numbers"
            )
    for verb, site in trace.partitions.items():
        terms = [float(site["fn"].log_prob(site["value"]))]
        terms += [term for draws in trace.draws[verb] for term in _summed_out(draws)]
        fast = kernel.objective(
            space.verb(verb, trace.similarity.detach().numpy()), space.settings, site["value"].numpy()
        )
        if not abs(sum(terms) - fast) < 1e-4 + 1e-10 * np.abs(terms).sum():
            raise LsrlError(
                f"the program gives the verb '{data.verbs[verb]}' a log joint of {sum(terms):.4f}, and the "
                f"search {fast:.4f}. The search cannot follow a change to what the sites present, repeats, "
                "keys and fillers observe, or to how they or ChineseRestaurant score it"
            )


def _numbers(priors: Priors) -> list[tuple[str, ArrayLike]]:
    return [
        ("partition_prior", priors.concentration),
        ("presence_prior", priors.presence),
        ("repeat_prior", priors.repeat),
        ("key_prior", priors.key_mass),
        ("similarity_prior", priors.similarity),
        ("similarity_prior", 0 if priors.similarity_rate is None else priors.similarity_rate),
        *(("filler_prior", mass) for mass in priors.fillers.values()),
    ]


def _summed_out(draws: Draws) -> list[float]:
    """Terms that add up to log p(x), with the prior's θ summed out.

    By Bayes' rule p(x) = p(x | θ) p(θ) / p(θ | x) at any θ. With pseudo-counts a and counts n, the
    ratio is B(a + n) / (B(a) Π θ^n). So θ cancels only if the site is conjugate, as the kernel assumes.
    """
    likelihood, seen = draws.observed["fn"], draws.observed["value"]
    terms = [likelihood.log_prob(seen).sum()]
    if draws.prior is not None:
        prior, theta = inner(draws.prior["fn"]), draws.prior["value"]
        if isinstance(likelihood, dist.Categorical):
            mass, counts = prior.concentration.double(), seen.bincount(minlength=len(theta)).double()
        else:
            failures = len(seen) - (seen.sum() if isinstance(likelihood, dist.Bernoulli) else 0)
            mass = torch.stack([prior.concentration1, prior.concentration0]).double()
            counts = torch.tensor([seen.sum(), failures], dtype=torch.float64)
            theta = torch.stack([theta, 1 - theta])
        met = counts > 0
        terms += [(mass + counts)[met].lgamma().sum(), -mass[met].lgamma().sum(), -counts @ theta.log()]
        terms += [mass.sum().lgamma(), -(mass.sum() + counts.sum()).lgamma()]
    return [float(term) for term in terms]

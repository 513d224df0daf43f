"""Draws from an HMM's posterior, and the groups that ArviZ opens."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.hmm.states import State
from lsrl_ppl.inference.hmm.estimate import POSTERIOR_DRAWS

if TYPE_CHECKING:
    import xarray as xr

WORDS = 300


def draw_parameter(
    hmm: FittedHmm, place: int, rng: np.random.Generator, kept: np.ndarray | None = None
) -> np.ndarray:
    """One draw from the posterior of the initial (0), transition (1) or a block's emission distribution.

    EM has no posterior, and gives its estimate. A Normal guide is drawn as independent log probabilities.
    Only the `kept` columns are given, if any are named.
    """
    estimate = hmm.estimate
    values = list(estimate.mean)[place].double().numpy()
    if place in estimate.totals:
        if kept is not None:
            # A Dirichlet's other columns may be drawn as one.
            rest = (values.sum(-1) - values[:, kept].sum(-1)).clip(min=0)
            values, kept = np.column_stack([values[:, kept], rest]), np.arange(len(kept))
        values = rng.gamma(values * estimate.totals[place].double().numpy()[..., None]) + 1e-30 * values
    elif place in estimate.spreads:
        spread = estimate.spreads[place].numpy()
        values = values * np.exp(spread * rng.normal(size=values.shape) - spread**2 / 2)
    values = values / values.sum(-1, keepdims=True)
    return values if kept is None else values[:, kept]


def hmm_groups(hmm: FittedHmm, states: Sequence[State], seed: int) -> dict[str, xr.Dataset]:
    """The estimate and, but for EM, draws from the posterior. Emissions are of the commonest words.

    The draws include the model file's own small sites, such as `content.concentration`.
    """
    import xarray as xr

    layout = hmm.layout
    counts = np.concatenate([block.sum(0).numpy() for block in hmm.estimate.counts])
    counts[layout.first_word[:-1]] = -1
    words = np.argsort(-counts, kind="stable")[: min(WORDS, len(layout.index))]
    names = {
        "state": np.arange(layout.states),
        "next_state": np.arange(layout.states),
        "word": [layout.words[word] for word in words],
    }
    dims = {"initial": ("state",), "transition": ("state", "next_state"), "emission": ("state", "word")}

    owned = [(words >= first) & (words < last) for first, last in pairwise(layout.first_word)]
    kept = [None, None, *(words[own] - first for own, first in zip(owned, layout.first_word, strict=False))]

    def arrays(parameters: Sequence[np.ndarray]) -> list[np.ndarray]:
        emission = np.zeros((layout.states, len(words)))
        for block, values in enumerate(parameters[2:]):
            emission[layout.first_state[block] : layout.first_state[block + 1], owned[block]] = values
        return [values.astype(np.float32) for values in (*parameters[:2], emission)]

    estimates = arrays(
        [
            mean.numpy() if own is None else mean.numpy()[:, own]
            for mean, own in zip(hmm.estimate.mean, kept, strict=True)
        ]
    )
    means = {name: (dims[name], values) for name, values in zip(dims, estimates, strict=True)}
    described = {
        "occupancy": ("state", [state.share for state in states]),
        "is_noun": ("state", [state.is_noun for state in states]),
        "objective": ("step", [step.objective for step in hmm.history]),
        "held_out_perplexity": ("step", [step.perplexity for step in hmm.history]),
    }
    groups = {"estimate": xr.Dataset(means | described, names)}
    if hmm.settings.method == "vb":
        rng = np.random.default_rng(seed)
        draws = [
            arrays([draw_parameter(hmm, place, rng, own) for place, own in enumerate(kept)])
            for _ in range(POSTERIOR_DRAWS)
        ]
        drawn = {
            name: (("chain", "draw", *dims[name]), np.stack(values)[None])
            for name, values in zip(dims, zip(*draws, strict=True), strict=True)
        }
        for site, saved in hmm.estimate.draws.items():
            # A slash would start a group in a netCDF file.
            name = site.replace("/", ".")
            name = f"site.{name}" if name in {*dims, *names, "chain", "draw"} else name
            # An HMM of format 1 has fewer draws, which are repeated.
            own = np.resize(saved.numpy(), (1, POSTERIOR_DRAWS, *saved.shape[1:]))
            drawn[name] = ("chain", "draw", *(f"{name}_dim_{axis}" for axis in range(own.ndim - 2))), own
        method = "independent draws from the variational posterior, on which R-hat and ESS mean nothing"
        coordinates = names | {"chain": [0], "draw": np.arange(POSTERIOR_DRAWS)}
        groups["posterior"] = xr.Dataset(drawn, coordinates, {"method": method})
    return groups

"""Posteriors as groups that ArviZ opens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from lsrl_ppl import __version__
from lsrl_ppl.diagnostics.hmm import HmmDiagnosis, draw_parameter
from lsrl_ppl.diagnostics.learner import RunDiagnosis
from lsrl_ppl.diagnostics.posterior import Posterior

HMM_DRAWS = 50
WORDS = 300
FEATURES = 2000


def posterior_tree(runs: Sequence[RunDiagnosis], hmms: Sequence[HmmDiagnosis]) -> xr.DataTree:
    """The first run's groups have ArviZ's usual names; later ones are prefixed `run2_`, `hmm2_` and so on."""
    groups: dict[str, xr.Dataset] = {}
    for number, run in enumerate(runs, 1):
        found = _run_groups(run.posterior) if run.posterior else {}
        groups |= {
            (f"run{number}_" if number > 1 else "") + name: group.assign_attrs(source=run.name)
            for name, group in found.items()
        }
    for number, hmm in enumerate(hmms, 1):
        prefix = f"hmm{number}_" if number > 1 else "hmm_" if "posterior" in groups else ""
        groups |= {
            prefix + name: group.assign_attrs(source=hmm.name) for name, group in _hmm_groups(hmm).items()
        }
    return xr.DataTree.from_dict(
        {name: group.assign_attrs(created_by=f"lsrl-ppl {__version__}") for name, group in groups.items()}
    )


def _run_groups(posterior: Posterior) -> dict[str, xr.Dataset]:
    svi, roles = posterior.svi, list(posterior.training_set.design.roles)
    rows = np.sort(np.argsort(-np.abs(svi.mean / svi.sd).max(1), kind="stable")[:FEATURES])
    dims = ("feature", "role")
    groups = {
        "svi": xr.Dataset(
            {"w_mean": (dims, svi.mean[rows]), "w_sd": (dims, svi.sd[rows]), "elbo": ("step", svi.elbo)},
            {"feature": [posterior.features[row] for row in rows], "role": roles},
            {"method": "mean-field SVI over all role weights; the features furthest from zero are kept"},
        )
    }
    if posterior.nuts:
        chains = posterior.nuts.chains
        sample: dict[str, Any] = {"chain": np.arange(chains.w.shape[0]), "draw": np.arange(chains.w.shape[1])}
        names = sample | {"feature": posterior.nuts.features, "role": roles}
        groups["posterior"] = xr.Dataset(
            {"w": (tuple(names), chains.w)}, names, {"method": "NUTS, abstract features only"}
        )
        groups["sample_stats"] = xr.Dataset({"diverging": (tuple(sample), chains.diverging)}, sample)
        names = sample | {"sentence": posterior.sentences}
        # ArviZ ranks models by any group called log_likelihood, so a mere score must not have that name.
        group = "log_likelihood" if posterior.is_likelihood else "feedback_score"
        groups[group] = xr.Dataset({"feedback": (tuple(names), chains.pointwise)}, names)
    return groups


def _hmm_groups(diagnosis: HmmDiagnosis) -> dict[str, xr.Dataset]:
    hmm, layout = diagnosis.hmm, diagnosis.hmm.layout
    counts = np.concatenate([block.sum(0).numpy() for block in hmm.estimate.counts])
    counts[layout.first_word[:-1]] = -1
    words = np.argsort(-counts, kind="stable")[: min(WORDS, len(layout.index))]
    names = {
        "state": np.arange(layout.states),
        "next_state": np.arange(layout.states),
        "word": [layout.words[word] for word in words],
    }
    dims = {"initial": ("state",), "transition": ("state", "next_state"), "emission": ("state", "word")}

    def arrays(parameters: Sequence[np.ndarray]) -> list[np.ndarray]:
        emission = np.zeros((layout.states, len(words)))
        for block, values in enumerate(parameters[2:]):
            own = (words >= layout.first_word[block]) & (words < layout.first_word[block + 1])
            emission[layout.first_state[block] : layout.first_state[block + 1], own] = values[
                :, words[own] - layout.first_word[block]
            ]
        return [values.astype(np.float32) for values in (*parameters[:2], emission)]

    means = dict(
        zip(
            dims,
            zip(dims.values(), arrays([tensor.numpy() for tensor in hmm.estimate.mean]), strict=True),
            strict=True,
        )
    )
    described = {
        "occupancy": ("state", [state.share for state in diagnosis.states]),
        "is_noun": ("state", [state.is_noun for state in diagnosis.states]),
        "objective": ("step", [step.objective for step in hmm.history]),
        "held_out_perplexity": ("step", [step.perplexity for step in hmm.history]),
    }
    groups = {"estimate": xr.Dataset(means | described, names)}
    if hmm.settings.method == "vb":
        rng = np.random.default_rng(diagnosis.seed)
        draws = [
            arrays([draw_parameter(hmm, place, rng) for place in range(2 + len(layout.blocks))])
            for _ in range(HMM_DRAWS)
        ]
        groups["posterior"] = xr.Dataset(
            {
                name: (("chain", "draw", *dims[name]), np.stack(values)[None])
                for name, values in zip(dims, zip(*draws, strict=True), strict=True)
            },
            names | {"chain": [0], "draw": np.arange(HMM_DRAWS)},
            {
                "method": (
                    "independent draws from the variational posterior, on which R-hat and ESS mean nothing"
                )
            },
        )
    return groups

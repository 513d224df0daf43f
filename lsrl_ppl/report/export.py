"""Posteriors as groups that ArviZ opens."""

from collections.abc import Sequence

import xarray as xr

from lsrl_ppl.diagnostics.hmm import HmmDiagnosis
from lsrl_ppl.diagnostics.learner import RunDiagnosis
from lsrl_ppl.fitted.export import as_arviz
from lsrl_ppl.fitted.hmm.posterior import hmm_groups
from lsrl_ppl.fitted.run.posterior.whole import run_groups


def posterior_tree(runs: Sequence[RunDiagnosis], hmms: Sequence[HmmDiagnosis]) -> xr.DataTree:
    """The first run's groups have ArviZ's usual names; later ones are prefixed `run2_`, `hmm2_` and so on."""
    groups: dict[str, xr.Dataset] = {}
    for number, run in enumerate(runs, 1):
        found = run_groups(run.posterior) if run.posterior else {}
        groups |= {
            (f"run{number}_" if number > 1 else "") + name: group.assign_attrs(source=run.name)
            for name, group in found.items()
        }
    for number, hmm in enumerate(hmms, 1):
        prefix = f"hmm{number}_" if number > 1 else "hmm_" if "posterior" in groups else ""
        groups |= {
            prefix + name: group.assign_attrs(source=hmm.name)
            for name, group in hmm_groups(hmm.hmm, hmm.states, hmm.seed).items()
        }
    return as_arviz(groups)

"""`lsrl compare`: the comparisons that need no posterior."""

from collections.abc import Sequence
from pathlib import Path

from lsrl_ppl.diagnostics.compare import Comparison, compare_hmms, compare_runs
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import load_hmm
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.storage.saved import saved_kind


def compare(runs: Sequence[str | Path], *, trust_model: bool = False) -> Comparison:
    """Hold each saved run, or each saved HMM, against the first."""
    paths = list(dict.fromkeys(map(str, [runs] if isinstance(runs, str | Path) else runs)))
    if len(paths) < 2:
        raise LsrlError("a comparison needs at least two different saved runs, or two HMMs")
    if saved_kind(paths[0]) == "hmm":
        return compare_hmms({legible(path): load_hmm(path) for path in paths})
    return compare_runs({legible(path): load_run(path, trust_model) for path in paths})

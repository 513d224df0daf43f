"""`lsrl compare`: the comparisons that need no posterior."""

from lsrl_ppl.arguments import checked
from lsrl_ppl.diagnostics.compare import Comparison, compare_hmms, compare_runs
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.load import Fits, load_named, named


@checked
def compare(runs: Fits, *, trust_model: bool = False) -> Comparison:
    """Hold each run, or each HMM, against the first. Give a list of them or of paths, or a dict of names."""
    fits = named(runs)
    if len(fits) < 2:
        raise LsrlError("a comparison needs at least two different saved runs, or two HMMs")
    trained, hmms = load_named(fits, trust_model)
    if trained and hmms:
        raise LsrlError(
            f"{next(iter(hmms))} is an HMM and {next(iter(trained))} a run; compare one kind at a time"
        )
    return compare_runs(trained) + compare_hmms(hmms)

"""Opening a saved folder of any kind."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lsrl_ppl.arguments import checked
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm, load_hmm
from lsrl_ppl.fitted.roles.store import KIND, load_roles
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.fitted.run.tested import NO_SCORES
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.storage.saved import saved_kind

Fit = str | Path | Run | FittedHmm
Fits = Fit | Iterable[Fit] | Mapping[str, Fit]


@checked
def load(path: str | Path, *, trust_model: bool = False) -> Any:
    """Open a saved run, HMM or induced roles. Without `trust_model`, no code that was saved with it runs."""
    kind = saved_kind(path)
    if kind == "hmm":
        return load_hmm(path)
    if kind == "run":
        return load_run(path, trust_model)
    if kind == KIND:
        return load_roles(path, trust_model)
    raise LsrlError(f"{path} holds a saved {kind}; only a run, an HMM or induced roles can be loaded")


def named(fits: Fits) -> dict[str, Fit]:
    """Runs and HMMs, by their keys, their paths or their places in a list. A list's repeats count once."""
    if isinstance(fits, Mapping):
        pairs = [(str(name), fit) for name, fit in fits.items()]
    else:
        given = list(fits) if isinstance(fits, Iterable) and not isinstance(fits, str) else [fits]
        pairs = [(_name(fit, given.index(fit) + 1), fit) for fit in given]
    for name, fit in pairs:
        if not isinstance(fit, Fit | os.PathLike):
            raise LsrlError(f"{name}: expected a run, an HMM or the path of one; got {type(fit).__name__}")
    return {legible(name): fit for name, fit in pairs}


def load_named(fits: Mapping[str, Fit], trust_model: bool) -> tuple[dict[str, Run], dict[str, FittedHmm]]:
    runs, hmms = {}, {}
    for name, fit in fits.items():
        if isinstance(fit, FittedHmm) or not isinstance(fit, Run) and saved_kind(fit) == "hmm":
            hmms[name] = load_hmm(fit)
        else:
            runs[name] = load_run(fit, trust_model)
            if not runs[name].test:
                raise LsrlError(f"{name}: {NO_SCORES}")
    return runs, hmms


def _name(fit: object, place: int) -> str:
    if isinstance(fit, str | os.PathLike):
        return os.fspath(fit)
    return f"{'HMM' if isinstance(fit, FittedHmm) else 'run'} {place}"

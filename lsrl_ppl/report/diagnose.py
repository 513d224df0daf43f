"""`lsrl diagnose`: check runs and HMMs, compare them, and write the export and the report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.diagnostics.chains import Mixing
from lsrl_ppl.diagnostics.compare import SPREAD, Comparison, compare_hmms, compare_runs
from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.diagnostics.hmm import HmmDiagnosis
from lsrl_ppl.diagnostics.learner import RunDiagnosis
from lsrl_ppl.diagnostics.posterior import SamplerSettings, compare_loo
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.states import describe_states
from lsrl_ppl.fitted.hmm.result import load_hmm
from lsrl_ppl.fitted.hmm.states import states_of
from lsrl_ppl.fitted.run.result import coverage
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.report import diagnostic_plots
from lsrl_ppl.report.export import posterior_tree
from lsrl_ppl.report.figures import NAMES
from lsrl_ppl.report.page import embedded, render
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.storage.outputs import new_folder
from lsrl_ppl.storage.saved import saved_kind

MEASURES = NAMES | {
    SPREAD: "Standard deviation of role F1 between runs",
    "psis_loo": "PSIS-LOO of the feedback (nats)",
    "gold_log_likelihood": "Held-out log-likelihood of gold structure and roles (nats)",
    "word_log_likelihood": "Held-out log-likelihood of the words (nats)",
}


@dataclass(frozen=True)
class Subject:
    """A run or an HMM. `chains` says how a run's NUTS chains mixed."""

    name: str
    findings: tuple[Finding, ...]
    chains: Mixing | None = None


@dataclass(frozen=True)
class Diagnosis:
    subjects: tuple[Subject, ...]
    comparison: Comparison

    def record(self) -> dict[str, Any]:
        return {"subjects": [asdict(subject) for subject in self.subjects], **asdict(self.comparison)}


def diagnose(
    paths: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    chains: int = SamplerSettings.chains,
    draws: int = SamplerSettings.draws,
    svi_steps: int = SamplerSettings.svi_steps,
    seed: int = 0,
    seed_nouns: WordList | None = None,
    trust_model: bool = False,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> Diagnosis:
    """Check saved runs and HMMs, each against the first, into `posterior.nc` and `report.html` at `out`."""
    if chains < 2 or draws < 20 or svi_steps < 10:
        raise LsrlError("diagnosis needs at least 2 chains, 20 draws and 10 SVI steps")
    saved = list(dict.fromkeys(map(str, [paths] if isinstance(paths, str | Path) else paths)))
    seed_nouns = wordlists.bound(seed_nouns, encoding)
    with new_folder(out, "diagnosis", overwrite, inputs=(*saved, seed_nouns)) as draft:
        runs, hmms = [], []
        for path in saved:
            if saved_kind(path) == "hmm":
                hmm = load_hmm(path)
                hmms.append(
                    HmmDiagnosis(legible(path), hmm, describe_states(hmm, seed_nouns=seed_nouns), seed)
                )
            else:
                runs.append(
                    RunDiagnosis.of(
                        legible(path),
                        load_run(path, trust_model),
                        SamplerSettings(chains, draws, svi_steps, seed),
                    )
                )
        if seed_nouns is not None and not hmms:
            raise LsrlError("--seed-nouns is for a saved HMM; a run has its own")
        comparison = compare_runs({one.name: one.run for one in runs})
        comparison += compare_hmms({one.name: one.hmm for one in hmms})
        for other in runs[1:]:
            if other.posterior and runs[0].posterior:
                comparison += compare_loo(other.name, other.posterior, runs[0].name, runs[0].posterior)
        for run in runs:
            hmms += [own for own in [_hmm_of(run, seed)] if not any(_same(own, other) for other in hmms)]
        subjects = (*map(_subject, runs), *(Subject(hmm.name, tuple(hmm.findings)) for hmm in hmms))
        diagnosis = Diagnosis(subjects, comparison)
        # Through bytes: HDF5 can crash the process when the disk fills under it.
        (draft.folder / "posterior.nc").write_bytes(posterior_tree(runs, hmms).to_netcdf(engine="h5netcdf"))
        values = {"plots": diagnostic_plots, "embedded": embedded, "measures": MEASURES, "coverage": coverage}
        page = render("diagnose.html", diagnosis=diagnosis, runs=runs, hmms=hmms, **values)
        (draft.folder / "report.html").write_text(page, encoding="utf-8")
    return diagnosis


def _hmm_of(run: RunDiagnosis, seed: int) -> HmmDiagnosis:
    """The first run's HMM, with the noun states that the run found."""
    classes = run.run.outcomes[0].trained.classes
    states = [
        replace(state, is_noun=bool(classes.nouns[state.state]))
        for state in states_of(classes.hmm, frozenset())
    ]
    return HmmDiagnosis(f"the HMM of {run.name}", classes.hmm, states, seed)


def _same(one: HmmDiagnosis, other: HmmDiagnosis) -> bool:
    return one.hmm.history == other.hmm.history and one.hmm.inputs == other.hmm.inputs


def _subject(run: RunDiagnosis) -> Subject:
    nuts = run.posterior.nuts if run.posterior else None
    return Subject(run.name, tuple(run.findings), nuts.mixing if nuts else None)

"""`lsrl diagnose`: check runs and HMMs, compare them, and write the export and the report."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Any

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.diagnostics.compare import SPREAD, WHOLE, Comparison, compare_hmms, compare_runs
from lsrl_ppl.diagnostics.effects import contrasts_for
from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.diagnostics.hmm import HmmDiagnosis
from lsrl_ppl.diagnostics.learner import RunDiagnosis
from lsrl_ppl.diagnostics.loo import compare_loo
from lsrl_ppl.display import DataFrame, Result, counted, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.states import seeds_for, states_of
from lsrl_ppl.fitted.load import Fits, load_named, named
from lsrl_ppl.fitted.run.over_runs import coverage
from lsrl_ppl.fitted.run.posterior.chains import Mixing
from lsrl_ppl.fitted.run.posterior.effects import Effect, effect_table
from lsrl_ppl.fitted.run.posterior.wanted import Wanted
from lsrl_ppl.fitted.run.posterior.whole import SamplerSettings
from lsrl_ppl.page import embedded, render
from lsrl_ppl.report import diagnostic_plots
from lsrl_ppl.report.export import posterior_tree
from lsrl_ppl.report.figures import NAMES
from lsrl_ppl.storage.outputs import maybe_folder

MEASURES = NAMES | {
    WHOLE: "Role F1 on all sentences",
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


@dataclass(frozen=True, repr=False)
class Diagnosis(Result):
    subjects: tuple[Subject, ...]
    comparison: Comparison
    by_run: Mapping[str, Mapping[str, Effect]]

    def summary(self) -> DataFrame:
        """A row for each finding. `sound` is missing where one informs without judging."""
        rows = ((subject.name, *astuple(found)) for subject in self.subjects for found in subject.findings)
        return frame(rows, ("subject", "check", "sound", "finding")).astype({"sound": "boolean"})

    def effects(self) -> DataFrame:
        """A row for each effect of each run."""
        return effect_table(self._effects).assign(run=self._effect_runs)

    @property
    def _effects(self) -> dict[str, Effect]:
        """A name that an earlier run has taken gets the run's before it."""
        found: dict[str, Effect] = {}
        for run, own in self.by_run.items():
            found |= {f"{run}: {name}" if name in found else name: effect for name, effect in own.items()}
        return found

    @property
    def _effect_runs(self) -> list[str]:
        return [run for run, own in self.by_run.items() for _ in own]

    def _headline(self) -> str:
        verdicts = [found.sound for subject in self.subjects for found in subject.findings]
        return f"Diagnosis: {counted(verdicts.count(True), 'check')} sound, {verdicts.count(False)} not"

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (self.comparison._repr_html_() if self.comparison.differences else "")

    def record(self) -> dict[str, Any]:
        effects = {
            name: effect.record() | {"run": run}
            for (name, effect), run in zip(self._effects.items(), self._effect_runs, strict=True)
        }
        return {"effects": effects, "subjects": list(map(asdict, self.subjects)), **asdict(self.comparison)}


@checked
def diagnose(
    runs: Fits,
    out: str | Path | None = None,
    *,
    effect: Wanted = (),
    method: str = defaults.EFFECT_METHOD,
    chains: int = defaults.CHAINS,
    draws: int = defaults.DRAWS,
    svi_steps: int = defaults.SVI_STEPS,
    seed: int = defaults.SEED,
    seed_nouns: WordList | None = None,
    trust_model: bool = False,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> Diagnosis:
    """Check runs and HMMs, and hold each against the first. Give them as to `compare`.

    `effect` is as for `Run.effects`; by default, what each run's model changed.
    `out` gets `posterior.nc` and `report.html`.
    """
    sampler, fits = SamplerSettings(chains, draws, svi_steps, seed, method), named(runs)
    if not fits:
        raise LsrlError("give at least one run or HMM")
    seed_nouns = wordlists.bound(seed_nouns, encoding)
    with maybe_folder(out, "diagnosis", overwrite, inputs=(*fits.values(), seed_nouns)) as draft:
        trained, clustered = load_named(fits, trust_model)
        hmms = [
            HmmDiagnosis(name, hmm, states_of(hmm, seeds), seed, bool(seeds))
            for name, hmm in clustered.items()
            for seeds in [seeds_for(hmm, seed_nouns)]
        ]
        if seed_nouns is not None and not hmms:
            raise LsrlError("--seed-nouns is for a saved HMM; a run has its own")
        comparison = compare_runs(trained) + compare_hmms(clustered)
        sets = {name: run.training_set() for name, run in trained.items() if not run.assumptions.guesses}
        contrasts = contrasts_for(sets, effect)
        sampler.require_effects(any(contrasts.values()))
        checked = [
            RunDiagnosis.of(name, run, sampler, sets.get(name), contrasts.get(name, {}))
            for name, run in trained.items()
        ]
        for other in checked[1:]:
            if other.posterior and checked[0].posterior:
                comparison += compare_loo(other.name, other.posterior, checked[0].name, checked[0].posterior)
        for run in checked:
            hmms += [own for own in [_hmm_of(run, seed)] if not any(_same(own, other) for other in hmms)]
        subjects = (*map(_subject, checked), *(Subject(hmm.name, tuple(hmm.findings)) for hmm in hmms))
        diagnosis = Diagnosis(subjects, comparison, {run.name: run.effects for run in checked})
        if draft:
            _write(diagnosis, checked, hmms, draft.folder)
    return diagnosis


def _write(diagnosis: Diagnosis, runs: list[RunDiagnosis], hmms: list[HmmDiagnosis], folder: Path) -> None:
    # Through bytes: HDF5 can crash the process when the disk fills under it.
    (folder / "posterior.nc").write_bytes(posterior_tree(runs, hmms).to_netcdf(engine="h5netcdf"))
    values = {"plots": diagnostic_plots, "embedded": embedded, "measures": MEASURES, "coverage": coverage}
    page = render("diagnose.html", diagnosis=diagnosis, runs=runs, hmms=hmms, **values)
    (folder / "report.html").write_text(page, encoding="utf-8")


def _hmm_of(run: RunDiagnosis, seed: int) -> HmmDiagnosis:
    """The first run's HMM, with the noun states that the run found."""
    classes = run.run.outcomes[0].trained.classes
    states = [
        replace(state, is_noun=bool(classes.nouns[state.state]))
        for state in states_of(classes.hmm, frozenset())
    ]
    which = "the HMM" if run.run.hmm_count == 1 else f"the first of the {run.run.hmm_count} HMMs"
    return HmmDiagnosis(f"{which} of {run.name}", classes.hmm, states, seed)


def _same(one: HmmDiagnosis, other: HmmDiagnosis) -> bool:
    return one.hmm.history == other.hmm.history and one.hmm.inputs == other.hmm.inputs


def _subject(run: RunDiagnosis) -> Subject:
    nuts = run.posterior.main if run.posterior else None
    return Subject(run.name, tuple(run.findings), nuts.mixing if nuts else None)

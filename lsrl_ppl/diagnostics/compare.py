"""Comparing runs or HMMs on the same held-out observations. Each is held against the first."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.display import DataFrame, Result, ends, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.over_runs import coverage, sample_of
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.metrics import intervals
from lsrl_ppl.metrics.intervals import Estimate, Interval
from lsrl_ppl.wording import worded

SPREAD = "role_f1_sd"
WHOLE = "whole_role_f1"
MISSING = "missing_f1"


@dataclass(frozen=True)
class Difference:
    """`name` less `reference`. Where chance cannot be measured, the 95% interval and the verdict are None."""

    measure: str
    name: str
    reference: str
    difference: float
    standard_error: float | None
    interval: Interval | None
    observations: int
    verdict: str | None

    @classmethod
    def of(cls, measure: str, name: str, reference: str, estimate: Estimate, observations: int) -> Difference:
        verdict = None
        if estimate.interval:
            above, below = ("less steady", "steadier") if measure == SPREAD else ("better", "worse")
            low, high = estimate.interval
            verdict = above if low > 1e-9 else below if high < -1e-9 else "no clear difference"
        figures = estimate.value, estimate.standard_error, estimate.interval
        return cls(measure, name, reference, *figures, observations, verdict)


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """`refused` says which comparisons or verdicts were not given, and why. `notes` qualify the rest."""

    differences: tuple[Difference, ...] = ()
    refused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("refused", "notes"):
            object.__setattr__(self, name, tuple(map(worded, getattr(self, name))))

    def summary(self) -> DataFrame:
        """A row for each difference, with its 95% interval."""
        rows = (
            (d.name, d.reference, d.measure, d.difference, d.standard_error, *ends(d.interval), d.verdict)
            for d in self.differences
        )
        figures = ("difference", "standard_error", "low", "high")
        table = frame(rows, ("name", "reference", "measure", *figures, "verdict"))
        return table.astype(dict.fromkeys(figures, float))

    def _headline(self) -> str:
        verdicts = Counter(each.verdict or "without a verdict" for each in self.differences)
        return (
            f"Comparison: {', '.join(f'{count} {verdict}' for verdict, count in verdicts.items()) or 'none'}"
        )

    def _remarks(self) -> tuple[str, ...]:
        return self.notes + self.refused

    def __add__(self, other: Comparison) -> Comparison:
        return Comparison(
            self.differences + other.differences,
            tuple(dict.fromkeys(self.refused + other.refused)),
            tuple(dict.fromkeys(self.notes + other.notes)),
        )


def compare_runs(runs: Mapping[str, Run]) -> Comparison:
    """Scores, their spread, and for probabilistic learners the likelihood of the gold readings."""
    if len(runs) < 2:
        return Comparison()
    (reference, first), *others = runs.items()
    for name, run in others:
        if [s.words for s in run.test] != [s.words for s in first.test]:
            raise LsrlError(
                f"{reference} and {name} cannot be compared: they were tested on different sentences "
                f"({_test_difference(first, run)})"
            )
        if _answers(run) != _answers(first):
            raise LsrlError(
                f"{reference} and {name} cannot be compared: their test sentences have different roles"
            )
    return sum((_scores(name, run, reference, first) for name, run in others), Comparison()) + _likelihoods(
        runs
    )


def _test_difference(first: Run, second: Run) -> str:
    files = [", ".join(run.test_files) for run in (first, second)]
    if files[0] != files[1]:
        return "; ".join(files)
    counts = f"{len(first.test):,} and {len(second.test):,} with one predicate in {files[0]}"
    if first.assumptions.recipe.predicates != second.assumptions.recipe.predicates:
        return f"{counts}, as only one was trained with --predicates all"
    if any(run.assumptions.recipe.drop_arguments for run in (first, second)):
        return "other arguments were dropped from them; give both the same --drop-arguments and --scene-seed"
    return f"{counts}, from another edition of the corpus or other speakers"


def compare_hmms(hmms: Mapping[str, FittedHmm]) -> Comparison:
    """The held-out log-likelihood of the words, as a mean over restarts."""
    if len(hmms) < 2:
        return Comparison()
    (reference, first), *others = hmms.items()
    comparison = Comparison()
    for name, hmm in others:
        if list(hmm.held_out) != list(first.held_out):
            raise LsrlError(
                f"{reference} and {name} cannot be compared: "
                "their held-out words differ, as they were fitted to different text"
            )
        gaps = hmm.log_likelihood(first.held_out) - first.log_likelihood(first.held_out)
        own, against = (
            [-len(first.held_out.ids) * np.log(start.history[-1].perplexity) for start in each.restarts]
            for each in (hmm, first)
        )
        estimate = intervals.restart_difference(len(gaps) * gaps, own, against)
        comparison += Comparison(
            (Difference.of("word_log_likelihood", name, reference, estimate, len(gaps)),)
        )
        if estimate.interval:
            comparison += Comparison(notes=("Intervals cover the held-out utterances and the restarts.",))
        else:
            cause = "one start does not show how much fits vary; fit each with --restarts 4"
            comparison += Comparison(refused=(f"No verdict on {name} against {reference}: {cause}.",))
    return comparison


def gold_log_likelihood(run: Run) -> np.ndarray:
    """The log probability of each test sentence's gold structure and roles: [sentences, runs]."""
    # Imported here so that comparing perceptrons does not wait for numba.
    from lsrl_ppl.fitted.run.events import training as events
    from lsrl_ppl.fitted.run.nouns import training as nouns

    assumptions, values = run.assumptions, dict[Trained, np.ndarray]()
    of_peers = events.gold_log_likelihood if assumptions.recipe.events else nouns.gold_log_likelihood
    for classes in dict.fromkeys(trained.classes for trained in run.learners):
        peers = [trained for trained in run.learners if trained.classes is classes]
        values |= zip(peers, of_peers(assumptions, run.test, peers), strict=True)
    return np.column_stack([values[trained] for trained in run.learners])


def _answers(run: Run) -> list[object]:
    """The gold readings, whatever their roles are called."""
    numbers: dict[str, int] = {}
    return [
        (gold.predicate, [(numbers.setdefault(a.role, len(numbers)), a.tokens) for a in gold.arguments])
        for sentence in run.test
        for gold in sentence.propositions
    ]


def _scores(name: str, run: Run, reference: str, first: Run) -> Comparison:
    own, against = run.samples(run.tallies), first.samples(first.tallies)
    estimates = {
        metric: intervals.difference(own[metric], against[metric]) for metric in own if metric in against
    }
    if run.whole and first.whole and run.annotated == first.annotated:
        estimates[WHOLE] = intervals.difference(run.whole.samples["role_f1"], first.whole.samples["role_f1"])
        if run.missing:
            estimates[MISSING] = intervals.difference(run.missing["f1"], first.missing["f1"])
    spread = intervals.spread_difference(own["role_f1"], against["role_f1"])
    estimates |= {SPREAD: spread} if spread else {}
    cause = _obstacle(run, first)
    differences = tuple(
        Difference.of(
            measure, name, reference, Estimate(found.value) if cause else found.within(-1, 1), len(run.test)
        )
        for measure, found in estimates.items()
    )
    if cause:
        return Comparison(differences, (f"No verdict on {name} against {reference}: {cause}.",))
    few = f"No spreads compared for {name} and {reference}: each needs nine more runs than it has HMMs."
    return Comparison(
        differences,
        () if spread else (few,),
        (coverage(len(run.outcomes), min(run.hmm_count, first.hmm_count)),),
    )


def _obstacle(run: Run, first: Run) -> str | None:
    if run.assumptions.recipe.scene_seed != first.assumptions.recipe.scene_seed:
        return "one draw of scenes does not show how much draws vary; give both the same --scene-seed"
    return intervals.obstacle(*(sample_of(each.tallies[..., 0, 0], each.learners) for each in (run, first)))


def _likelihoods(runs: Mapping[str, Run]) -> Comparison:
    causes = {name: _no_likelihood(run) for name, run in runs.items()}
    structure = next((runs[name].assumptions.recipe.structure for name in runs if not causes[name]), None)
    for name, run in runs.items():
        if run.assumptions.recipe.structure != structure:
            causes[name] = causes[name] or "under the two structures the gold readings are not the same"
    able = {name: run for name, run in runs.items() if not causes[name]}
    any_sums = any(run.assumptions.recipe.algorithm.probabilistic for run in runs.values())
    refused = [f"No held-out log-likelihood for {name}: {cause}." for name, cause in causes.items() if cause]
    comparison = Comparison(refused=tuple(refused) * any_sums)
    if len(able) < 2:
        return comparison
    (reference, first), *others = able.items()
    against = gold_log_likelihood(first)
    for name, run in others:
        own = gold_log_likelihood(run)
        allowed = np.isfinite(own).all(1), np.isfinite(against).all(1)
        both = allowed[0] & allowed[1]
        # Scaled so that the mean is the sum over sentences.
        estimate = intervals.difference(
            sample_of(own[both] * both.sum(), run.learners),
            sample_of(against[both] * both.sum(), first.learners),
        )
        estimate = Estimate(estimate.value) if _obstacle(run, first) else estimate
        comparison += Comparison(
            (Difference.of("gold_log_likelihood", name, reference, estimate, int(both.sum())),)
        )
        if alone := int((allowed[0] != allowed[1]).sum()):
            note = (
                f"{alone} test sentences are left out of the log-likelihood of {name} against "
                f"{reference}: one of the two rules out their gold reading."
            )
            comparison += Comparison(refused=(note,))
    return comparison


def _no_likelihood(run: Run) -> str | None:
    if run.assumptions.guesses or not run.assumptions.recipe.algorithm.probabilistic:
        return "its scores are not probabilities"
    if code := run.assumptions.withheld("reading"):
        return f"that runs its model file (for {', '.join(code)}); if you trust it, pass --trust-model"
    return None

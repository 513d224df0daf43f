"""Comparing runs or HMMs on the same observations. Each is held against the first."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.diagnostics.hmm import HmmDiagnosis
from lsrl_ppl.experiments.diagnostics.learner import RunDiagnosis
from lsrl_ppl.experiments.lesson import MAX_TRAINED_CANDIDATES, examples_of
from lsrl_ppl.experiments.run import Run
from lsrl_ppl.inference.learner.problem import compile_program
from lsrl_ppl.inference.learner.summed import pointwise
from lsrl_ppl.metrics.bootstrap import interval
from lsrl_ppl.metrics.roles import METRICS
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.scene import Dials, Scenes


@dataclass(frozen=True)
class Difference:
    """`name` less `reference`, so that above zero is better. The interval covers 95%."""

    measure: str
    name: str
    reference: str
    difference: float
    standard_error: float
    interval: tuple[float, float]
    observations: int


@dataclass(frozen=True)
class Comparison:
    """`refused` says which comparisons were not made, and why."""

    differences: tuple[Difference, ...]
    refused: tuple[str, ...]


def check_comparable(runs: Sequence[RunDiagnosis], hmms: Sequence[HmmDiagnosis]) -> None:
    """Refuse runs with different test sentences, and HMMs with different held-out words."""
    for other in runs[1:]:
        first, second = ([(s.words, s.propositions) for s in one.run.test] for one in (runs[0], other))
        if first != second:
            files = (", ".join(one.run.test_files) for one in (runs[0], other))
            raise LsrlError(
                f"{runs[0].name} and {other.name} cannot be compared: "
                "they were tested on different sentences "
                f"({'; '.join(files)}). Diagnose them one at a time"
            )
    for hmm in hmms[1:]:
        if cause := _other_words(hmms[0], hmm):
            raise LsrlError(f"{cause}. Diagnose them one at a time")


def compare(runs: Sequence[RunDiagnosis], hmms: Sequence[HmmDiagnosis], seed: int = 0) -> Comparison:
    differences, refused = [], []
    for other in runs[1:]:
        first = runs[0]
        draws = other.run.resampled(seed) - first.run.resampled(seed)
        gaps = other.run.scores.mean(0) - first.run.scores.mean(0)
        differences += [
            Difference(
                metric,
                other.name,
                first.name,
                float(gap),
                float(some.std()),
                interval(some),
                len(first.run.test),
            )
            for metric, gap, some in zip(METRICS, gaps, draws.T, strict=True)
        ]
        if first.posterior and other.posterior and first.posterior.chains and other.posterior.chains:
            if _feedback(first) == _feedback(other):
                differences.append(
                    _paired(
                        "psis_loo", other.name, first.name, other.posterior.loo[0], first.posterior.loo[0]
                    )
                )
            else:
                refused.append(
                    f"No PSIS-LOO for {other.name} against {first.name}: "
                    "their posteriors were fitted to different feedback."
                )
    probabilistic = [
        one
        for one in runs
        if one.run.assumptions.settings.algorithm.probabilistic and not one.run.assumptions.guesses
    ]
    if len(runs) > 1:
        refused += [
            f"No held-out log-likelihood for {one.name}: its scores are not probabilities."
            for one in runs
            if one not in probabilistic
        ]
    gold = [gold_log_likelihood(one.run) for one in probabilistic] if len(probabilistic) > 1 else []
    for other, values in zip(probabilistic[1:], gold[1:], strict=True):
        both = np.isfinite(values) & np.isfinite(gold[0])
        if alone := int((np.isfinite(values) != np.isfinite(gold[0])).sum()):
            refused.append(
                f"{alone} test sentences are left out of the log-likelihood of {other.name} against "
                f"{probabilistic[0].name}: one of the two rules out their gold reading."
            )
        differences.append(
            _paired("gold_log_likelihood", other.name, probabilistic[0].name, values[both], gold[0][both])
        )
    for hmm in hmms[1:]:
        if cause := _other_words(hmms[0], hmm):
            refused.append(f"{cause}.")
        else:
            words = (one.hmm.log_likelihood(one.hmm.held_out) for one in (hmm, hmms[0]))
            differences.append(_paired("word_log_likelihood", hmm.name, hmms[0].name, *words))
    return Comparison(tuple(differences), tuple(refused))


def gold_log_likelihood(run: Run) -> np.ndarray:
    """The log probability of each test sentence's gold structure and roles, averaged over runs."""
    program = replace(run.assumptions.program, feedback=CONDITIONS["gold"].feedback)
    scenes = Scenes.of(examples_of(run.test, False), Dials(), run.lists.animate)
    problems, values = {}, []
    for outcome in run.outcomes:
        trained = outcome.trained
        if trained.lexicon not in problems:
            space = program.space(trained.lexicon.hear(run.test, run.assumptions.tagged))
            design = Design.of(
                space.without(space.sizes > MAX_TRAINED_CANDIDATES), program.templates, trained.names
            )
            problems[trained.lexicon] = compile_program(program, design, scenes).problem
        values.append(pointwise(problems[trained.lexicon], trained.parameters))
    return np.mean(values, 0)


def _paired(measure: str, name: str, reference: str, values: np.ndarray, against: np.ndarray) -> Difference:
    gaps = values - against
    total, error = float(gaps.sum()), float(np.sqrt(len(gaps)) * gaps.std()) if len(gaps) else 0.0
    return Difference(
        measure, name, reference, total, error, (total - 1.96 * error, total + 1.96 * error), len(gaps)
    )


def _feedback(diagnosis: RunDiagnosis) -> bytes:
    """A digest of what the posterior observed: the sentences, and the feedback's value for every reading."""
    lesson = diagnosis.lesson
    program = replace(lesson.assumptions.program, standing=())
    problem = compile_program(program, lesson.design, lesson.scenes).problem
    arrays = (
        lesson.design.space.heard.text.ids,
        lesson.compiled.usable,
        problem.feedback,
        problem.labelings,
        problem.bonus,
    )
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()


def _other_words(first: HmmDiagnosis, second: HmmDiagnosis) -> str | None:
    """Why two HMMs' held-out likelihoods are not of the same events, if they are not."""
    if list(first.hmm.held_out) != list(second.hmm.held_out):
        return (
            f"{first.name} and {second.name} cannot be compared: "
            "their held-out words differ, as they were fitted to different text"
        )
    return None

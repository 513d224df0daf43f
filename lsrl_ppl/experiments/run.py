"""What training gives: each run's learner and predictions, and their scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.experiments.predict import Trained
from lsrl_ppl.experiments.settings import Assumptions
from lsrl_ppl.metrics.bootstrap import bootstrap, interval
from lsrl_ppl.metrics.roles import (
    METRICS,
    Prediction,
    calibration_error,
    right_arguments,
    scores,
    tally,
    tally_whole,
)


@dataclass(frozen=True)
class Lists:
    seeds: frozenset[str]
    animate: frozenset[str]


@dataclass(frozen=True)
class Summary:
    """A score's mean and standard deviation over runs."""

    mean: float
    sd: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """One run, with its reading of each one-verb test sentence and of each with several verbs."""

    trained: Trained
    predictions: tuple[Prediction, ...]
    whole: tuple[tuple[Prediction, ...], ...]


@dataclass(frozen=True, eq=False)
class Run:
    """`test` has one verb a sentence and gives the contract's scores; `several` is scored apart.

    `skipped` counts training examples that taught nothing, by reason (the most under any HMM).
    `inputs` pairs each transcript's name with its checksum. `priors` holds the first run's, as numbers.
    """

    assumptions: Assumptions
    lists: Lists
    outcomes: tuple[Outcome, ...]
    training: tuple[Sentence, ...]
    test: tuple[Sentence, ...]
    several: tuple[Sentence, ...]
    skipped: dict[str, int]
    inputs: tuple[tuple[str, str], ...]
    test_files: tuple[str, ...]
    priors: dict[str, np.ndarray]

    @cached_property
    def tallies(self) -> np.ndarray:
        """The counts behind the scores: [test sentences, runs, metrics, 4]."""
        return np.stack([tallies_of(outcome.predictions, self.test) for outcome in self.outcomes], 1)

    @property
    def scores(self) -> np.ndarray:
        """[runs, metrics]"""
        return scores(self.tallies.sum(0))

    @property
    def metrics(self) -> dict[str, Summary]:
        return summaries(self.scores)

    @cached_property
    def whole_scores(self) -> np.ndarray:
        """[runs, metrics] on the sentences with several verbs, where `predicate` is an F1 too."""
        golds = [[gold for gold in sentence.propositions if gold.predicate] for sentence in self.several]
        totals = [
            sum(map(tally_whole, outcome.whole, golds), np.zeros((len(METRICS), 4)))
            for outcome in self.outcomes
        ]
        return scores(np.array(totals))

    def resampled(self, seed: int = 0) -> np.ndarray:
        """The mean score over runs under resamplings of the test sentences: [draws, metrics]."""
        return bootstrap(self.tallies, scores, seed, draws=1000).mean(1)

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return {name: interval(draws) for name, draws in zip(METRICS, self.resampled().T, strict=True)}

    @property
    def unread(self) -> int:
        """The test sentences for which the learner finds no structure (the most in any run)."""
        return max(sum(p.predicate is None for p in outcome.predictions) for outcome in self.outcomes)

    @cached_property
    def typical(self) -> int:
        """The run whose predictions agree most with the others'. No gold label enters the choice."""
        said = [
            [
                (at, p.predicate, guess.token, guess.role)
                for at, p in enumerate(outcome.predictions)
                for guess in p.arguments
            ]
            for outcome in self.outcomes
        ]
        votes = Counter(item for items in said for item in items)
        return int(np.argmax([sum(votes[item] - len(said) / 2 for item in items) for items in said]))

    def stated(self) -> dict[str, np.ndarray]:
        """Each prediction's probability, if it has one, and whether it was right: [predictions, 2].

        An argument's probability is given its predicate, so arguments count only under the right one.
        """
        predicates: list[tuple[float | None, bool]] = []
        roles: list[tuple[float | None, bool]] = []
        for outcome in self.outcomes:
            for prediction, sentence in zip(outcome.predictions, self.test, strict=True):
                gold = sentence.propositions[0]
                if prediction.probability is not None:
                    predicates.append((prediction.probability, prediction.predicate == gold.predicate[0]))
                    if predicates[-1][1]:
                        chances = [guess.probability for guess in prediction.arguments]
                        roles += zip(chances, right_arguments(prediction, gold), strict=True)
        return {
            name: np.array(pairs, float)
            for name, pairs in (("predicate", predicates), ("role", roles))
            if pairs
        }

    @property
    def calibration(self) -> dict[str, float]:
        """The expected calibration error of predicates and of roles."""
        return {name: calibration_error(*pairs.T) for name, pairs in self.stated().items()}


def tallies_of(predictions: Sequence[Prediction], sentences: Sequence[Sentence]) -> np.ndarray:
    return np.array(
        [tally(p, sentence.propositions[0]) for p, sentence in zip(predictions, sentences, strict=True)]
    )


def summaries(by_run: np.ndarray) -> dict[str, Summary]:
    spread = by_run.std(0, ddof=min(1, len(by_run) - 1))
    return {
        name: Summary(float(mean), float(sd))
        for name, mean, sd in zip(METRICS, by_run.mean(0), spread, strict=True)
    }


def report_of(run: Run) -> dict[str, Any]:
    """The run's figures, as `lsrl train --json` prints them."""
    settings = run.assumptions.settings
    report = {
        "condition": settings.condition,
        "learner": settings.learner,
        "runs": settings.runs,
        "metrics": {name: asdict(summary) for name, summary in run.metrics.items()},
        "intervals": run.intervals,
        "training_sentences": len(run.training),
        "skipped": run.skipped,
        "test_files": run.test_files,
        "test_sentences": len(run.test),
        "test_sentences_without_structure": run.unread,
    }
    if run.several:
        whole = {name: asdict(summary) for name, summary in summaries(run.whole_scores).items()}
        report["several_verbs"] = {"sentences": len(run.several), "metrics": whole}
    return report | ({"calibration_error": run.calibration} if run.calibration else {})

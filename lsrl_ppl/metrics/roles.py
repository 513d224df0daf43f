"""Scores of predicted predicates, arguments and roles against a gold proposition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Proposition

METRICS = ("predicate", "argument_f1", "a0_f1", "a1_f1", "role_f1")
PREDICATE, ROLE_F1 = METRICS.index("predicate"), METRICS.index("role_f1")
# A tally's columns. Precision is RIGHT of PREDICTED, and recall is FOUND of GOLD.
RIGHT, PREDICTED, FOUND, GOLD = range(4)


@dataclass(frozen=True, slots=True)
class LabelledArgument:
    token: int
    role: str
    probability: float | None = None


@dataclass(frozen=True, slots=True)
class ImplicitArgument:
    """A role that is left unsaid, and the noun that fills it, last heard so many `utterances_ago`."""

    word: str
    role: str
    utterances_ago: int
    probability: float | None = None


@dataclass(frozen=True, slots=True)
class Prediction:
    """One predicate and its arguments. `predicate` is None where the learner found no structure."""

    predicate: int | None = None
    arguments: tuple[LabelledArgument, ...] = ()
    probability: float | None = None
    implicit: tuple[ImplicitArgument, ...] = ()

    def record(self) -> dict[str, Any]:
        """The form that it has in JSON."""
        arguments = [
            {"token": guess.token, "role": guess.role, **_stated(guess.probability)}
            for guess in self.arguments
        ]
        implicit = [
            {"word": a.word, "role": a.role, "utterances_ago": a.utterances_ago, **_stated(a.probability)}
            for a in self.implicit
        ]
        record = {"predicate": self.predicate, **_stated(self.probability), "arguments": arguments}
        return record | ({"implicit": implicit} if implicit else {})


def _stated(probability: float | None) -> dict[str, float]:
    return {} if probability is None else {"probability": probability}


def right_arguments(prediction: Prediction, gold: Proposition) -> list[bool]:
    """Whether each predicted word lies in a gold argument of its role that no other has claimed."""
    unclaimed, verdicts = list(gold.arguments), []
    for guess in prediction.arguments:
        match = next(
            (true for true in unclaimed if true.role == guess.role and guess.token in true.tokens), None
        )
        if match is not None:
            unclaimed.remove(match)
        verdicts.append(match is not None)
    return verdicts


def metrics_of(roles: Roles) -> dict[str, int]:
    """Each of METRICS that these roles have, with its place. A0 is the agent, and A1 the patient."""
    absent = {"a0_f1": not roles.agent, "a1_f1": not roles.patient}
    return {name: place for place, name in enumerate(METRICS) if not absent.get(name)}


def tally(prediction: Prediction, gold: Proposition, roles: Roles) -> list[tuple[int, int, int, int]]:
    """A tally for each of METRICS."""
    found = int(prediction.predicate == gold.predicate[0])
    words = [guess.token for guess in prediction.arguments]
    inside = sum(any(word in true.tokens for true in gold.arguments) for word in words)
    core = [any(word in true.tokens for word in words) for true in gold.arguments if true.role in roles.core]
    predicted, true = [guess.role for guess in prediction.arguments], [true.role for true in gold.arguments]
    right = [
        role for role, verdict in zip(predicted, right_arguments(prediction, gold), strict=True) if verdict
    ]
    return [
        (found, 1, found, 1),
        (inside, len(words), sum(core), len(core)),
        *(
            (right.count(role), predicted.count(role), right.count(role), true.count(role))
            for role in (roles.agent or "", roles.patient or "")
        ),
        (len(right), len(predicted), len(right), len(true)),
    ]


def tally_whole(predictions: Sequence[Prediction], golds: Sequence[Proposition], roles: Roles) -> np.ndarray:
    """As `tally`, for a sentence with several verbs. Arguments count only under the right predicate."""
    total = np.zeros((len(METRICS), 4), np.int64)
    by_predicate = {prediction.predicate: prediction for prediction in predictions}
    for gold in golds:
        total += tally(by_predicate.pop(gold.predicate[0], Prediction()), gold, roles)
    for stray in by_predicate.values():
        total += tally(stray, Proposition((-1,), ()), roles)
    total[PREDICATE, [PREDICTED, GOLD]] = len(predictions), len(golds)
    return total


def scores(totals: np.ndarray) -> np.ndarray:
    """F1 from summed tallies [..., 4]. For one predicate a sentence, the first is its accuracy."""
    precision = totals[..., RIGHT] / np.maximum(totals[..., PREDICTED], 1)
    recall = totals[..., FOUND] / np.maximum(totals[..., GOLD], 1)
    return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def pseudo_values(tallies: np.ndarray) -> np.ndarray:
    """From tallies [sentences, ..., 4], the jackknife's values for each sentence. Their mean is the score."""
    totals = tallies.sum(0)
    without = scores(totals - tallies)
    return scores(totals) + (len(tallies) - 1) * (without.mean(0) - without)


def calibration_error(probabilities: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """The mean gap between stated probability and accuracy, over bins of equal width."""
    which = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, probabilities - right, bins)).sum() / max(len(right), 1))

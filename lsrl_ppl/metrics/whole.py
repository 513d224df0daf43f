"""Scores on whole sentences, with any number of predicates. An argument counts only under the right one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsrl_ppl.corpus.sentence import Proposition, Sentence
from lsrl_ppl.metrics.intervals import Sample
from lsrl_ppl.metrics.roles import Prediction, pseudo_values

MEASURES = ("predicate_f1", "role_f1", "word_order")


@dataclass(frozen=True)
class WholeScores:
    """`word_order` is the role F1 if each argument takes the commonest role on its side of the predicate.

    `by_role` gives each role's F1 and number of gold arguments. `at_head` is the share of right arguments
    that were found at their head noun, of those that have one and another word too.
    """

    samples: dict[str, Sample]
    by_role: dict[str, tuple[float, int]]
    at_head: float | None

    @classmethod
    def of(
        cls,
        sentences: Sequence[Sentence],
        readings: Sequence[Sequence[Sequence[Prediction]]],
        training: Sequence[Sentence],
        sample: Callable[[np.ndarray], Sample],
    ) -> WholeScores:
        """`readings` are each run's predictions for each sentence."""
        judge = _Judge(_commonest_by_side(training))
        tallies = [judge.tallies(sentence, own) for sentence, *own in zip(sentences, *readings, strict=True)]
        values, runs = pseudo_values(np.array(tallies)), len(readings)
        by_role = {
            role: (2 * judge.right[role] / (judge.predicted[role] + runs * gold), gold)
            for role, gold in judge.gold.most_common()
        }
        at_head = judge.at_head[True] / judge.at_head.total() if judge.at_head else None
        return cls({name: sample(values[..., at]) for at, name in enumerate(MEASURES)}, by_role, at_head)


class _Judge:
    """Tallies sentences, and keeps the totals by role."""

    def __init__(self, by_side: Sequence[str]) -> None:
        self.by_side = by_side
        self.gold, self.predicted, self.right = Counter[str](), Counter[str](), Counter[str]()
        self.at_head = Counter[bool]()

    def tallies(self, sentence: Sentence, readings: Sequence[Sequence[Prediction]]) -> list[Any]:
        """[runs, MEASURES, 4]"""
        golds = {gold.predicate[0]: gold for gold in sentence.predicates}
        self.gold.update(
            true := [argument.role for gold in sentence.predicates for argument in gold.arguments]
        )
        rows = []
        for reading in readings:
            known = [(found, golds[found.predicate]) for found in reading if found.predicate in golds]
            said = [guess.role for found in reading for guess in found.arguments]
            self.predicted.update(said)
            right = sum(self._right(sentence, *pair) for pair in known)
            by_order = sum(self._right_by_order(*pair) for pair in known)
            rows.append(
                [
                    (len(known), len(reading), len(known), len(sentence.predicates)),
                    *((count, len(said), count, len(true)) for count in (right, by_order)),
                ]
            )
        return rows

    def _right(self, sentence: Sentence, found: Prediction, gold: Proposition) -> int:
        right = 0
        for true in gold.arguments:
            words = [
                guess.token
                for guess in found.arguments
                if guess.role == true.role and guess.token in true.tokens
            ]
            if words:
                right += 1
                self.right[true.role] += 1
                if (
                    len(true.tokens) > 1
                    and sentence.tags
                    and (head := sentence.phrase_head(true)) is not None
                ):
                    self.at_head[head in words] += 1
        return right

    def _right_by_order(self, found: Prediction, gold: Proposition) -> int:
        return sum(
            any(
                guess.token in true.tokens and self.by_side[guess.token > gold.predicate[0]] == true.role
                for guess in found.arguments
            )
            for true in gold.arguments
        )


def _commonest_by_side(training: Sequence[Sentence]) -> list[str]:
    """Before the predicate, and after it."""
    counts = Counter[str](), Counter[str]()
    for gold in (gold for sentence in training for gold in sentence.predicates):
        for argument in gold.arguments:
            counts[argument.tokens[0] > gold.predicate[0]][argument.role] += 1
    return [max(side, key=side.__getitem__, default="") for side in counts]

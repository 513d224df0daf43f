"""Scores on the arguments that were dropped. One is right if its predicate, role and word are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.metrics.roles import Prediction, pseudo_values

MEASURES = ("f1", "latest_noun", "latest_noun_in_true_roles")


def missing_values(
    sentences: Sequence[Sentence],
    readings: Sequence[Sequence[Sequence[Prediction]]],
    latest: Sequence[Sequence[str | None]],
) -> dict[str, np.ndarray]:
    """Each of MEASURES as values [sentences, runs], from each run's `readings` and `latest` nouns.

    One baseline puts the latest noun in each role that the run found missing, and the other in each that is.
    """
    tallies = [
        [_tallies(sentence, own[at], nouns[at]) for own, nouns in zip(readings, latest, strict=True)]
        for at, sentence in enumerate(sentences)
    ]
    values = pseudo_values(np.array(tallies))
    return {name: values[..., at] for at, name in enumerate(MEASURES)}


def _tallies(sentence: Sentence, reading: Sequence[Prediction], latest: str | None) -> list[tuple[int, ...]]:
    true = [(gold.predicate[0], a.role, a.word) for gold in sentence.predicates for a in gold.missing]
    found = [(each.predicate, a.role, a.word) for each in reading for a in each.implicit]
    by_rule = ([(predicate, role, latest) for predicate, role, _ in some if latest] for some in (found, true))

    def tally(said: Sequence[tuple[object, ...]]) -> tuple[int, ...]:
        right = sum(min(count, said.count(argument)) for argument, count in Counter(true).items())
        return right, len(said), right, len(true)

    return [tally(found), *map(tally, by_rule)]

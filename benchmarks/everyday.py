"""Accuracy and calibration on everyday sentences: python benchmarks/everyday.py RUN

The sentences in `sentences/` were written for this check, and their roles are model-labelled. A bracket
holds only the head word, so "big" is wrong for "a big cookie". No setting was chosen on them.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import lsrl_ppl as lsrl
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.metrics.roles import (
    PREDICATE,
    ROLE_F1,
    calibration_error,
    right_arguments,
    scores,
    tally_whole,
)


def figures(run: Run, sentences: Sequence[Sentence]) -> list[float]:
    """Over all runs: predicate and role F1, the share of faultless sentences, and calibration errors."""
    tallies, predicates, roles = [], [], []
    for trained in run.learners:
        readings = Decoder.of(run.assumptions, trained.classes, trained.names, sentences).whole(trained)
        for sentence, reading in zip(sentences, readings, strict=True):
            tallies.append(tally_whole(reading, sentence.predicates, run.roles))
            gold = sentence.predicates[0]
            for found in reading:
                predicates.append((found.probability, found.predicate == gold.predicate[0]))
                if predicates[-1][1]:
                    chances = [guess.probability for guess in found.arguments]
                    roles += zip(chances, right_arguments(found, gold), strict=True)
    counts = np.array(tallies)[:, [PREDICATE, ROLE_F1]]
    faultless = (counts == counts[..., :1]).all((1, 2)).mean()
    return [
        *scores(counts.sum(0)),
        faultless,
        *(calibration_error(*np.array(p).T) for p in (predicates, roles)),
    ]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    saved, corpus = lsrl.load(sys.argv[1]), lsrl.corpus(Path(__file__).parent / "sentences")
    assert isinstance(saved, Run)
    print(
        "| | Predicate F1 | Role F1 | Wholly right | Calibration: predicates | Roles |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for name, own in {**{t.name: t.sentences for t in corpus.transcripts}, "all": corpus.sentences}.items():
        print(f"| {name} ({len(own)}) |", " | ".join(f"{value:.2f}" for value in figures(saved, own)), "|")

"""A saved run's sentences and predictions, as JSON Lines."""

import json
from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from lsrl_ppl.corpus.files.records import as_records, from_records
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.tested import Outcome
from lsrl_ppl.metrics.roles import ImplicitArgument, LabelledArgument, Prediction

SIDES = ("training", "test", "several", "others", "listened")
# `json.dumps` would make an encoder for each line.
as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write_lines(run: Run, folder: Path) -> None:
    sides = {side: getattr(run, side) for side in SIDES}
    _write_lines(
        folder / "sentences.jsonl",
        (
            {"side": side, **record}
            for side, sentences in sides.items()
            for some in batched(sentences, 10_000, strict=False)
            for record in as_records(some)
        ),
    )
    numbered = list(enumerate(run.outcomes))
    _write_lines(
        folder / "predictions.jsonl",
        (
            {"run": number, "file": sentence.file, "tokens": sentence.tokens, **prediction.record()}
            for number, outcome in numbered
            for sentence, prediction in zip(run.test, outcome.predictions, strict=True)
        ),
    )
    for name, sentences, side in (
        ("several_verbs", run.several, "several"),
        ("rest", (*run.test, *run.others), "rest"),
    ):
        _write_lines(
            folder / f"{name}.jsonl",
            (
                {
                    "run": number,
                    "file": sentence.file,
                    "tokens": sentence.tokens,
                    "propositions": [p.record() for p in found],
                }
                for number, outcome in numbered
                for sentence, found in zip(sentences, getattr(outcome, side), strict=False)
            ),
        )


def read_sentences(folder: Path) -> list[tuple[Sentence, ...]]:
    """Each of the SIDES, which are named as a run's fields."""
    records = _read_lines(folder / "sentences.jsonl")
    return [from_records(record for record in records if record["side"] == side) for side in SIDES]


def read_outcomes(folder: Path, learners: Sequence[Trained]) -> tuple[Outcome, ...]:
    single: list[list[Prediction]] = [[] for _ in learners]
    for record in _read_lines(folder / "predictions.jsonl"):
        single[record["run"]].append(_prediction(record))

    def whole(path: Path) -> Iterable[tuple[tuple[Prediction, ...], ...]]:
        by_run: list[list[tuple[Prediction, ...]]] = [[] for _ in learners]
        for record in _read_lines(path) if path.exists() else ():
            by_run[record["run"]].append(tuple(map(_prediction, record["propositions"])))
        return map(tuple, by_run)

    several, rest = whole(folder / "several_verbs.jsonl"), whole(folder / "rest.jsonl")
    return tuple(map(Outcome, learners, map(tuple, single), several, rest, strict=False))


def _read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(as_json(record) + "\n" for record in records)


def _prediction(record: dict[str, Any]) -> Prediction:
    return Prediction(
        record["predicate"],
        tuple(LabelledArgument(**argument) for argument in record["arguments"]),
        record.get("probability"),
        tuple(ImplicitArgument(**argument) for argument in record.get("implicit", ())),
    )

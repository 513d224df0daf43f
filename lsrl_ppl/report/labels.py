"""The forms in which `lsrl label` writes its results. Each takes sentences as they come."""

import csv
import json
from collections.abc import Callable, Iterable
from typing import IO, TYPE_CHECKING, Any

from lsrl_ppl.storage.outputs import spreadsheet_text

if TYPE_CHECKING:
    from lsrl_ppl.experiments.label import Labelled

GLOSSES = {
    "A0": "agent",
    "A1": "patient",
    "AM-LOC": "place",
    "AM-TMP": "time",
    "AM-MNR": "manner",
    "AM-DIR": "direction",
}


def write_text(sentences: Iterable["Labelled"], out: IO[str]) -> None:
    for sentence in sentences:
        lines = [" ".join(sentence.tokens)]
        for found in sentence.propositions:
            assert found.predicate is not None
            arguments = (
                f"{guess.role}{f' ({GLOSSES[guess.role]})' if guess.role in GLOSSES else ''} = "
                f"{sentence.tokens[guess.token]}{_chance(guess.probability)}"
                for guess in found.arguments
            )
            lines.append(
                f"  {sentence.tokens[found.predicate]}{_chance(found.probability)}: {', '.join(arguments)}"
            )
        out.write(
            "\n".join(lines if sentence.propositions else [*lines, "  (no predicate with an argument)"])
            + "\n"
        )


def write_jsonl(sentences: Iterable["Labelled"], out: IO[str]) -> None:
    for sentence in sentences:
        out.write(json.dumps(_record(sentence), ensure_ascii=False) + "\n")


def write_json(sentences: Iterable["Labelled"], out: IO[str]) -> None:
    out.write('{"sentences": [')
    try:
        for number, sentence in enumerate(sentences):
            out.write(("," if number else "") + "\n" + json.dumps(_record(sentence), ensure_ascii=False))
    finally:
        # After a bad line, the sentences before it can still be parsed.
        out.write("\n]}\n")


def write_csv(sentences: Iterable["Labelled"], out: IO[str]) -> None:
    """A row for each argument, or one with empty cells for a sentence that has no predicate."""
    writer = csv.writer(out, lineterminator="\n")
    verb_columns = ["predicate_token", "predicate", "predicate_probability"]
    writer.writerow(
        ["sentence", "line", "text", *verb_columns, "argument_token", "argument", "role", "probability"]
    )
    for number, sentence in enumerate(sentences):
        tokens = sentence.tokens
        rows: list[tuple[Any, ...]] = [
            (
                found.predicate,
                tokens[found.predicate],
                found.probability,
                guess.token,
                tokens[guess.token],
                guess.role,
                guess.probability,
            )
            for found in sentence.propositions
            for guess in found.arguments
            if found.predicate is not None
        ]
        for row in rows or [(None,) * 7]:
            writer.writerow(map(spreadsheet_text, (number, sentence.line, " ".join(tokens), *row)))


def write_conll(sentences: Iterable["Labelled"], out: IO[str]) -> None:
    """CoNLL-2005 columns: the word, the predicate or `-`, then a bracket column for each predicate."""
    for sentence in sentences:
        columns = [
            {found.predicate: "V"} | {guess.token: guess.role for guess in found.arguments}
            for found in sentence.propositions
        ]
        verbs = {found.predicate for found in sentence.propositions}
        for place, token in enumerate(sentence.tokens):
            cells = (f"({column[place]}*)" if place in column else "*" for column in columns)
            out.write("\t".join([token, token.lower() if place in verbs else "-", *cells]) + "\n")
        out.write("\n")


WRITERS: dict[str, Callable[[Iterable["Labelled"], IO[str]], None]] = {
    "text": write_text,
    "json": write_json,
    "jsonl": write_jsonl,
    "csv": write_csv,
    "conll": write_conll,
}


def _record(sentence: "Labelled") -> dict[str, Any]:
    return {
        "line": sentence.line,
        "tokens": sentence.tokens,
        "propositions": [found.record() for found in sentence.propositions],
    }


def _chance(probability: float | None) -> str:
    return "" if probability is None else f" [{probability:.2f}]"

"""`lsrl label`, and the forms in which it writes its results. Each takes sentences as they come."""

import csv
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.files.lines import stream_lines
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.display import DataFrame
from lsrl_ppl.errors import UsageError, unknown_name
from lsrl_ppl.fitted.run.labels import (
    BATCH_SIZE,
    COLUMNS,
    Labelled,
    Source,
    columns_of,
    label_frame,
    label_lines,
    label_rows,
    place_of,
    readers_of,
)
from lsrl_ppl.fitted.run.lines import as_json
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.storage.outputs import new_file, spreadsheet_text
from lsrl_ppl.storage.ownership import LABELS

STDIN = "standard input"
GLOSSES = {
    "A0": "agent",
    "A1": "patient",
    "AM-NEG": "negation",
    "AM-MOD": "modal",
    "AM-CAU": "cause",
    "AM-LOC": "place",
    "AM-TMP": "time",
    "AM-MNR": "manner",
    "AM-DIR": "direction",
    "ARGP-OBJ": "its object",
    "ARGP-GOV": "what it places",
}


BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".conll": "conll"}


@checked
def label_text(
    run: str | Path | Run,
    text: Source,
    out: str | Path | IO[str] | None = None,
    *,
    format: str | None = None,
    member: int | None = None,
    trust_model: bool = False,
    speakers: Speakers = None,
    language: str | None = None,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> DataFrame | None:
    """Who did what to whom in `text`: a string, a list of them, a corpus or a Path ("-" is standard input).

    It gives a DataFrame, or else writes to `out`, a path or an open file, in constant memory.
    `member` picks one of the runs; the default is the one that agrees most with the others.
    """
    if format is not None and format not in WRITERS:
        raise unknown_name("format", format, WRITERS)
    if format and out is None:
        raise UsageError("--format needs --out")
    piped = isinstance(text, Path) and str(text) == "-"
    lines, source = (
        (stream_lines(sys.stdin.buffer, STDIN, encoding), STDIN) if piped else (text, place_of(text))
    )
    hearing = Hearing.of(speakers, language)
    # Someone typing wants each answer at once.
    batch_size = 1 if piped and sys.stdin.isatty() else BATCH_SIZE
    inputs = (run, "/dev/stdin" if piped else text if isinstance(text, os.PathLike) else None)
    with ExitStack() as stack:
        if isinstance(out, str | os.PathLike):
            format = format or BY_SUFFIX.get(Path(out).suffix.lower())
            out = stack.enter_context(new_file(out, overwrite, inputs=inputs, kind=LABELS))
        learners = readers_of(run, member, trust_model)
        labelled = label_lines(learners, lines, source, hearing, encoding, batch_size)
        if out is None:
            return label_frame(labelled, columns_of(learners))
        if format == "csv":
            write_csv(labelled, out, columns_of(learners))
        else:
            WRITERS[format or defaults.LABEL_FORMAT](labelled, out)
    return None


def write_text(sentences: Iterable[Labelled], out: IO[str]) -> None:
    for sentence in sentences:
        lines = [" ".join(sentence.tokens)]
        for found in sentence.propositions:
            assert found.predicate is not None
            arguments = [
                *(_argument(a.role, sentence.tokens[a.token], a.probability) for a in found.arguments),
                *(_argument(a.role, f"{a.word} (implicit)", a.probability) for a in found.implicit),
            ]
            lines.append(
                f"  {sentence.tokens[found.predicate]}{_chance(found.probability)}: "
                f"{', '.join(arguments) or '(no argument)'}"
            )
        out.write("\n".join(lines if sentence.propositions else [*lines, "  (no predicate found)"]) + "\n")


def write_jsonl(sentences: Iterable[Labelled], out: IO[str]) -> None:
    for sentence in sentences:
        out.write(as_json(_record(sentence)) + "\n")


def write_json(sentences: Iterable[Labelled], out: IO[str]) -> None:
    out.write('{"sentences": [')
    try:
        for number, sentence in enumerate(sentences):
            out.write(("," if number else "") + "\n" + as_json(_record(sentence)))
    finally:
        # After a bad line, the sentences before it can still be parsed.
        out.write("\n]}\n")


def write_csv(sentences: Iterable[Labelled], out: IO[str], columns: Sequence[str] = COLUMNS) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(spreadsheet_text, row) for row in label_rows(sentences, columns))


def write_conll(sentences: Iterable[Labelled], out: IO[str]) -> None:
    """A CoNLL-2005 props file: the predicate or `-`, then a bracket column for each predicate in turn."""
    for sentence in sentences:
        roles = {
            found.predicate: {guess.token: guess.role for guess in found.arguments} | {found.predicate: "V"}
            for found in sentence.propositions
        }
        columns = [roles[place] for place in range(len(sentence.tokens)) if place in roles]
        for place, token in enumerate(sentence.tokens):
            cells = (f"({column[place]}*)" if place in column else "*" for column in columns)
            out.write("\t".join([token.lower() if place in roles else "-", *cells]) + "\n")
        out.write("\n")


WRITERS: dict[str, Callable[[Iterable[Labelled], IO[str]], None]] = {
    "text": write_text,
    "json": write_json,
    "jsonl": write_jsonl,
    "csv": write_csv,
    "conll": write_conll,
}


def _record(sentence: Labelled) -> dict[str, Any]:
    return {
        "line": sentence.line,
        "tokens": sentence.tokens,
        "propositions": [found.record() for found in sentence.propositions],
    }


def _argument(role: str, word: str, probability: float | None) -> str:
    return f"{role}{f' ({GLOSSES[role]})' if role in GLOSSES else ''} = {word}{_chance(probability)}"


def _chance(probability: float | None) -> str:
    return "" if probability is None else f" [{probability:.2f}]"

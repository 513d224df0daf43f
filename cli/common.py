"""Options and printing that the commands share."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import IO, Any

import click

from lsrl_ppl import defaults
from lsrl_ppl.errors import write_errors_named
from lsrl_ppl.storage.file_names import legible

STANDARD_OUTPUT = "standard output"
UNWRAPPED = 10**6
PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def stacked(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def path_option(name: str, help: str, **settings: Any) -> Decorator:
    return click.option(name, type=PATH, help=help, **settings)


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31), default=defaults.SEED, help="Seed of the random numbers."
)
out_option = path_option("--out", "Folder to write.", required=True)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an earlier result at --out.")
encoding_option = click.option("--encoding", default=defaults.ENCODING, help="Encoding of the input files.")


def speakers_option(usual: str = defaults.SPEAKERS) -> Decorator:
    help = (
        "Whom to hear, with commas between: roles (Grandmother), codes (GRA), or the groups parents, adults, "
        f"children, others (all but the target child) and all. Repeatable.  [default: {usual}]"
    )
    return click.option("--speakers", metavar="NAMES", multiple=True, help=help)


def hearing_options(usual: str = "English", speakers: str = defaults.SPEAKERS) -> Decorator:
    help = f"Language of files that name none, such as fra or French.  [default: {usual}]"
    return stacked(speakers_option(speakers), click.option("--language", metavar="CODE", help=help))


model_option = click.option("--model", metavar="FILE|NAME", help="A model file, or a shipped model's name.")
trust_option = click.option("--trust-model", is_flag=True, help="Let the saved model file's code run.")
jobs_option = click.option("--jobs", type=POSITIVE, help="Parallel workers.  [default: one per core]")
# The last options of each command that reads files and writes a result.
file_options = stacked(encoding_option, overwrite_option, json_option)

text_option = path_option(
    "--text", "Transcripts to fit the HMMs to. Repeatable.  [default: CORPUS's own]", multiple=True
)
test_option = click.option(
    "--test",
    multiple=True,
    metavar="GLOB",
    help="Test on these transcripts, not the default ones. Repeatable.",
)
seed_nouns_option = path_option(
    "--seed-nouns", "Your list of nouns that the child knows.  [default: English]"
)
function_words_option = path_option("--function-words", "Your list of function words.  [default: English]")
structure_option = click.option(
    "--structure",
    type=click.Choice(defaults.CHOICES["structure"]),
    default=defaults.TRAINING["structure"],
    help="The chapter's one verb and its nouns, or every predicate with all its arguments.",
)
noun_rule_option = click.option(
    "--noun-rule",
    type=click.Choice(["share", "printed"]),
    default=defaults.NOUN_RULE,
    help="A noun state has four seed tokens, as printed, and by the share rule they are 2% of its tokens.",
)


def show(as_json: bool, result: dict[str, Any], text: str) -> None:
    """Print `result` as JSON, or else `text`."""
    with standard_output():
        click.echo(json.dumps(result, allow_nan=False) if as_json else legible(text))


@contextmanager
def standard_output() -> Iterator[IO[str]]:
    """Standard output, flushed at the end, so that a full disk is found and named."""
    with write_errors_named(STANDARD_OUTPUT):
        try:
            yield sys.stdout
        finally:
            sys.stdout.flush()


def table(rows: Iterable[Sequence[Any]], header: Sequence[str] = ()) -> str:
    """Rows as aligned columns: fitted to a terminal, and plain and unwrapped anywhere else.

    Floats get three decimals, and integers thousands separators.
    """
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # Text, unlike a string, is never read as markup.
    cells = [[Text(legible(_cell(value))) for value in row] for row in rows]
    names = header or [""] * max(map(len, cells), default=0)
    columns = (Column(Text(legible(name)), overflow="fold") for name in names)
    drawn = Table(*columns, box=None, pad_edge=False, show_header=bool(header))
    for row in cells:
        drawn.add_row(*row)
    terminal, text = sys.stdout.isatty(), io.StringIO()
    Console(
        file=text, force_terminal=terminal, force_jupyter=False, width=None if terminal else UNWRAPPED
    ).print(drawn)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:z.3f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)

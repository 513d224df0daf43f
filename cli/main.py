"""The `lsrl` entry point."""

import gc
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from glob import glob
from importlib import import_module
from itertools import pairwise
from typing import Any

import click

from lsrl_ppl import __version__
from lsrl_ppl.cli.common import STANDARD_OUTPUT
from lsrl_ppl.errors import LsrlError, UsageError
from lsrl_ppl.jobs.signals import stopping_cleanly
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.wording import for_shell

# Each names a module of this package that holds a click command called `command`.
COMMANDS = (
    "demo",
    "corpus",
    "hmm",
    "train",
    "learn",
    "score",
    "label",
    "model",
    "compare",
    "diagnose",
    "probe",
    "experiment",
    "develop",
    "sweep",
    "reproduce",
    "induce",
)
# The options whose values are globs for lsrl to match.
GLOB_OPTIONS = ("--exclude", "--test")
SHELL_EXPANDS = os.name != "nt"


class Commands(click.Group):
    """Finds commands by name, and turns the failures that users can cause into one-line messages."""

    def main(self, args: Sequence[str] | None = None, *others: Any, **settings: Any) -> Any:
        if args is None:
            args = sys.argv[1:] if SHELL_EXPANDS else list(_expanded(sys.argv[1:]))
        return super().main(args, *others, **settings)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"lsrl_ppl.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    @for_shell()
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(legible(error)) from None
        except LsrlError as error:
            raise click.ClickException(legible(error)) from None
        except BrokenPipeError:
            _discard_output()
            ctx.exit(141)
        except OSError as error:
            if error.filename == STANDARD_OUTPUT:
                _discard_output()
            place = f"{legible(error.filename)}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException("out of memory") from None
        except KeyboardInterrupt:
            click.echo("Interrupted. Earlier results are whole; repeat the command to go on.", err=True)
            ctx.exit(130)


def _expanded(arguments: Sequence[str]) -> Iterator[str]:
    """What a shell does that Windows' do not. Click would also expand the quoted glob of an option."""
    for before, argument in pairwise(["", *arguments]):
        if before in GLOB_OPTIONS:
            yield argument
        else:
            path = os.path.expandvars(os.path.expanduser(argument))  # noqa: PTH111
            yield from sorted(glob(path, recursive=True)) or [path]  # noqa: PTH207


def _discard_output() -> None:
    """Python would otherwise try to write the rest as it exits, and fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="lsrl")
def lsrl() -> None:
    """Could a child learn who did what to whom from this input, with these assumptions?

    \b
    Example:
      lsrl demo --out demo
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Note: %(message)s"))
    logging.getLogger("lsrl_ppl").addHandler(handler)
    # Importing torch makes a million objects that the collector would otherwise scan over and over.
    gc.set_threshold(200_000)
    try:
        with stopping_cleanly():
            lsrl(prog_name="lsrl")
    finally:
        # That spares the last scan too. But triton, which torch's optimisers load, would then report leaks.
        if "triton" not in sys.modules:
            gc.freeze()

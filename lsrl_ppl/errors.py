"""The one error that users are meant to see."""

import difflib
import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsrl_ppl.wording import worded

MOST_LISTED = 60


class LsrlError(Exception):
    """Bad input or an impossible request. The message names the file, place and cause."""

    def __str__(self) -> str:
        return worded(super().__str__())


class UsageError(LsrlError):
    """Options that do not go together. The command exits as for an unknown option."""


def cause_of(error: BaseException) -> str:
    cause = str(error) if isinstance(error, LsrlError) else f"{type(error).__name__}: {error}"
    # Pyro appends a table of every site's shape, which buries the cause.
    return cause.partition("Trace Shapes:")[0].strip()


def unknown_name(what: str, name: str, valid: Iterable[str]) -> LsrlError:
    """The error for a mistyped name. It lists the valid ones, or the nearest if they are many."""
    names = list(valid)
    close = [each for each in names if each.lower() == str(name).lower()]
    close = close or difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    if len(names) > MOST_LISTED:
        nearest = difflib.get_close_matches(str(name), names, n=12, cutoff=0)
        listing = f"The nearest of {len(names):,} valid names: {', '.join(nearest)}"
    else:
        listing = f"Valid names: {', '.join(names)}"
    return LsrlError(f"unknown {what} '{name}'.{hint} {listing}")


@contextmanager
def write_errors_named(output: str | Path, draft: Path | None = None) -> Iterator[None]:
    """Make a failed write name `output`. The system names its hidden draft or, on a full disk, nothing."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            ours = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        else:
            ours = draft is not None and Path(str(error.filename)).is_relative_to(draft)
        if ours:
            error.filename = str(output)
        raise

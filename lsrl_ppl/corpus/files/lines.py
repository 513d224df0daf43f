"""Reading text a line at a time, for input that need not fit in memory."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from lsrl_ppl.errors import LsrlError

MAX_LINE_CHARACTERS = 1_000_000


def peek[Item](items: Iterable[Item], count: int) -> tuple[list[Item], Iterator[Item]]:
    """The first items, and all of them again. An error among the first still comes in its turn."""
    rest, head = iter(items), list[Item]()
    try:
        head.extend(islice(rest, count))
    except LsrlError as error:
        rest = _failing(error)
    return head, chain(head, rest)


def _failing(error: LsrlError) -> Iterator[Any]:
    yield from ()
    raise error


def stream_lines(file: BinaryIO, source: str, encoding: str = "utf-8") -> Iterator[str]:
    advice = (
        f"not {encoding} text; name the encoding with --encoding, "
        "such as --encoding cp1252 or --encoding utf-16"
    )
    number = 0
    try:
        # Bad bytes are kept as U+FFFD until their line comes up, so that the error can name it.
        text = io.TextIOWrapper(file, encoding, errors="replace")
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if "\ufffd" in line or "\0" in line:
                raise LsrlError(f"{source}, line {number}: {advice}")
            if len(line) > MAX_LINE_CHARACTERS:
                raise LsrlError(
                    f"{source}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
                )
            yield line
    except LookupError:
        raise LsrlError(f"unknown encoding '{encoding}'; try utf-8, utf-16, cp1252 or latin-1") from None
    except UnicodeError:
        raise LsrlError(f"{source}, line {number + 1}: {advice}") from None

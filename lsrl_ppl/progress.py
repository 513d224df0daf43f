"""Progress bars on a terminal's stderr, and silence anywhere else."""

import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_showing = ContextVar("showing", default=False)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items` under a progress bar. A loop inside another shows none of its own."""
    if _showing.get() or not sys.stderr.isatty():
        yield from items
        return
    import rich.console
    import rich.progress

    _showing.set(True)
    try:
        console = rich.console.Console(stderr=True)
        yield from rich.progress.track(items, description, total=total, console=console, transient=True)
    finally:
        _showing.set(False)

"""Progress bars on a terminal's stderr or in a notebook, and silence anywhere else."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from operator import length_hint

REDRAW_SECONDS = 0.2
_showing = ContextVar("showing", default=False)


def track[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items` under a progress bar. A loop inside another shows none of its own."""
    in_notebook = hasattr("IPython" in sys.modules and sys.modules["IPython"].get_ipython(), "kernel")
    if _showing.get() or not (in_notebook or sys.stderr.isatty()):
        yield from items
        return
    _showing.set(True)
    try:
        yield from (_in_notebook if in_notebook else _in_terminal)(items, description, total)
    finally:
        _showing.set(False)


def _in_terminal[Item](items: Iterable[Item], description: str, total: int | None) -> Iterable[Item]:
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    return rich.progress.track(items, description, total=total, console=console, transient=True)


def _in_notebook[Item](items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    """Plain HTML, since rich's bars need ipywidgets there."""
    from IPython.display import display

    most = total or length_hint(items)

    def bar(done: int) -> dict[str, str]:
        return {"text/html": f'{description} <progress value="{done}" max="{most}"></progress> {done}/{most}'}

    shown, drawn = display(bar(0), raw=True, display_id=True), time.monotonic()
    try:
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() - drawn > REDRAW_SECONDS:
                shown.update(bar(done), raw=True)
                drawn = time.monotonic()
    finally:
        shown.update({"text/html": ""}, raw=True)

"""How processes stop: SIGTERM cleans up like Ctrl-C, and workers end with their parent."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType

POLL_SECONDS = 0.1
LONGEST_IMPORT_SECONDS = 5


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Turn SIGINT and SIGTERM into `KeyboardInterrupt`, and then into the exit code of that signal."""
    received: dict[int, float] = {}

    def repeat(number: int) -> None:
        timer = threading.Timer(POLL_SECONDS, os.kill, (os.getpid(), number))
        timer.daemon = True
        timer.start()

    def interrupt(number: int, frame: FrameType | None) -> None:
        waited = time.monotonic() - received.setdefault(number, time.monotonic())
        # A compiled library that is interrupted while it loads may crash, or swallow the interrupt.
        if waited > LONGEST_IMPORT_SECONDS or not _importing(frame):
            raise KeyboardInterrupt
        repeat(number)

    def unraisable(event: sys.UnraisableHookArgs) -> None:
        """An interrupt inside a finaliser or a C callback is dropped, so it is sent again."""
        if received and event.exc_type is KeyboardInterrupt:
            repeat(next(iter(received)))
        else:
            sys.__unraisablehook__(event)

    handled = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) is not signal.SIG_IGN]
    for number in handled:
        signal.signal(number, interrupt)
    sys.unraisablehook = unraisable
    try:
        yield
    except BaseException:
        # Libraries turn an interrupt into errors of their own.
        if not received:
            raise
        raise SystemExit(128 + next(iter(received))) from None
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def shielding_children() -> Iterator[None]:
    """Processes started in here do not see Ctrl-C, which a terminal sends to them too."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    # It would start with the first worker, and it unblocks the signal when it does.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def end_with_parent(parent: int) -> None:
    """Run in a worker as it starts. A killed parent cannot tell it to stop."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _importing(frame: FrameType | None) -> bool:
    return any(each.f_code.co_name == "_find_and_load" for each, _ in walk_stack(frame))

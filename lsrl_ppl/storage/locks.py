"""One writer at a time for each output. The lock of a killed command never blocks the next."""

import errno
import os
import random
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from lsrl_ppl.errors import LsrlError

RENEW_SECONDS = 1.0
EXPIRY_SECONDS = 15.0


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Hold the right to write `target`, or fail if another command has it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    path = target.with_name(f".{target.name}.lock")
    with ExitStack() as held:
        try:
            held.enter_context(_system_lock(path) if _has_flock(target.parent) else _lease(path))
        except filelock.Timeout, FileNotFoundError, FileExistsError:
            raise LsrlError(f"{target}: another command is writing this output") from None
        yield


def _has_flock(folder: Path) -> bool:
    """Whether locks work on this file system. Those of some clusters have none."""
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(prefix=".", dir=folder) as file:
        try:
            fcntl.flock(file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP):
                return False
            raise
    return True


@contextmanager
def _system_lock(path: Path) -> Iterator[None]:
    path.touch()
    before = path.stat()
    with filelock.FileLock(path).acquire(timeout=0):
        # The last holder removes the file, so the one just locked may no longer be the one at the path.
        if not os.path.samestat(before, path.stat()):
            raise FileNotFoundError
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


@contextmanager
def _lease(path: Path) -> Iterator[None]:
    """A file that its holder keeps rewriting. One that stands still was left by a killed command."""
    _remove_if_abandoned(path)
    stop = threading.Event()
    with path.open("xb", buffering=0) as file:

        def renew() -> None:
            while not stop.wait(RENEW_SECONDS):
                with suppress(OSError):
                    file.seek(0)
                    file.write(os.urandom(8))
                    os.fsync(file.fileno())

        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield
        finally:
            stop.set()
            renewing.join()
            with suppress(OSError):
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    path.unlink()


def _remove_if_abandoned(path: Path) -> None:
    # The content is watched, since the clocks of a cluster's machines need not agree.
    with suppress(FileNotFoundError):
        first, deadline = path.read_bytes(), time.monotonic() + EXPIRY_SECONDS
        while path.read_bytes() == first:
            if time.monotonic() > deadline:
                path.unlink()
                return
            time.sleep(random.uniform(0, RENEW_SECONDS / 2))

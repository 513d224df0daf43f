"""Sharing the processor's cores among pieces of work that are each too small to share."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

# Each thread has its own buffers, and more than this only wait for the interpreter.
MAX_THREADS = 8


# The libraries' thread counts belong to the process, so callers take turns to change them.
_turn = threading.RLock()


def in_threads[Piece, Result](work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """Each piece's result, in order. It takes as many threads as torch may, and each piece runs on one."""
    with _turn, _serial_libraries() as threads:
        if min(threads, len(pieces)) <= 1:
            yield from map(work, pieces)
            return
        with ThreadPoolExecutor(min(threads, MAX_THREADS)) as pool:
            yield from pool.map(work, pieces)


@contextmanager
def _serial_libraries() -> Iterator[int]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _blas().limit(limits=1):
            yield threads
    finally:
        torch.set_num_threads(threads)


@cache
def _blas() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small batch does."""
    return ThreadpoolController().select(user_api="blas")

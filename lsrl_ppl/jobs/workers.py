"""Running independent tasks in local processes, or on a Dask cluster, with the same results."""

import pickle
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from lsrl_ppl.errors import LsrlError, cause_of
from lsrl_ppl.jobs.processes import in_processes
from lsrl_ppl.jobs.signals import POLL_SECONDS
from lsrl_ppl.wording import for_shell, in_shell

CONNECT_SECONDS = 10
WAIT_FOR_WORKER_SECONDS = 120
# Long enough for a cluster to restart a worker that ran out of memory.
WAIT_FOR_RETURN_SECONDS = 20

# Pyro's handler stack is global, and a Dask worker may have several threads.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Failure:
    cause: str


@dataclass(frozen=True)
class Task:
    """A function and all that it needs, as values: workers share no files."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


Runner = Callable[[Mapping[str, Task]], Iterator[tuple[str, Any]]]


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Runner]:
    """Give a function that yields each task's name and its result or `Failure`, as they finish."""
    if scheduler is None:
        # Closing a run stops its workers, wherever an interrupt lands.
        with ExitStack() as runs:
            yield lambda tasks: runs.enter_context(closing(_locally(tasks, jobs)))
        return
    if jobs is not None:
        raise LsrlError("--jobs is for local processes; with --scheduler the cluster's workers decide")
    try:
        import distributed
    except ImportError:
        raise LsrlError("--scheduler needs Dask; install lsrl-ppl with its `dask` extra") from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LsrlError(f"no Dask scheduler answers at {scheduler} ({error})") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_SECONDS)
        except TimeoutError:
            raise LsrlError(f"the Dask scheduler at {scheduler} has no workers") from None
        yield lambda tasks: _on_cluster(tasks, client)


def _locally(tasks: Mapping[str, Task], jobs: int | None) -> Generator[tuple[str, Any]]:
    calls = [(name, in_shell(), task.function, *task.arguments) for name, task in tasks.items()]
    advice = "Finished cells are kept; repeat the command"
    return in_processes(_attempt, calls, jobs, ordered=False, if_killed=advice)


def _on_cluster(tasks: Mapping[str, Task], client: Any) -> Iterator[tuple[str, Any]]:
    import distributed

    # Each large value is a task of its own: it travels once, and can be made again if its worker dies.
    values = {id(value): value for task in tasks.values() for value in task.arguments}
    sent = {
        key: client.submit(pickle.loads, pickle.dumps(value), pure=False) for key, value in values.items()
    }
    names = {
        client.submit(
            _attempt,
            name,
            in_shell(),
            task.function,
            *(sent[id(value)] for value in task.arguments),
            pure=False,
        ): name
        for name, task in tasks.items()
    }
    pending = distributed.as_completed(names, loop=client.loop, with_results=True, raise_errors=False)
    last_sign_of_life = time.monotonic()
    while not pending.is_empty():
        if pending.has_ready():
            future, result = next(pending)
            last_sign_of_life = time.monotonic()
            if future.status == "cancelled":
                raise _cluster_lost("the Dask scheduler has gone, or has cancelled the work")
            if future.status == "error":
                result = names[future], Failure(f"{result[0].__name__}: {result[1]}")
            yield result
            continue
        time.sleep(POLL_SECONDS)
        if _has_workers(client):
            last_sign_of_life = time.monotonic()
        elif time.monotonic() - last_sign_of_life > WAIT_FOR_RETURN_SECONDS:
            raise _cluster_lost("the Dask cluster has no workers left")


def _has_workers(client: Any) -> bool:
    try:
        return client.status == "running" and bool(client.nthreads())
    except OSError:
        return False


def _cluster_lost(cause: str) -> LsrlError:
    return LsrlError(f"{cause}. Finished cells are kept; repeat the command when it is back")


def _attempt(name: str, shell: bool, function: Callable[..., Any], *arguments: Any) -> tuple[str, Any]:
    with _one_at_a_time, for_shell(shell):
        threads = torch.get_num_threads()
        # One thread everywhere, since the order of floating-point sums depends on their number.
        torch.set_num_threads(1)
        try:
            return name, function(*arguments)
        except Exception as error:
            return name, Failure(cause_of(error))
        finally:
            torch.set_num_threads(threads)

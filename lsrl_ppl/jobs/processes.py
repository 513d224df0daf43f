"""Local worker processes. They end with their parent, and import only what their calls need."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

import joblib

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.jobs.signals import end_with_parent, shielding_children


def in_processes[Result](
    function: Callable[..., Result],
    calls: Sequence[Iterable[Any]],
    jobs: int | None,
    ordered: bool = True,
    if_killed: str = "Try fewer --jobs",
) -> Generator[Result]:
    """The function's result for each call's arguments. Closing the generator stops the workers."""
    # joblib renews a worker whose memory has grown, and loses nothing by it.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    # Its count of the tasks that an interrupt cancelled is no news either.
    warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")
    parallel = joblib.Parallel(
        max(1, min(jobs or joblib.cpu_count(), len(calls))),
        return_as="generator" if ordered else "generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=end_with_parent,
        initargs=(os.getpid(),),
    )
    try:
        with parallel:
            with shielding_children():
                results = parallel(joblib.delayed(function)(*arguments) for arguments in calls)
            yield from results
    except joblib.externals.loky.process_executor.TerminatedWorkerError:
        raise LsrlError(f"a worker was killed, perhaps for lack of memory. {if_killed}") from None

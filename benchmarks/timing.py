"""Timing functions and whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

Row = tuple[str, str]  # the work, and what was measured

LSRL = "from lsrl_ppl.cli.main import main; main()"
# A child process inherits its parent's peak in getrusage, so each reads its own on the way out.
_PEAK = """
import atexit, pathlib, re, sys
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1], file=sys.stderr))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    printed: str
    cpu: float  # seconds, summed over its threads and its workers


def process(code: str, *arguments: object, env: Mapping[str, str] | None = None, keep: bool = True) -> Cost:
    """Run Python code in a new process, from start-up to exit."""
    start, spent = time.perf_counter(), _children_seconds()
    done = subprocess.run(
        [sys.executable, "-c", _PEAK + code, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, megabytes = time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024
    return Cost(seconds, megabytes, done.stdout or "", _children_seconds() - spent)


def _children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def fastest(
    work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The least of several timings, since noise only adds."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        work()
        seconds.append(clock() - start)
    return min(seconds)


def fitted_hmm(data: Path, scratch: Path) -> Path:
    """The default HMM, fitted once for all the benchmarks."""
    if not (scratch / "hmm").exists():
        process(LSRL, "hmm", "fit", data / "childes", "--out", scratch / "hmm")
    return scratch / "hmm"

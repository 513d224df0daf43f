"""Every benchmark in one run, as a Markdown table: python benchmarks/run.py DATA [NAME...]

Needs Linux, the `bench` extra and an otherwise idle machine. A peer that disagrees with us is an error.
"""

import sys
import tempfile
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

NAMES = (
    "hmm",
    "hmm_gpu",
    "learner",
    "events",
    "priors",
    "posterior",
    "commands",
    "reading",
    "induction",
    "scale",
    "labelling",
    "parsed",
    "results",
)


def report(name: str, data: Path, scratch: Path) -> None:
    for row in import_module(name).measure(data, scratch):
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(NAMES):
        sys.exit(f"{__doc__}\nNames: {', '.join(NAMES)}")
    print("| Work | Measured |\n|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or NAMES:
            # Each has a process of its own, since JAX takes its settings only once.
            part = get_context("spawn").Process(target=report, args=(name, Path(sys.argv[1]), Path(scratch)))
            part.start()
            part.join()
            if part.exitcode:
                sys.exit(f"The benchmark {name} failed.")

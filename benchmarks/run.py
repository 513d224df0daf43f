"""Every benchmark in one run, as a Markdown table: python benchmarks/run.py DATA [NAME...]

Needs Linux, the `bench` extra and an otherwise idle machine. A peer that disagrees with us is an error.
"""

import sys
import tempfile
from importlib import import_module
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

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(NAMES):
        sys.exit(f"{__doc__}\nNames: {', '.join(NAMES)}")
    print("| Work | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or NAMES:
            for row in import_module(name).measure(Path(sys.argv[1]), Path(scratch)):
                print("|", " | ".join(row), "|", flush=True)

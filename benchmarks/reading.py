"""Reading all of childes/ beside pylangacq: python benchmarks/reading.py DATA

Each figure is a whole process, from start-up to exit, with an empty cache of its own.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from lsrl_ppl.corpus.read import read_corpus

# One file at a time and without %mor and %gra, which is pylangacq at its leanest.
PYLANGACQ = """
import pathlib, sys, pylangacq
for file in sorted(pathlib.Path(sys.argv[1]).rglob("*.cha")):
    pylangacq.CHAT.from_files([str(file)], strict=False, mor_tier=None, gra_tier=None)
"""
LSRL = "from lsrl_ppl.cli.main import main; main()"
# A child process inherits its parent's peak in getrusage, so each reads its own on the way out.
PEAK = """
import atexit, pathlib, re, sys
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1], file=sys.stderr))
"""
SCALE = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure(data: Path) -> list[tuple[str, str, str]]:
    """The work, what was measured, and its target."""
    childes = data / "childes"
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch) / "cache"
        # The first pass over the files also brings them into the system's memory, for both readers.
        peer = min((_run(cache, PYLANGACQ, childes) for _ in range(2)), key=lambda cost: cost.seconds)
        first = _run(cache, LSRL, "corpus", childes)
        again = min(_run(cache, LSRL, "corpus", childes).seconds for _ in range(3))
        small, large = (_run(cache, LSRL, "corpus", file) for file in _scaled_text(childes, Path(scratch)))
    return [
        (
            "Reading all of childes/",
            f"{first.seconds:.1f} s, {first.seconds / peer.seconds:.2f}x pylangacq's {peer.seconds:.1f} s",
            "at most 1.5x",
        ),
        ("Peak memory in that reading", f"{first.megabytes:.0f} MB", "under 500 MB"),
        ("Reading it again", f"{first.seconds / again:.0f}x as fast ({again:.2f} s)", "at least 10x"),
        (
            f"Reading {SCALE} times its tokens, as one text file",
            f"{large.seconds / small.seconds:.1f}x as long ({large.seconds:.0f} s, {large.megabytes:.0f} MB)",
            f"about {SCALE}x",
        ),
    ]


def _run(cache: Path, code: str, *arguments: str | Path) -> Cost:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", PEAK + code, *arguments],
        env=os.environ | {"LSRL_CACHE": str(cache)},
        capture_output=True,
        check=True,
    )
    return Cost(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024)


def _scaled_text(childes: Path, folder: Path) -> list[Path]:
    """The corpus as plain text once, and `SCALE` times with half of the word types new in each round."""
    text = read_corpus(childes).text
    files = [folder / "once.txt", folder / "scaled.txt"]
    choose = random.Random(0)
    for path, rounds in zip(files, (1, SCALE), strict=True):
        with path.open("w", encoding="utf-8") as file:
            for round_ in range(rounds):
                types = (f"{w}{round_}" if w.isalpha() and choose.random() < 0.5 else w for w in text.types)
                file.writelines(" ".join(words) + "\n" for words in replace(text, types=tuple(types)))
    return files


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for row in measure(Path(sys.argv[1])):
        print(*row, sep=" | ")

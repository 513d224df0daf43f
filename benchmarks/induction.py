"""Role induction's time against `conllu.parse`, and its growth on ten times the text.

Every measurement is made in a new process.
"""

import statistics
from dataclasses import replace
from pathlib import Path

from timing import LSRL, Cost, Row, process

REPEATS = 3

_PARSE = """
import conllu
texts = [path.read_text("utf-8") for path in paths]
start = time.perf_counter()
sentences = [conllu.parse(text) for text in texts]
"""
_INDUCE = """
import lsrl_ppl.inference.induction.search
from lsrl_ppl.experiments.induction.induce import induce
start = time.perf_counter()
induce(paths)
"""
_TIMED = """
import pathlib, sys, time
paths = [pathlib.Path(name) for name in sys.argv[1:]]
{}
print(time.perf_counter() - start)
"""


def measure(data: Path, folder: Path) -> list[Row]:
    files = sorted((data / "induction" / "en_ewt_pb").glob("*.conllu"))
    # The first run compiles the search, which happens once for each installation.
    _command(files[:1], folder)
    runs = [(_timed(_PARSE, files), _timed(_INDUCE, files), _command(files, folder)) for _ in range(REPEATS)]
    large = _command(_tenfold(files, folder), folder)
    parse, function, command = (
        statistics.median(cost.seconds for cost in costs) for costs in zip(*runs, strict=True)
    )
    memory = runs[0][2].megabytes
    return [
        ("`conllu.parse` on EWT", f"{parse:.1f} s"),
        ("`induce()` on EWT, after imports", f"{function:.1f} s, {function / parse:.1f}x the parse"),
        ("`lsrl induce --out` on EWT", f"{command:.1f} s, {command / parse:.1f}x the parse"),
        ("Time on ten times EWT", f"{large.seconds:.1f} s, {large.seconds / command:.1f}x"),
        ("Memory on ten times EWT", f"{large.megabytes:,.0f} MB, {large.megabytes / memory:.1f}x"),
    ]


def _tenfold(files: list[Path], folder: Path) -> list[Path]:
    """Ten copies, each with nouns of its own, so that every verb gets ten times the fillers too."""
    copies = []
    for copy in range(10):
        for file in files:
            text = file.read_text("utf-8").replace("\tNOUN\t", f"{copy}\tNOUN\t")
            copies.append(folder / f"{copy}-{file.name}")
            copies[-1].write_text(text, "utf-8")
    return copies


def _timed(code: str, files: list[Path]) -> Cost:
    cost = process(_TIMED.format(code), *files)
    return replace(cost, seconds=float(cost.printed))


def _command(files: list[Path], folder: Path) -> Cost:
    return process(LSRL, "induce", *files, "--out", folder / "roles", "--overwrite")

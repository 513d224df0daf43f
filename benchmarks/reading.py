"""Reading all of childes/ beside pylangacq.

Each figure is a whole process, from start-up to exit, with an empty cache of its own.
"""

import random
from dataclasses import replace
from pathlib import Path

from timing import LSRL, Cost, Row, process

from lsrl_ppl.corpus.read import read_corpus

# One file at a time. Without %mor and %gra it is at its leanest. With them it checks that they fit, as we do.
PYLANGACQ = """
import pathlib, sys, pylangacq
for file in sorted(pathlib.Path(sys.argv[1]).rglob("*.cha")):
    pylangacq.CHAT.from_files([str(file)], strict=False{})
"""
LEANEST, WITH_TIERS = PYLANGACQ.format(", mor_tier=None, gra_tier=None"), PYLANGACQ.format("")
SCALE = 10


def measure(data: Path, scratch: Path) -> list[Row]:
    def run(code: str, *arguments: str | Path) -> Cost:
        return process(code, *arguments, env={"LSRL_CACHE": str(scratch / "reading-cache")})

    childes = data / "childes"
    # The first pass over the files also brings them into the system's memory, for both readers.
    lean, whole = (min(run(code, childes).seconds for _ in range(2)) for code in (LEANEST, WITH_TIERS))
    first = run(LSRL, "corpus", childes)
    again = min(run(LSRL, "corpus", childes).seconds for _ in range(3))
    small, large = (run(LSRL, "corpus", file) for file in scaled_text(childes, scratch))
    return [
        (
            "Reading all of childes/",
            f"{first.seconds:.1f} s, {first.seconds / whole:.2f}x pylangacq's {whole:.1f} s",
        ),
        ("... against pylangacq without %mor and %gra", f"{first.seconds / lean:.2f}x its {lean:.1f} s"),
        ("Peak memory in that reading", f"{first.megabytes:.0f} MB"),
        ("Reading it again", f"{first.seconds / again:.0f}x as fast ({again:.2f} s)"),
        (
            f"Reading {SCALE} times its tokens, as one text file",
            f"{large.seconds / small.seconds:.1f}x as long ({large.seconds:.0f} s, {large.megabytes:.0f} MB)",
        ),
    ]


def scaled_text(childes: Path, folder: Path) -> list[Path]:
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

"""The commands of docs/results.md, run as they are written there."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import Row, fastest

ROOT = Path(__file__).resolve().parents[1]


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    folder = scratch / "results"
    folder.mkdir()
    (folder / "DATA").symlink_to(data.resolve())
    for name in ("sweeps", "benchmarks"):
        (folder / name).symlink_to(ROOT / name)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in re.findall(
        r"^```sh\n(.*?)^```", (ROOT / "docs" / "results.md").read_text(), re.MULTILINE | re.DOTALL
    ):
        # What the commands print goes to stderr, apart from the table.
        run = partial(
            subprocess.run, ["bash", "-exc", block], cwd=folder, env=env, stdout=sys.stderr, check=True
        )
        seconds = fastest(run, 1)
        if block.startswith("lsrl reproduce"):
            yield "All of `lsrl reproduce`", f"{seconds:.0f} s"

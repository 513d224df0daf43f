"""Every shell command of the manual runs, page by page, in an empty folder.

A Python or TOML block whose first line is a file name is saved under it, and other Python blocks are run.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lsrl_ppl.corpus.generate import generate, write_generated
from lsrl_ppl.experiments.sweep.file import read_sweep

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
NEED_REAL_DATA = ("corpora.md", "induction.md", "languages.md")
# These are the benchmark and what it runs. .ci/run has the commands that install, lint and test.
TOO_LONG = ("results.md", "performance.md")
FEW_PASSES = "--passes 6"
FEW_DRAWS = ("--chains", 2, "--draws", 20, "--svi-steps", 10)
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """Generated speech, laid out like the real corpora."""
    folder = tmp_path_factory.mktemp("stand-in")
    for seed, (name, size) in enumerate({"babysrl/Adam": 500, "babysrl/Eve": 300, "childes": 5000}.items()):
        write_generated(generate(size, seed), folder / name)
    return folder


@pytest.mark.parametrize(
    "page", [name for name, path in PAGES.items() if name not in TOO_LONG and BLOCK.search(path.read_text())]
)
def test_the_commands_run(page, lsrl, request, monkeypatch):
    Path("DATA").symlink_to(request.getfixturevalue("data" if page in NEED_REAL_DATA else "stand_in"))
    Path("sweeps").symlink_to(ROOT / "sweeps")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    for language, block in BLOCK.findall(PAGES[page].read_text()):
        if named := re.match(r"# (\w+\.(?:py|toml))\n", block):
            Path(named[1]).write_text(block)
        elif language == "python":
            exec(block, {})
        else:
            # Fewer runs, passes and sentences, since no figure is checked here.
            block = re.sub(r"--runs \d\d+", "--runs 8", block).replace(
                "fit DATA/childes ", f"fit DATA/childes {FEW_PASSES} "
            )
            block = re.sub(r"en_ewt_pb(/train-\*\.conllu| (?=--second))", "en_ewt_pb/dev.conllu ", block)
            for line in block.replace("\\\n", " ").splitlines():
                if line.startswith("lsrl ") and not set(line) & set("|>*$"):
                    lsrl(*shlex.split(line, comments=True)[1:], *FEW_DRAWS * ("--effect" in line))
                elif not line.startswith(("make ", ".ci/", ". ")):
                    subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True, capture_output=True)


def test_links_lead_somewhere_and_every_page_and_sweep_is_named():
    texts = {path: path.read_text() for path in PAGES.values()}
    links = {
        (path.parent / target).resolve()
        for path, text in texts.items()
        for target in re.findall(r"\]\(([^)#:]+)[#)]", text)
    }
    assert [link for link in links if not link.exists()] == []
    assert set(PAGES.values()) - links <= {ROOT / "README.md"}
    for sweep in (ROOT / "sweeps").iterdir():
        assert read_sweep(sweep).points and any(f"sweeps/{sweep.name}" in text for text in texts.values())

"""Every command of the manual runs, page by page, in a folder with only `DATA` and `hmm`.

A Python or TOML block whose first line is a file name is saved under it, and other Python blocks are run.
No figure is checked here, so the corpora are small and the fits short.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lsrl_ppl.corpus.generate import generate, write_generated
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.sweep.file import read_sweep

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
NEED_REAL_DATA = ("corpora.md", "induction.md")
# These are the benchmark and what it runs. .ci/run has the commands that install, lint and test.
RUN_ELSEWHERE = ("results.md", "performance.md", "contributing.md")
PASSES = 6
MOST_RUNS = 8
FEW_DRAWS = ["--chains", "2", "--draws", "20", "--svi-steps", "10"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A process for each `lsrl` would import torch each time. So bash only notes its input and arguments.
NOTE_CALLS = r"""
lsrl() {
  if (($#)); then { printf '%s\0' "$(cat)" "$@"; printf '\1'; } >> .calls; else command lsrl; fi
}
"""


def blocks(text, languages=("sh", "python", "toml")):
    return [(language, block) for language, block in BLOCK.findall(text) if language in languages]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """Generated speech, laid out like the real corpora, and its HMM."""
    folder = tmp_path_factory.mktemp("stand-in")
    for seed, (name, size) in enumerate({"babysrl/Adam": 300, "babysrl/Eve": 200, "childes": 5000}.items()):
        write_generated(generate(size, seed), folder / "DATA" / name)
    fit_hmm(folder / "DATA/childes", folder / "hmm", passes=PASSES)
    return folder


@pytest.fixture(scope="module")
def sample(data, tmp_path_factory):
    """The first files of each folder of the real corpora, and the first sentences of each treebank."""
    folder = tmp_path_factory.mktemp("sample")
    for source, _, names in data.walk(follow_symlinks=True):
        copy = folder / "DATA" / source.relative_to(data)
        copy.mkdir()
        for name in sorted(names)[:10]:
            if "induction" in copy.parts and name.endswith(".conllu"):
                sentences = (source / name).read_bytes().split(b"\n\n")
                (copy / name).write_bytes(b"\n\n".join([*sentences[:200], b""]))
            else:
                (copy / name).symlink_to((source / name).resolve())
    return folder


def calls(line):
    """Run a line in bash, and give the standard input and the arguments of each `lsrl` in it."""
    noted = Path(".calls")
    noted.write_text("")
    subprocess.run(["bash", "-eo", "pipefail", "-c", NOTE_CALLS + line], check=True, stdin=subprocess.DEVNULL)
    return [call.split("\0")[:-1] for call in noted.read_text("utf-8").split("\1")[:-1]]


def shortened(arguments):
    if "--runs" in arguments:
        place = arguments.index("--runs") + 1
        arguments[place] = min(int(arguments[place]), MOST_RUNS)
    if arguments[:2] == ["hmm", "fit"]:
        return [*arguments, "--passes", PASSES]
    return arguments + FEW_DRAWS * ("--effect" in arguments)


@pytest.mark.parametrize(
    "page",
    [page for page, text in PAGES.items() if page.name not in RUN_ELSEWHERE and blocks(text)],
    ids=lambda page: page.name,
)
def test_the_commands_run(page, lsrl, request, monkeypatch):
    given = request.getfixturevalue("sample" if page.name in NEED_REAL_DATA else "stand_in")
    Path("DATA").symlink_to(given / "DATA")
    if (given / "hmm").exists() and "--out hmm\n" not in PAGES[page]:
        shutil.copytree(given / "hmm", "hmm")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    for language, block in blocks(PAGES[page]):
        if named := re.match(r"# (\w+\.(?:py|toml))\n", block):
            Path(named[1]).write_text(block, "utf-8")
        elif language == "python":
            exec(block, {})
        else:
            for line in block.replace("\\\n", " ").splitlines():
                if not line.startswith(("make ", ". ")):
                    for piped, *arguments in calls(line):
                        lsrl(*shortened(arguments), input=piped)


def test_no_command_stands_only_where_it_is_not_run():
    run = " ".join(block for text in PAGES.values() for _, block in blocks(text, ["sh"]))
    run += (ROOT / "Makefile").read_text()
    for page, text in PAGES.items():
        if page.name != "performance.md":
            inline = re.findall(r"`((?:lsrl|python benchmarks/)[^`._][^`]*)`", BLOCK.sub("", text))
            shown = re.findall(r"^lsrl .*", "".join(block for _, block in blocks(text, ["text", ""])), re.M)
            assert [command for command in inline + shown if command not in run] == [], page.name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_its_heading_and_every_page_is_linked():
    others = {
        path: path.read_text("utf-8") for path in (ROOT / "CHANGELOG.md", *ROOT.glob("examples/*.ipynb"))
    }
    links = {
        (page.name, (page.parent / (file or page.name)).resolve(), anchor)
        for page, text in (PAGES | others).items()
        for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", BLOCK.sub("", text))
    }
    assert [
        link for link in links if not link[1].exists() or link[2] and link[2] not in anchors(link[1])
    ] == []
    assert set(PAGES) - {file for page, file, _ in links if page == "README.md"} == {ROOT / "README.md"}


def test_source_files_that_it_names_exist():
    named = re.findall(r"`((?:lsrl_ppl|models|inference|scripts|tests)/[\w/.]*)`", "".join(PAGES.values()))
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_every_sweep_is_valid_and_run_by_the_benchmark():
    for sweep in (ROOT / "sweeps").iterdir():
        assert read_sweep(sweep).points
        assert f"lsrl sweep sweeps/{sweep.name} " in PAGES[ROOT / "docs/results.md"]

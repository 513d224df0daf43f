"""Imports run one way, every package is installed, and help is quick and has examples."""

import ast
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from lsrl_ppl.cli.main import lsrl as group

ROOT = Path(__file__).parents[1]
FOLDERS = ("lsrl_ppl", "models", "inference", "cli")
LAYERS = (
    *("cli", "report", "experiments", "jobs", "diagnostics", "fitted"),
    *("inference", "models", "metrics", "corpus", "display", "storage"),
)
SOURCES = [path.relative_to(ROOT) for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")]


def module_of(path):
    return ("lsrl_ppl", *path.with_suffix("").parts[path.parts[0] == "lsrl_ppl" :])


def depth(module):
    if module[1:2] in (("__init__",), ("hmm",), ("model",)):
        return 0
    return LAYERS.index(module[1]) if len(module) > 1 and module[1] in LAYERS else len(LAYERS)


def imports(path):
    for node in ast.walk(ast.parse((ROOT / path).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((*node.module.split("."), alias.name) for alias in node.names)


def commands(command=group, path=()):
    yield path
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), (*path, name))


def test_imports_run_one_way():
    pairs = [(module_of(path), used) for path in SOURCES for used in imports(path)]
    assert len(pairs) > 500
    assert [(a, b) for a, b in pairs if b[0] == "lsrl_ppl" and depth(b) < depth(a)] == []
    assert [
        (a, b) for a, b in pairs if b[0] in ("torch", "pyro") and depth(a) >= LAYERS.index("metrics")
    ] == []
    particular = {"constraints", "feedback", "conditions", "priors", "features", "shipped"}
    assert [
        (a, b) for a, b in pairs if a[1] == "inference" and b[1:2] == ("models",) and particular & set(b[:4])
    ] == []


def test_every_package_and_data_file_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = {".".join(module_of(path)[:-1]): ROOT / path.parent for path in SOURCES}
    assert set(listed["packages"]) == set(folders)
    patterns = [(folders[name], pattern) for name, own in listed["package-data"].items() for pattern in own]
    assert {path for folder, pattern in patterns for path in folder.glob(pattern)} == {
        path
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("[!.]*")
        if path.is_file() and path.suffix != ".py" and path.parent.name != "__pycache__"
    }


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from lsrl_ppl.cli.main import lsrl; lsrl(['--help'], "
        "standalone_mode=False); print({'numpy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.endswith("set()\n")


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_help_has_an_example(lsrl, path):
    assert f"lsrl {' '.join(path)}".strip() in lsrl(*path, "--help").stdout.partition("Example")[2]


def test_exit_codes_and_quiet_pipes(lsrl, corpus_folder, hmm_folder):
    lsrl("train", "--no-such-option", code=2)
    assert (
        lsrl("train", "nowhere", "--out", "run", code=1).stderr == "Error: nowhere: no such file or folder\n"
    )
    result = lsrl("train", corpus_folder, "--hmm", hmm_folder, "--out", "run", "--runs", 2, "--json")
    metrics = json.loads(result.stdout)["metrics"]
    assert result.stderr == "" and list(metrics) == ["predicate", "argument_f1", "a0_f1", "a1_f1", "role_f1"]
    assert all(list(summary) == ["mean", "sd"] for summary in metrics.values())


def test_the_demo_shows_the_finding(lsrl, monkeypatch):
    """With fewer runs. .ci/wheel runs the whole demo."""
    monkeypatch.setattr("lsrl_ppl.experiments.demo.RUNS", 6)
    trials = json.loads(lsrl("demo", "--out", "demo", "--json").stdout)["trials"]
    full, alone, helped, summed, events = (
        {name: score["mean"] for name, score in trial["metrics"].items()} for trial in trials
    )
    assert (
        alone["role_f1"] < 0.35 and helped["role_f1"] > alone["role_f1"] + 0.2 and helped["predicate"] > 0.85
    )
    assert summed["role_f1"] > full["role_f1"] - 0.1
    assert events["role_f1"] > summed["role_f1"] + 0.05
    assert "A0 (agent) = Adam" in lsrl("label", "demo/events", input="Adam krads the dog.").stdout

"""A resumable job keeps its user's edits, and computes a damaged step again."""

import json
import shutil

import pytest

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.jobs.workers import Task
from lsrl_ppl.jobs.workspace import workspace
from lsrl_ppl.storage.result_files import result_files
from lsrl_ppl.storage.steps import Steps

TASKS = {"a": Task(dict, ([("score", [0.25])],)), "b": Task(dict, ([("score", [0.5])],))}


def job(out, table="new", meanwhile=lambda: None):
    with workspace(out, "sweep", True, 1) as space:
        space.claim(TASKS)
        found = space.cells(TASKS, "Testing")
        meanwhile()
        with space.results.writing("results.csv") as path:
            path.write_text(table)
        space.record(TASKS)
    return found


def tables(out):
    return {path.name: path.read_text() for path in out.glob("*.csv")}


@pytest.mark.parametrize(
    ("name", "cause"), [("results.csv", "has changed"), ("scores.png", "was not written by lsrl")]
)
def test_an_edit_or_a_users_file_stops_the_job_before_any_work(tmp_path, name, cause):
    job(tmp_path, "old")
    job(tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(LsrlError, match=f"{name} {cause}"):
        job(tmp_path, meanwhile=pytest.fail)
    (tmp_path / name).rename(tmp_path / "mine.csv")
    assert job(tmp_path)[1] == 2 and tables(tmp_path) == {"results.csv": "new", "mine.csv": "mine"}


def test_an_edit_made_while_the_job_runs_is_kept(tmp_path):
    job(tmp_path, "old")
    job(tmp_path, meanwhile=lambda: (tmp_path / "results.csv").write_text("mine"))
    assert tables(tmp_path) == {"results.csv": "new", "results.earlier1.csv": "mine"}


@pytest.mark.parametrize(("old", "kept"), [("new", {}), ("mine", {"results.earlier1.csv": "mine"})])
def test_a_workspace_of_format_1_resumes_and_loses_nothing(tmp_path, old, kept):
    (tmp_path / "workspace.json").write_text('{"format": 1, "kind": "sweep", "steps": ["z"]}')
    (tmp_path / "results.csv").write_text(old)
    (tmp_path / "cells").mkdir()
    (tmp_path / "cells" / "z.json").write_text("{}")
    assert [job(tmp_path)[1], job(tmp_path)[1]] == [0, 2] and (tmp_path / "cells" / "z.json").exists()
    assert tables(tmp_path) == {"results.csv": "new"} | kept


def test_only_our_own_file_is_removed(tmp_path):
    job(tmp_path)
    (tmp_path / "mine.csv").write_text("mine")
    with result_files(tmp_path) as results:
        results.remove("results.csv")
        results.remove("mine.csv")
    assert tables(tmp_path) == {"mine.csv": "mine"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda cell: b"",
        lambda cell: b"\xff\x00\x80",
        lambda cell: b"[]",
        lambda cell: b"[" * 10**5,
        lambda cell: json.dumps({"score": 1}).encode(),
        lambda cell: cell.read_bytes().replace(b"0.25", b"0.75"),
        lambda cell: (cell.parents[1] / "b" / cell.name).read_bytes(),
    ],
)
def test_a_damaged_cell_is_computed_again(tmp_path, damage):
    first, _ = job(tmp_path)
    cell = tmp_path / "cells" / "a" / "result.json"
    cell.write_bytes(damage(cell))
    assert job(tmp_path) == (first, 1)
    assert job(tmp_path) == (first, 2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda step: (step / "value").write_text("wrong"),
        lambda step: (step / "manifest.json").write_bytes(b"\xff"),
        lambda step: (step / "manifest.json").unlink(),
        lambda step: shutil.rmtree(step) or step.touch(),
    ],
)
def test_a_damaged_checkpoint_is_computed_again(tmp_path, damage):
    values = iter(["first", "second"])

    steps = Steps(
        tmp_path,
        "checkpoint",
        lambda value, folder: (folder / "value").write_text(value),
        lambda folder: (folder / "value").read_text(),
    )

    def step():
        return steps.find("step") or steps.keep("step", next(values))

    assert step() == step() == "first"
    damage(tmp_path / "step")
    assert step() == step() == "second"

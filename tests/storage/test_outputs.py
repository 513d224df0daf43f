"""Saved folders under faults, and the format that every later version must open."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.label import label
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.storage import outputs
from lsrl_ppl.storage.outputs import new_file, new_folder
from lsrl_ppl.storage.saved import opened

FORMAT_1 = Path(__file__).parents[1] / "format1"

# Dies without any clean-up at the given file operation, as under SIGKILL.
KILLED = """
import os, signal, sys
from lsrl_ppl.storage.outputs import new_folder
left = int(sys.argv[2])
def count(event, arguments):
    global left
    if event in ("open", "os.rename", "os.remove", "os.rmdir", "os.mkdir") and (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
with new_folder(sys.argv[1], "test", overwrite=True) as draft:
    for name in "ab":
        (draft.folder / name).write_text("new")
"""


def save(target, text, overwrite=False):
    with new_folder(target, "test", overwrite) as draft:
        for name in "ab":
            (draft.folder / name).write_text(text)


def contents(target):
    with opened(target, "test") as folder:
        return (folder / "a").read_text() + (folder / "b").read_text()


def test_a_kill_at_any_step_leaves_the_old_or_the_new_result(tmp_path):
    target, seen = tmp_path / "out", set()
    for step in range(1, 200):
        save(target, "old", overwrite=True)
        finished = (
            subprocess.run([sys.executable, "-c", KILLED, target, str(step)], check=False).returncode == 0
        )
        seen.add(contents(target))
        if finished:
            break
    assert finished and step > 10 and seen == {"oldold", "newnew"}


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_interrupted_command_keeps_the_earlier_run(lsrl, corpus_folder, hmm_folder, monkeypatch, fault):
    arguments = ("train", corpus_folder, "--hmm", hmm_folder, "--out", "run", "--overwrite")
    lsrl(*arguments)

    def fail(_):
        raise fault

    monkeypatch.setattr(outputs.os, "fsync", fail)
    result = lsrl(*arguments, "--condition", "full", code=1 if isinstance(fault, OSError) else 130)
    assert ("No space left" if isinstance(fault, OSError) else "Interrupted") in result.stderr
    assert load_run("run").assumptions.recipe.condition == "superset-hmm"
    assert [path.name for path in Path().iterdir()] == ["run"]


def test_nothing_is_overwritten_unasked_and_users_files_never(tmp_path):
    save(tmp_path / "out", "old")
    with pytest.raises(LsrlError, match="already exists"):
        save(tmp_path / "out", "new")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    for target in (tmp_path / "out", tmp_path):
        with pytest.raises(LsrlError, match="which lsrl did not save"):
            save(target, "new", overwrite=True)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(LsrlError, match="already exists"), new_file(tmp_path / "notes.txt"):
        pass
    assert contents(tmp_path / "out") == "oldold"


def test_a_second_command_on_one_output_is_refused(tmp_path):
    with new_folder(tmp_path / "out", "test") as draft:
        (draft.folder / "a").write_text("first")
        second = subprocess.run(
            [sys.executable, "-c", KILLED, tmp_path / "out", "0"], capture_output=True, text=True, check=False
        )
        (draft.folder / "b").write_text("first")
    assert "another command is writing" in second.stderr and contents(tmp_path / "out") == "firstfirst"


def test_a_link_is_written_through_and_a_pipe_is_never_replaced(tmp_path):
    with new_file(tmp_path / "real") as file:
        file.write("old")
    (tmp_path / "link").symlink_to("real")
    with new_file(tmp_path / "link", overwrite=True) as file:
        file.write("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(LsrlError, match="a folder or a device"), new_file(tmp_path / "pipe", overwrite=True):
        pass


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(LsrlError, match="already exists"), new_file(tmp_path / "out.txt") as file:
        file.write("second")
        (tmp_path / "out.txt").write_text("first")
    assert (tmp_path / "out.txt").read_text() == "first"


@pytest.mark.parametrize("damage", ["truncate", "delete"])
def test_damage_to_any_file_of_a_run_is_refused(tmp_path, damage):
    for number, file in enumerate(path for path in FORMAT_1.rglob("*") if path.is_file()):
        copy = shutil.copytree(FORMAT_1, tmp_path / str(number)) / file.relative_to(FORMAT_1)
        os.truncate(copy, copy.stat().st_size // 2 or 1) if damage == "truncate" else copy.unlink()
        with pytest.raises(LsrlError, match=f"damaged.*{file.name}"):
            load_run(tmp_path / str(number))
    assert number > 5


def test_a_newer_format_and_the_wrong_kind_are_refused(tmp_path, hmm_folder):
    manifest = shutil.copytree(FORMAT_1, tmp_path / "run") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 3}))
    with pytest.raises(LsrlError, match="format 3, from a newer lsrl-ppl"):
        load_run(tmp_path / "run")
    with pytest.raises(LsrlError, match="holds a saved hmm, where a saved run is needed"):
        load_run(hmm_folder)


def test_a_run_of_format_1_opens_whole_and_predicts_as_it_did():
    """The run was fitted to generated speech. Never make it again: add one for each new format."""
    run = load_run(FORMAT_1)
    trained = run.outcomes[0].trained
    again = Decoder.of(run.assumptions, trained.classes, trained.names, run.test).single(trained)
    for new, old in zip(again, run.outcomes[0].predictions, strict=True):
        assert (new.predicate, [(a.token, a.role) for a in new.arguments]) == (
            old.predicate,
            [(a.token, a.role) for a in old.arguments],
        )
        assert [a.probability for a in new.arguments] == pytest.approx(
            [a.probability for a in old.arguments], abs=1e-3
        )
    assert run.metrics["role_f1"].mean == pytest.approx(
        json.loads((FORMAT_1 / "run.json").read_text())["report"]["metrics"]["role_f1"]["mean"]
    )
    assert next(label(FORMAT_1, "you see it")).propositions[0].predicate == 1

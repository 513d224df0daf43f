"""Signals, lost workers, full disks, and file systems without locks."""

import errno
import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.jobs import workers
from lsrl_ppl.jobs.workspace import workspace
from lsrl_ppl.storage import locks, outputs

FORMAT_1 = Path(__file__).parents[1] / "format1"
LSRL = "from lsrl_ppl.cli.start import main; main()"
BUSY = """
import os, pathlib, signal, time
from lsrl_ppl.jobs.workers import Task, workers
from lsrl_ppl.storage.outputs import new_folder
from lsrl_ppl.jobs.signals import stopping_cleanly
def work():
    pathlib.Path(f"{os.getpid()}.pid").write_text(str(signal.pthread_sigmask(signal.SIG_BLOCK, [])))
    time.sleep(600)
with stopping_cleanly(), new_folder("out", "test"), workers(2) as run:
    list(run({name: Task(work, ()) for name in "abc"}))
"""
INTERRUPTED_IMPORT = """
import os, signal, sys
def interrupt(event, arguments, left=[1]):
    if event == "import" and arguments[0] == MODULE and left and left.pop():
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(interrupt)
"""


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def started(script, *arguments, **options):
    """A process whose stderr closes only when it and all its workers have ended."""
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{script}"
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)]
)
def test_workers_end_with_their_parent(tmp_path, send, number):
    with started(BUSY, cwd=tmp_path) as process:
        eventually(lambda: sum(bool(path.read_text()) for path in tmp_path.glob("*.pid")) == 2)
        # A worker that saw Ctrl-C while it started would print a traceback.
        assert all("SIGINT" in path.read_text() for path in tmp_path.glob("*.pid"))
        send(process.pid, number)
        errors = process.communicate(timeout=30)[1]
    if number != signal.SIGKILL:
        assert (process.returncode, errors, list(tmp_path.glob(".*"))) == (128 + number, "", [])


@pytest.mark.parametrize("module", ["click", "numpy"])
def test_ctrl_c_during_start_up_gives_no_traceback(module):
    script = f"MODULE = {module!r}{INTERRUPTED_IMPORT}{LSRL}"
    with started(script, "label", FORMAT_1, stdin=subprocess.PIPE) as process:
        assert process.wait(60) in (130, -signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


def test_a_cluster_without_workers_stops_and_keeps_finished_cells(tmp_path, monkeypatch):
    import distributed

    monkeypatch.setattr(workers, "WAIT_FOR_RETURN_SECONDS", 0.3)
    tasks = {name: workers.Task(time.sleep, (0.5,)) for name in "abcdefgh"}
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp", **options) as cluster:

        def lose_the_worker(results, *_):
            for result in results:
                yield result
                cluster.scale(0)

        monkeypatch.setattr("lsrl_ppl.jobs.workspace.track", lose_the_worker)
        with (
            pytest.raises(LsrlError, match="no workers left. Finished cells are kept"),
            workspace(tmp_path, "sweep", False, None, cluster.scheduler_address) as space,
        ):
            space.cells(tasks, "Testing")
    assert 1 <= len(list(tmp_path.glob("cells/[!.]*"))) < len(tasks)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_flock_a_live_lock_holds_and_a_dead_one_does_not(tmp_path, monkeypatch, number):
    def missing(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", missing)
    monkeypatch.setattr(locks, "RENEW_SECONDS", 0.02)
    with outputs.new_folder(tmp_path / "out", "test"):
        with pytest.raises(LsrlError, match="another command"), locks.locked(tmp_path / "out"):
            pass
        left_by_a_kill = (tmp_path / ".out.lock").read_bytes()
    (tmp_path / ".out.lock").write_bytes(left_by_a_kill)
    monkeypatch.setattr(locks, "EXPIRY_SECONDS", 0.1)
    with outputs.new_folder(tmp_path / "out", "test", overwrite=True) as draft:
        (draft.folder / "a").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "manifest.json", "out"]


def test_a_full_disk_names_the_output(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError) as error, outputs.new_folder(tmp_path / "out", "test") as draft:
        outputs.write_csv(draft.folder / "a.csv", ["a"], [])
    assert error.value.filename == str(tmp_path / "out")
    with pytest.raises(OSError) as error, outputs.new_file(tmp_path / "a.txt"):
        pass
    assert error.value.filename == str(tmp_path / "a.txt")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_full_disk_under_standard_output_is_named(tmp_path):
    (tmp_path / "a.txt").write_text("you see it")
    with Path("/dev/full").open("w") as full, started(LSRL, "corpus", tmp_path, stdout=full) as process:
        assert process.communicate()[1] == "Error: standard output: No space left on device\n"
    assert process.returncode == 1

"""Sweeps, development curves and the reproduction."""

import csv
import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.develop import develop
from lsrl_ppl.experiments.probe import read_templates
from lsrl_ppl.experiments.reproduce import run as reproduce
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.sweep.file import read_sweep
from lsrl_ppl.experiments.sweep.run import sweep
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.hmm.result import HmmSettings, load_hmm
from lsrl_ppl.jobs.cells import HmmJob, Speech
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.report import reproduce as reproduce_report


def table(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def grid(tmp_path, corpus_folder):
    def write(text):
        (tmp_path / "grid.toml").write_text(f'corpus = "{corpus_folder}"\n{text}')
        return tmp_path / "grid.toml"

    return write


def test_a_sweep_shares_hmms_skips_finished_cells_and_equals_train(lsrl, grid, corpus_folder):
    shared = "runs = 2\nprobe = true\nhmm_passes = 25\n[grid]\ncondition = ['full', 'superset']\n"
    assert (
        json.loads(
            lsrl("sweep", grid(shared + "superset = [3]"), "--out", "out", "--jobs", 1, "--json").stdout
        )["reused"]
        == 0
    )
    result = json.loads(
        lsrl("sweep", grid(shared + "superset = [3, 4]"), "--out", "out", "--jobs", 1, "--json").stdout
    )
    assert (result["cells"], result["reused"], result["repeated"]) == (4, 2, 1)
    assert (result["without_effect"], result["test_files"]) == (["superset"], ["generated09", "generated10"])
    assert len(list(Path("out/cells").glob("[!.]*"))) == 3
    (hmm,) = Path("out/hmms").glob("[!.]*")
    rows = [
        row
        for row in table("out/results.csv")
        if (row["condition"], row["superset"], row["measure"]) == ("superset", "4", "role_f1")
    ]
    direct = train(corpus_folder, hmm=hmm, settings=Settings("superset", runs=2)).scores[:, -1]
    assert [float(row["value"]) for row in rows] == pytest.approx(direct, abs=1e-6)
    assert Path("out/scores.png").exists() and Path("out/probe.png").exists()
    assert "--overwrite" in lsrl("sweep", grid(shared + "superset = [4]"), "--out", "out", code=1).stderr
    assert len({row["superset"] for row in table("out/results.csv")}) == 2


def test_one_failed_cell_does_not_lose_the_rest(lsrl, grid, hmm_folder):
    Path("bad.py").write_text("def broken(reading):\n    raise ValueError('=oops')\nstanding = [broken]\n")
    failed = lsrl(
        "sweep",
        grid(f"hmm = '{hmm_folder}'\nmodel = ['stock', 'bad.py', 'agent-first']"),
        "--out",
        "out",
        "--jobs",
        1,
        code=1,
    )
    assert "bad.py, line 2" in failed.stderr
    assert {row["model"] for row in table("out/results.csv")} == {"stock", "agent-first"}
    assert [row["model"] for row in table("out/failures.csv")] == ["bad.py"]


def test_an_edited_model_file_is_run_again(grid, hmm_folder, tmp_path):
    file, results = grid(f"hmm = '{hmm_folder}'\nmodel = 'mine.py'\ncondition = 'full'"), []
    for most in (1, 3):
        (tmp_path / "mine.py").write_text(f"max_arguments = {most}")
        results.append(sweep(file, tmp_path / "out", jobs=1, overwrite=True).results[0].values["role_f1"])
    assert results[0] < results[1]


@pytest.mark.parametrize(
    "source",
    [
        "max_arguments = int(open(FOLDER + '/most.txt').read())",
        "import sys\nsys.path.insert(0, FOLDER)\nfrom my_helper import most as max_arguments",
        "import pyro\ndef few(reading):\n    most = int(open(FOLDER + '/most.txt').read())\n"
        "    pyro.factor('few', -99.0 * (reading.count > most))\nstanding = [few]",
        "from pathlib import Path\nmax_arguments = int(Path(__file__).with_name('most.txt').read_text())",
    ],
    ids=["opened", "imported", "opened in a constraint", "beside the model"],
)
def test_a_cell_is_run_again_when_a_file_that_its_model_reads_changes(
    grid, hmm_folder, tmp_path, source, monkeypatch
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(source.replace("FOLDER", repr(str(tmp_path))))
    (tmp_path / "my_helper.py").write_text(f"most = int(open({str(tmp_path / 'most.txt')!r}).read())")
    file, grids = grid(f"hmm = '{hmm_folder}'\nmodel = 'mine.py'\ncondition = 'full'"), []
    for most in "133":
        (tmp_path / "most.txt").write_text(most)
        grids.append(sweep(file, tmp_path / "out", jobs=1, overwrite=True))
    assert [one.reused for one in grids] == [0, 0, 1]
    assert grids[0].results[0].values["role_f1"] < grids[1].results[0].values["role_f1"]
    (tmp_path / "most.txt").write_text("2")
    with pytest.raises(LsrlError, match="a file that the model reads has been edited"):
        sweep(file, tmp_path / "out", jobs=1)


def test_keys_follow_the_decoded_text(tmp_path):
    (tmp_path / "a.srl").write_text("[A0 you] [V like] [A1 the café] .", encoding="utf-8")
    keys = [
        HmmJob(
            Speech(read_corpus(tmp_path, encoding=encoding).transcripts),
            HmmSettings(),
            ModelFile(),
            frozenset(),
        )
        for encoding in ("utf-8", "utf-8-sig", "latin-1")
    ]
    assert keys[0].key == keys[1].key != keys[2].key
    assert keys[0].speech.key == keys[1].speech.key != keys[2].speech.key


def test_a_format_1_folder_is_taken_up_without_overwrite(tmp_path):
    (tmp_path / "corpus").mkdir()
    for name, line in (("a", "[A0 you] [V like] [A1 the dog] ."), ("b", "[A0 we] [V see] [A1 it] .")):
        (tmp_path / "corpus" / f"{name}.srl").write_bytes(f"{line}\n".encode() * 12)
    (tmp_path / "grid.toml").write_text("corpus = 'corpus'\ntest = 'b'\ncondition = 'full'\nhmm_passes = 1")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "workspace.json").write_text(
        '{"format": 1, "kind": "sweep", "steps": ["6a0e4e611c1f9dd8e0d9"]}'
    )
    assert len(sweep(tmp_path / "grid.toml", tmp_path / "out", jobs=1).measured) == 1


def test_no_input_is_taken_for_the_output(lsrl, grid, corpus_folder, hmm_folder):
    shutil.copytree(hmm_folder, "hmm")
    shutil.copytree(corpus_folder, "speech")
    for arguments in (
        ("train", "speech", "--hmm", "hmm", "--out", "hmm"),
        ("hmm", "fit", "speech", "--out", "speech"),
        ("develop", corpus_folder, "--text", "speech", "--out", "speech"),
        ("sweep", grid("hmm = 'hmm'"), "--out", "hmm"),
    ):
        assert "an input of this command" in lsrl(*arguments, "--overwrite", code=1).stderr


def test_a_folder_of_the_users_is_never_taken_over(grid, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.csv").write_text("mine")
    with pytest.raises(LsrlError, match="is not the output of `lsrl sweep`"):
        sweep(grid(""), tmp_path / "out", overwrite=True)


def test_a_sweep_file_as_people_type_it(tmp_path):
    (tmp_path / "a.toml").write_text(
        'corpus = "Adam"\n[grid]\ncondition = ["full", "set"]\nwrong_scenes = [0.0, 0.5]\n'
    )
    (tmp_path / "b.toml").write_text(
        "\ufeffCorpus = “Adam ”\r\n\r\n [Grid]\r\n"
        "CONDITION = [‘Full’, “SET”] \r\nwrong-scenes = [0, 0.5]\r\n",
        encoding="utf-8",
    )
    assert read_sweep(tmp_path / "a.toml") == read_sweep(tmp_path / "b.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conditon = 'full'", "Did you mean 'condition'"),
        ("condition = ['full', 'ful']", "unknown condition 'ful'"),
        ("runs = '3'", "`runs` must be a whole number"),
        ("runs = two\n", "line 2"),
        ("condition = ['full', 'animacy']\nsuperset = [3, 4]", "`superset` would have no effect in any cell"),
        ("staged = true", "`staged` would have no effect"),
        ("condition = 'random'\nmodel = ['stock', 'agent-first']", "`standing` of agent-first would have no"),
        ("superset = 40", "between 0 and 12"),
        (f"seed = {list(range(200))}\nscene_seed = {list(range(200))}", "40,000 cells"),
    ],
)
def test_a_bad_sweep_file_is_refused_before_any_work(grid, tmp_path, text, message):
    with pytest.raises(LsrlError, match=f"grid.toml: .*{message}"):
        sweep(grid(text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


PIECES = st.sampled_from(
    [
        "corpus",
        "runs",
        "[grid]",
        " = ",
        "[",
        "]",
        "'a'",
        "1",
        ",",
        "\n",
        "“",
        "”",
        "{noun}",
        "{verb}",
        ":",
        "{",
        "nan",
    ]
)


@given(
    st.one_of(
        st.binary(max_size=40), st.lists(PIECES, max_size=14).map(lambda pieces: "".join(pieces).encode())
    )
)
def test_any_bytes_give_a_sweep_or_templates_or_our_own_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "typed"
    path.write_bytes(content)
    with suppress(LsrlError):
        assert read_sweep(path).points
    with suppress(LsrlError):
        assert all("verb" in template for template in read_templates(path).values())


def test_dask_gives_the_local_results_though_a_worker_is_killed(grid, tmp_path):
    import distributed

    (tmp_path / "mine.py").write_text("max_arguments = 3")
    file = grid(
        "hmm_passes = 25\nruns = 2\nmodel = ['stock', 'mine.py']\n"
        "condition = ['full', 'superset']\nseed = [0, 1, 2, 3]"
    )
    sweep(file, tmp_path / "local", jobs=2)
    (tmp_path / "elsewhere").mkdir()
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True
    ) as cluster:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--host",
            "127.0.0.1",
        ]
        options = ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads", "1"]
        workers = [
            subprocess.Popen([*command, *options], cwd=tmp_path / "elsewhere", stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        finished_at_kill, over = [], threading.Event()

        def kill_midway():
            while len(done := list(tmp_path.glob("dask/cells/[!.]*"))) < 3 and not over.is_set():
                time.sleep(0.02)
            workers[0].kill()
            finished_at_kill.append(len(done))

        try:
            cluster.wait_for_workers(2, timeout=60)
            threading.Thread(target=kill_midway, daemon=True).start()
            result = sweep(file, tmp_path / "dask", scheduler=cluster.scheduler_address)
        finally:
            over.set()
            for worker in workers:
                worker.kill()
                worker.wait()
    assert 3 <= finished_at_kill[0] < 16 and not result.failures
    assert (tmp_path / "dask" / "results.csv").read_text() == (tmp_path / "local" / "results.csv").read_text()


def test_development_hears_only_earlier_speech(corpus, tmp_path):
    early = type(corpus)(corpus.transcripts[:3] + corpus.transcripts[-1:])
    grid = develop(early, tmp_path / "out", growing_hmm=True, settings=Settings("full"), jobs=1)
    assert [age for (age,) in grid.points] == sorted(round(t.age, 2) for t in corpus.transcripts[:3])
    heard = sorted(
        [name for name, _ in load_hmm(path).inputs] for path in (tmp_path / "out" / "hmms").glob("[!.]*")
    )
    assert heard == [[t.name for t in corpus.transcripts[:count]] for count in (1, 2, 3)]
    assert grid.results[0].values["role_f1"] < grid.results[-1].values["role_f1"]


def test_develop_plots_scores_and_probes(lsrl, corpus_folder, hmm_folder):
    lsrl("develop", corpus_folder, "--hmm", hmm_folder, "--out", "ages", "--jobs", 1)
    assert len({row["age_months"] for row in table("ages/results.csv")}) == 8
    assert Path("ages/scores.png").exists() and Path("ages/probe.png").exists()


def test_reproduce_resumes_and_sets_published_figures_beside_ours(lsrl, corpus_folder, monkeypatch):
    monkeypatch.setattr(reproduce_report, "QUICK", reproduce.Scale(2, 2, 2, (100, 300), 1, 3, 3))
    arguments = ("reproduce", corpus_folder, "--quick", "--jobs", 1, "--out", "out")
    lsrl(*arguments)
    tables, cells = Path("out/tables.csv").read_text(), sorted(Path("out/cells").iterdir())
    stamps = [cell.stat().st_mtime_ns for cell in cells[3:]]
    for lost in cells[:3]:
        shutil.rmtree(lost)
    Path("out/tables.csv").unlink()
    lsrl(*arguments)
    assert Path("out/tables.csv").read_text() == tables and stamps == [
        cell.stat().st_mtime_ns for cell in cells[3:]
    ]
    rows = {(row["table"], row["row"], row["metric"]): row for row in table("out/tables.csv")}
    assert rows["table7", "Superset + HMM arguments", "role_f1"]["published_mean"] == "0.48"
    assert float(rows["marginal", "full", "role_f1"]["mean"]) > float(
        rows["baselines", "The most frequent role", "role_f1"]["mean"]
    )
    assert len(table("out/figure2.csv")) == 8
    *curve, bound = (float(row["argument_f1"]) for row in table("out/figure3.csv"))
    assert curve[0] < curve[-1] <= max(curve) <= bound
    assert Path("out/report.html").read_text().count("data:image/png") == 3


def test_the_hmm_inside_a_saved_run_serves_while_it_is_unchanged(lsrl, grid, corpus_folder, hmm_folder):
    def train_with(hmm, out, code=0):
        options = "--condition", "full", "--runs", 1, "--overwrite"
        return lsrl("train", corpus_folder, "--hmm", hmm, *options, "--out", out, code=code).stderr

    train_with(hmm_folder, "run")
    train_with("run/hmm0", "again")
    assert Path("run/predictions.jsonl").read_bytes() == Path("again/predictions.jsonl").read_bytes()
    lsrl("sweep", grid("hmm = 'run/hmm0'\ncondition = 'full'"), "--out", "out", "--jobs", 1)
    assert "input" in train_with("run/hmm0", "run", 1)
    assert load_hmm(Path(__file__).parents[1] / "format1/hmm0").tokens
    with Path("run/hmm0/hmm.json").open("a") as file:
        file.write(" ")
    assert "hmm.json has changed since it was saved" in train_with("run/hmm0", "third", 1)

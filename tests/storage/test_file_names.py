"""A file name that is not UTF-8 works wherever a name can stand."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from lsrl_ppl.corpus.treebank_generated import generate_parallel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
CAFE = os.fsdecode("café".encode("latin-1"))


def test_induce_saves_loads_and_prints(lsrl):
    generate_parallel().write(Path())[0].rename(f"{CAFE}.conllu")
    assert "café/report.html" in lsrl("induce", f"{CAFE}.conllu", "--method", "keys", "--out", CAFE).stdout
    lsrl("induce", f"{CAFE}.conllu", "--using", CAFE, "--out", "again")
    settings = json.loads(Path("again/settings.json").read_bytes())
    assert (settings["using"], settings["inputs"][0]["path"]) == ("café", "café.conllu")
    assert "café.txt: no such file" in lsrl("induce", "--using", CAFE, f"{CAFE}.txt", code=1).stderr


def test_fit_train_label_and_probe(lsrl, corpus_folder):
    Path(CAFE).mkdir()
    for number, file in enumerate(sorted(corpus_folder.iterdir())):
        shutil.copy(file, f"{CAFE}/{CAFE}{number}.xml")
    Path(f"{CAFE}.py").write_text("max_arguments = 3 * bool(open(__file__).read())")
    assert "café/café0.xml" in lsrl("corpus", CAFE, "--exclude", "café0").stdout
    test, hmm, run = ("--test", f"{CAFE}1"), f"hmm-{CAFE}", f"run-{CAFE}"
    lsrl("hmm", "fit", CAFE, "--exclude", test[1], "--restarts", 1, "--out", hmm)
    lsrl("train", CAFE, *test, "--hmm", hmm, "--model", f"{CAFE}.py", "--runs", 1, "--out", run)
    assert json.loads(Path(run, "predictions.jsonl").read_bytes().splitlines()[0])["file"] == "café1"
    lsrl("label", run, f"{CAFE}/{CAFE}0.xml", "--trust-model", "--format", "csv", "--out", f"{CAFE}.csv")
    lsrl("probe", run, "--trust-model", "--out", f"probe-{CAFE}")
    lsrl("diagnose", run, f"{run}/hmm0", "--trust-model", "--draws", 20, "--out", f"report-{CAFE}")
    assert "run-café" in Path(f"report-{CAFE}/report.html").read_text(encoding="utf-8")
    assert Path(f"report-{CAFE}/posterior.nc").stat().st_size
    assert Path(f"{CAFE}.csv").stat().st_size and Path(f"probe-{CAFE}/probe.png").exists()

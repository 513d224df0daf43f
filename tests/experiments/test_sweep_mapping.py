"""Sweeps whose grid is given in Python."""

import threading

import numpy as np
import pytest
from parsed_samples import treebank

from lsrl_ppl.corpus.wordlists import seed_nouns
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.sweep.file import read_sweep
from lsrl_ppl.experiments.sweep.plan import models_of, plan_sweep
from lsrl_ppl.experiments.sweep.run import sweep
from lsrl_ppl.models.learner.constraints import agent_first
from lsrl_ppl.models.notebook import Model


def biased(strength):
    return Model(standing=[lambda reading: agent_first(strength)(reading)])


def test_objects_sweep_like_files_and_a_changed_value_is_run_again(corpus_folder, hmm, hmm_folder, tmp_path):
    words = sorted(seed_nouns())[::2]
    (tmp_path / "words.txt").write_text("\n".join(words))
    (tmp_path / "grid.toml").write_text(
        f"corpus = '{corpus_folder}'\nhmm = '{hmm_folder}'\nseed_nouns = 'words.txt'\n"
        "model = ['stock', 'agent-first']"
    )
    out, table = tmp_path / "out", {"corpus": corpus_folder, "hmm": hmm, "seed_nouns": words}
    from_file = sweep(tmp_path / "grid.toml", out, jobs=1)
    first = sweep(table | {"model": [None, biased(1.0), biased(-9.0)]}, out, jobs=2, overwrite=True)
    assert [point[-1] for point in first.points] == ["stock", "model", "model 2"]
    assert first.reused == 1 and first.results[:2] == from_file.results != first.results[::2]
    second = sweep(table | {"model": [biased(1.0), biased(9.0)]}, out, jobs=1, overwrite=True)
    assert second.reused == 1 and second.results[1] != first.results[2] and not second.failures


def test_a_model_reaches_dask_workers_with_its_lines(small_corpus, hmm, tmp_path):
    distributed = pytest.importorskip("distributed")
    broken = Model(name="broken", standing=[lambda reading: reading.count // None])
    table = {"corpus": small_corpus, "hmm": hmm, "model": [biased(2.0), broken]}
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        grid = sweep(table, tmp_path / "dask", scheduler=cluster.scheduler_address)
    assert grid.results == sweep(table, tmp_path / "local", jobs=1).results and len(grid.measured) == 1
    assert grid.failures[0][1].startswith("`<lambda>` in test_sweep_mapping.py, line")


def test_values_as_python_gives_them():
    lists = [["dog", "cat", "cup", "you"], {"you", "i"}, "mine.txt"]
    table = {"corpus": "a", "seed": range(2), "wrong_scenes": np.linspace(0, 1, 2), "seed_nouns": lists}
    assert read_sweep(table | {"animate_nouns": ["a.txt", "b"], "function_words": ["the", "a"]}).grid == {
        "corpus": ("a",),
        "seed": (0, 1),
        "wrong_scenes": (0.0, 1.0),
        "seed_nouns": ("dog cat cup and 1 more", "i you", "mine.txt"),
        "animate_nouns": ("a.txt", "b"),
        "function_words": ("the a",),
    }


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"modle": "flat"}, "^unknown key 'modle'. Did you mean 'model'"),
        ({"condition": Model()}, "each value of `condition` must be text"),
        ({"seed_nouns": [["dog", 3]]}, "entry 2: expected a string"),
        ({"model": Model(max_arguments=threading.Lock())}, "cannot be saved or swept"),
    ],
)
def test_a_bad_mapping_is_refused_before_any_work(tmp_path, table, cause):
    with pytest.raises(LsrlError, match=cause):
        sweep({"corpus": "never read"} | table, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_languages_are_noted_only_where_one_model_would_hear_several(tmp_path, caplog):
    for language, order in (("tur", "SOV"), ("gle", "VSO")):
        for file in treebank(tmp_path / language, order, files=2, size=20).iterdir():
            file.write_text(f"# language = {language}\n{file.read_text()}")

    def is_noted(**table):
        caplog.clear()
        described = read_sweep(table, data=tmp_path)
        plan_sweep(described, models_of(described))
        return "several languages" in caplog.text

    assert not is_noted(corpus=["tur", "gle"])
    assert is_noted(corpus="tur", text="gle") and is_noted(corpus=".")

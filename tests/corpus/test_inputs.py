"""A public function's `encoding` reaches each of its files, and a list of words is no list of paths."""

import pytest
from corpus_samples import write

from lsrl_ppl.corpus.generate import generate, write_generated
from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.experiments.develop import develop
from lsrl_ppl.experiments.hmm import fit_hmm, score_hmm
from lsrl_ppl.experiments.induction.induce import Parallel, induce
from lsrl_ppl.experiments.probe import probe
from lsrl_ppl.experiments.states import describe_states
from lsrl_ppl.experiments.sweep.run import sweep
from lsrl_ppl.experiments.train import train

WIDE = {"encoding": "utf-16"}
QUICK = {"runs": 1, "epochs": 1, "jobs": 1}


def widen(folder):
    for path in filter(lambda path: path.is_file(), list(folder.rglob("*"))):
        path.write_bytes(path.read_bytes().decode().encode("utf-16"))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_generated(generate(400, files=3), "speech")
    write(tmp_path, "function.txt", "the\na\n")
    write(tmp_path, "nouns.txt", "you\nmommy\nball\ndog\n")
    write(tmp_path, "templates.txt", "mine: {noun} {verb}s\n")
    lines = (
        'corpus = "speech"',
        'text = "speech"',
        'function_words = "function.txt"',
        "runs = 1",
        "epochs = 1",
    )
    write(tmp_path, "grid.toml", "\n".join(lines))
    widen(tmp_path)


def test_hmms(files):
    hmm = fit_hmm("speech", passes=1, function_words="function.txt", **WIDE)
    assert hmm.layout.function_words == {"the", "a"}
    assert score_hmm(hmm, "speech", **WIDE).tokens == sum(
        len(s.words) for s in generate(400, files=3).sentences
    )
    assert describe_states(hmm, seed_nouns="nouns.txt", **WIDE)


def test_training_and_probing(files):
    run = train("speech", function_words="function.txt", **QUICK, **WIDE)
    assert "mine" in probe(run, templates="templates.txt", nouns="nouns.txt", **WIDE)
    grid = develop("speech", "ages", text="speech", function_words="function.txt", **QUICK, **WIDE)
    assert len(grid.results) == 1


def test_a_sweep(files):
    assert len(sweep("grid.toml", "grid", jobs=1, **WIDE).results) == 1


def test_parallel_treebanks(tmp_path):
    generate_parallel().write(tmp_path / "pair")
    parallel = Parallel(
        *(tmp_path / "pair" / name for name in ("first.conllu", "second.conllu", "alignments.txt"))
    )
    expected = induce(parallel=parallel).mapping
    widen(tmp_path / "pair")
    assert expected and induce(parallel=parallel, **WIDE).mapping == expected


def test_a_word_may_be_the_name_of_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "the").mkdir()
    run = train(generate(400, files=3), "the", function_words=["the", "a"], **QUICK)
    assert run.outcomes[0].trained.classes.hmm.layout.function_words == {"the", "a"}

"""What users mistype in Python is refused by name, and what they may fairly expect works."""

import inspect
import io
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyro.distributions as dist
import pytest

import lsrl_ppl as lsrl
from lsrl_ppl.models.files import ModelFile

FUNCTIONS = [
    *(getattr(lsrl, name) for name in lsrl.__all__ if name.islower() and name not in ("hmm", "model")),
    *(getattr(lsrl.hmm, name) for name in lsrl.hmm.__all__),
    *(lsrl.model.check, lsrl.model.new),
]


@pytest.fixture(scope="module")
def run(run_folder):
    return lsrl.load(run_folder)


@pytest.fixture
def train(small_corpus, hmm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(lsrl.train, small_corpus, hmm=hmm, condition="full", runs=1)


def test_every_argument_of_every_command_is_checked(run, hmm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for function in (*FUNCTIONS, run.weights, run.explain, run.to_arviz, run.save, hmm.states, hmm.save):
        parameters = inspect.signature(function).parameters
        needed = {name: "x" for name, parameter in parameters.items() if parameter.default is parameter.empty}
        for name, parameter in parameters.items():
            wrong = "False" if parameter.annotation in (bool, bool | None) else object()
            with pytest.raises(lsrl.LsrlError, match=f"^`{name}` takes .*; got "):
                function(**needed | {name: wrong})
    assert list(tmp_path.iterdir()) == []


def test_the_message_says_what_is_taken_and_what_came(run, hmm, train):
    for slip, message in (
        (lambda: train(hmm=run), "`hmm` takes a string, a path, an HMM or a list .*; got <Run of"),
        (lambda: train(hmm), "`out` takes a string, a path or None; got <HMM"),
        (lambda: train(test=["a", Path("b")]), r"`test` takes a list \(each a string\); got .* as entry 2"),
        (lambda: train(seed_nouns=pd.DataFrame({"a": []})), "got a DataFrame of 2 dimensions"),
        (lambda: run.weights(member="1"), "`member` takes a whole number or None; got '1'"),
        (lambda: run.weights(member=True), "got True"),
        (lambda: run.weights(membre=1), "Did you mean 'member'"),
        (lambda: lsrl.corpus(None), "`paths` takes"),
        (lambda: lsrl.corpus([]), "^give at least one"),
        (lambda: lsrl.sweep({}), "^missing a required argument: 'out'"),
        (lambda: lsrl.Model(role_prior=dist.Normal(0, 1)), "`role_prior` is a distribution.*a function"),
        (lambda: train(model=lsrl.Model(role_features=["word"])), r"such as \[lambda part"),
        (lambda: train(model=lsrl.Model(standing=lambda reading: None)), "put this one in a list"),
        (lambda: train(model=lsrl.Model(roles={"*": None})), "no role is left"),
    ):
        with pytest.raises(lsrl.LsrlError, match=message):
            slip()


def test_numpy_scalars_iterators_and_open_files_pass(run, train):
    train("run", runs=np.int64(1), overwrite=np.True_, averaged=np.False_, features=["words"], test=None)
    assert lsrl.load("run", trust_model=np.False_).assumptions.recipe.averaged is False
    lsrl.label(run, iter(["Adam krads Mommy."]), out := io.StringIO(), member=np.int32(1))
    assert "krads" in out.getvalue()


def test_a_corpus_is_labelled_as_its_utterances_are(run, small_corpus):
    expected = run.label([" ".join(words) for words in small_corpus.text])
    assert expected.line.nunique() == len(small_corpus.text)
    assert run.label(small_corpus).equals(expected) and lsrl.label(run, small_corpus).equals(expected)
    assert "Roles: A0, A1" in run._repr_html_()


def test_a_role_that_merges_agent_and_patient_is_neither(train):
    model = lsrl.Model(roles=lambda label: "core" if label in ("A0", "A1") else "other")
    assert not {"a0_f1", "a1_f1"} & train(model=model).metrics.keys()
    with pytest.raises(lsrl.LsrlError, match="needs an agent and a patient, and the roles are core, other"):
        train(model=model, condition="animacy")


def test_own_features_of_one_name_are_numbered(train):
    def beyond(place):
        def far(part):
            return part.argument.position > place

        return far

    features = [beyond(1), beyond(2), lambda part: part.side, lambda part: part.rank]
    train("run", model=lsrl.Model(role_features=features))
    names = {name.partition("=")[0] for name in lsrl.load("run", trust_model=True).weights().index}
    assert {"far", "far#2", "<lambda>", "<lambda>#2"} <= names
    with pytest.raises(lsrl.LsrlError, match="already a feature template called 'word'"):
        train(model=ModelFile("m", "def word(part): return part.side\nrole_features = [word, word]"))


def test_a_sweep_names_its_corpora_and_notes_a_failed_cell(corpus_folder, hmm, tmp_path, caplog):
    folder = tmp_path / "nina"
    folder.symlink_to(corpus_folder)
    broken = lsrl.Model(name="broken", standing=[lambda reading: 1 / 0])
    table = {"corpus": lsrl.corpus(folder), "hmm": hmm, "model": [None, broken], "runs": 1}
    grid = lsrl.sweep(table, tmp_path / "grid", jobs=1)
    assert set(grid.summary().corpus) == {"nina"}
    assert "1 of the cells failed" in caplog.text and "ZeroDivisionError" in caplog.text
    with pytest.raises(lsrl.LsrlError, match="holds the tables of `sweep`"):
        lsrl.load(tmp_path / "grid")


def test_a_probe_takes_lines_and_two_nouns(run, tmp_path, caplog):
    line = "passive: {noun} is {verb}ed by {noun}."
    responses = lsrl.probe(run, tmp_path / "probe", templates=[line], nouns=["mommy", "daddy"])
    assert {"passive", "transitive"} <= responses.keys() and "ditransitive" not in responses
    assert "'ditransitive' is left out" in caplog.text
    with pytest.raises(lsrl.LsrlError, match="`templates`, line 2: there is already"):
        lsrl.probe(run, templates=[line, line])


def test_common_slips_are_told_what_was_meant(run_folder, tmp_path):
    with pytest.raises(lsrl.LsrlError, match="the one that it holds is .*hmm0$"):
        lsrl.hmm.states(run_folder)
    model = tmp_path / "pronouns.py"
    model.write_text(
        'def pronoun(part):\n    return part.argument.word in ["he"]\nrole_features = [pronoun]\n'
    )
    with pytest.raises(lsrl.LsrlError, match=r"line 2: this stands for many words at once.*\.isin"):
        lsrl.model.check(model)

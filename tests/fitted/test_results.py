"""What a user holds in Python: it shows briefly, gives tables, and is saved and loaded whole."""

import io
import json
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lsrl_ppl as door
from lsrl_ppl.cli.train import describe
from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.report import report_of

SENTENCES = ["Adam krads Mommy.", "Oh.", "Did you put the cookie in the box?"]
FORMAT1 = Path(__file__).parents[1] / "format1"
QUICK = {"chains": 2, "draws": 20, "svi_steps": 10}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shows_briefly(result):
    return len(repr(result)) < 200 and len(result.summary()) > 0 and "<table" in result._repr_html_()


@pytest.fixture(scope="module")
def run(run_folder):
    return door.load(run_folder)


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return generate_parallel(60).write(tmp_path_factory.mktemp("parsed"))


@pytest.fixture(scope="module")
def roles_folder(texts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("induced") / "roles"
    door.induce(parallel=texts[:2], alignments=texts[2], out=folder)
    return folder


@pytest.mark.parametrize("name", ["hmm_folder", "run_folder", "marginal_folder", "roles_folder"])
def test_what_is_loaded_is_saved_again_byte_for_byte(name, request, tmp_path):
    folder = request.getfixturevalue(name)
    shutil.copytree(folder, tmp_path / "gone")
    loaded = door.load(tmp_path / "gone")
    shutil.rmtree(tmp_path / "gone")
    assert shows_briefly(loaded)
    loaded.save(tmp_path / "again")
    assert contents(tmp_path / "again") == contents(folder)
    with pytest.raises(LsrlError, match="already exists"):
        loaded.save(tmp_path / "again")
    loaded.save(tmp_path / "again", overwrite=True)


def test_a_run_of_format_2_labels_as_it_did_when_it_was_saved():
    """On generated speech: events, with a memory and a learned strength."""
    run = door.load(FORMAT1.with_name("format2"))
    labels = run.label(["The dog sees the cat.", "Did you put the cookie in the box?"])
    assert list(labels.argument + "=" + labels.role) == ["dog=A0", "cat=A1", "you=A0", "box=A1"]
    assert list(labels.probability) == pytest.approx([0.4327, 0.3747, 0.8947, 0.7542], abs=1e-3)
    assert run.latents()["mean"]["strength"] == pytest.approx(-0.1474, abs=1e-3)
    assert run.summary().loc["role_f1", "mean"] == pytest.approx(0.686, abs=1e-3)


def test_a_run_of_format_1_is_used_and_saved_again(tmp_path):
    old = door.load(FORMAT1)
    old.save(tmp_path / "new")
    new = door.load(tmp_path / "new")
    saved = json.loads((FORMAT1 / "run.json").read_text())["report"]["metrics"]["role_f1"]["mean"]
    assert new.summary().loc["role_f1", "mean"] == pytest.approx(saved)
    assert_frame_equal(old.weights(), new.weights())
    assert_frame_equal(old.label(SENTENCES), new.label(SENTENCES))
    assert old.explain(SENTENCES[0]).readings == new.explain(SENTENCES[0]).readings


def test_saving_an_untrusted_run_again_neither_runs_nor_loses_its_code(small_corpus, hmm, tmp_path):
    ran, file = tmp_path / "ran", tmp_path / "own.py"
    file.write_text(f"open({str(ran)!r}, 'w').close()\nrole_features = [lambda part: part.rank]\n")
    door.train(small_corpus, tmp_path / "run", hmm=hmm, condition="full", model=file)
    ran.unlink()
    loaded = door.load(tmp_path / "run")
    loaded.save(tmp_path / "again")
    assert shows_briefly(loaded) and contents(tmp_path / "again") == contents(tmp_path / "run")
    for use in (loaded.label, loaded.explain, lambda _: loaded.to_arviz()):
        with pytest.raises(LsrlError, match="trust_model"):
            use(SENTENCES[0])
    assert not ran.exists()
    assert len(door.load(tmp_path / "again", trust_model=True).label(SENTENCES[0])) == 2


def test_the_tables_hold_what_the_commands_print(lsrl, run, run_folder, hmm, hmm_folder):
    printed = lsrl("label", run_folder, "--format", "csv", "--run", 1, input="\n".join(SENTENCES)).stdout
    table = run.label(SENTENCES, member=1)
    assert_frame_equal(table, pd.read_csv(io.StringIO(printed)), check_dtype=False)
    Path("new.txt").write_text("\n".join(SENTENCES))
    assert_frame_equal(table, door.label(run_folder, Path("new.txt"), member=1))
    door.label(run, pd.Series(SENTENCES), "new.csv", format="csv", member=1)
    assert Path("new.csv").read_text() == printed

    report = json.loads((run_folder / "run.json").read_text())["report"]
    for prefix, part in {"": report, "several_verbs.": report["several_verbs"]}.items():
        for name, score in part["metrics"].items():
            assert list(run.summary().loc[prefix + name]) == pytest.approx(
                [*score.values(), *part["intervals"][name]]
            )

    states = json.loads(lsrl("hmm", "states", hmm_folder, "--json").stdout)["states"]
    assert list(hmm.states().is_noun) == [state["is_noun"] for state in states]
    assert 0 < door.hmm.states(hmm, seed_nouns=["dog"]).is_noun.sum() < hmm.states().is_noun.sum()


def test_weights_carry_their_names(run):
    w, u = run.weights(), run.weights("u", member=0)
    assert w.loc["verb_position=before", "A0"] > w.loc["verb_position=before", "A1"]
    assert list(w.columns) == list(run.roles)
    name, row = list(run.learners[0].names.structure.items())[5]
    assert u.loc[name, "weight"] == run.learners[0].parameters.u[row]


def test_bad_arguments_are_refused_by_name(run, hmm, run_folder, tmp_path):
    door.probe(run, tmp_path / "probe")
    for call, message in (
        (lambda: run.label(str(run_folder / "run.json")), "names a file"),
        (lambda: run.label(pd.DataFrame({"text": SENTENCES})), "got DataFrame"),
        (lambda: run.label(["Go.", np.nan]), "line 2: expected a string"),
        (lambda: door.label(run, "Go.", format="csv"), "format.* needs .*out"),
        (lambda: door.label(run, "Go.", tmp_path / "x", format="cvs"), "Did you mean 'csv'"),
        (lambda: run.weights("v"), "unknown site"),
        (lambda: run.weights(member=2), "no run 2"),
        (lambda: run.to_arviz(chains=1), "at least 2 chains"),
        (lambda: door.load(tmp_path / "probe"), "holds a saved probe"),
        (lambda: door.compare([run, run]), "at least two different"),
        (lambda: door.compare([run, hmm]), "HMM 2 is an HMM and run 1 a run"),
        (lambda: door.compare({"a": run, "b": 3}), "b: expected a run"),
        (lambda: door.induce("a.conllu", alignments="links"), "alignments.* needs .*parallel"),
        (lambda: door.induce(parallel="ab"), "takes two files"),
    ):
        with pytest.raises(LsrlError, match=message):
            call()


def test_runs_in_memory_are_compared_and_diagnosed_as_saved_ones_are(run, run_folder, marginal_folder, hmm):
    saved = door.compare([run_folder, marginal_folder])
    named = door.compare({"<i>": run, "marginal": marginal_folder})
    assert_frame_equal(saved.summary().iloc[:, 2:], named.summary().iloc[:, 2:])
    assert set(named.summary().reference) == {"<i>"} and "<i>" not in named._repr_html_()
    diagnosis = door.diagnose([hmm])
    assert set(diagnosis.summary().subject) == {"HMM 1"} and shows_briefly(diagnosis) and shows_briefly(named)


def test_posteriors_go_straight_into_arviz_and_are_those_of_diagnose(small_corpus, hmm, tmp_path):
    import xarray as xr

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz

    run = door.train(small_corpus, hmm=hmm, condition="full")
    posterior = run.to_arviz(**QUICK)
    means = arviz.summary(posterior, kind="stats")["mean"].astype(float)
    assert means["w[verb_position=after, A1]"] > means["w[verb_position=after, A0]"]
    door.diagnose({"mine": run}, tmp_path / "report", **QUICK)
    with xr.open_datatree(tmp_path / "report/posterior.nc") as saved:
        assert np.array_equal(saved["posterior"]["w"], posterior.posterior["w"])
    assert (
        np.allclose(posterior.prior["w"].std(), 1, atol=0.05)
        and np.isfinite(posterior.sample_stats["energy"]).all()
    )
    shown = posterior.observed_data["labels"]
    assert np.array_equal(shown["sentence"], posterior.log_likelihood["sentence"])
    assert shown.sel(label="A0").sum() > shown.sel(label="A2").sum()
    initial = arviz.summary(hmm.to_arviz(), var_names="initial", kind="stats")["mean"].astype(float)
    assert np.allclose(initial, next(iter(hmm.estimate.mean)), atol=0.01)
    with pytest.raises(LsrlError, match="no posterior"):
        door.hmm.fit(small_corpus, method="em", passes=1).to_arviz()


def test_an_hmms_own_sites_are_exported(small_corpus, tmp_path):
    import xarray as xr

    hmm = door.hmm.fit(small_corpus, tmp_path / "hmm", model="learned-concentration", passes=3)
    door.diagnose(tmp_path / "hmm", tmp_path / "report")
    with xr.open_datatree(tmp_path / "report/posterior.nc") as saved:
        drawn = saved["posterior"]["content.concentration"].values
    assert np.array_equal(drawn[0], hmm.estimate.draws["content/concentration"]) and len(set(drawn[0])) == 50


def test_induced_roles_answer_alike_before_and_after_saving(texts, roles_folder, tmp_path):
    fresh, loaded = door.induce(parallel=texts[:2], alignments=texts[2]), door.load(roles_folder)
    fresh.save(tmp_path / "roles")
    assert contents(tmp_path / "roles") == contents(roles_folder) and repr(fresh) == repr(loaded)
    assert_frame_equal(fresh.summary(), loaded.summary())
    assert loaded.summary().loc[("second", "induced", "f1"), "score"] == fresh.record()["second"]["f1"]
    own, labels = fresh.languages[1], loaded.labels("second")
    expected = [
        (each.tree.words[each.predicate], each.token, each.tree.words[each.token], role)
        for each, role in zip(own.language.arguments, own.labels, strict=True)
    ]
    assert sorted(labels.iloc[:, 3:].itertuples(index=False, name=None)) == sorted(expected)
    assert len(loaded.roles()) == fresh.record()["roles"]
    for roles in (fresh, loaded):
        assert_frame_equal(door.induce(texts[1], using=roles, language="second").labels(), labels)


def test_loaded_roles_run_their_own_keys_only_when_trusted(texts, tmp_path):
    (tmp_path / "keys.py").write_text("argument_key = lambda argument: argument.side")
    fresh = door.induce(texts[0], tmp_path / "roles", model=tmp_path / "keys.py", method="keys")
    with pytest.raises(LsrlError, match="trust_model"):
        door.induce(texts[0], using=door.load(tmp_path / "roles"))
    for roles in (fresh, door.load(tmp_path / "roles", trust_model=True)):
        assert_frame_equal(door.induce(texts[0], using=roles).labels(), fresh.labels())


def test_every_other_result_shows_briefly_and_gives_a_table(run, hmm, small_corpus, tmp_path):
    responses = door.probe(run)
    assert responses.summary().groupby("template").share.sum().to_numpy() == pytest.approx(1)
    grid = door.develop(small_corpus, tmp_path / "ages", hmm=hmm, condition="full", jobs=1)
    assert_frame_equal(grid.summary(), pd.read_csv(tmp_path / "ages/summary.csv"))
    assert_frame_equal(grid.by_run(), pd.read_csv(tmp_path / "ages/results.csv"))
    others = door.hmm.score(hmm, small_corpus), door.model.list(), door.model.check("agent-first")
    assert all(map(shows_briefly, (responses, grid, small_corpus, *others)))


def test_a_run_that_never_finds_the_agent_says_so(run, lsrl):
    assert not run.unlearned and "not learned" not in run._repr_html_()
    first = run.outcomes[0]
    agentless = tuple(
        replace(found, arguments=tuple(own for own in found.arguments if own.role != "A0"))
        for found in first.predictions
    )
    mixed = replace(run, outcomes=(first, replace(first, predictions=agentless)))
    said = "A0 was not learned: its F1 is under 0.1 in 1 of the 2 runs."
    assert report_of(mixed)["unlearned_roles"] == {"A0": 1}
    assert said in describe(report_of(mixed)) and said in mixed._repr_html_()
    assert repr(mixed).endswith("; 1 did not learn A0>") and not mixed.learned_no_role
    mixed.save("mixed")
    assert json.loads(lsrl("experiment", "mixed", "reversed", "--json").stdout)["doubts"] == [said]
    assert (
        said in door.experiment(mixed, "reversed")._repr_html_()
        and not door.experiment(run, "reversed").doubts
    )
    assert not mixed._at(list(range(10)), [], []).unlearned

"""`lsrl compare`, on runs whose true difference is known."""

import json
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest

from lsrl_ppl.diagnostics.compare import compare_runs
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.models.files import ModelFile


def rows(result):
    return {row["measure"]: row for row in json.loads(result.stdout)["differences"]}


def test_a_model_is_seldom_called_better_than_itself(small_corpus, hmm):
    runs = [train(small_corpus, hmm=hmm, settings=Settings(runs=10, seed=seed)) for seed in range(12)]
    found = [
        row
        for one, other in combinations(runs, 2)
        for row in compare_runs({"one": one, "other": other}).differences
    ]
    assert max(abs(row.difference) for row in found if row.measure == "role_f1") > 0.05
    for measure in ("role_f1", "role_f1_sd"):
        verdicts = [row.verdict for row in found if row.measure == measure]
        assert len(verdicts) == 66 and verdicts.count("no clear difference") >= 58


def test_better_feedback_is_better_and_steadier(lsrl, small_corpus, hmm):
    for condition in ("superset", "full"):
        train(small_corpus, condition, hmm=hmm, settings=Settings(condition, runs=20))
    found = rows(lsrl("compare", "superset", "full", "--json"))
    assert (found["role_f1"]["verdict"], found["role_f1_sd"]["verdict"]) == ("better", "steadier")
    assert "at least two" in lsrl("compare", "full", "full", code=1).stderr


def test_one_run_gets_no_spread_interval_or_verdict(lsrl, corpus_folder, hmm_folder):
    printed = lsrl("train", corpus_folder, "--hmm", hmm_folder, "--out", "one").stdout
    assert "sd" not in printed and "0.000" not in printed.partition("several")[0]
    result = lsrl(
        "train", corpus_folder, "--hmm", hmm_folder, "--condition", "full", "--out", "two", "--json"
    )
    report = json.loads(result.stdout)
    assert report["metrics"]["role_f1"]["sd"] is report["intervals"]["role_f1"] is None
    found = rows(lsrl("compare", "one", "two", "--json"))
    assert {(row["verdict"], row["interval"]) for row in found.values()} == {(None, None)}
    intervals = json.loads(lsrl("probe", "one", "--out", "probe", "--json").stdout)["intervals"]
    assert set(intervals["transitive"].values()) == {None}


def test_one_hmm_or_one_draw_of_scenes_on_each_side_gets_no_verdict(small_corpus):
    hmms = [fit_hmm(small_corpus, seed=seed, passes=30) for seed in range(2)]

    def run(hmm, **settings):
        return train(small_corpus, hmm=hmm, settings=Settings.of({"runs": 4, **settings}))

    for other, cause in ((run(hmms[1]), "HMMs differ"), (run(hmms[0], scene_seed=1), "scene_seed=")):
        comparison = compare_runs({"first": run(hmms[0]), "other": other})
        assert {row.verdict for row in comparison.differences} == {None} and cause in comparison.refused[0]
    comparison = compare_runs({"first": run(hmms), "other": run(hmms, seed=1)})
    assert all(row.verdict for row in comparison.differences) and "2 HMMs" in comparison.notes[0]
    assert "So few HMMs make them wide" in comparison.notes[0]
    assert max(abs(end) for row in comparison.differences for end in row.interval) <= 1


def test_scores_are_compared_without_running_a_model_file(lsrl, small_corpus, hmm):
    source = "def end(part): return part.argument.end.word\nrole_features = [end]"
    for name, model in (("stock", None), ("mine", ModelFile("m.py", source))):
        train(small_corpus, name, hmm=hmm, model=model, settings=Settings("full", "marginal", runs=2))
    result = lsrl("compare", "stock", "mine", "--json")
    assert "gold_log_likelihood" not in rows(result) and "--trust-model" in result.stdout
    assert "gold_log_likelihood" in rows(lsrl("compare", "stock", "mine", "--trust-model", "--json"))


def test_an_age_curve_has_intervals_over_its_hmms(lsrl, corpus_folder):
    options = ("--learner", "marginal", "--condition", "full", "--hmms", 2, "--runs", 2, "--jobs", 1)
    assert "the 2 HMMs" in lsrl("develop", corpus_folder, *options, "--out", "ages").stdout
    table = pd.read_csv("ages/summary.csv").query("measure == 'role_f1'")
    assert len(table) == 8 and ((table.low < table["mean"]) & (table["mean"] < table.high)).all()
    by_run = pd.read_csv("ages/results.csv").query("measure == 'role_f1'").groupby("age_months").value
    assert table["mean"].tolist() == pytest.approx(by_run.mean().tolist(), abs=1e-5)


def test_an_age_curve_asks_only_for_runs_that_it_would_take(lsrl, corpus_folder, hmm_folder):
    options = ("develop", corpus_folder, "--hmm", hmm_folder, "--condition", "full", "--jobs", 1)
    assert "pass --runs" in lsrl(*options, "--out", "perceptron").stdout
    assert "give more HMMs" in lsrl(*options, "--learner", "marginal", "--out", "marginal").stdout


def test_a_refusal_says_how_tests_on_the_same_transcripts_differ(small_corpus, hmm):
    run = train(small_corpus, hmm=hmm, condition="full", jobs=1)
    fewer = replace(run, test=run.test[1:])
    counts = f"{len(run.test)} and {len(run.test) - 1} with one predicate in {run.test_files[0]}"
    with pytest.raises(LsrlError, match=counts):
        compare_runs({"run": run, "fewer": fewer})

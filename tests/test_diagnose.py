"""Each check on a healthy fit and on one broken on purpose; the posterior; comparisons; the export."""

import json
import re
from dataclasses import replace
from pathlib import Path

import arviz
import numpy as np
import pytest
import torch
import xarray as xr
from learner_cases import case
from scipy.special import softmax
from scipy.stats import norm

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.sentence import ROLES
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.diagnostics.compare import compare
from lsrl_ppl.experiments.diagnostics.hmm import HmmDiagnosis
from lsrl_ppl.experiments.diagnostics.learner import Effort, RunDiagnosis
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.saved_run import load_run
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.states import states_of
from lsrl_ppl.experiments.train import train
from lsrl_ppl.inference.learner.mean_field import fit_mean_field
from lsrl_ppl.inference.learner.nuts import sample_chains
from lsrl_ppl.inference.learner.problem import compile_program
from lsrl_ppl.inference.learner.summed import RoleLikelihood
from lsrl_ppl.metrics.loo import psis_loo
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.kernel import Parameters
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.report.diagnose import diagnose
from lsrl_ppl.report.export import Mixing

QUICK = {"chains": 2, "draws": 30, "svi_steps": 20}


def verdicts(findings):
    return {finding.check: finding.sound for finding in findings}


def of_hmm(hmm, seeds=None):
    return HmmDiagnosis("hmm", hmm, states_of(hmm, wordlists.seed_nouns() if seeds is None else seeds))


@pytest.fixture(scope="module")
def healthy(small_corpus, hmm):
    run = train(small_corpus, hmm=hmm, settings=Settings("full", "marginal", runs=2))
    return RunDiagnosis("healthy", run, Effort(chains=2, draws=400))


def test_a_healthy_hmm_passes_every_check(hmm):
    checks = ("convergence", "held_out", "occupancy", "nouns", "restarts", "predictive")
    assert verdicts(of_hmm(hmm).findings) == dict.fromkeys(checks, True)


def test_each_hmm_check_fails_on_a_broken_fit(hmm, small_corpus):
    unfinished = verdicts(of_hmm(fit_hmm(small_corpus, passes=1, restarts=2)).findings)
    assert unfinished["convergence"] is False and unfinished["held_out"] is False
    crowded = fit_hmm(
        small_corpus,
        model=ModelFile("m", "states = {'punctuation': 100, 'function': 100, 'content': 200}"),
        passes=30,
    )
    assert verdicts(of_hmm(crowded).findings)["occupancy"] is False
    assert verdicts(of_hmm(hmm, frozenset({"zib"})).findings)["nouns"] is False
    shuffled = replace(hmm.restarts[0], tags=np.random.default_rng(0).permutation(hmm.restarts[0].tags))
    assert verdicts(of_hmm(replace(hmm, restarts=(shuffled, hmm.restarts[1]))).findings)["restarts"] is False
    mean = hmm.estimate.mean
    flat = Parameters(
        mean.initial, mean.transition, tuple(torch.ones_like(e) / e.shape[1] for e in mean.emissions)
    )
    assert (
        verdicts(of_hmm(replace(hmm, estimate=replace(hmm.estimate, mean=flat))).findings)["predictive"]
        is False
    )


def test_overfitting_is_noticed(small_corpus):
    few = Corpus(small_corpus.transcripts[:4])
    (finding,) = [
        f for f in of_hmm(fit_hmm(few, method="em", split=False, passes=80)).findings if f.check == "held_out"
    ]
    assert finding.sound is False and "overfits" in finding.text


def test_a_healthy_run_passes_every_check(healthy):
    found = verdicts(
        [*healthy.findings, Mixing.of(healthy.posterior.abstract, healthy.posterior.chains).finding]
    )
    checks = ("learning", "stability", "coverage", "calibration", "svi", "influence", "chains")
    assert found == dict.fromkeys(checks, True) | {"agent_first": None}
    assert "is the agent? Yes" in healthy.findings[-1].text
    assert healthy.curves[0, -1] == pytest.approx(healthy.run.scores[0])


def test_each_run_check_fails_on_a_broken_run(small_corpus, hmm, healthy):
    def broken(model=None, **settings):
        return RunDiagnosis(
            "broken",
            train(small_corpus, hmm=hmm, settings=Settings(**settings), model=model),
            Effort(2, 20, 10),
        )

    lottery = verdicts(broken(condition="superset", runs=10)._of_scores())
    assert lottery["learning"] is False and lottery["stability"] is False
    narrow = broken(ModelFile("m", "max_arguments = 1"), condition="full")
    assert verdicts(narrow._of_scores())["coverage"] is False
    assert verdicts(narrow._of_posterior())["svi"] is False
    misled = broken(condition="animacy", learner="marginal")
    assert verdicts(misled._of_scores())["calibration"] is False

    chains = healthy.posterior.chains
    apart, diverged = chains.w + np.arange(2)[:, None, None, None], chains.diverging | (np.arange(400) == 3)
    assert [
        Mixing.of(healthy.posterior.abstract, replace(chains, **change)).finding.sound
        for change in ({"w": apart}, {"diverging": diverged})
    ] == [False, False]
    swayed = replace(healthy)
    heavy = -np.random.default_rng(0).exponential(2, chains.pointwise.shape)
    vars(swayed)["posterior"] = replace(healthy.posterior, chains=replace(chains, pointwise=heavy))
    assert verdicts(swayed._of_posterior())["influence"] is False


def test_the_posterior_recovers_planted_role_weights_from_superset_scenes():
    rng, planted = np.random.default_rng(0), np.zeros((2, len(ROLES)))
    planted[0, :2], planted[1, :3] = (3.5, 1.5), (0.5, 3.0, 2.0)
    roles = np.array([rng.choice(ROLES, 1200, p=chances) for chances in softmax(planted, axis=1)]).T
    lines = [f"she/{first} likes/V flowers/{second} ." for first, second in roles]
    found = case(
        lines=lines, groups=["verb-position"], scale=0, feedback=CONDITIONS["superset-true-args"].feedback
    )
    compiled = compile_program(found.program, found.design, found.scenes)
    likelihood = RoleLikelihood.of(compiled.problem, found.parameters.u, np.array([True]))
    # A scene does not say which noun has which role, so only the pair of role distributions is identified.
    truth = softmax(planted, axis=1)[:, :3]
    draws = softmax(sample_chains(likelihood, compiled.sites.w, found.parameters.w, 1, 300, 0).w[0], axis=-1)[
        ..., :3
    ]
    svi = softmax(
        fit_mean_field(
            likelihood, compiled.sites.w, found.parameters.w + np.eye(3, 19, -1, "f"), 200, 0
        ).mean,
        axis=-1,
    )[:, :3]
    np.testing.assert_allclose(svi, truth, atol=0.08)
    swapped = draws[:, 0, 0] < draws[:, 1, 0]
    assert 0.35 < swapped.mean() < 0.65
    draws[swapped] = draws[swapped, ::-1]
    np.testing.assert_allclose(draws.mean(0), truth, atol=0.08)
    assert 0.005 < draws.std(0).max() < 0.06


def test_psis_loo_is_exact_leave_one_out_and_has_arvizs_k(tmp_path):
    rng = np.random.default_rng(0)
    data = np.append(rng.normal(size=19), 4.0)
    draws = rng.normal(data.mean(), 20**-0.5, 4000)
    pointwise = norm.logpdf(data, draws[:, None])
    values, k = psis_loo(pointwise)
    np.testing.assert_allclose(
        values, norm.logpdf(data, (data.sum() - data) / 19, (1 + 1 / 19) ** 0.5), atol=0.05
    )
    groups = {
        "posterior": {"mean": (("chain", "draw"), draws[None])},
        "log_likelihood": {"y": (("chain", "draw", "y_dim"), pointwise[None])},
    }
    tree = xr.DataTree.from_dict({name: xr.Dataset(group) for name, group in groups.items()})
    tree.to_netcdf(tmp_path / "normal.nc", engine="h5netcdf")
    np.testing.assert_allclose(
        k,
        arviz.loo(arviz.from_netcdf(str(tmp_path / "normal.nc")), pointwise=True, reff=1.0).pareto_k,
        atol=0.02,
    )


def test_a_wrong_prior_loses_every_comparison(small_corpus, hmm):
    source = """import pyro, pyro.distributions as dist
def role_prior(weights):
    mean = weights.full(0.0, {('verb_position=after', 'A0'): 6.0})
    return pyro.sample('w', dist.Normal(mean, 0.05).to_event(2))"""
    runs = [
        RunDiagnosis(
            name,
            train(small_corpus, hmm=hmm, model=model, settings=Settings(condition, learner)),
            Effort(**QUICK),
        )
        for name, condition, learner, model in (
            ("stock", "full", "marginal", None),
            ("wrong", "full", "marginal", ModelFile("m", source)),
            ("other", "gold", "latent-classifier", None),
        )
    ]
    comparison = compare(runs, [])
    wrong = {row.measure: row for row in comparison.differences if row.name == "wrong"}
    assert all(
        wrong[measure].interval[1] < 0 < wrong[measure].standard_error
        for measure in ("role_f1", "psis_loo", "gold_log_likelihood")
    )
    assert not {"psis_loo", "gold_log_likelihood"} & {
        row.measure for row in comparison.differences if row.name == "other"
    }
    assert ["different feedback" in comparison.refused[0], "not probabilities" in comparison.refused[1]] == [
        True,
        True,
    ]
    assert all(row.interval == (0, 0) for row in compare([runs[0], runs[0]], []).differences)


def test_hmms_are_compared_on_their_held_out_words(lsrl, corpus, small_corpus):
    for out, text, passes in (("early", corpus, 2), ("late", corpus, 30), ("other", small_corpus, 2)):
        fit_hmm(text, out, passes=passes, method="em" if out == "late" else "vb")
    (row,) = json.loads(lsrl("diagnose", "early", "late", "--out", "report", "--json").stdout)["differences"]
    assert row["measure"] == "word_log_likelihood" and row["difference"] > 2 * row["standard_error"] > 0
    emission = arviz.from_netcdf("report/posterior.nc").posterior["emission"]
    assert emission.sel(word="the").mean("draw").max() > emission.sel(word="ball").mean("draw").max()
    assert "held-out words differ" in lsrl("diagnose", "early", "other", "--out", "second", code=1).stderr


def test_runs_on_other_test_data_are_refused(run_folder, small_corpus, hmm, tmp_path):
    train(small_corpus, tmp_path / "run", hmm=hmm)
    with pytest.raises(LsrlError, match="tested on different sentences"):
        diagnose([run_folder, tmp_path / "run"], tmp_path / "report")


def test_the_export_opens_in_arviz_and_the_report_keeps_words_as_text(small_corpus, tmp_path):
    def marked(words):
        return tuple("<b>$x^$</b>" if word == "you" else word for word in words)

    corpus = Corpus(
        tuple(
            replace(
                t,
                text=Text(marked(t.text.types), t.text.ids, t.text.offsets),
                sentences=tuple(
                    replace(s, words=marked(s.words), tokens=marked(s.words)) for s in t.sentences
                ),
            )
            for t in small_corpus.transcripts
        )
    )
    train(corpus, tmp_path / "run", settings=Settings("full", runs=2))
    diagnose(tmp_path / "run", tmp_path / "report", **QUICK)
    data = arviz.from_netcdf(str(tmp_path / "report" / "posterior.nc"))
    w = data.posterior["w"].sel(feature="verb_position=before")
    assert (
        w.sizes == {"chain": 2, "draw": 30, "role": 19} and w.sel(role="A0").mean() > w.sel(role="A2").mean()
    )
    assert np.isfinite(arviz.rhat(data)["w"]).all() and len(arviz.loo(data, pointwise=True).pareto_k) > 200
    assert data.hmm_posterior["transition"].dims == ("chain", "draw", "state", "next_state")
    page = Path(tmp_path / "report" / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert set(re.findall(r'(?:src|href)="(.{10})', page)) == {"data:image"}


def test_saved_priors_reach_the_posterior_without_their_code(small_corpus, hmm, tmp_path):
    run = train(
        small_corpus,
        tmp_path / "run",
        hmm=hmm,
        model=ModelFile("mine.py", ModelFile.shipped("inborn-agent").source),
    )
    lesson = RunDiagnosis("run", load_run(tmp_path / "run")).lesson
    assert lesson.compiled.sites.w.mean[lesson.design.names.role["noun_pattern=1 of 2"], 0] == 2
    assert np.array_equal(
        lesson.learn(run.outcomes[0].trained.seed).parameters.w, run.outcomes[0].trained.parameters.w
    )

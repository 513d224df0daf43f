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
from lsrl_ppl.corpus.roles import CHAPTER_ROLES
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.diagnostics.agent_first import agent_first, contrast_of, taught_sign
from lsrl_ppl.diagnostics.compare import compare_runs
from lsrl_ppl.diagnostics.hmm import HmmDiagnosis
from lsrl_ppl.diagnostics.learner import RunDiagnosis, svi_finding
from lsrl_ppl.diagnostics.loo import compare_loo
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.hmm.states import states_of
from lsrl_ppl.fitted.run.posterior.chains import Mixing, psis_loo
from lsrl_ppl.fitted.run.posterior.whole import SamplerSettings
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.inference.learner.lattice import compile_program
from lsrl_ppl.inference.learner.merged import RoleLikelihood
from lsrl_ppl.inference.learner.nuts import sample_chains
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.kernel import Parameters
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.report.diagnose import diagnose

QUICK = {"chains": 2, "draws": 30, "svi_steps": 20}


def diagnosed(name, run, sampler):
    return RunDiagnosis.of(name, run, sampler, run.training_set(), {})


def verdicts(findings):
    return {finding.check: finding.sound for finding in findings}


def of_hmm(hmm, seeds=None):
    return HmmDiagnosis("hmm", hmm, states_of(hmm, wordlists.seed_nouns() if seeds is None else seeds))


@pytest.fixture(scope="module")
def healthy(small_corpus, hmm):
    run = train(small_corpus, hmm=hmm, settings=Settings("full", "marginal", runs=2))
    return diagnosed("healthy", run, SamplerSettings(chains=2, draws=400))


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
        f
        for f in of_hmm(fit_hmm(few, method="em", no_function_words=True, passes=80)).findings
        if f.check == "held_out"
    ]
    assert finding.sound is False and "overfits" in finding.text


def test_a_healthy_run_passes_every_check(healthy):
    found = verdicts(healthy.findings)
    checks = ("learning", "coverage", "calibration", "svi", "influence", "chains")
    assert found == dict.fromkeys(checks, True) | {"agent_first": None, "stability": None}
    four = replace(healthy, run=replace(healthy.run, outcomes=healthy.run.outcomes * 2))
    assert verdicts(four._of_scores())["stability"] is True
    assert "is the agent? Yes" in healthy.findings[-1].text
    assert healthy.curves[:, -1] == pytest.approx(healthy.run.scores)


def test_each_run_check_fails_on_a_broken_run(small_corpus, hmm, healthy):
    def broken(model=None, **settings):
        return diagnosed(
            "broken",
            train(small_corpus, hmm=hmm, settings=Settings(**settings), model=model),
            SamplerSettings(2, 20, 10),
        )

    lottery = verdicts(broken(condition="superset", runs=10)._of_scores())
    assert lottery["learning"] is False and lottery["stability"] is False
    assert lottery["roles"] is False
    rising = replace(healthy, curves=healthy.curves + 0.03 * np.arange(healthy.curves.shape[1])[:, None])
    assert verdicts(rising._of_scores())["epochs"] is False
    narrow = broken(ModelFile("m", "max_arguments = 1"), condition="full")
    assert verdicts(narrow._of_scores())["coverage"] is False
    assert verdicts(narrow._of_posterior())["svi"] is False
    rising = np.linspace(0, 2, 100)
    assert [svi_finding(elbo).sound for elbo in (rising, rising.clip(max=1), np.ones(30))] == [
        False,
        True,
        False,
    ]
    misled = broken(condition="animacy", learner="marginal")
    assert verdicts(misled._of_scores())["calibration"] is False

    nuts = healthy.posterior.nuts
    chains = nuts.chains
    apart, diverged = chains.w + np.arange(2)[:, None, None, None], chains.diverging | (np.arange(400) == 3)
    assert [
        Mixing.of(healthy.posterior.nuts.features, replace(chains, **change)).sound
        for change in ({"w": apart}, {"diverging": diverged})
    ] == [False, False]
    swayed = replace(healthy)
    heavy = -np.random.default_rng(0).exponential(2, chains.pointwise.shape)
    vars(swayed)["posterior"] = replace(
        healthy.posterior, nuts=replace(nuts, chains=replace(chains, pointwise=heavy))
    )
    assert verdicts(swayed._of_posterior())["influence"] is False
    assert "No answer" in agent_first(replace(nuts, chains=replace(chains, w=apart))).text


def test_scenes_that_teach_nothing_are_not_said_to_teach_agent_first(small_corpus, hmm):
    def sign(condition, **scene):
        settings = Settings.of({"condition": condition, "features": "noun-pattern,verb-position", **scene})
        training_set = train(small_corpus, hmm=hmm, settings=settings).training_set()
        likelihood = RoleLikelihood.of(
            training_set.compiled.lattice, training_set.learn(0).parameters.u, np.ones(2, bool)
        )
        names = list(training_set.design.names.role)
        contrast = contrast_of([names[row] for row in likelihood.features], CHAPTER_ROLES, 19)
        # The start that a prior for agent first would lead to.
        return taught_sign(likelihood, contrast, [0, 1], 2 * contrast)[0]

    for condition in ("superset-hmm", "full"):
        assert sum(sign(condition, wrong_scenes=1.0, scene_seed=seed) != 0 for seed in range(15)) <= 2
    assert sign("full") == 1


def test_a_prior_that_the_data_cannot_move_gets_no_yes(healthy):
    nuts = healthy.posterior.nuts
    draws = np.random.default_rng(0).normal(nuts.chains.w.mean((0, 1)), 0.01, nuts.chains.w.shape)
    prior = Prior(draws.mean((0, 1)), np.full(draws.shape[2:], 0.01**2))
    assert "Not clearly" in agent_first(replace(nuts, prior=prior, chains=replace(nuts.chains, w=draws))).text


def test_the_posterior_recovers_planted_role_weights_from_superset_scenes():
    rng, planted = np.random.default_rng(0), np.zeros((2, len(CHAPTER_ROLES)))
    planted[0, :2], planted[1, :3] = (3.5, 1.5), (0.5, 3.0, 2.0)
    roles = np.array(
        [rng.choice(CHAPTER_ROLES.names, 1200, p=chances) for chances in softmax(planted, axis=1)]
    ).T
    lines = [f"she/{first} likes/V flowers/{second} ." for first, second in roles]
    found = case(
        lines=lines, groups=["verb-position"], scale=0, feedback=CONDITIONS["superset-true-args"].feedback
    )
    compiled = compile_program(found.program, found.design, found.scenes)
    likelihood = RoleLikelihood.of(compiled.lattice, found.parameters.u, np.array([True]))
    # A scene does not say which noun has which role, so only the pair of role distributions is identified.
    truth = softmax(planted, axis=1)[:, :3]
    draws = softmax(sample_chains(likelihood, compiled.sites.w, found.parameters.w, 1, 300, 0).w[0], axis=-1)[
        ..., :3
    ]
    swapped = draws[:, 0, 0] < draws[:, 1, 0]
    assert 0.35 < swapped.mean() < 0.65
    draws[swapped] = draws[swapped, ::-1]
    np.testing.assert_allclose(draws.mean(0), truth, atol=0.08)
    assert 0.005 < draws.std(0).max() < 0.06


def test_psis_loo_is_exact_leave_one_out_and_sees_one_wild_draw():
    rng = np.random.default_rng(0)
    data = np.append(rng.normal(size=19), 4.0)
    draws = rng.normal(data.mean(), 20**-0.5, 4000)
    pointwise = norm.logpdf(data, draws[:, None])
    values, k = psis_loo(pointwise[None])
    np.testing.assert_allclose(
        values, norm.logpdf(data, (data.sum() - data) / 19, (1 + 1 / 19) ** 0.5), atol=0.05
    )
    assert k.max() < 0.7
    wild = np.stack([rng.normal(0, 0.1, (4, 200)), np.full((4, 200), -1.0)], -1)
    wild[0, 0, 0] = -25
    values, k = psis_loo(wild)
    assert k[0] > 1 and (values[1], k[1]) == (-1, 0)
    wild[0, :, 0] = -25
    values, k = psis_loo(wild)
    assert k[0] == np.inf and values[0] == pytest.approx(-25 + np.log(4))


WRONG_PRIOR = """import pyro, pyro.distributions as dist
def role_prior(weights):
    mean = weights.full(0.0, {('verb_position=after', 'A0'): 6.0})
    return pyro.sample('w', dist.Normal(mean, weights.full(1.0, {%s})).to_event(2))"""


def test_a_wrong_prior_loses_every_comparison(small_corpus, hmm, healthy):
    tight = "'verb_position': 0.05, 'noun_pattern': 0.05"
    settings = Settings("full", "marginal", runs=2)
    wrong = train(small_corpus, hmm=hmm, model=ModelFile("m", WRONG_PRIOR % tight), settings=settings)
    posterior = diagnosed("wrong", wrong, SamplerSettings(chains=2, draws=400)).posterior
    comparison = compare_runs({"stock": healthy.run, "wrong": wrong})
    comparison += compare_loo("wrong", posterior, "stock", healthy.posterior)
    found = {row.measure: row.verdict for row in comparison.differences}
    assert [found[measure] for measure in ("psis_loo", "gold_log_likelihood")] == ["worse"] * 2


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("", {"condition": "gold"}, "different feedback"),
        ("", {"seed": 5}, "the same posterior"),
        ("def end(part): return part.argument.end.word\nrole_features = [end]", {}, "the features end"),
        (WRONG_PRIOR % "'word': 0.1", {}, "priors differ on word"),
        ("max_arguments = 4\n" + ModelFile.shipped("agent-first").source, {}, "constraints"),
        (WRONG_PRIOR % "", {}, "not sound"),
    ],
)
def test_psis_loo_is_refused_where_it_cannot_tell(source, settings, cause, small_corpus, hmm, healthy):
    settings = Settings(**{"condition": "full", "learner": "marginal"} | settings)
    run = train(small_corpus, hmm=hmm, model=ModelFile("m", source), settings=settings)
    other = diagnosed("other", run, SamplerSettings(2, 20, 10)).posterior
    comparison = compare_loo("other", other, "stock", healthy.posterior)
    assert not comparison.differences and cause in comparison.refused[0]


def test_a_score_that_is_no_likelihood_is_not_exported_as_one(small_corpus, hmm, tmp_path):
    train(small_corpus, tmp_path / "run", hmm=hmm, settings=Settings("superset-hmm-soft", "marginal"))
    diagnose(tmp_path / "run", tmp_path / "report", **QUICK)
    groups = xr.open_datatree(tmp_path / "report" / "posterior.nc", engine="h5netcdf").children
    assert "feedback_score" in groups and "log_likelihood" not in groups


def test_hmms_are_compared_on_their_held_out_words(lsrl, corpus, small_corpus):
    for out, text, passes in (("early", corpus, 2), ("late", corpus, 30), ("other", small_corpus, 2)):
        fit_hmm(text, out, passes=passes, restarts=3, method="em" if out == "late" else "vb")
    (row,) = json.loads(lsrl("diagnose", "early", "late", "--out", "report", "--json").stdout)["differences"]
    assert row["measure"] == "word_log_likelihood" and row["verdict"] == "better"
    assert json.loads(lsrl("compare", "early", "late", "--json").stdout)["differences"] == [row]
    fit_hmm(corpus, "once", passes=30)
    assert "--restarts" in lsrl("compare", "early", "once").stdout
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
    train(corpus, tmp_path / "run", settings=Settings("full", runs=11))
    diagnose(tmp_path / "run", tmp_path / "report", **QUICK)
    data = arviz.from_netcdf(str(tmp_path / "report" / "posterior.nc"))
    w = data.posterior["w"].sel(feature="verb_position=before")
    assert (
        w.sizes == {"chain": 2, "draw": 30, "role": 19} and w.sel(role="A0").mean() > w.sel(role="A2").mean()
    )
    assert np.isfinite(arviz.rhat(data)["w"]).all() and len(arviz.loo(data, pointwise=True).pareto_k) > 200
    assert data.hmm_posterior["transition"].dims == ("chain", "draw", "state", "next_state")
    page = Path(tmp_path / "report" / "report.html").read_text()
    assert "only 10 of the 11 are drawn" in page
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert set(re.findall(r'(?:src|href)="(.{10})', page)) == {"data:image"}


def test_saved_priors_reach_the_posterior_without_their_code(small_corpus, hmm, tmp_path):
    run = train(
        small_corpus,
        tmp_path / "run",
        hmm=hmm,
        model=ModelFile("mine.py", ModelFile.shipped("inborn-agent").source),
    )
    training_set = load_run(tmp_path / "run").training_set()
    assert training_set.assumptions.model.name == "mine.py"
    assert training_set.compiled.sites.w.mean[training_set.design.names.role["noun_pattern=1 of 2"], 0] == 2
    assert np.array_equal(
        training_set.learn(run.outcomes[0].trained.seed).parameters.w, run.outcomes[0].trained.parameters.w
    )

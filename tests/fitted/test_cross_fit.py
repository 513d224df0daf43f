"""PSIS-LOO and predictive checks under the event structure, where the answers are known."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import lsrl_ppl as lsrl
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition
from lsrl_ppl.diagnostics.loo import compare_loo
from lsrl_ppl.diagnostics.predictive import SceneCheck, predictive_findings
from lsrl_ppl.fitted.export import as_arviz
from lsrl_ppl.fitted.run.posterior.cross_fit import CrossFit, focus_templates
from lsrl_ppl.fitted.run.posterior.whole import Posterior, SamplerSettings, run_groups
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.events.simulate import SceneCounts, draw_readings, draw_scenes
from lsrl_ppl.models.files import ModelFile

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import arviz

QUICK = {"chains": 2, "draws": 40, "svi_steps": 10}
# Three roles keep the focus small.
BASE = """
import pyro, torch, pyro.distributions as dist
from lsrl_ppl.models.learner.constraints import require
roles = {"A2": "other", "A3": "other", "A4": "other", "AM-*": "other"}
"""
SIDE = "role_features = [lambda part: part.side]"
NOISE = """
def noise(part):
    return torch.rand(len(part.count), generator=torch.Generator().manual_seed(0)) < 0.5
role_features = [noise]
"""
# Far too many features for the focus, and enough to learn every training scene by heart.
BY_HEART = "role_features = [lambda part: part.argument.index]"
HARMFUL = """
def role_prior(weights):
    mean = weights.full(0.0, {("verb_position", "other"): 7.0})
    return pyro.sample("w", dist.Normal(mean, weights.full(0.02)).to_event(2))
"""
NO_LATE_VERB = "standing = [lambda reading: require('place', reading.predicate.position < 2)]"
CREDIT = "feedback = [lambda reading: pyro.factor('credit', 3.0 + 0 * reading.count)]"


@pytest.fixture(scope="module")
def train(small_corpus, hmm):
    def train(source="", **options):
        options = {"hmm": hmm, "condition": "full", "features": "words,verb-position", "runs": 1} | options
        model = ModelFile("m.py", BASE + source)
        return lsrl.train(small_corpus, structure="events", model=model, **options)

    return train


def posterior_of(run, draws=250):
    return Posterior.of(run.training_set(), SamplerSettings(2, draws, 10), {})


@pytest.fixture(scope="module")
def stock(train):
    return posterior_of(train())


def against(posterior, first):
    """By how many standard errors ArviZ puts it ahead."""
    table = arviz.compare({"it": as_arviz(run_groups(posterior)), "first": as_arviz(run_groups(first))})
    elpd = table["elpd"]
    return (elpd["it"] - elpd["first"]) / table["dse"].max()


def verdict(posterior, first):
    comparison = compare_loo("it", posterior, "first", first)
    return comparison.differences[0].verdict if comparison.differences else comparison.refused[0]


def checks(fit):
    drawn = fit.prior_predictive, fit.posterior_predictive
    return [SceneCheck.of(list(fit.roles), fit.observed, counts) for counts in drawn]


def test_an_informative_feature_ranks_first(train):
    without, informed = (posterior_of(train(source, features="words")) for source in ("", SIDE))
    assert against(informed, without) > 4 and verdict(informed, without) == "better"
    assert not without.cross_fit.features and len(informed.cross_fit.features) == 2


def test_a_feature_of_pure_noise_makes_no_clear_difference(train, stock):
    noisy = posterior_of(train(NOISE))
    assert "noise=yes" in noisy.cross_fit.features
    assert against(noisy, stock) < 2 and verdict(noisy, stock) == "no clear difference"


def test_learning_scenes_by_heart_earns_nothing(train, stock):
    run = train(BY_HEART)
    assert focus_templates(run.training_set()).tolist() == [False, False, True, False]
    assert posterior_of(run, 40).cross_fit.loo[0].sum() < stock.cross_fit.loo[0].sum() + 5


def test_a_sentence_is_scored_by_a_fit_that_did_not_hear_its_scene(train):
    run = train(condition="set")
    training = list(run.training)
    training[0] = replace(training[0], propositions=(Proposition((0,), (GoldArgument("other", (0,)),) * 2),))
    fits = [CrossFit.of(each.training_set(), 2, 20, 0) for each in (run, replace(run, training=training))]
    starts = fits[0].likelihood.lattice.candidate_start
    same = fits[0].likelihood.u == fits[1].likelihood.u
    assert same[: starts[1]].all() and 0.1 < same.mean() < 0.3


def test_a_learned_prior_is_fitted_again_without_the_held_out_sentences(train):
    own = train(ModelFile.shipped("learned-agent-first").source).training_set()
    held_out = np.arange(len(own.compiled.usable)) >= 30
    rest = own.without(held_out)
    assert not rest.compiled.usable[held_out].any()
    ((name, strength),) = own.latents.items()
    assert abs(rest.latents[name] - strength) > 0.05


def test_a_harmful_prior_ranks_last_and_fails_both_predictive_checks(train, stock):
    harmed = posterior_of(train(HARMFUL))
    assert against(harmed, stock) < -4
    assert [finding.sound for finding in predictive_findings(*checks(harmed.cross_fit))] == [False, False]
    assert checks(stock.cross_fit)[1].passes


def test_sentences_with_no_reading_count_against_a_model(train, stock):
    run = train(NO_LATE_VERB, condition="gold")
    narrow = posterior_of(run, 100)
    assert run.skipped["no reading fits the scene"] > 20
    assert narrow.cross_fit.chains.pointwise.shape[-1] == len(run.training)
    assert against(narrow, stock) < -4


def test_feedback_cannot_inflate_the_likelihood(train, stock):
    values = posterior_of(train(CREDIT), 40).cross_fit.loo[0]
    assert values.sum() == pytest.approx(stock.cross_fit.loo[0].sum(), abs=5)


def test_only_the_scenes_must_be_the_same(train, stock, small_corpus):
    alike = (
        posterior_of(train(**options), 20) for options in ({}, {"seed": 7, "learner": "latent-classifier"})
    )
    assert "same posterior" in verdict(*alike)
    assert "different scenes" in verdict(posterior_of(train(condition="set"), 20), stock)
    other = posterior_of(train(hmm=lsrl.hmm.fit(small_corpus, passes=5)))
    assert verdict(other, stock) in ("better", "worse", "no clear difference")


@pytest.mark.parametrize("scenes", [{"condition": "set"}, {"condition": "superset", "superset": 3}])
def test_both_checks_pass_on_scenes_drawn_from_the_model(train, scenes):
    narrow = """
def role_prior(weights):
    mean = weights.full(0.0, {("verb_position", "none"): -2.0})
    return pyro.sample("w", dist.Normal(mean, 0.5).to_event(2))
def structure_prior(weights):
    return pyro.sample("u", dist.Normal(weights.full(0.0), 0.2).to_event(1))
"""
    run, rng = train(narrow, **scenes), np.random.default_rng(0)
    own = run.training_set()
    space, sites = own.design.space, own.compiled.sites
    u, w = (np.float32(rng.normal(prior.mean, np.sqrt(prior.variance))) for prior in (sites.u, sites.w))
    predicates, roles = draw_readings(own.compiled.lattice, u, w, rng)
    events = [[] for _ in run.training]
    for candidate in np.flatnonzero(predicates):
        drawn = roles[slice(*space.part_start[candidate : candidate + 2])]
        arguments = tuple(GoldArgument(run.roles.names[role], (0,)) for role in drawn[drawn >= 0])
        events[space.sentence_of[candidate]].append(Proposition((0,), arguments))
    sentences = [replace(s, propositions=tuple(e)) for s, e in zip(run.training, events, strict=True)]
    fit = CrossFit.of(
        TrainingSet.of(run.assumptions, own.classes, sentences, run.roles, frozenset()), 2, 50, 0
    )
    assert [finding.sound for finding in predictive_findings(*checks(fit))] == [True, True]


def test_the_check_seldom_fails_a_draw_of_the_model_itself(stock):
    for check in checks(stock.cross_fit):
        others = (np.delete(check.drawn, at, 0) for at in range(len(check.drawn)))
        passes = [SceneCheck(check.names, *pair).passes for pair in zip(check.drawn, others, strict=True)]
        assert np.mean(passes) >= 0.99


def test_drawn_scenes_hold_neighbours(train):
    own = train(condition="superset", distractors="neighbours").training_set()
    sites, observed = own.compiled.sites, SceneCounts.of(own.scenes)
    silent = sites.u.mean - 9, sites.w.mean, own.scenes.frequencies
    drawn = draw_scenes(own.compiled.lattice, own.scenes, silent, np.random.default_rng(0))
    assert drawn.events.sum() == pytest.approx(2 / 3 * observed.events.sum(), rel=0.1)
    assert drawn.labels.sum(0)[:2] == pytest.approx(2 / 3 * observed.labels.sum(0)[:2], rel=0.15)


def test_arviz_takes_the_groups_as_they_are_and_diagnose_saves_the_same(train, tmp_path):
    run = train(condition="superset-hmm", superset=3)
    data = run.to_arviz(**QUICK)
    diagnosis = lsrl.diagnose({"run": run}, tmp_path / "report", **QUICK)
    saved = arviz.from_netcdf(str(tmp_path / "report" / "posterior.nc"))
    for group in ("posterior", "log_likelihood", "prior", "observed_data", "posterior_predictive"):
        for name, values in data[group].data_vars.items():
            xr.testing.assert_equal(values, saved[group][name])
    assert len(arviz.loo(saved, pointwise=True).pareto_k) == len(run.training)
    assert {"w", "u", "lapse"} <= set(data["posterior"].data_vars)
    labels, events = (data["prior_predictive"][name] for name in ("labels", "events"))
    assert (labels.sum("label") >= 3 * events).all()
    assert (data["observed_data"]["labels"].sum("label") >= 3 * data["observed_data"]["events"]).all()
    for group in ("posterior_predictive", "prior_predictive"):
        assert "events" in arviz.plot_ppc_rootogram(saved, var_names="events", group=group).viz["plot"]
    checked = set(diagnosis.summary().check)
    assert {"prior_predictive", "posterior_predictive", "agent_first"} <= checked
    assert "scenes with several events" in (tmp_path / "report" / "report.html").read_text()


def test_energy_is_the_hamiltonian(stock):
    chains = stock.cross_fit.chains
    size = chains.w[0, 0].size + 1
    # Half a nat of kinetic energy for each dimension, and a BFMI near 1, as for any round posterior.
    assert (chains.energy + chains.lp).mean() == pytest.approx(size / 2, rel=0.1)
    assert 0.7 < (np.diff(chains.energy) ** 2).mean() / chains.energy.var() < 1.4

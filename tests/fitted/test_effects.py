"""A researcher's own effect: what may be named, and what is found where the answer is known."""

import json
from dataclasses import replace

import arviz
import numpy as np
import pytest
import torch

import lsrl_ppl as door
from lsrl_ppl.diagnostics.effects import finding_of
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.posterior.contrasts import Contrasts
from lsrl_ppl.fitted.run.posterior.effects import Effect, has_rival
from lsrl_ppl.inference.latent.priors import Values
from lsrl_ppl.models.files import ModelFile

# The generator's agents are animate, so that effect is planted. The coin is noise.
OWN = """
import torch
from lsrl_ppl.corpus import wordlists

def animate(part):
    return part.argument.word.isin(wordlists.animate_nouns())

def coin(part):
    tosses = torch.rand(part.argument.heard.edge, generator=torch.Generator().manual_seed(1))
    return part.argument[tosses < 0.5]

role_features = [animate, coin]
"""
QUICK = {"chains": 2, "draws": 40, "svi_steps": 30}


@pytest.fixture(scope="module")
def train(small_corpus, hmm):
    def train(source=OWN, **options):
        options = {"learner": "marginal", "condition": "full", "features": "verb-position"} | options
        return door.train(small_corpus, hmm=hmm, model=ModelFile("own.py", source), **options)

    return train


@pytest.fixture(scope="module")
def run(train):
    return train()


@pytest.mark.parametrize("structure", ["nouns", "events"])
def test_a_planted_effect_is_found_and_noise_is_not_by_either_method(train, structure):
    run = train(structure=structure)
    sampled, approximated = (run.effects(method=method, **QUICK) for method in ("auto", "laplace"))
    assert [set(table.method) for table in (sampled, approximated)] == [{"Langevin"}, {"Laplace"}]
    for table in (sampled, approximated):
        assert list(table.index) == ["animate", "coin"] and table.doubt.isna().all()
        assert table.low["animate"] > 0 and table.low["coin"] < 0 < table.high["coin"]
        assert table.prior_high.to_numpy() == pytest.approx(1.96 * 2, abs=0.02)
    width = approximated.high - approximated.low
    assert (abs(sampled["mean"] - approximated["mean"]) < width / 3).all()
    assert ((sampled.high - sampled.low) / width).between(0.7, 1.6).all()


def test_laplace_is_doubted_where_its_mode_misleads(train):
    for options, cause in (
        ({"condition": "set"}, "ambiguous"),
        ({"features": "all", "utterances": 60}, "more features"),
    ):
        assert cause in train(**options).effects("coin", method="laplace", **QUICK).doubt["coin"]


def test_a_twin_feature_widens_the_interval_since_either_may_be_the_cause(train, run):
    twin = train(OWN + "role_features.append(lambda part: animate(part))")
    alone, shared = (own.effects("animate", method="laplace", **QUICK).iloc[0] for own in (run, twin))
    assert shared.high - shared.low > 1.5 * (alone.high - alone.low)


def test_a_contrast_given_by_its_terms_is_the_named_one(run):
    terms = {
        ("animate=yes", "A0"): 1,
        ("animate=yes", "A1"): -1,
        ("animate=no", "A0"): -1,
        ("animate=no", "A1"): 1,
    }
    wanted = {"terms": terms, "named": "animate=yes@A0:A1", "reversed": "animate@A1:A0"}
    means = run.effects(wanted, method="laplace", **QUICK)["mean"]
    assert means.tolist() == pytest.approx(means["named"] * np.array([1, 1, -1]), abs=1e-3)


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("animat", "Did you mean 'animate'"),
        ("animate=maybe", "animate=maybe"),
        ("animate@A0:A0", "against itself"),
        ({"c": {"animate=yes": 1}}, "pair it with a role"),
        ({"c": {}}, "no term"),
        ({("animate=yes", "A0"): 1}, "should be a name"),
    ],
)
def test_a_wrong_effect_is_refused_by_name(run, effect, message):
    with pytest.raises(LsrlError, match=message):
        run.effects(effect)


def test_the_default_effects_are_what_the_model_changed(train):
    def changed(model):
        return list(Contrasts(train(model, features="chapter").training_set()).of_model())

    inborn = ModelFile.shipped("inborn-agent").source
    assert changed(inborn) == ["noun_pattern=1 of 2"] and changed("") == []
    with pytest.raises(LsrlError, match="name an effect"):
        train("").effects()
    with pytest.raises(LsrlError, match="method=.laplace. needs an effect"):
        train("").to_arviz(method="laplace")


def test_a_sign_that_the_scenes_leave_open_has_a_rival(train):
    def rival(**options):
        training_set = train("", condition="superset-hmm", **options).training_set()
        (contrast,) = Contrasts(training_set).of("verb_position=before").values()
        fit = training_set.reference_fit
        mean = float(contrast(Values(torch.from_numpy(fit.u), torch.from_numpy(fit.w), {})))
        return has_rival(training_set, contrast, mean)

    assert not rival() and sum(rival(wrong_scenes=1.0, scene_seed=seed) for seed in range(5)) >= 4


def test_the_verdict_goes_by_the_interval_and_by_how_far_the_prior_moved():
    effect = Effect("it", "NUTS", None, 1.0, (0.5, 1.5), (-4.0, 4.0), 100, np.empty(0), np.empty(0))
    for change, sound, verdict in (
        ({}, None, "above zero"),
        ({"interval": (-0.5, 1.5)}, None, "not clear"),
        ({"prior_interval": (0.5, 1.55)}, None, "say little"),
        ({"prior_interval": (0.1, 9.0)}, None, "prior already fixes"),
        ({"ess": 13, "draws": np.empty((4, 200))}, None, "would take about draws=1600"),
        ({"doubt": "why"}, False, "Do not quote it: why"),
    ):
        found = finding_of("e", replace(effect, **change))
        assert found.sound is sound and verdict in found.text


def test_diagnose_leads_with_a_latent_site_and_exports_every_site(lsrl, train, tmp_path):
    train(ModelFile.shipped("by-verb").source, features="words").save(tmp_path / "run")
    quick = "--chains", 2, "--draws", 20, "--svi-steps", 10, "--trust-model", "--out", tmp_path / "d"
    found = json.loads(lsrl("diagnose", tmp_path / "run", "--effect", "verb_scale", *quick, "--json").stdout)
    (effect,) = found["effects"].values()
    assert 0 < effect["interval"][0] < effect["mean"] < effect["interval"][1]
    assert np.log(effect["prior_interval"]) == pytest.approx([-2.46, 1.46], abs=0.35)
    page = (tmp_path / "d" / "report.html").read_text()
    assert page.index("verb_scale, the latent site") < page.index("Role F1 is")
    posterior = arviz.from_netcdf(str(tmp_path / "d" / "posterior.nc"))["posterior"]
    assert {"u", "verb_scale", "abstract_scale"} <= set(posterior.data_vars)
    assert posterior["verb_scale"].mean() == pytest.approx(effect["mean"])

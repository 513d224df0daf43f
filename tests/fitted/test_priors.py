"""Training, saving and reading with priors that are not plain Normals."""

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro import poutine

import lsrl_ppl as door
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run import latents
from lsrl_ppl.fitted.run.assumptions import with_values

BOTH = pytest.mark.parametrize("structure", ["nouns", "events"])
SENTENCES = ["Adam krads the dog.", "Did you put the cookie in the box?"]


@pytest.fixture
def trained(small_corpus, hmm, monkeypatch):
    monkeypatch.setattr(latents, "steps_for", lambda _: 25)

    def train(model=None, structure="nouns", **options):
        options = {"learner": "marginal", "condition": "full", "features": "chapter"} | options
        return door.train(small_corpus, hmm=hmm, model=model, structure=structure, **options)

    return train


def laplace(weights):
    return pyro.sample("u", dist.Laplace(weights.full(0.0), 0.7))


def learned_scale(weights):
    scale = pyro.param("scale", torch.tensor(1.0), constraint=dist.constraints.positive)
    return pyro.sample("w", dist.StudentT(4.0, weights.full(0.0), scale).to_event(2))


@BOTH
@pytest.mark.parametrize(
    ("model", "sites"),
    [
        ("sparse", {"overall_scale", "feature_scale"}),
        ("by-verb", {"verb_scale", "abstract_scale"}),
        (door.Model(structure_prior=laplace, role_prior=learned_scale), {"scale"}),
    ],
)
def test_other_priors_learn_and_change_the_weights(trained, structure, model, sites):
    run, stock = trained(model, structure), trained(None, structure)
    assert sites - {"feature_scale"} <= set(run.learners[0].latents) <= sites
    assert run.metrics["role_f1"].mean > stock.metrics["role_f1"].mean - 0.1
    assert not np.allclose(run.learners[0].parameters.w, stock.learners[0].parameters.w, atol=0.05)


@BOTH
def test_a_learned_strength_applies_at_test_and_after_loading(trained, structure, tmp_path):
    # With only the words to go on, word order is left to the bias.
    run = trained("learned-agent-first", structure, features="words")
    assert run.learners[0].latents["strength"] > 1
    run.save(tmp_path / "run")
    loaded, first = door.load(tmp_path / "run"), run.label("The dog krads the cat.")
    assert loaded.label("The dog krads the cat.").equals(first)
    assert not trained(None, structure, features="words").label("The dog krads the cat.").equals(first)


def two_strengths(reading):
    strength = pyro.sample("strength", dist.Normal(torch.zeros(2), 1.0))
    for slot, argument in enumerate(reading.arguments):
        before = argument.position < reading.predicate.position
        pyro.factor(
            f"a{slot}",
            before * (strength[0] * argument.has_role("A0") + strength[1] * argument.has_role("A1")),
        )


@BOTH
def test_the_differentiable_site_has_the_compiled_programs_value_and_gradient(trained, structure):
    training_set = trained(
        door.Model(standing=[two_strengths]), structure, condition="superset"
    ).training_set()
    likelihood, fit, kernel = (
        training_set.corpus_likelihood,
        training_set.reference_fit,
        training_set.kernel(),
    )

    def compiled(u, w, strength):
        lattice = training_set.compile(
            with_values(training_set.assumptions.program, {"strength": strength})
        ).lattice
        return kernel(lattice, u, w, (np.zeros_like(u), np.zeros_like(w))).sum()

    point = fit.u, fit.w, np.array([1.3, -0.6], np.float32)
    value, *gradients = likelihood.gradient(*map(torch.from_numpy, point))
    assert value == pytest.approx(compiled(*point), abs=0.05)
    for place, gradient in enumerate(gradients):
        step = 0.02 * gradient / np.abs(gradient).max()
        ends = [compiled(*point[:place], point[place] + side, *point[place + 1 :]) for side in (step, -step)]
        assert (ends[0] - ends[1]) / 2 == pytest.approx((gradient * step).sum(), rel=0.05)


@BOTH
def test_the_program_has_one_strength_for_all_sentences_and_candidates(trained, structure):
    training_set = trained("learned-agent-first", structure, features="words").training_set()
    design, rows = training_set.design, np.flatnonzero(training_set.compiled.usable)[:3]
    turns = [design.space.turns(rows)] if structure == "events" else []
    trace = poutine.trace(training_set.assumptions.program).get_trace(design, torch.from_numpy(rows), *turns)
    assert [(name, site["value"].shape) for name, site in trace.nodes.items() if "strength" in name] == [
        ("strength", ())
    ]


def exponential(reading):
    strength = pyro.sample("strength", dist.Normal(0.0, 1.0)).exp()
    pyro.factor("agent", strength * reading.first_of_several_has("A0"))


@BOTH
@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ({"standing": [exponential]}, "not linear in 'strength'"),
        ({"feedback": [exponential]}, "under `standing`"),
    ],
)
def test_a_strength_that_cannot_be_learned_is_refused(trained, structure, pieces, message):
    with pytest.raises(LsrlError, match=message):
        trained(door.Model(**pieces), structure)


def test_a_perceptron_names_the_priors_that_it_cannot_use(trained):
    with pytest.raises(LsrlError, match=r"perceptron.*'verb_scale'.*'abstract_scale'.*marginal"):
        trained("by-verb", learner="latent-classifier")


def test_a_saved_runs_own_prior_is_not_replaced_by_its_stand_in(trained, tmp_path):
    run = trained(door.Model(role_prior=learned_scale))
    run.save(tmp_path / "run")
    loaded = door.load(tmp_path / "run")
    assert loaded.label(SENTENCES).equals(run.label(SENTENCES))
    with pytest.raises(LsrlError, match="role_prior.*trust"):
        loaded.training_set()


@BOTH
def test_runs_with_their_own_seed_nouns_are_saved_with_their_own_features(trained, structure, tmp_path):
    run = trained(None, structure, features="all", condition="superset-hmm-soft", runs=2, seed_noun_count=2)
    run.save(tmp_path / "run")
    for member in range(2):
        assert door.load(tmp_path / "run").weights(member=member).equals(run.weights(member=member))

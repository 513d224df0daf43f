"""An edit to the learner's program changes the fit or is refused by name."""

import numpy as np
import pyro
import pytest
import torch
from edits import edit
from learner_cases import LINES, case
from test_learner_parity import FOUR_ARGUMENTS, random_constraints

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.label import label
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.nouns import training
from lsrl_ppl.inference.learner.lattice import compile_program
from lsrl_ppl.inference.learner.parity import check_learner
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner import feedback
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.distributions import LogLinear, RoleChoice, RoleLimit, Structures
from lsrl_ppl.models.learner.priors import Weights, normal_prior
from lsrl_ppl.models.learner.program import Learner

HEADER = "import pyro, torch, pyro.distributions as dist; from lsrl_ppl.models.learner.constraints import *\n"
PLATE = 'pyro.plate("sentences", len(sentences), dim=-1)'
STANDING = 'apply_constraints("standing", self.standing, reading)'
BOTH = pytest.mark.parametrize("learner", ["latent-classifier", "marginal"])


@pytest.fixture
def trained(small_corpus, hmm):
    def run(source="", learner="latent-classifier", out=None):
        model = ModelFile("mine.py", HEADER + source) if source else None
        settings = Settings("superset-hmm-soft", learner, epochs=2)
        return train(small_corpus, out, hmm=hmm, model=model, settings=settings)

    return run


def standing(statement):
    return f'apply_constraints("standing", (*self.standing, lambda r: {statement}), reading)'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("RoleChoice(w,", "RoleChoice(w * 2 if slot else w,", "'roles_1' must take the same w"),
        (
            "by_role=True, roles=design.roles))",
            "by_role=True, roles=design.roles)) / 2",
            "perceptron, so it cannot use the latent variable 'w'",
        ),
        ("Structures(u,", "Structures(u / 2,", "structure_prior must return .* unchanged"),
        ("arguments[slot], self", "arguments[0], self", "'roles_1' must take .* its own slot"),
        (
            "arguments[slot], self",
            "arguments[slot].masked_fill(sentences == 17, -1), self",
            "'roles_0' must take .* its own slot",
        ),
        ("design, sentences, self", "design, sentences * 0, self", "'structure' must take .* sentences"),
        (PLATE, f"{PLATE}, pyro.poutine.scale(scale=0.5)", "'structure' .* scaled or masked"),
        (PLATE, f"{PLATE}, pyro.poutine.mask(mask=sentences != 17)", "'structure' .* scaled or masked"),
        (
            PLATE,
            f"{PLATE}, pyro.poutine.scale(scale=1.0 + (sentences == 17))",
            "'structure' .* scaled or masked",
        ),
        ("self.role_prior(", "pyro.poutine.scale(self.role_prior, 9.0)(", "'w' .* scaled"),
        ("range(design.space.slots)", "range(1)", "'roles_1' must be a RoleChoice"),
        ("arguments[slot], self.normalised", "arguments[slot], slot > 0", "'roles_1' and 'structure'"),
        ("self.normalised", "True", "must be raw scores"),
        (
            "RoleChoice(w, design, arguments[slot], self.normalised)",
            "dist.Categorical(torch.ones(19))",
            "'roles_0' must be a RoleChoice",
        ),
        (STANDING, 'pyro.factor("short", -1.0 * reading.count)', "'short' is outside any constraint"),
        (STANDING, 'pyro.sample("z", dist.Normal(0.0, 1.0))', "'z' is a latent variable"),
        (STANDING, standing('pyro.factor("f", w[1, 0] * r.count)'), "'standing/<lambda>/f' depends on 'w'"),
        (
            STANDING,
            standing('pyro.factor("f", -1.0 * r.count)'),
            "'standing/<lambda>/f' would not apply at test",
        ),
    ],
)
def test_a_site_that_the_fast_code_would_misread_is_refused(trained, monkeypatch, old, new, message):
    edit(monkeypatch, Learner, "__call__", old, new)
    with pytest.raises(LsrlError, match=message):
        trained()


def assert_only_the_sample_shows(message, fit, monkeypatch):
    with pytest.raises(LsrlError, match=message):
        fit()
    monkeypatch.setattr(training, "check_learner", lambda *_: None)
    fit()


@BOTH
@pytest.mark.parametrize(
    ("owner", "name", "old", "new", "message"),
    [
        (
            RoleChoice,
            "scores",
            "linear_scores(self.weights,",
            "linear_scores(self.weights / 2,",
            "'roles_0' does not",
        ),
        (Structures, "scores", "* (part >= 0)", "* (part >= 0) * 0.9", "'structure' does not"),
        (LogLinear, "log_prob", "return scores.gather", "return 0.9 * scores.gather", "'structure' does not"),
        (RoleLimit, "log_prob", "allowed.float().log()", "(allowed.float() - 1)", "label_superset/roles"),
        (
            Learner,
            "__call__",
            "self.role_prior(Weights(design.names.role, by_role=True, roles=design.roles))",
            "pyro.sample('w', dist.Normal("
            "Weights(design.names.role, True, design.roles).full(0) + u[1], 1).to_event(2))",
            "prior of site 'w' .* another site",
        ),
        (
            Learner,
            "__call__",
            "self.feedback,",
            "(*self.feedback, lambda r: pyro.factor('f', u[1].item() * r.count)),",
            "factor 'feedback/<lambda>/f' does not",
        ),
        (
            Learner,
            "__call__",
            STANDING,
            "scenes is None and " + standing("pyro.factor('f', -1.0 * r.count)"),
            "'standing/<lambda>/f' exists for only some",
        ),
    ],
)
def test_an_edit_that_only_the_sampled_scores_show(
    trained, monkeypatch, learner, owner, name, old, new, message
):
    edit(monkeypatch, owner, name, old, new)
    assert_only_the_sample_shows(message, lambda: trained(learner=learner), monkeypatch)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "def f(r):\n    pyro.factor('x', torch.randn(r.count.shape))\nfeedback = [f]",
            "factor 'feedback/f/x' does not",
        ),
        (
            "def f(r):\n    pyro.factor('x', r.count / r.count.float().mean())\nstanding = [f]",
            "factor 'standing/f/x' does not",
        ),
        (
            "role_prior = lambda w: pyro.sample('w', dist.Normal(torch.randn(w.shape), 1).to_event(2))",
            "prior of site 'w' .* random numbers",
        ),
    ],
)
def test_a_piece_that_only_the_sampled_scores_show(trained, monkeypatch, source, message):
    assert_only_the_sample_shows(message, lambda: trained(source), monkeypatch)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "from dataclasses import replace\n"
            "def f(r):\n"
            "    pyro.sample('x', RoleLimit(replace(r, arguments=r.arguments[:2]), torch.ones(19)),"
            " obs=torch.empty(0))\n"
            "standing = [f]",
            "'standing/f/x' must cover all",
        ),
        (
            "def f(part):\n    pyro.factor('x', -1.0 * part.rank)\n    return part.rank\nrole_features = [f]",
            "line 3: site 'x' cannot be fitted",
        ),
        ("def role_prior(w):\n    w.full(0.0, {'verb=krads': 1})", "unknown feature 'verb=krads'"),
        ("def role_prior(w):\n    w.full(0.0, {'<unseen>': 1})", "unknown feature template '<unseen>'"),
    ],
)
def test_a_piece_that_would_be_ignored_is_refused(trained, source, message):
    with pytest.raises(LsrlError, match=message):
        trained(source)


@pytest.mark.parametrize(
    "statement",
    [
        "pyro.poutine.scale(pyro.factor, 3.0)('x', -1.0 * r.count)",
        "pyro.poutine.mask(pyro.factor, r.count > 1)('x', torch.tensor(-9.0))",
        "pyro.sample('x', dist.Poisson(0.01), obs=r.count.float())",
        "pyro.factor('x', -1e6 * r.arguments[0].has_role('A0'))",
        "pyro.factor('x', 200.0 * r.arguments[0].has_role('A1'))",
    ],
)
def test_a_scaled_masked_observed_or_large_constraint_changes_the_fit(trained, statement):
    edited = trained(f"def f(r):\n    {statement}\nstanding = [f]")
    assert edited.outcomes[0].predictions != trained().outcomes[0].predictions


@pytest.mark.parametrize("seed", range(8))
def test_the_check_passes_every_kind_of_factor_and_leaves_random_numbers_alone(seed):
    structure, role, pair, once = random_constraints(seed)
    pieces = {"standing": (structure, role, once), "feedback": (feedback.label_superset, role, pair)}
    found = case(seed, (*LINES, *FOUR_ARGUMENTS), bool(seed % 2), **pieces)
    compiled, before = compile_program(found.program, found.design, found.scenes), torch.get_rng_state()
    check_learner(found.program, found.design, found.scenes, compiled, bool(seed % 2))
    assert torch.equal(before, torch.get_rng_state())


@BOTH
@pytest.mark.parametrize("key", ["verb", "verb=<unseen>"])
def test_a_templates_mean_reaches_a_novel_verb(trained, tmp_path, learner, key):
    source = f"def role_prior(w):\n    mean = w.full(0.0, {{({key!r}, 'AM-TMP'): 1e4}})\n"
    run = trained(
        source + "    return pyro.sample('w', dist.Normal(mean, 1).to_event(2))", learner, tmp_path / "r"
    )
    novel = list(label(run, "you krad it"))
    assert "AM-TMP" in repr(novel) and list(label(tmp_path / "r", "you krad it")) == novel
    assert "AM-TMP" not in repr(list(label(trained(learner=learner), "you krad it")))


def test_the_default_mean_reaches_unseen_features_of_u(trained):
    source = "def structure_prior(w):\n    return pyro.sample('u', dist.Normal(w.full(0.25), 1).to_event(1))"
    learned = trained(source, "marginal").outcomes[0].trained
    assert learned.parameters.u[learned.names.structure["verb=<unseen>"]] == 0.25


def test_names_and_priors_saved_without_unseen_rows_keep_a_mean_of_0():
    found, new = case(), case(lines=["she/A0 krads/V me/A1 ."]).design.space
    old, names = found.design.names, found.design.with_unseen(found.program.templates).names
    now, before = (Design.of(new, found.program.templates, each).role for each in (names, old))
    assert (now == names.role["verb=<unseen>"]).any()
    assert torch.equal(before, now.masked_fill(now >= len(old.role), 0))
    mean, scale = torch.ones(len(old.role), 19), torch.full((len(old.role), 19), 2.0)
    trace = pyro.poutine.trace(normal_prior).get_trace("w", mean, scale, Weights(names.role, True))
    expected = np.arange(len(names.role)) < len(old.role)
    assert trace.nodes["w"]["fn"].mean[:, 0].tolist() == expected.tolist()

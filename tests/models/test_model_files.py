"""Model files: each piece takes effect, mistakes are named, and saved code never runs unasked."""

import json
import pickle
import re

import numpy as np
import pytest

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.label import label
from lsrl_ppl.experiments.model_files import STARTER, check_model
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.models.files import ModelFile

HEADER = "import pyro, torch, pyro.distributions as dist; from lsrl_ppl.models.learner.constraints import *\n"


@pytest.fixture
def trained(small_corpus, hmm):
    def run(source, out=None, condition="full", **settings):
        model = ModelFile("mine.py", HEADER + source) if "\n" in source or "=" in source else source
        return train(small_corpus, out, hmm=hmm, model=model, settings=Settings(condition, **settings))

    return run


def readings(run):
    return [found for found in run.outcomes[0].predictions if found.predicate is not None]


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_standing_piece_binds_at_test_and_a_feedback_piece_does_not(trained, learner):
    piece = "def lone(reading):\n    require('one', reading.count == 1)\n"
    standing, feedback = (
        trained(f"{piece}{kind} = [lone]", learner=learner) for kind in ("standing", "feedback")
    )
    assert all(len(found.arguments) == 1 for found in readings(standing))
    assert (
        not feedback.assumptions.program.standing
        and "standing constraints allow no structure" not in feedback.skipped
    )
    assert feedback.skipped["feedback allows no structure"] > len(feedback.training) / 2


@pytest.mark.parametrize("learner", LEARNERS)
def test_no_repeated_core_role(trained, learner):
    def repeats(model):
        run = trained(model, learner=learner, features="verb-position")
        return sum(
            [a.role for a in found.arguments].count(role) > 1
            for found in readings(run)
            for role in ("A0", "A1")
        )

    assert repeats("no-repeated-core-role") == 0 < repeats("max_arguments = 4")


@pytest.mark.parametrize("model", ["agent-first", "inborn-agent"])
def test_an_agent_bias_ends_the_lottery(trained, model):
    stock, biased = (
        trained(one, condition="superset-hmm", runs=12).scores[:, 2].min()
        for one in ("max_arguments = 4", model)
    )
    assert stock < 0.4 < biased


def test_a_prior_on_the_number_of_arguments(trained):
    assert {
        len(found.arguments) for found in readings(trained("standing = [argument_count([0, 1, 0, 0])]"))
    } == {2}
    assert trained("argument-count").metrics["role_f1"].mean > 0.6


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_tight_prior_pins_a_weight_at_its_mean(trained, learner):
    source = """def role_prior(weights):
    mean = weights.full(0.0, {('verb_position=before', 'AM-TMP'): 0.7})
    return pyro.sample('w', dist.Normal(mean, weights.full(1.0, {'verb_position': 1e-5})).to_event(2))"""
    learned = trained(source, learner=learner).outcomes[0].trained
    w, names = learned.parameters.w, learned.names.role
    np.testing.assert_allclose(w[names["verb_position=before"]], [0] * 18 + [0.7], atol=1e-4)
    assert abs(w[names["noun_pattern=1 of 2"]]).max() > 0.09


def test_a_prior_on_u_sets_where_it_starts(trained):
    source = (
        "def structure_prior(weights):\n"
        "    return pyro.sample('u', dist.Normal(weights.full(0.0, {'verb=you': 99.0}), 1e-3).to_event(1))"
    )
    run = trained(source)
    pairs = [
        (s, found) for s, found in zip(run.test, run.outcomes[0].predictions, strict=True) if "you" in s.words
    ]
    assert pairs and all(s.words[found.predicate] == "you" for s, found in pairs)


def test_users_add_features_conditions_and_candidates(trained):
    source = """from lsrl_ppl.models.learner.feedback import true_roles, true_predicate
def length(part):
    return part.argument.word.map(len), part.rank > 1
def early(part):
    return part.predicate.position
def candidate(token):
    return token.is_content & (token.word != 'it')
role_features, predicate_features, max_arguments = [length], [early], 2
conditions = {'mine': [hmm_nouns, true_roles, true_predicate]}"""
    run = trained(source, condition="mine")
    learned = run.outcomes[0].trained
    assert learned.parameters.w[learned.names.role["length=3&no"]].any()
    assert any(
        learned.parameters.u[row]
        for name, row in learned.names.structure.items()
        if name.startswith("early=")
    )
    chosen = [
        [s.words[a.token] for a in found.arguments]
        for s, found in zip(run.test, run.outcomes[0].predictions, strict=True)
    ]
    assert max(map(len, chosen)) == 2 and not any("it" in words for words in chosen)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("standng = []", r"line 2: .*unknown piece 'standng'. Did you mean 'standing'\? Valid names: states"),
        ("def role_priors(weights):\n    pass", "Did you mean 'role_prior'"),
        ("standing = [", "line 2: SyntaxError"),
        ("standing = [no_such_piece]", "line 2: NameError.*\n    standing = "),
        (
            "from lsrl_ppl.models.learner.constraints import agent_frist\n",
            "line 2: .*Did you mean 'agent_first'",
        ),
        ("standing = ['agent_first']", "must hold functions"),
        ("standing = [agent_first]", r"agent_first\(\)"),
        ("def f(r):\n    1 / 0\nstanding = [f]", "mine.py, line 3: ZeroDivisionError.*\n    1 / 0"),
        (
            "def f(r):\n    require('x', r.arguments[0].has_role('Agnet'))\nstanding = [f]",
            "line 3: unknown role 'Agnet'.*A0, A1",
        ),
        ("def f(r):\n    return r.count == 1\nstanding = [f]", "'f' returned a value"),
        ("def f(r):\n    r.count == 1\nstanding = [f]", "'f' adds no factor"),
        ("def f(r):\n    pyro.factor('x', r.count == 1)\nstanding = [f]", "standing/f/x.*truth values"),
        (
            "def f(r):\n    require('x', r.arguments[0].role != r.arguments[1].role)\nstanding = [f]",
            "'standing/f/x' couples the roles",
        ),
        (
            "def f(r):\n    require('x', r.predicate[r.scene.is_predicate])\nstanding = [f]",
            "line 3: .*cannot see the scene",
        ),
        (
            "def f(r):\n    require('x', r.predicate.tag == 'VB')\nfeedback = [f]",
            "only the `original` condition",
        ),
        (
            "def f(r):\n    pyro.sample('z', dist.Normal(0.0, 1.0))\nstanding = [f]",
            "perceptron, so it cannot use the latent variable 'z'",
        ),
        (
            "def f(r):\n    pyro.factor('x', pyro.param('p', torch.ones(())) * r.count)\nstanding = [f]",
            "perceptron, so it cannot use the parameter 'p'",
        ),
        ("def f(r):\n    pyro.factor('x', 1 / (r.count - 2))\nstanding = [f]", r"NaN or \+inf"),
        (
            "def f(r):\n    require('x', r.count > 4)\nstanding = [f]",
            r"constraints \(f, true_arguments, true_roles\) leave no training sentence",
        ),
        (
            "def role_prior(w):\n    return pyro.sample('w', dist.Laplace(w.full(0.0), 1.0).to_event(2))",
            "perceptron, so it cannot use the Laplace prior of 'w'",
        ),
        (
            "def role_prior(w):\n    return 2 * pyro.sample('w', dist.Normal(w.full(0.0), 1.0).to_event(2))",
            "perceptron, so it cannot use the latent variable 'w'",
        ),
        (
            "def role_prior(w):\n    w.full(0.0, {'noun_patern=1 of 2': 1})",
            "line 3: unknown feature template 'noun_patern'.*verb_position",
        ),
        (
            "def role_prior(w):\n    w.full(0.0, {'noun_pattern=1of2': 1})",
            "Did you mean 'noun_pattern=1 of 2'",
        ),
        (
            "def word(part):\n    return part.rank\nrole_features = [word]",
            "already a feature template called 'word'",
        ),
        (
            "def f(part):\n    return part.argument.noun_probability\nrole_features = [f]",
            "feature 'f' must return",
        ),
        ("conditions = {'full': [hmm_nouns]}", "already a condition called 'full'"),
        ("conditions = {'mine': [hmm_nouns]}", "`conditions` would have no effect"),
        ("def candidate(token):\n    return True", "candidate must return"),
        ("max_arguments = 5", "from 1 to 4"),
    ],
)
def test_nothing_is_ignored_in_silence(trained, source, message):
    with pytest.raises(LsrlError, match=message):
        trained(source)


def test_mistyped_options_list_the_valid_names(trained):
    for settings, valid in (
        ({"condition": "superst"}, "superset-hmm"),
        ({"learner": "margin"}, "purely-latent"),
        ({"features": "npat"}, "noun-pattern"),
    ):
        with pytest.raises(LsrlError, match=f"Valid names: .*{valid}"):
            trained("max_arguments = 4", **settings)


def test_hmm_pieces_are_not_dropped_in_silence_beside_a_given_hmm(trained):
    with pytest.raises(LsrlError, match="mine.py: `states` would have no effect"):
        trained("states = 10\nmax_arguments = 3")


@pytest.mark.parametrize(
    ("piece", "to_label", "to_retrain"),
    [
        ("def f(part):\n    return part.rank\nrole_features = [f]", True, True),
        ("standing = [agent_first(0.5)]", True, True),
        ("feedback = [agent_first(0.5)]", False, True),
        (
            "def role_prior(w):\n"
            "    return pyro.sample('w', dist.Normal(w.full(0.0, {'word': 0.5}), 2.0).to_event(2))\n"
            "max_arguments = 1",
            False,
            False,
        ),
    ],
)
def test_saved_code_runs_only_when_trusted(trained, tmp_path, piece, to_label, to_retrain):
    mark = tmp_path / "ran"
    run = trained(f"open({str(mark)!r}, 'w').close()\n{piece}", tmp_path / "run")
    expected = list(label(run, "you give me the ball"))
    mark.unlink()
    for needed, use in (
        (to_label, lambda: list(label(tmp_path / "run", "you give me the ball")) == expected),
        (to_retrain, lambda: load_run(tmp_path / "run").training_set()),
    ):
        if needed:
            with pytest.raises(LsrlError, match="needs the code of its model file mine.py.*trust_model=True"):
                use()
        else:
            assert use()
    assert not mark.exists()
    assert list(label(tmp_path / "run", "you give me the ball", trust_model=True)) == expected
    assert mark.exists()


def test_a_run_with_a_shipped_model_needs_no_trust(trained, tmp_path):
    trained("agent-first", tmp_path / "run")
    assert load_run(tmp_path / "run").assumptions.program.standing


def test_new_list_and_check(lsrl):
    lsrl("model", "new", "mine.py")
    assert "already exists" in lsrl("model", "new", "mine.py", code=1).stderr
    assert re.search(r"w +Normal\(0 to 1, 1\)", lsrl("model", "check", "mine.py").stdout)
    listed = json.loads(lsrl("model", "list", "--json").stdout)
    assert listed["conditions"]["set"] == "label_set" and "agent_first(strength)" in listed["constraints"]
    assert "logistic-normal" in lsrl("model", "list").stdout


def test_the_starters_examples_work_when_uncommented():
    source = re.sub(r"^#( (?![A-Z])|$)", "", STARTER.read_text(), flags=re.MULTILINE)
    checked = check_model(ModelFile("mine.py", source))
    assert set(checked.pieces) == {
        "emission_prior",
        "role_prior",
        "standing",
        "feedback",
        "role_features",
        "tree_role",
    }


def test_check_tells_natural_gradient_from_ordinary_svi():
    sites = {site.name: site.fitted_by for site in check_model("learned-concentration").sites}
    assert sites["content/emission"] == "natural-gradient SVI"
    assert sites["content/concentration"].startswith("ordinary SVI")


def test_a_model_finds_files_beside_it_in_workers_and_when_trusted(small_corpus, hmm, tmp_path):
    (tmp_path / "most.txt").write_text("2")
    (tmp_path / "rare.txt").write_text("")
    (tmp_path / "mine.py").write_text(
        "from pathlib import Path\nhere = Path(__file__).parent\n"
        "max_arguments = int((here / 'most.txt').read_text())\n"
        "def _seldom():\n    return (here / 'rare.txt').read_text()"
    )
    model = ModelFile.find(tmp_path / "mine.py")
    assert [path.name for path in model.files] == ["most.txt", "rare.txt"]
    assert pickle.loads(pickle.dumps(model)).pieces("learner") == {"max_arguments": 2}
    train(small_corpus, tmp_path / "run", hmm=hmm, model=model, condition="full", runs=2, jobs=2)
    assert load_run(tmp_path / "run", True).assumptions.model.pieces("learner") == {"max_arguments": 2}

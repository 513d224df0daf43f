"""A model made from live functions is the file that it writes, or says why it cannot be one."""

import collections
import functools
import importlib
import json
import math
import pickle
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import scipy.special
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.train import train
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.constraints import agent_first, no_repeated_core_role, no_role_twice
from lsrl_ppl.models.notebook import Model

SCALE = 0.5
# These have the names of pieces, and must not become pieces.
states, feedback = 7, "none"


def role_prior(weights: Unknown) -> torch.Tensor:  # noqa: F821
    return pyro.sample("w", dist.Normal(weights.full(0.0, {}), SCALE).to_event(2))


def nearby(reading, reach, cost=1.0):
    far = (reading.arguments[0].position - reading.predicate.position).abs() > reach
    pyro.factor("far", -cost * far)


def even(n):
    return n == 0 or odd(n - 1)


def odd(n):
    return n != 0 and even(n - 1)


def doubled(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return 2 * function(*arguments, **keywords)

    return wrapper


@doubled
def decorated(n, *, more=SCALE):
    return n + more


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def returning(value):
    return lambda n: value


def shadowing(even):
    def odd(n):
        return even(n)

    return odd


def written(function):
    """The function as another process would get it from the saved file."""
    pieces = ModelFile("saved", Model(candidate=function).source).pieces("learner")
    assert list(pieces) == ["candidate"]
    return pieces["candidate"]


def weights(run):
    return run.outcomes[0].trained.parameters.w


@pytest.mark.parametrize(
    "function",
    [
        *(even, decorated, fibonacci, math.sqrt, shadowing(odd), functools.partial(decorated, more=3)),
        *(lambda n: n + 1, lambda n: n + 2, (lambda k: lambda n: n * k)(3), lambda n, k=SCALE: n * k),
        lambda n: (states, feedback, [SCALE * k for k in range(n)], scipy.special.comb(n, 2)),
        torch.no_grad()(even),
    ],
)
def test_a_written_function_gives_the_same_values(function):
    again = written(function)
    assert [again(n) for n in range(5)] == [function(n) for n in range(5)]
    assert getattr(again, "__name__", None) == getattr(function, "__name__", None)


@pytest.mark.parametrize(
    "value",
    [
        {"a": [1, (2.5,), None], ("b", 1): {-math.inf}, "c": frozenset("x"), "\n'": b"\0"},
        *(torch.tensor([[0.1, math.nan]]), torch.zeros(0, 3), torch.tensor(True), torch.float16),
        *(np.float32(0.1), np.arange(4).reshape(2, 2), np.array(["dog"]), range(3)),
        *(Path("a/b"), re.compile("a+", re.I), collections.Counter("aab"), dist.Normal(0.0, 2.0)),
        collections.defaultdict(list, a=[1]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_captured_value_is_written_exactly(value):
    again = written(returning(value))(0)
    assert type(again) is type(value) and repr(again) == repr(value)


def test_a_mistyped_piece_or_missing_name_is_refused():
    with pytest.raises(LsrlError, match="Did you mean 'role_prior'.*standing"):
        Model(roll_prior=role_prior)
    with pytest.raises(LsrlError, match="uses `later`"):
        Model(candidate=lambda token: later)  # noqa: F821


def test_values_are_those_of_the_moment_it_was_made(monkeypatch):
    before = Model(role_prior=role_prior, name="tight")
    assert repr(before) == "Model(name='tight', role_prior=...)"
    assert before == Model(role_prior=role_prior, name="tight") == pickle.loads(pickle.dumps(before))
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    assert "SCALE = 0.5" in before.source and before.digest != Model(role_prior=role_prior).digest


def test_it_trains_like_a_file_and_labels_in_another_process(small_corpus, hmm, tmp_path):
    standing = [agent_first(2.0), no_role_twice(["A2"]), no_repeated_core_role]
    model = Model(standing=[*standing, functools.partial(nearby, reach=2)], role_prior=role_prior)
    typed = f"""
import pyro
from lsrl_ppl.models.learner.constraints import agent_first, no_repeated_core_role, no_role_twice
def nearby(reading):
    pyro.factor("far", -1.0 * ((reading.arguments[0].position - reading.predicate.position).abs() > 2))
standing = [agent_first(2.0), no_role_twice(["A2"]), no_repeated_core_role, nearby]
def role_prior(weights):
    return pyro.sample("w", pyro.distributions.Normal(weights.full(0.0, {{}}), {SCALE}).to_event(2))
"""
    outputs = []
    for name, given in (("live", model), ("file", ModelFile("mine.py", typed))):
        run = train(small_corpus, tmp_path / name, hmm=hmm, model=given)
        command = [Path(sys.executable).with_name("lsrl"), "label", name, "--trust-model"]
        labelled = subprocess.check_output(command, input=b"Adam krads the dog.", cwd=tmp_path)
        outputs.append((weights(run).tolist(), labelled))
    assert outputs[0] == outputs[1] and b"krads" in outputs[0][1]
    assert not np.array_equal(weights(run), weights(train(small_corpus, hmm=hmm)))


def test_a_users_module_is_copied_in_and_an_edited_one_is_noticed(tmp_path, monkeypatch):
    file = tmp_path / "my_helpers.py"
    file.write_text("STEP = 2\ndef add(n):\n    return n + STEP\n")
    monkeypatch.syspath_prepend(tmp_path)
    helpers = importlib.import_module("my_helpers")
    monkeypatch.delitem(sys.modules, "my_helpers")
    model = Model(candidate=lambda n: helpers.add(n) * helpers.STEP)
    file.write_text("STEP = 2\ndef add(n):\n    return n  - STEP\n")
    assert model.pieces("learner")["candidate"](1) == 6 and model.files == ()
    with pytest.raises(LsrlError, match="my_helpers.py has changed since `add` was defined"):
        _ = Model(candidate=helpers.add).source


class Costs:
    scale = 1.0


def without_source():
    scope = {"pyro": pyro, "dist": dist, "scale": [SCALE]}
    exec("f = lambda w: pyro.sample('w', dist.Normal(w.full(0.0, {}), scale[0]).to_event(2))", scope)
    return scope["f"], lambda: scope["scale"].insert(0, 9.0)


def with_an_object():
    costs = Costs()
    costs.scale, costs.lock = SCALE, threading.Lock()
    return (
        lambda w: pyro.sample("w", dist.Normal(w.full(0.0, {}), costs.scale).to_event(2)),
        lambda: setattr(costs, "scale", 9.0),
    )


@pytest.mark.parametrize(("make", "cause"), [(without_source, "kept no source"), (with_an_object, "Costs")])
def test_what_cannot_be_written_trains_but_is_never_saved(small_corpus, hmm, tmp_path, make, cause):
    prior, change = make()
    model = Model(role_prior=prior)
    change()
    expected = train(small_corpus, hmm=hmm, model=Model(role_prior=role_prior))
    assert np.array_equal(weights(train(small_corpus, hmm=hmm, model=model)), weights(expected))
    with pytest.raises(LsrlError, match=f"cannot be saved.*`role_prior`.*{cause}"):
        train(tmp_path / "never read", tmp_path / "run", hmm=hmm, model=model)
    assert list(tmp_path.iterdir()) == []


def test_an_hmm_is_saved_with_its_pieces(small_corpus, tmp_path):
    def transition_prior(states):
        return pyro.sample("transition", dist.Dirichlet(SCALE + torch.eye(states)).to_event(1))

    pieces = {"states": {"punctuation": 2, "function": 8, "content": 8}, "transition_prior": transition_prior}
    fitted = fit_hmm(small_corpus, tmp_path / "hmm", model=Model(**pieces), passes=2)
    saved = ModelFile(**json.loads((tmp_path / "hmm" / "hmm.json").read_text())["model"])
    assert sum(block.states for block in fitted.layout.blocks) == 18
    assert Model(**pieces, role_prior=role_prior).agrees_with(saved, "transition_prior")
    assert not Model(states=5).agrees_with(saved, "states")


@pytest.mark.parametrize("zero", [0, Costs()], ids=["written", "in memory"])
def test_an_error_shows_the_users_line(small_corpus, hmm, zero):
    def broken(reading):
        # A comment, so that the lines of the written file are not these.
        share = 1 / zero
        pyro.factor("broken", share * reading.count)

    line = broken.__code__.co_firstlineno + 2
    with pytest.raises(
        LsrlError, match=rf"`broken` in test_notebook.py, line {line}: .*\n +share = 1 / zero"
    ):
        train(small_corpus, hmm=hmm, model=Model(standing=[broken]))

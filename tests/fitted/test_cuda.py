"""`--device cuda` against the CPU: on a stand-in everywhere, and on a GPU where there is one."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from fake_cuda import fake_cuda

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.fitted.hmm.result import load_hmm
from lsrl_ppl.inference.hmm import fit
from lsrl_ppl.inference.hmm.svi import Svi
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm import prefixes
from lsrl_ppl.models.hmm.kernel import Parameters, expected_counts, state_marginals
from lsrl_ppl.models.hmm.prefixes import Batch

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="this machine has no CUDA")
# A point estimate, a factor, a fixed table and a class that has no words.
OWN = """
import pyro, torch
states = {"punctuation": 2, "function": 6, "content": 20, "unused": 2}
def initial_prior(states):
    return torch.full((states,), 1 / states)
def transition_prior(states):
    transition = pyro.param("logits", torch.zeros(states, states)).softmax(-1)
    pyro.factor("sticky", 10 * transition.trace())
    return transition
"""


@pytest.fixture(params=["fake", "real"] if torch.cuda.is_available() else ["fake"])
def gpu(request):
    """A context in which the device "cuda" exists."""
    return fake_cuda if request.param == "fake" else nullcontext


@pytest.mark.parametrize(
    ("slip", "allowed"),
    [
        (lambda there: torch.zeros(()).add_(there.sum()), False),
        (lambda there: there + torch.ones(2), False),
        (lambda there: torch.ones(2)[there.long()], False),
        (lambda there: torch.stack([there[0], torch.ones(())]), False),
        (lambda there: (2 * there)[:1].numpy(), False),
        (lambda there: np.asarray(there.double()), False),
        (lambda there: there[torch.tensor([0])] + torch.ones(()), True),
        (lambda there: there.cpu().numpy() + there.sum().item(), True),
        (lambda there: torch.ones(2).to(there) + there.new_ones(2), True),
    ],
)
def test_the_stand_in_has_the_rules_of_a_gpu(gpu, slip, allowed):
    with gpu(), nullcontext() if allowed else pytest.raises((RuntimeError, TypeError), match="cuda|device"):
        with torch.device("cuda"):
            there = torch.ones(2)
        slip(there)


def test_the_kernel_gives_the_cpus_answers(gpu, hmm, monkeypatch):
    monkeypatch.setitem(prefixes.TREE_CELLS, "cuda", 20_000)
    text, weights = hmm.layout.encode(hmm.held_out), torch.linspace(0, 2, len(hmm.held_out))

    def answers(device):
        batch = Batch(text, hmm.layout, device)
        parameters = Parameters.of([tensor.to(device) for tensor in hmm.estimate.mean])
        pointwise, counts = expected_counts(parameters, batch, weights.to(device))
        found = pointwise, *counts, state_marginals(parameters, batch)
        assert {tensor.device.type for tensor in found} == {device} and (device == "cpu" or batch.trees[1:])
        return [tensor.cpu() for tensor in found]

    with gpu():
        there = answers("cuda")
    torch.testing.assert_close(there, answers("cpu"), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "minibatch"),
    [
        ({"method": "em"}, fit.MINIBATCH),
        ({"restarts": 2}, fit.MINIBATCH),
        ({"no_function_words": True}, 200),
        ({"model": "flat"}, fit.MINIBATCH),
        ({"model": "learned-concentration"}, fit.MINIBATCH),
        ({"model": "logistic-normal"}, fit.MINIBATCH),
        ({"model": ModelFile("own.py", OWN)}, fit.MINIBATCH),
    ],
    ids=["em", "vb", "minibatches", "flat", "learned-concentration", "logistic-normal", "own"],
)
def test_a_fit_is_the_cpus_once_saved(gpu, small_corpus, options, minibatch, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "MINIBATCH", minibatch)
    monkeypatch.setattr(Svi.imitate, "__defaults__", (3,))
    monkeypatch.setattr("lsrl_ppl.inference.hmm.svi.GUIDE_DRAWS", 2)
    monkeypatch.setattr("lsrl_ppl.inference.hmm.svi.POSTERIOR_DRAWS", 3)
    here = fit_hmm(small_corpus, passes=2, **options)
    with gpu():
        held = fit_hmm(small_corpus, tmp_path / "hmm", passes=2, device="cuda", **options)
        tags = held.tag(held.held_out)
    saved = load_hmm(tmp_path / "hmm")
    assert saved.settings.device == "cuda" and np.array_equal(saved.tag(saved.held_out), tags)
    assert saved.estimate.draws.keys() == here.estimate.draws.keys()
    # A real GPU has random numbers of its own, from which Normal guides draw.
    if gpu is nullcontext and options.get("model") in ("learned-concentration", "logistic-normal"):
        assert saved.history[-1].perplexity == pytest.approx(here.history[-1].perplexity, rel=0.05)
        return
    assert saved.history[-1].objective == pytest.approx(here.history[-1].objective, rel=1e-5)
    torch.testing.assert_close(list(saved.estimate.mean), list(here.estimate.mean), rtol=1e-3, atol=1e-5)
    assert np.array_equal(tags, here.tag(here.held_out))


def test_the_command_takes_a_numbered_device(gpu, lsrl, corpus_folder):
    with gpu():
        fitting = "hmm", "fit", corpus_folder, "--passes", 2, "--json", "--device"
        assert json.loads(lsrl(*fitting, "cuda:0", "--out", "hmm").stdout)["passes"] == 2
        for slip in ("gpu", "cuda:", "cuda:00", "cpu:0"):
            assert f"unknown device '{slip}'" in lsrl(*fitting, slip, "--out", "other", code=1).stderr
        absent = f"cuda:{torch.cuda.device_count()}"
        assert "no such CUDA device" in lsrl(*fitting, absent, "--out", "other", code=1).stderr
    assert json.loads(lsrl("hmm", "score", "hmm", corpus_folder, "--json").stdout)["many_to_one"] > 0.3


@NEEDS_GPU
def test_the_seed_alone_decides_and_the_gpus_random_numbers_are_left_alone(small_corpus):
    before = torch.cuda.get_rng_state()
    fit_hmm(small_corpus, passes=1)
    options = {"model": "logistic-normal", "passes": 3, "device": "cuda"}
    one = fit_hmm(small_corpus, **options)
    assert torch.equal(torch.cuda.get_rng_state(), before)
    torch.rand(5, device="cuda")
    assert all(
        map(torch.equal, one.estimate.mean, fit_hmm(small_corpus, **options).estimate.mean, strict=True)
    )


@NEEDS_GPU
def test_a_machine_without_a_gpu_tags_alike(corpus, tmp_path):
    words = ("the", "dog", "krads", "Adam", ".")
    fitted = fit_hmm(corpus, tmp_path / "hmm", passes=10, device="cuda")
    script = (
        "import sys, torch, lsrl_ppl; from lsrl_ppl.corpus.text import Text; "
        "assert not torch.cuda.is_available(); "
        "print(lsrl_ppl.load(sys.argv[1]).tag(Text.of([sys.argv[2:]])).tolist())"
    )
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "hmm", *words], env=hidden)
    assert json.loads(printed) == fitted.tag(Text.of([words])).tolist()

"""Fitting, tagging and saving HMMs, on generated speech."""

import json

import numpy as np
import pyro
import pytest
import torch

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm, score_hmm
from lsrl_ppl.experiments.states import describe_states
from lsrl_ppl.fitted.hmm import fit as fitting
from lsrl_ppl.fitted.hmm.result import load_hmm
from lsrl_ppl.fitted.hmm.states import intervals
from lsrl_ppl.inference.hmm import fit
from lsrl_ppl.metrics.clustering import contingency, many_to_one, variation_of_information
from lsrl_ppl.models.files import ModelFile

HEADER = "import pyro, torch\nimport pyro.distributions as dist\n"


def model(source):
    return ModelFile("mine.py", HEADER + source)


def test_clustering_scores_by_hand():
    table = contingency([0, 0, 0, 0, 1, 1, 2, 2], list("nnvvnnvv"))
    assert many_to_one(table) == 0.75
    assert variation_of_information(table) == pytest.approx(1.5)


@pytest.mark.parametrize("method", ["vb", "em"])
def test_both_methods_find_word_classes_with_and_without_the_split(corpus, method):
    for split in (True, False):
        fitted = fit_hmm(corpus, method=method, no_function_words=not split, passes=30)
        assert [block.states for block in fitted.layout.blocks] == ([5, 30, 45] if split else [80])
        assert score_hmm(fitted, corpus).many_to_one > (0.7 if split else 0.55)


def test_states_emit_only_their_own_class_even_for_unseen_words(hmm):
    states = hmm.tag(Text.of([("the", "zibble", "krads", "whilst", "dog", "&", ".")]))
    assert np.searchsorted([5, 35], states, side="right").tolist() == [1, 2, 2, 1, 2, 0, 0]


def test_the_seed_alone_decides_and_global_state_is_left_alone(small_corpus):
    pyro.param("the user's own", torch.ones(1))
    before = torch.get_rng_state()
    one, again, other = (fit_hmm(small_corpus, passes=5, seed=seed) for seed in (1, 1, 2))
    assert torch.equal(one.estimate.mean.transition, again.estimate.mean.transition)
    assert not torch.equal(one.estimate.mean.transition, other.estimate.mean.transition)
    assert list(pyro.get_param_store()) == ["the user's own"] and torch.equal(before, torch.get_rng_state())
    pyro.clear_param_store()


def test_minibatches_reach_the_likelihood_of_whole_passes_in_fewer(corpus, monkeypatch):
    whole = fit_hmm(corpus, passes=8)
    monkeypatch.setattr(fit, "MINIBATCH", 400)
    assert fit_hmm(corpus, passes=8).history[-1].objective > whole.history[-1].objective + 0.2


def test_restarts_keep_the_best_and_resume_to_the_same_result(small_corpus, tmp_path, monkeypatch):
    whole = fit_hmm(small_corpus, passes=12, restarts=3)
    objectives = [restart.history[-1].objective for restart in whole.restarts]
    assert whole.best == np.argmax(objectives) and len(set(objectives)) == 3
    calls, real = [], fitting.fit_svi

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(fitting, "fit_svi", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit_hmm(small_corpus, tmp_path / "hmm", passes=12, restarts=3)
    assert not (tmp_path / "hmm").exists()
    fit_hmm(small_corpus, tmp_path / "hmm", passes=12, restarts=3)
    assert len(calls) == 4
    assert torch.equal(load_hmm(tmp_path / "hmm").estimate.mean.transition, whole.estimate.mean.transition)


def test_a_nan_is_an_error(small_corpus):
    broken = model(
        "def initial_prior(states):\n"
        "    return pyro.sample('x', dist.Dirichlet(torch.full((states,), float('inf'))))"
    )
    with pytest.raises(LsrlError, match="broke down in pass 1"):
        fit_hmm(small_corpus, model=broken, passes=3)


def test_the_posterior_recovers_a_planted_hmm():
    rng = np.random.default_rng(0)
    transition = np.array([[0.1, 0.8, 0.1], [0.1, 0.2, 0.7], [0.6, 0.1, 0.3]])
    emission = np.kron(np.eye(3), [0.6, 0.3, 0.1])
    utterances = []
    for _ in range(1500):
        states = [0]
        for _ in range(7):
            states.append(rng.choice(3, p=transition[states[-1]]))
        utterances.append(["abcdefghi"[rng.choice(9, p=emission[state])] for state in states])
    corpus = Corpus((Transcript("planted", "planted", "", Text.of(utterances)),))
    fitted = fit_hmm(corpus, model=model("states = 3"), restarts=4)
    order = fitted.estimate.mean.emissions[0][:, [1, 4, 7]].argmax(0).numpy()
    np.testing.assert_allclose(
        fitted.estimate.mean.transition.numpy()[order][:, order], transition, atol=0.03
    )
    np.testing.assert_allclose(fitted.estimate.mean.emissions[0].numpy()[order, 1:], emission, atol=0.03)
    bounds = intervals(fitted, 1, np.tile(order, (3, 1)))[order]
    assert ((bounds[..., 0] < transition) & (transition < bounds[..., 1])).sum() >= 7
    assert np.ptp(bounds, axis=-1).max() < 0.05


@pytest.mark.parametrize("name", ["chapter", "flat", "learned-concentration", "logistic-normal"])
def test_each_shipped_prior_fits_and_is_saved(corpus, name, tmp_path):
    fit_hmm(corpus, tmp_path / "hmm", model=name, passes=25)
    fitted = load_hmm(tmp_path / "hmm")
    assert score_hmm(fitted, corpus).many_to_one > 0.55
    assert np.mean([step.objective for step in fitted.history[-5:]]) > fitted.history[0].objective
    busiest = max(describe_states(fitted), key=lambda state: state.share).words[0]
    assert busiest.interval[0] <= busiest.interval[1] <= 1


def test_editing_a_prior_changes_the_fit(small_corpus):
    source = (
        "def emission_prior(block):\n    strength = torch.ones(block.shape)\n    strength[:, 0] = 1e4\n"
        "    return pyro.sample('emission', dist.Dirichlet(strength).to_event(1))"
    )
    assert fit_hmm(small_corpus, model=model(source), passes=2).estimate.mean.emissions[2][:, 0].min() > 0.9


def test_a_factor_on_a_dirichlet_site_is_not_ignored(small_corpus):
    source = (
        "states = 4\ndef transition_prior(states):\n"
        "    moves = pyro.sample('moves', dist.Dirichlet(torch.ones(states, states)).to_event(1))\n"
        "    pyro.factor('sticky', 1e5 * moves.diagonal().log().sum())\n    return moves"
    )
    assert (
        fit_hmm(small_corpus, model=model(source), passes=10).estimate.mean.transition.diagonal().min() > 0.9
    )


def test_a_split_of_the_users_own(small_corpus):
    source = (
        "states = {'punctuation': 2, 'function': 5, 'pronoun': 3, 'content': 9}\n"
        "def word_class(word, usual):\n    return 'pronoun' if word in ('you', 'it') else usual"
    )
    fitted = fit_hmm(small_corpus, model=model(source), passes=2)
    assert fitted.layout.states == 19 and fitted.layout.blocks[2].words[1:] == ("it", "you")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "em", "model": "flat"}, "flat: `initial_prior`, `transition_prior`, `emission_prior`"),
        (
            {"no_function_words": True, "model": model("def word_class(word, usual):\n    return usual")},
            "`word_class`",
        ),
        ({"model": model("states = 9\ndef word_class(word, usual):\n    return usual")}, "`word_class`"),
    ],
)
def test_a_piece_that_the_fit_would_not_use_is_refused(small_corpus, options, message):
    with pytest.raises(LsrlError, match=f"{message} would have no effect"):
        fit_hmm(small_corpus, passes=1, **options)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("states = 10**7", "10,000,000 states; the limit is 1,000"),
        ("states = {'content': 0}", "positive whole number"),
        (
            "def initial_prior(states):\n    return dist.Dirichlet(torch.ones(states))",
            "initial_prior must return probabilities",
        ),
        ("def initial_prior(states):\n    return torch.ones(states)", "not probabilities"),
        (
            "def initial_prior(states):\n"
            "    return torch.eye(states)[pyro.sample('k', dist.Categorical(torch.ones(3)))]",
            "site 'k' is discrete",
        ),
        ("def word_class(word, usual):\n    return 'noun'", "`states` has only"),
        ("max_arguments = 2", "which this command does not use"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_name(small_corpus, source, message):
    with pytest.raises(LsrlError, match=message):
        fit_hmm(small_corpus, model=model(source), passes=1)


def test_function_words_that_match_nothing_are_an_error(small_corpus, tmp_path):
    (tmp_path / "words.txt").write_text("el\nlos\n")
    with pytest.raises(LsrlError, match="no word of the function-word list"):
        fit_hmm(small_corpus, function_words=tmp_path / "words.txt")


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA")
def test_cuda_without_a_gpu_is_a_clear_error(lsrl, corpus_folder):
    assert (
        "no such CUDA device"
        in lsrl("hmm", "fit", corpus_folder, "--out", "hmm", "--device", "cuda", code=1).stderr
    )


def test_the_commands_give_the_contracts_keys(lsrl, corpus_folder):
    fitted = json.loads(
        lsrl("hmm", "fit", corpus_folder, "--out", "hmm", "--passes", 3, "--exclude", "*01", "--json").stdout
    )
    assert (fitted["passes"], fitted["files"]) == (3, 7) and fitted["tokens"] == load_hmm("hmm").tokens
    scored = json.loads(lsrl("hmm", "score", "hmm", corpus_folder, "--json").stdout)
    assert 0 < scored["many_to_one"] < 1 < scored["variation_of_information"]
    assert len(json.loads(lsrl("hmm", "states", "hmm", "--json").stdout)["states"]) == 80

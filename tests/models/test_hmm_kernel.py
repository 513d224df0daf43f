"""The HMM kernel and its optimisers against brute force, Pyro, hmmlearn and textbook VB-EM."""

from itertools import product

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given, settings
from hypothesis import strategies as st
from pyro.infer import TraceEnum_ELBO
from scipy.special import digamma, gammaln
from threadpoolctl import ThreadpoolController

from lsrl_ppl.corpus.text import Text, offsets_of
from lsrl_ppl.inference.hmm.em import Em
from lsrl_ppl.inference.hmm.sites import plan_for
from lsrl_ppl.inference.hmm.svi import Svi
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.models.hmm import kernel, prefixes
from lsrl_ppl.models.hmm.kernel import Parameters, expected_counts, log_likelihood, state_marginals
from lsrl_ppl.models.hmm.layout import Block, Layout
from lsrl_ppl.models.hmm.prefixes import Batch
from lsrl_ppl.models.hmm.program import Hmm
from lsrl_ppl.models.hmm.ragged import RaggedHMM


def toy(seed, sizes=(1, 2, 2), utterances=12, longest=4, dtype=torch.float64):
    rng = np.random.default_rng(seed)
    layout = Layout(
        tuple(Block(f"b{at}", size, (f"{at}a", f"{at}b")) for at, size in enumerate(sizes)), frozenset()
    )
    lengths = rng.integers(1, longest + 1, utterances)
    text = Text(
        layout.words,
        rng.integers(len(layout.words), size=lengths.sum()).astype(np.int32),
        offsets_of(lengths),
    )
    shapes = [(layout.states,), (layout.states, layout.states), *(block.shape for block in layout.blocks)]
    parameters = Parameters.of(
        [torch.tensor(rng.dirichlet(np.ones(shape[-1]), shape[:-1]), dtype=dtype) for shape in shapes]
    )
    return Batch(text, layout), parameters


def utterances_of(batch):
    return np.split(batch.text.ids, batch.text.offsets[1:-1])


def brute_force(parameters, words):
    """The utterance's probability, and each token's posterior over states."""
    emission = torch.block_diag(*parameters.emissions)
    paths = torch.tensor(list(product(range(len(emission)), repeat=len(words))))
    joint = parameters.initial[paths[:, 0]] * parameters.transition[paths[:, :-1], paths[:, 1:]].prod(1)
    joint = joint * emission[paths, torch.from_numpy(words).long()].prod(1)
    visits = torch.nn.functional.one_hot(paths, len(emission))
    return joint.sum(), (joint[:, None, None] * visits).sum(0) / joint.sum()


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([(3,), (1, 2, 2), (2, 1)]), st.booleans())
def test_likelihood_gradient_and_marginals_are_brute_force(seed, sizes, uniform):
    batch, parameters = toy(seed, sizes)
    tensors = [tensor.requires_grad_() for tensor in parameters]
    weights = torch.full((len(batch),), 2.0) if uniform else torch.linspace(-1, 2, len(batch))
    exact = [brute_force(parameters, words) for words in utterances_of(batch)]
    slow = torch.stack([probability for probability, _ in exact]).log()
    fast = RaggedHMM(parameters, len(batch)).log_prob(batch)
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(
        *(torch.autograd.grad((weights * values).sum(), tensors) for values in (fast, slow))
    )
    torch.testing.assert_close(
        state_marginals(parameters, batch), torch.cat([posterior for _, posterior in exact])
    )


def test_many_trees_give_the_counts_of_one(monkeypatch):
    batch, parameters = toy(0, utterances=300, longest=30)
    whole = expected_counts(parameters, batch)
    monkeypatch.setitem(prefixes.TREE_CELLS, "cpu", 400)
    cut = Batch(batch.text, batch.layout)
    assert len(cut.trees) > 10
    pieces = expected_counts(parameters, cut)
    torch.testing.assert_close([pieces[0], *pieces[1]], [whole[0], *whole[1]])
    torch.testing.assert_close(
        state_marginals(parameters, cut).sum(0), torch.cat([c.sum(1) for c in whole[1].emissions])
    )


@pytest.mark.parametrize("sizes", [(5, 30, 45), (100,)])
def test_tall_levels_give_the_counts_of_hmmlearn(sizes):
    """Levels this tall are multiplied in slabs, if they are narrow, and scaled by torch."""
    batch, parameters = toy(5, sizes, utterances=3000, longest=12)
    peer = CategoricalHMM(sum(sizes), n_features=2 * len(sizes), implementation="scaling")
    peer.startprob_, peer.transmat_ = parameters.initial.numpy(), parameters.transition.numpy()
    peer.emissionprob_ = torch.block_diag(*parameters.emissions).numpy()
    expected, total = peer._do_estep(batch.text.ids[:, None], batch.text.lengths)
    pointwise, counts = expected_counts(parameters, Batch(batch.text, batch.layout, share=False))
    assert pointwise.sum().item() == pytest.approx(total, rel=1e-12)
    np.testing.assert_allclose(counts.transition, expected["trans"])
    np.testing.assert_allclose(torch.block_diag(*counts.emissions), expected["obs"])


@pytest.mark.parametrize("cells", [200_000, 2_000_000, 100_000_000], ids=["many trees", "two", "one"])
def test_threads_change_no_bit_and_each_has_blas_to_itself(cells, monkeypatch):
    batch, parameters = toy(6, (5, 30, 45), utterances=3000, longest=20, dtype=torch.float32)
    monkeypatch.setitem(prefixes.TREE_CELLS, "cpu", cells)
    blas, forward, during = ThreadpoolController().select(user_api="blas"), kernel._Sweep.forward, set()

    def threads():
        return {torch.get_num_threads(), *(library["num_threads"] for library in blas.info())}

    monkeypatch.setattr(kernel._Sweep, "forward", lambda *given: during.update(threads()) or forward(*given))
    usual, results = torch.get_num_threads(), []
    try:
        for count in (1, 3):
            torch.set_num_threads(count)
            with blas.limit(limits=count):
                pointwise, counts = expected_counts(parameters, Batch(batch.text, batch.layout))
                assert threads() == {count}
            results.append([pointwise, *counts])
    finally:
        torch.set_num_threads(usual)
    assert during == {1} and all(map(torch.equal, *results, strict=True))


def test_the_observed_site_is_pyros_enumerated_hmm():
    batch, parameters = toy(1)
    emission = torch.block_diag(*parameters.emissions)

    def enumerated(words):
        state = None
        for at in pyro.markov(range(len(words))):
            probabilities = parameters.initial if state is None else parameters.transition[state]
            state = pyro.sample(
                f"state_{at}", dist.Categorical(probabilities), infer={"enumerate": "parallel"}
            )
            pyro.sample(f"word_{at}", dist.Categorical(emission[state]), obs=torch.tensor(words[at]))

    exact = [
        -TraceEnum_ELBO(max_plate_nesting=0).loss(enumerated, lambda _: None, words)
        for words in utterances_of(batch)
    ]
    np.testing.assert_allclose(log_likelihood(parameters, batch), exact, rtol=1e-6)


def test_em_agrees_with_hmmlearn():
    batch, parameters = toy(2, utterances=60, longest=9)
    peer = CategoricalHMM(5, n_iter=4, tol=-np.inf, init_params="", n_features=6, implementation="scaling")
    peer.startprob_, peer.transmat_ = parameters.initial.numpy(), parameters.transition.numpy()
    peer.emissionprob_ = torch.block_diag(*parameters.emissions).numpy()
    peer.fit(batch.text.ids[:, None], batch.text.lengths)
    em = Em(parameters)
    np.testing.assert_allclose([em.step(batch) for _ in range(4)], peer.monitor_.history)
    np.testing.assert_allclose(em.parameters().transition, peer.transmat_, atol=1e-9)
    np.testing.assert_allclose(torch.block_diag(*em.parameters().emissions), peer.emissionprob_, atol=1e-9)


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_em_never_lowers_the_likelihood(seed):
    batch, parameters = toy(seed, utterances=50, longest=8)
    em = Em(parameters)
    course = [em.step(batch) for _ in range(25)]
    assert np.diff(course).min() > -1e-9 and course[-1] > course[0]


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-5), (torch.float32, 2e-3)])
def test_full_batch_svi_with_step_one_is_vb_em(dtype, tolerance):
    batch, start = toy(3, utterances=40, dtype=dtype)
    priors = [0.0001, 0.0001, 0.1, 0.1, 0.1]
    counts = Parameters.of([10 * tensor for tensor in start])
    posterior = [prior + tensor.double().numpy() for prior, tensor in zip(priors, counts, strict=True)]
    with own_state(0):
        svi = Svi(Hmm(), plan_for(Hmm(), batch), counts, len(batch))
        for _ in range(3):
            logs = [
                torch.tensor(digamma(c) - digamma(c.sum(-1, keepdims=True)), requires_grad=True)
                for c in posterior
            ]
            weights = Parameters.of([log.exp() for log in logs])
            total = sum(brute_force(weights, words)[0].log() for words in utterances_of(batch))
            posterior = [
                prior + count.numpy()
                for prior, count in zip(priors, torch.autograd.grad(total, logs), strict=True)
            ]
            assert svi.step(batch, 1.0) == pytest.approx(total.item(), rel=tolerance)
        for mean, concentration in zip(svi.parameters(), posterior, strict=True):
            np.testing.assert_allclose(
                mean, concentration / concentration.sum(-1, keepdims=True), atol=tolerance
            )
        pairs = [
            (torch.tensor(c), torch.full(c.shape, prior).double())
            for c, prior in zip(posterior, priors, strict=True)
        ]
        divergence = sum(
            torch.distributions.kl_divergence(dist.Dirichlet(q), dist.Dirichlet(p)).sum() for q, p in pairs
        )
        assert svi.penalty() == pytest.approx(divergence.item(), rel=tolerance)


@pytest.mark.parametrize("size", [2943, 2944, 20_011, 100_003])
def test_any_size_of_vocabulary_is_planned(size):
    layout = Layout((Block("all", 2, tuple(map(str, range(size)))),), frozenset())
    batch = Batch(Text(layout.words, np.arange(3, dtype=np.int32), np.array([0, 3])), layout)
    assert plan_for(Hmm(), batch).conjugate == {"initial": 0, "transition": 1, "all/emission": 2}


def test_a_minibatch_is_scaled_to_the_corpus():
    batch, start = toy(4, dtype=torch.float32)
    with own_state(0):
        svi = Svi(
            Hmm(), plan_for(Hmm(), batch), Parameters.of([10 * tensor for tensor in start]), 7 * len(batch)
        )
        svi.step(batch, 1.0)
        assert svi.counts["initial"].sum().item() == pytest.approx(7 * len(batch), rel=1e-3)


def test_a_learned_concentration_finds_its_exact_posterior():
    """With one state there is nothing hidden, and the evidence is a Dirichlet-multinomial."""
    rng = np.random.default_rng(0)
    layout = Layout((Block("all", 1, tuple(map(str, range(400)))),), frozenset())
    ids = rng.choice(400, 4000, p=rng.dirichlet(np.full(400, 0.3))).astype(np.int32)
    batch = Batch(Text(layout.words, ids, np.arange(0, 4001, 4)), layout)

    def emission_prior(block):
        concentration = pyro.sample("concentration", dist.LogNormal(0.0, 3.0))
        return pyro.sample("emission", dist.Dirichlet(concentration.expand(block.shape)).to_event(1))

    grid, counts = np.geomspace(0.05, 2, 300), np.bincount(ids, minlength=400)
    evidence = (
        gammaln(400 * grid)
        - gammaln(400 * grid + 4000)
        + (gammaln(grid[:, None] + counts) - gammaln(grid[:, None])).sum(1)
    )
    program = Hmm(emission_prior=emission_prior)
    with own_state(0):
        svi = Svi(
            program,
            plan_for(program, batch),
            Parameters.of([torch.ones(1), torch.ones(1, 1), torch.ones(1, 400)]),
            len(batch),
        )
        for step in range(300):
            svi.step(batch, 1 - step / 300)
        assert svi.estimate().draws["all/concentration"].mean().item() == pytest.approx(
            grid[evidence.argmax()], rel=0.1
        )

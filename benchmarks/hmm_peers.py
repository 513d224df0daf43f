"""The peers' time for one pass of expected counts, from a sample, each at its best settings."""

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro.infer import TraceEnum_ELBO
from pyro.ops.indexing import Vindex
from timing import fastest

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.models.hmm.kernel import Parameters, expected_counts, floored, log_likelihood
from lsrl_ppl.models.hmm.prefixes import Batch

# Utterances of one length need no padding, which is the batched peers' best case. This is the mean length.
LENGTH = 8


def hmmlearn_seconds(parameters: Parameters, whole: Batch) -> float:
    from hmmlearn.hmm import CategoricalHMM

    sample = Batch(whole.text.take(np.arange(0, len(whole), len(whole) // 12_000)), whole.layout)
    peer = CategoricalHMM(whole.layout.states, n_features=len(whole.layout.words), implementation="scaling")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (
        tensor.double().numpy() for tensor in _dense(parameters)
    )
    found = []
    seconds = fastest(lambda: found.append(peer._do_estep(sample.text.ids[:, None], sample.text.lengths)), 2)
    ours, counts = expected_counts(parameters, sample)
    np.testing.assert_allclose(found[0][1], ours.sum(), rtol=1e-5)
    np.testing.assert_allclose(found[0][0]["trans"], counts.transition, rtol=1e-3, atol=1e-2)
    return seconds * len(whole.text.ids) / len(sample.text.ids)


def dynamax_seconds(parameters: Parameters, whole: Batch) -> float:
    """The smoother alone, with summed transition counts. Gathering emission counts is not charged to it."""
    import jax
    from dynamax.hidden_markov_model import hmm_smoother

    initial, transition, emission = (jax.numpy.asarray(tensor.numpy()) for tensor in _dense(parameters))
    log_emission = jax.numpy.log(emission).T

    @jax.jit
    def smooth(words: jax.Array) -> tuple[jax.Array, ...]:
        found = jax.vmap(lambda one: hmm_smoother(initial, transition, log_emission[one]))(words)
        return found.marginal_loglik, found.smoothed_probs, found.trans_probs.sum(0)

    sample = _one_length(whole, 8192)
    words, times = sample.ids.reshape(-1, LENGTH), []
    for size in (16, 64, 256, 1024, 4096):
        batches = [
            jax.numpy.asarray(words[start : start + size]) for start in range(0, len(words) - size + 1, size)
        ]
        ours = log_likelihood(parameters, Batch(sample.take(np.arange(size)), whole.layout))
        np.testing.assert_allclose(smooth(batches[0])[0], ours, rtol=1e-3)
        seconds = fastest(lambda batches=batches: jax.block_until_ready([smooth(batch) for batch in batches]))
        times.append(seconds / (len(batches) * size * LENGTH))
    return min(times) * len(whole.text.ids)


def pyro_seconds(parameters: Parameters, whole: Batch) -> float:
    """`TraceEnum_ELBO` with its gradient. Emissions are gathered first, which spares Pyro the vocabulary."""
    initial, transition, emission = (floored(tensor).log().requires_grad_() for tensor in _dense(parameters))

    def model(words: torch.Tensor) -> None:
        emitted, rows, state = emission.T[words], torch.arange(len(words)), None
        with pyro.plate("utterances", len(words)):
            for at in pyro.markov(range(LENGTH)):
                moves = dist.Categorical(
                    logits=initial if state is None else transition[state], validate_args=False
                )
                state = pyro.sample(f"state_{at}", moves, infer={"enumerate": "parallel"})
                pyro.factor(f"word_{at}", Vindex(emitted[:, at])[rows, state])

    elbo, times = TraceEnum_ELBO(max_plate_nesting=1), []
    for size in (64, 256, 1024):
        sample = _one_length(whole, size)
        words = torch.from_numpy(sample.ids).long().view(-1, LENGTH)
        ours = log_likelihood(parameters, Batch(sample, whole.layout)).sum()
        np.testing.assert_allclose(-elbo.loss(model, lambda _: None, words), ours, rtol=1e-3)
        seconds = fastest(
            lambda words=words: elbo.differentiable_loss(model, lambda _: None, words).backward()
        )
        times.append(seconds / words.numel())
    return min(times) * len(whole.text.ids)


def products_seconds(whole: Batch) -> float:
    """The three dense products that a token costs in plain forward-backward, at their best block size."""
    states, times = whole.layout.states, []
    matrix, total = torch.rand(states, states), torch.zeros(states, states)
    for size in (512, 2048, 8192):
        left, right = torch.rand(2, size, states)

        def products(left: torch.Tensor = left, right: torch.Tensor = right) -> None:
            for _ in range(50):
                torch.mm(left, matrix, out=right)
                torch.mm(left, matrix, out=right)
                total.addmm_(left.T, right)

        times.append(fastest(products) / (50 * size))
    return min(times) * len(whole.text.ids)


def _dense(parameters: Parameters) -> tuple[torch.Tensor, ...]:
    return (
        floored(parameters.initial),
        floored(parameters.transition),
        torch.block_diag(*map(floored, parameters.emissions)),
    )


def _one_length(whole: Batch, size: int) -> Text:
    return whole.text.take(np.flatnonzero(whole.text.lengths == LENGTH)[:size])

"""NUTS on Adam beside NumPyro's on the same merged arrays, and `diagnose` beside `train`."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from timing import LSRL, Row, fastest, fitted_hmm, process

import lsrl_ppl as lsrl
from lsrl_ppl.corpus.text import owners_of
from lsrl_ppl.defaults import CHAINS, DRAWS
from lsrl_ppl.fitted.run.posterior.sampled import Sampled
from lsrl_ppl.fitted.run.posterior.whole import SamplerSettings, abstract_nuts
from lsrl_ppl.inference.learner.charts import find_mode
from lsrl_ppl.inference.learner.merged import RoleLikelihood

MARGINAL = ("--learner", "marginal", "--condition", "superset-hmm-soft")
SEEDS = range(3)


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    adam, hmm = data / "babysrl" / "Adam", fitted_hmm(data, scratch)
    yield from nuts(lsrl.train(adam, hmm=hmm, learner="marginal", condition="superset-hmm-soft"))
    run, report = (("--out", scratch / name, "--overwrite") for name in ("run", "report"))
    for name, options in (("perceptron", ()), ("marginal", MARGINAL), ("event", ("--structure", "events"))):
        train = fastest(partial(process, LSRL, "train", adam, "--hmm", hmm, *options, "--runs", 20, *run), 2)
        diagnose = partial(process, LSRL, "diagnose", scratch / "run", *report)
        diagnose("--chains", 2, "--draws", 20, "--svi-steps", 10)
        seconds = fastest(diagnose, 1)
        yield (
            f"`lsrl diagnose` on the {name} learner",
            f"{seconds / train:.1f}x `train --runs 20` ({seconds:.0f} s against {train:.1f} s)",
        )


def nuts(run: Any) -> Iterator[Row]:
    """We are charged for merging and for finding the modes. NumPyro is given both, and its compiling."""
    training_set, rates = run.training_set(), []
    abstract_nuts(training_set, SamplerSettings(2, 20))
    for seed in SEEDS:
        start = time.perf_counter()
        ours = abstract_nuts(training_set, SamplerSettings(seed=seed))
        assert ours is not None
        seconds = time.perf_counter() - start
        rates.append(_least_ess(ours.chains.w) / seconds)
    rate = float(np.median(rates))
    yield f"NUTS on {ours.prior.mean.size} weights", f"{rate:.0f} effective draws a second ({seconds:.1f} s)"
    for name, peer in _numpyro(ours):
        yield f"... against NumPyro, {name}", f"{rate / peer:.1f}x ({peer:.1f} a second)"


def _numpyro(ours: Sampled) -> Iterator[tuple[str, float]]:
    import numpyro

    numpyro.set_host_device_count(CHAINS)
    import jax
    from numpyro.infer import MCMC, NUTS

    assert isinstance(ours.likelihood, RoleLikelihood)
    log_likelihood, prior = _in_jax(ours.likelihood), ours.prior
    mode = find_mode(ours.likelihood, prior, ours.chains.w[0, 0]).astype(np.float32)
    values, gradient = ours.likelihood.evaluate(mode.astype(float))
    np.testing.assert_allclose(log_likelihood(mode), values.sum(), rtol=1e-4)
    np.testing.assert_allclose(jax.grad(log_likelihood)(mode), gradient, atol=0.05)

    def potential(flat: jax.Array) -> jax.Array:
        w = flat.reshape(mode.shape)
        return ((w - prior.mean) ** 2 / prior.variance).sum() / 2 - log_likelihood(w)

    curved = {"inverse_mass_matrix": np.linalg.inv(jax.hessian(potential)(mode.ravel()))}
    settings: dict[str, tuple[dict[str, Any], int]] = {
        "with its own adaptation": ({}, 150),
        "given the mode's curvature too": (curved | {"dense_mass": True, "adapt_mass_matrix": False}, 40),
    }
    for name, (options, warm_up) in settings.items():
        kernel = NUTS(potential_fn=potential, step_size=0.3, **options)
        chain = MCMC(kernel, num_warmup=warm_up, num_samples=DRAWS, progress_bar=False)

        def sample(key: jax.Array, chain: Any = chain) -> jax.Array:
            chain.run(key, init_params=jax.numpy.asarray(mode.ravel()))
            return chain.get_samples()

        keys = jax.random.split(jax.random.key(0), CHAINS)
        compiled = jax.pmap(sample).lower(keys).compile()
        start = time.perf_counter()
        w = np.asarray(compiled(keys)).reshape(CHAINS, DRAWS, *mode.shape)
        seconds = time.perf_counter() - start
        # Its chains stay in one mode, so the answers are compared where all modes agree.
        first = ours.features.index("noun_pattern=1 of 2")
        odds, theirs = (
            ours.agent_odds("noun_pattern=1 of 2"),
            w[:, :, first, ours.roles.agent_and_patient] @ [1, -1],
        )
        np.testing.assert_allclose(
            [theirs.mean(), theirs.std()], [odds.mean(), odds.std()], atol=odds.std() / 2
        )
        yield name, _least_ess(w) / seconds


def _in_jax(likelihood: RoleLikelihood) -> Callable[[Any], Any]:
    """The stock model has no standing factor on roles, so log Z(standing) is in the offsets."""
    import jax

    sums = likelihood.feedback
    sentence = owners_of(np.diff(sums.start).astype(int))

    def log_likelihood(w: jax.Array) -> jax.Array:
        chances = jax.numpy.append(jax.nn.softmax(likelihood.part_features @ w), 1)
        first, second, third, fourth = (chances[column] for column in likelihood.products.T)
        weights = sums.coefficient * (first * second * third * fourth)[sums.term]
        totals = jax.ops.segment_sum(weights, sentence, len(sums.offset), indices_are_sorted=True)
        return jax.numpy.log(totals).sum() + sums.offset.sum()

    return log_likelihood


def _least_ess(w: np.ndarray) -> float:
    import arviz

    return float(arviz.ess(xr.Dataset({"w": (("chain", "draw", "feature", "role"), w)}))["w"].min())

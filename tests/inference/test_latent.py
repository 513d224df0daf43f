"""Any prior on the weights: the fast likelihood's gradients, the stand-in Normals, and the posteriors."""

from dataclasses import replace

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from scipy.special import logsumexp

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.latent.langevin import langevin_draws
from lsrl_ppl.inference.latent.laplace import Laplace
from lsrl_ppl.inference.latent.likelihood import CorpusLikelihood, Tilts
from lsrl_ppl.inference.latent.normal import StandIn
from lsrl_ppl.inference.latent.nuts import sample_functions
from lsrl_ppl.inference.latent.priors import Priors
from lsrl_ppl.inference.latent.solver import solve
from lsrl_ppl.inference.latent.standard import StandardGuide
from lsrl_ppl.inference.latent.svi import Guide, fit_guide
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import CHECK_SEED

SIZE = 40
RNG = np.random.default_rng(0)
# A linear regression stands in for the scenes, since its posterior is known. Its columns are correlated.
X = (RNG.normal(size=(80, SIZE)) + RNG.normal(size=(80, 1))) / 2
Y = X @ RNG.normal(0, 0.8, SIZE) + RNG.normal(size=80)


def regression(_, u, w, into, some=slice(None)):
    gap = Y[some] - X[some] @ w[:, 0]
    into[1][:, 0] += X[some].T @ gap
    return -(gap**2) / 2


LIKELIHOOD = CorpusLikelihood(Tilts(None), regression)


def priors_of(role_prior):
    # As in training. A site's median is found by sampling, and would else vary with the tests before.
    with own_state(CHECK_SEED):
        return Priors(lambda: (pyro.sample("u", dist.Normal(torch.zeros(2), 1.0).to_event(1)), role_prior()))


def normal(scale=1.0, mean=0.0):
    return pyro.sample("w", dist.Normal(mean + torch.zeros(SIZE, 1), scale).to_event(2))


def learned():
    return normal(pyro.sample("scale", dist.LogNormal(-1.0, 1.0)))


def difference(values):
    return values.w[0, 0] - values.w[1, 0]


def fitted(role_prior, steps=200):
    priors = priors_of(role_prior)
    return priors, fit_guide(priors, LIKELIHOOD, priors.start, steps, 0)


def exact_difference(scale):
    covariance, contrast = np.linalg.inv(X.T @ X + np.eye(SIZE) / scale**2), np.eye(SIZE)[0] - np.eye(SIZE)[1]
    return contrast @ covariance @ X.T @ Y, (contrast @ covariance @ contrast) ** 0.5


def exact_log_scale():
    grid = np.linspace(-3, 2, 200)
    evidence = [
        dist.MultivariateNormal(torch.zeros(80).double(), torch.tensor(np.eye(80) + np.exp(2 * at) * X @ X.T))
        .log_prob(torch.tensor(Y))
        .item()
        for at in grid
    ]
    chance = np.array(evidence) - (grid + 1) ** 2 / 2
    chance = np.exp(chance - logsumexp(chance))
    return chance @ grid, (chance @ (grid - chance @ grid) ** 2) ** 0.5


def test_laplace_includes_the_other_weights_uncertainty():
    priors, guide = fitted(normal)
    mean, sd, is_settled = Laplace(priors, LIKELIHOOD, guide, 80).marginal(difference)
    assert is_settled and (mean, sd) == pytest.approx(exact_difference(1.0), abs=0.02)
    assert guide.scale["w/standard"][:2].norm() < 0.75 * sd


def test_laplace_finds_a_learned_scale():
    priors, guide = fitted(learned)
    mean, sd, _ = Laplace(priors, LIKELIHOOD, guide, 80).marginal(lambda values: values.named["scale"].log())
    true_mean, true_sd = exact_log_scale()
    assert abs(mean - true_mean) < true_sd < sd < 2 * true_sd


def test_nuts_samples_the_whole_program(monkeypatch):
    monkeypatch.setattr("lsrl_ppl.inference.latent.nuts.WARM_UP", 20)
    priors, guide = fitted(normal, 60)
    draws = sample_functions(priors, LIKELIHOOD, guide, {"gap": difference}, (1, 100), 0).values["gap"]
    assert (draws.mean(), draws.std()) == pytest.approx(exact_difference(1.0), abs=0.15)


def test_langevin_matches_the_exact_posterior_of_a_weight_and_of_a_learned_scale():
    def sampled(role_prior, function):
        priors, guide = fitted(role_prior, 60)
        draws = langevin_draws(priors, LIKELIHOOD, guide, {"it": function}, (2, 2000), 0)
        assert draws.divergences < 10
        return draws.values["it"].mean(), draws.values["it"].std()

    # A scale has few effective draws.
    for (mean, sd), (true_mean, true_sd), widest in (
        (sampled(normal, difference), exact_difference(1.0), 1.3),
        (sampled(learned, lambda values: values.named["scale"].log()), exact_log_scale(), 1.8),
    ):
        assert abs(mean - true_mean) < 0.5 * true_sd and 0.75 * true_sd < sd < widest * true_sd


def test_langevin_shortens_steps_that_run_away(monkeypatch):
    monkeypatch.setattr("lsrl_ppl.inference.latent.langevin.TURN", 2.6)
    monkeypatch.setattr("lsrl_ppl.inference.latent.langevin.LONGEST_STEP", 9)
    priors, guide = fitted(normal, 60)
    draws = langevin_draws(priors, LIKELIHOOD, guide, {"it": difference}, (1, 300), 0).values["it"]
    assert abs(draws.mean() - exact_difference(1.0)[0]) < exact_difference(1.0)[1]


def test_the_solver_keeps_the_priors_curvature_where_the_likelihood_is_convex():
    precision, curvature = torch.tensor([1.0, 2.0, 0.5]), torch.tensor([3.0, -2.5, 1.5])
    solved = solve(lambda vector: (precision + curvature) * vector, precision, torch.ones(3))
    assert solved.is_settled and solved.variance == pytest.approx(1 / 4 + 1 / 2 + 1 / 2, rel=1e-3)


def test_a_few_sentences_that_overflow_are_survived_and_many_are_not():
    def overflowing(count):
        def kernel(*arguments):
            values = regression(*arguments)
            values[:count] = np.nan
            return values

        priors = priors_of(normal)
        return fit_guide(priors, CorpusLikelihood(Tilts(None), kernel), priors.start, 3, 0)

    assert np.isfinite(overflowing(2).elbo).all()
    with pytest.raises(LsrlError, match="SVI overflowed"):
        overflowing(20)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("shape", [(), (7,), (5, 3)])
def test_the_fused_guide_has_the_gradients_of_pyros_normal(shape, dtype):
    with own_state(0):
        start, pull, shift, log_scale = torch.randn(4, *shape, dtype=dtype)
        given = shift.requires_grad_(), log_scale.requires_grad_()
        unit = torch.rand(shape) if len(shape) > 1 else torch.tensor(0.5)
        draw, divergence = StandardGuide(start, unit).draw(*given)
    guide = dist.Normal(start + unit * shift, log_scale.exp())
    same = guide.loc + guide.scale * ((draw - guide.loc) / guide.scale).detach()
    exact = torch.distributions.kl_divergence(guide, dist.Normal(0.0, 1.0)).sum()
    assert divergence.item() == pytest.approx(exact.item(), rel=1e-5)
    torch.testing.assert_close(
        torch.autograd.grad((pull * draw).sum() - 3 * divergence, given),
        torch.autograd.grad((pull * same).sum() - 3 * exact, given),
    )


def test_the_fused_guides_noise_is_new_for_each_number_at_each_step():
    with own_state(0):
        guide, zeros = StandardGuide(torch.ones(3), torch.ones(())), torch.zeros(3)
        draws = np.array([guide.draw(zeros, zeros + np.log(2))[0].numpy() for _ in range(3000)])
    assert draws.mean(0) == pytest.approx(1, abs=0.15)
    assert np.cov(np.hstack([draws[1:], draws[:-1]]).T) == pytest.approx(4 * np.eye(6), abs=0.4)


def test_svi_fits_a_parameter():
    _, guide = fitted(
        lambda: normal(pyro.param("scale", torch.tensor(0.05), constraint=dist.constraints.positive))
    )
    assert 0.3 < guide.parameters["scale"] < 1.1


def test_the_stand_in_is_exact_for_normals_given_their_shared_sites():
    def pooled():
        mean, scale = pyro.sample("mean", dist.Normal(0.0, 1.0)), pyro.sample("scale", dist.HalfNormal(1.0))
        with pyro.plate("features", SIZE):
            return (mean + scale * pyro.sample("z", dist.Normal(0.0, 1.0)))[:, None]

    priors, guide = fitted(pooled, 60)
    named, stand_in = guide.median(priors).named, StandIn.of(priors, guide)
    assert stand_in.shared == {"mean/standard", "scale"}
    np.testing.assert_allclose(stand_in.w.mean, float(named["mean"]), atol=1e-5)
    np.testing.assert_allclose(stand_in.w.variance, float(named["scale"]) ** 2, rtol=1e-3)


def test_a_heavy_tail_lets_large_weights_move_further():
    priors, guide = fitted(lambda: pyro.sample("w", dist.Laplace(torch.zeros(SIZE, 1), 0.5).to_event(2)))
    sizes, variances = guide.median(priors).w.abs().ravel(), StandIn.of(priors, guide).w.variance.ravel()
    assert np.corrcoef(sizes, variances)[0, 1] > 0.9


def test_a_factor_on_the_weights_reaches_the_stand_in():
    def penalised():
        w = normal()
        pyro.factor("pull", -1.5 * ((w - 2) ** 2).sum())
        return w

    priors = priors_of(penalised)
    stand_in = StandIn.of(priors, replace(Guide.unfitted(priors)))
    np.testing.assert_allclose(
        [stand_in.w.mean, stand_in.w.variance], [[[1.5]] * SIZE, [[0.25]] * SIZE], atol=1e-3
    )


@pytest.mark.parametrize(
    ("role_prior", "message"),
    [
        (lambda: normal(1 + pyro.sample("on", dist.Bernoulli(0.5))), "'on' is discrete"),
        (lambda: [pyro.sample("idle", dist.Gamma(1.0, 1.0)), normal()][1], "'idle' would have no effect"),
        (lambda: [pyro.param("idle", torch.ones(())), normal()][1], "'idle' would have no effect"),
        (lambda: learned() + torch.randn(1), "random numbers"),
        (lambda: learned()[:3], "must return a tensor of weights.shape"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_name(role_prior, message):
    with pytest.raises(LsrlError, match=message):
        priors_of(role_prior).check(2, SIZE)

"""The Hamiltonian moves and the chains around them, on posteriors that are known exactly."""

import numpy as np
import pytest
import torch
from scipy import stats

from lsrl_ppl.inference.learner.charts import find_mode
from lsrl_ppl.inference.learner.nuts import sample_chains, sample_one_mode
from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.learner.trajectory import Point, nuts_step, quarter_turn
from lsrl_ppl.inference.weights import Prior

COUNTS = np.array([[0.0, 1.0, 4.0]])
PRIOR = Prior(np.zeros((1, 3)), np.full((1, 3), 4.0))


class Counts(Likelihood):
    """Poisson counts, whose log rates have skewed posteriors. Its stand-in is `tilt` too steep."""

    features, at_once = np.arange(1), 2

    def __init__(self, tilt=0.0, own=0.0):
        self.tilt, self.own = tilt, own

    def evaluate(self, w):
        counts = COUNTS + self.own
        return (counts * w - np.exp(w)).ravel(), counts - np.exp(w)

    def pruned(self, draws):
        return Counts(own=self.tilt)


def assert_exact(w):
    grid = np.linspace(-10, 5, 3000)[:, None]
    below = np.exp(COUNTS * grid - np.exp(grid) - grid**2 / 8).cumsum(0)
    for own, draws in zip(below.T, w.reshape(-1, 3).T, strict=True):
        assert stats.kstest(np.interp(draws, grid[:, 0], own / own[-1]), "uniform").statistic < 0.05


@pytest.mark.parametrize("move", [nuts_step, quarter_turn])
def test_a_move_leaves_a_skewed_distribution_as_it_is(move):
    # Steps this long make large errors, which only the weighing of states can put right.
    rng = np.random.default_rng(0)
    starts = np.log(rng.gamma(1.5, size=(3000, 2)))

    def potential(z):
        return (np.exp(z) - 1.5 * z).sum(1), np.exp(z) - 1.5

    moves = [move(potential, Point.of(potential, z), 1.1, rng) for z in np.split(starts, 300)]
    ends = np.concatenate([each.end.position for each in moves])
    assert 0.3 < np.mean([each.acceptance for each in moves]) < 0.9 and (ends != starts).mean() > 0.4
    assert stats.kstest(np.exp(ends).ravel(), stats.gamma(1.5).cdf).pvalue > 0.01


@pytest.mark.parametrize("move", [nuts_step, quarter_turn])
def test_a_cliff_is_a_divergence_and_is_not_crossed(move):
    rng = np.random.default_rng(0)

    def potential(z):
        return np.where(z < 0.3, z**2 / 2, np.nan)[:, 0], z

    moved = move(potential, Point.of(potential, np.zeros((50, 1))), 0.5, rng)
    assert 5 < moved.diverged.sum() < 50
    assert moved.end.position.max() < 0.3 and moved.end.position.min() < -0.3


def test_nuts_stops_where_a_trajectory_turns_back():
    # In many dimensions a standard Normal turns back after half a circle, and 7 steps of 0.5 pass that.
    rng, taken = np.random.default_rng(0), []

    def potential(z):
        taken.append(z)
        return (z**2).sum(1) / 2, z

    nuts_step(potential, Point.of(potential, rng.normal(size=(4, 2000))), 0.5, rng)
    assert len(taken) == 1 + 7


@pytest.mark.parametrize("tilt", [0.3, 9.0])
def test_the_draws_are_exact_however_poor_the_stand_in(tilt):
    assert_exact(sample_chains(Counts(tilt), PRIOR, PRIOR.mean, 3, 1000, 0).w)


def test_one_mode_is_sampled_exactly_and_alike_on_any_number_of_threads():
    mode, usual = find_mode(Counts(), PRIOR, PRIOR.mean), torch.get_num_threads()
    found = sample_one_mode(Counts(), PRIOR, mode, 2, 1500, 0)
    assert_exact(found.w)
    np.testing.assert_allclose(found.pointwise, (COUNTS * found.w - np.exp(found.w))[:, :, 0], atol=1e-4)
    torch.set_num_threads(1 if usual > 1 else 2)
    try:
        assert np.array_equal(sample_one_mode(Counts(), PRIOR, mode, 2, 60, 0).w, found.w[:, :60])
    finally:
        torch.set_num_threads(usual)

"""Intervals on simulated scores, where the truth is known: 95% ones miss it 2% to 8% of the time."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from lsrl_ppl.metrics.bootstrap import bootstrap, interval
from lsrl_ppl.metrics.intervals import (
    Estimate,
    Sample,
    difference,
    restart_difference,
    share_interval,
    spread_difference,
)
from lsrl_ppl.metrics.roles import pseudo_values, scores

TRIALS = 800


@dataclass(frozen=True)
class World:
    """Standard deviations of what moves a score of 0.5. `failures` makes the runs a lottery."""

    runs: int = 20
    hmms: int = 1
    run: float = 0.0
    hmm: float = 0.0
    failures: float = 0.0
    model_by_item: float = 0.0
    items: int = 100

    def samples(self, rng, same_seeds=True, same_hmms=True):
        items, shared = rng.normal(0, 0.2, (self.items, 1)), rng.normal(0, self.hmm, self.hmms)
        which = np.arange(self.runs) % self.hmms
        for side in range(2):
            runs = rng.normal(size=self.runs)
            if self.failures:
                failed = rng.random(self.runs) < self.failures
                runs = 0.3 * runs + (self.failures - failed) / np.sqrt(self.failures * (1 - self.failures))
            hmms = shared * same_hmms + rng.normal(0, self.hmm, self.hmms)
            own = rng.normal(0, self.model_by_item, (self.items, 1))
            noise = rng.normal(0, 0.1, (self.items, self.runs))
            yield Sample(
                0.5 + items + own + hmms[which] + self.run * runs + noise,
                tuple(f"{number}-{side * (not same_hmms)}" for number in which),
                tuple(range(1000 * side * (not same_seeds), 2000)[: self.runs]),
            )


WORLDS = {
    "steady runs": World(run=0.01, model_by_item=0.1),
    "noise alone": World(),
    "a lottery": World(run=0.11, failures=0.3),
    "five runs": World(runs=5, run=0.05, model_by_item=0.1),
    "four HMMs": World(hmms=4, hmm=0.02, run=0.02, model_by_item=0.1),
    "three HMMs, unevenly": World(hmms=3, hmm=0.02, run=0.03, model_by_item=0.1),
    "few items": World(items=15, run=0.02, model_by_item=0.1),
    "eight HMMs": World(runs=24, hmms=8, hmm=0.05, run=0.05, model_by_item=0.1),
    "three HMMs that matter most": World(hmms=3, hmm=0.1, run=0.02, model_by_item=0.1),
    **{f"{hmms} HMMs that do not matter": World(runs=24, hmms=hmms, run=0.1) for hmms in (3, 4, 8)},
}


def misses(make, truth=0.0, trials=TRIALS):
    rng = np.random.default_rng(0)
    return np.mean([not low <= truth <= high for low, high in (make(rng) for _ in range(trials))])


@pytest.mark.parametrize("world", WORLDS.values(), ids=WORLDS)
@pytest.mark.parametrize("paired", [True, False])
def test_no_difference_is_called_one_at_the_stated_rate(world, paired):
    same_hmms = paired or world.hmms == 1
    assert 0.02 <= misses(lambda rng: difference(*world.samples(rng, paired, same_hmms)).interval) <= 0.08


@pytest.mark.parametrize("world", WORLDS.values(), ids=WORLDS)
def test_a_score_is_covered_at_the_stated_rate(world):
    # Three like HMMs miss about 2.4% of the time, which takes more trials to tell from 2%.
    trials = 5 * TRIALS if (world.hmms, world.hmm) == (3, 0) else TRIALS
    assert 0.02 <= misses(lambda rng: share_interval(next(world.samples(rng))), 0.5, trials) <= 0.08


@pytest.mark.parametrize(("hmm", "run"), [(0, 0.1), (0.08, 0.1), (0.1, 0.02)])
def test_two_hmms_err_on_the_wide_side(hmm, run):
    world = World(runs=12, hmms=2, hmm=hmm, run=run, model_by_item=0.1)
    assert misses(lambda rng: difference(*world.samples(rng)).interval) <= 0.08
    assert misses(lambda rng: difference(*world.samples(rng, False, False)).interval) <= 0.08
    assert misses(lambda rng: share_interval(next(world.samples(rng))), 0.5) <= 0.08


@pytest.mark.parametrize("hmms", [2, 3, 4])
@pytest.mark.parametrize("same_hmms", [True, False])
def test_hmm_means_that_agree_do_not_hide_the_noise_between_runs(hmms, same_hmms):
    def sample(mean, seed):
        runs = mean + np.repeat([-0.1, 0.1], 12)
        names = tuple(f"{number % hmms}-{seed * (not same_hmms)}" for number in range(24))
        return Sample(np.tile(runs, (50, 1)), names, tuple(range(seed, seed + 24)))

    error = 0.1 / np.sqrt(24 - hmms)
    found = difference(sample(0.55, 0), sample(0.5, 1))
    assert found.standard_error == pytest.approx(np.sqrt(2) * error) and found.interval[0] < 0
    low, high = share_interval(sample(0.5, 0))
    assert high - low == pytest.approx(2 * 2.07 * error, rel=0.02)


def test_an_interval_is_cut_to_what_is_possible():
    assert Estimate(0.1, 0.1, (-1.5, 1.7)).within(-1, 1) == Estimate(0.1, 0.1, (-1, 1))
    assert Estimate(0.1).within(-1, 1) == Estimate(0.1)


def test_noise_that_paired_runs_share_cancels():
    first, _ = World(hmms=4, run=0.1).samples(np.random.default_rng(0))
    assert difference(replace(first, values=first.values + 0.01), first).interval == pytest.approx(
        (0.01, 0.01)
    )


@pytest.mark.parametrize(
    "world", [*(w for w in WORLDS.values() if w.runs > 5), World(run=0.11, failures=0.1)], ids=repr
)
def test_equal_spreads_are_called_different_at_the_stated_rate(world):
    assert 0.02 <= misses(lambda rng: spread_difference(*world.samples(rng)).interval) <= 0.08


def test_restarts_of_one_hmm_are_called_different_at_the_stated_rate():
    def make(rng):
        gaps = rng.normal(0, 1, 400)
        first, second = rng.normal(0, 0.1, (2, 4))
        return restart_difference(gaps, first + gaps.mean(), second).interval

    assert 0.02 <= misses(make) <= 0.08


def test_a_gain_over_resampled_verbs_is_covered_at_the_stated_rate():
    def make(rng):
        return interval(bootstrap(rng.normal(size=(80, 1)), lambda total: total, draws=200)[:, 0])

    assert 0.02 <= misses(make) <= 0.08


def test_f1_of_simulated_counts_is_covered_at_the_stated_rate():
    def make(rng):
        gold = rng.integers(1, 4, (150, 1)).repeat(10, 1)
        right = rng.binomial(gold, rng.beta(3, 2, (150, 1)) * rng.uniform(0.7, 1, 10))
        tallies = np.stack([right, gold, right, gold], -1)
        sample = Sample(pseudo_values(tallies), ("hmm",) * 10, tuple(range(10)))
        np.testing.assert_allclose(sample.by_run, scores(tallies.sum(0)))
        return share_interval(sample)

    assert 0.02 <= misses(make, 0.6 * 0.85) <= 0.08


def test_real_differences_are_found():
    rng = np.random.default_rng(0)
    first, second = World(run=0.02).samples(rng)
    low, high = difference(replace(first, values=first.values + 0.05), second).interval
    assert 0 < low < 0.05 < high
    wide = replace(first, values=first.values + rng.normal(0, 0.1, 20))
    found = spread_difference(wide, second)
    assert found.value == pytest.approx(wide.by_run.std(ddof=1) - second.by_run.std(ddof=1))
    assert found.interval[0] > 0


def test_what_was_drawn_once_gets_no_interval():
    rng = np.random.default_rng(0)
    first, second = World(runs=1).samples(rng)
    assert share_interval(first) is difference(first, second).interval is None
    assert spread_difference(first, second) is None
    assert difference(*World().samples(rng, same_hmms=False)).interval is None
    assert restart_difference(np.arange(9.0), [1.0], [2.0, 3.0]).interval is None


def test_runs_that_all_agree_do_not_make_a_share_certain():
    low, high = share_interval(Sample(np.ones((50, 10)), ("hmm",) * 10, tuple(range(10))))
    assert 0.6 < low < 0.8 and high == pytest.approx(1)

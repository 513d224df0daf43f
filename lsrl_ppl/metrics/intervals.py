"""95% intervals that cover all that was sampled: the items, the runs and their HMMs.

Every run is scored on every item, so the two are crossed random effects, and the variance of a mean is
that between items plus that between runs, less the noise of single cells that both include. Runs that
share an HMM are not independent, so with several HMMs it is their means that count as the draws. A few
such means may agree by chance, so the runs within an HMM set a floor under their variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtridf, stdtrit

Interval = tuple[float, float]

# With fewer runs than this beyond one for each HMM, a standard deviation is too rough to compare.
SPREAD_FREEDOM = 9


@dataclass(frozen=True, eq=False)
class Sample:
    """A figure's `values` [items, runs], whose mean it is, with each run's HMM and seed."""

    values: np.ndarray
    hmms: tuple[str, ...]
    seeds: tuple[int, ...]

    @property
    def by_run(self) -> np.ndarray:
        return self.values.mean(0)


@dataclass(frozen=True)
class Estimate:
    """Without a second draw of everything that was sampled, there is no standard error or interval."""

    value: float
    standard_error: float | None = None
    interval: Interval | None = None

    def within(self, low: float, high: float) -> Estimate:
        """With its interval cut to the values that are possible."""
        cut = self.interval and (max(self.interval[0], low), min(self.interval[1], high))
        return replace(self, interval=cut)


class _Variance(NamedTuple):
    """What items or runs add to the variance of a figure. Of the runs', the items' holds `shared` too."""

    total: float
    shared: float
    freedom: float


def share_interval(sample: Sample) -> Interval | None:
    """For a figure between 0 and 1: Wilson's interval, with as many trials as its variance implies."""
    draws = _draws(sample)
    if len(draws) < 2 or len(sample.values) < 2:
        return None
    share = float(sample.values.mean().clip(0, 1))
    runs = _floored(_between(list(draws.values())), [sample])
    error, quantile = _error(_of_items(sample.values.mean(1)), runs)
    if error > 1e-9:
        pull = (quantile * error) ** 2 / max(share * (1 - share), 1e-9)
    else:
        pull = unvaried_pull(sample)
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(float((centre - reach) / (1 + pull)), 0.0), min(float((centre + reach) / (1 + pull)), 1.0)


def unvaried_pull(*samples: Sample) -> float:
    """Wilson's z²/n where nothing varied. The next run or item may, so the fewest of those are the trials."""
    return 1.96**2 / min(size for sample in samples for size in sample.values.shape)


def difference(sample: Sample, reference: Sample) -> Estimate:
    """The difference of two means over the same items. Runs are paired by any HMMs or seeds they share."""
    gaps, sides = sample.values.mean(1) - reference.values.mean(1), (_draws(sample), _draws(reference))
    if obstacle(sample, reference):
        return Estimate(float(gaps.mean()) if len(gaps) else 0.0)
    if sides[0].keys() == sides[1].keys():
        between = _between([sides[0][key] - sides[1][key] for key in sides[0]])
    else:
        between = _joined([_between(list(side.values())) for side in sides])
    is_paired = (sample.hmms, sample.seeds) == (reference.hmms, reference.seeds)
    samples = [replace(sample, values=sample.values - reference.values)] if is_paired else [sample, reference]
    return _estimate(gaps.mean(), _of_items(gaps), _floored(between, samples))


def unpaired_difference(sample: Sample, reference: Sample) -> Estimate:
    """The difference of the same runs' means over two sets of items, which are taken as independent."""
    gaps, sides = sample.by_run - reference.by_run, (_draws(sample), _draws(reference))
    if min(len(sample.values), len(reference.values), len(sides[0])) < 2:
        return Estimate(float(gaps.mean()))
    means = np.array([sides[0][key].mean() - sides[1][key].mean() for key in sides[0]])
    shared = sum(_between(list(side.values())).shared for side in sides)
    runs = _floored(_of_items(means)._replace(shared=shared), [replace(sample, values=gaps[None])])
    return _estimate(
        gaps.mean(), _joined([_of_items(each.values.mean(1)) for each in (sample, reference)]), runs
    )


def spread_difference(sample: Sample, reference: Sample) -> Estimate | None:
    """The difference of the standard deviations between runs that share an HMM; None with too few runs."""
    samples = (sample, reference)
    freedoms = [len(each.hmms) - len(set(each.hmms)) for each in samples]
    if min(freedoms) < SPREAD_FREEDOM:
        return None
    cells = [_within_hmms(each) for each in samples]
    runs = [each.mean(0) for each in cells]
    # Pooled, because a few runs that happen to hold no failure say nothing of how heavy the tails are.
    pooled = np.concatenate(runs) ** 2
    kurtosis = max((pooled**2).mean() / max(pooled.mean() ** 2, 1e-300), 2.0)
    by_item, variances, noise = [], [], 0.0
    for values, deviations, freedom in zip(cells, runs, freedoms, strict=True):
        sd = np.sqrt((deviations**2).sum() / freedom)
        slopes = deviations * len(deviations) / (freedom * max(sd, 1e-12))
        pseudo = values * slopes
        by_item.append(pseudo.mean(1))
        noise += _between(list(pseudo.T)).shared
        effective = 2 * freedom / (kurtosis - 1)
        variances.append(_Variance(sd**2 / (2 * effective), 0.0, min(effective, freedom)))
    gaps = by_item[0] - by_item[1]
    if obstacle(*samples):
        return Estimate(float(gaps.mean()))
    # The noise of single cells is part of the runs' spread, so the items must not count it again.
    items = _of_items(gaps)
    return _estimate(gaps.mean(), items._replace(total=max(items.total - noise, 0)), _joined(variances))


def restart_difference(gaps: np.ndarray, restarts: Sequence[float], reference: Sequence[float]) -> Estimate:
    """The difference of two means over restarts, where only the kept ones' `gaps` [items] are known."""
    value = float(np.mean(restarts) - np.mean(reference))
    if min(len(restarts), len(reference), len(gaps)) < 2:
        return Estimate(value)
    variances = [
        _Variance(float(np.var(side, ddof=1)) / len(side), 0.0, len(side) - 1)
        for side in (restarts, reference)
    ]
    return _estimate(value, _of_items(gaps), _joined(variances))


def obstacle(sample: Sample, reference: Sample) -> str | None:
    """Why chance cannot be told from a real difference between the two, if it cannot."""
    hmms = set(sample.hmms), set(reference.hmms)
    if len(sample.values) < 2:
        return "there is only one sentence to compare them on"
    if min(len(sample.seeds), len(reference.seeds)) < 2:
        return "one run does not show how much runs vary; train each with --runs 20"
    if hmms[0] != hmms[1] and min(map(len, hmms)) < 2:
        return (
            "their HMMs differ, and one HMM does not show how much HMMs vary; "
            "give both the same --hmm, or each several"
        )
    return None


def _draws(sample: Sample) -> dict[str | int, np.ndarray]:
    """Each independent draw's values [items], by HMM or with one HMM by seed. Their mean is the runs'."""
    keys: Sequence[str | int] = sample.hmms if len(set(sample.hmms)) > 1 else sample.seeds
    mean = sample.values.mean(1, keepdims=True)
    deviations = (sample.values - mean) * len(set(keys)) / len(keys)
    return {key: mean[:, 0] + deviations[:, np.equal(keys, key)].sum(1) for key in dict.fromkeys(keys)}


def _within_hmms(sample: Sample) -> np.ndarray:
    """The values less their mean over the runs with the same HMM."""
    values = sample.values.astype(float)
    for hmm in set(sample.hmms):
        own = np.equal(sample.hmms, hmm)
        values[:, own] -= values[:, own].mean(1, keepdims=True)
    return values


def _between(draws: list[np.ndarray]) -> _Variance:
    table = np.column_stack(draws)
    items, count = table.shape
    noise = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    shared = (noise**2).sum() / ((items - 1) * (count - 1) * items * count)
    return _Variance(table.mean(0).var(ddof=1) / count, shared, count - 1)


def _of_items(values: np.ndarray) -> _Variance:
    return _Variance(values.var(ddof=1) / len(values), 0.0, len(values) - 1)


def _joined(sides: Sequence[_Variance]) -> _Variance:
    """Of the difference of independent sides, with Welch's degrees of freedom."""
    total, roughness = sum(side.total for side in sides), sum(side.total**2 / side.freedom for side in sides)
    freedom = total**2 / roughness if roughness else sum(side.freedom for side in sides)
    return _Variance(total, sum(side.shared for side in sides), freedom)


def _floored(between: _Variance, samples: Sequence[Sample]) -> _Variance:
    """The variance `between` HMMs, raised to what the runs would give if their HMMs made no difference."""
    sides = []
    for sample in samples:
        runs, hmms = len(sample.hmms), len(set(sample.hmms))
        if 1 < hmms < runs:
            squares = (_within_hmms(sample).mean(0) ** 2).sum()
            sides.append(_Variance(squares / (runs - hmms) / runs, 0.0, runs - 1))
    floor = _joined(sides)
    if floor.total < 1e-24:
        return between
    # The runs measure part of the variance well, so only the rest needs the large t of a few HMMs. The
    # fewer those are, the more easily chance hides their effect, and the less is put down to the runs.
    # The power was chosen by simulation.
    known = min(floor.total * (1 - between.freedom**-2), between.total)
    few, many = stdtrit([between.freedom, floor.freedom], 0.975) ** 2
    total = max(between.total, floor.total)
    squared_reach = max(many * known + few * (between.total - known), many * total)
    return _Variance(total, between.shared, float(stdtridf(0.975, np.sqrt(squared_reach / total))))


def _error(items: _Variance, runs: _Variance) -> tuple[float, float]:
    """The standard error of the mean, and the quantile of Student's t that goes with it."""
    if items.total + runs.total < 1e-24:
        return 0.0, 0.0
    # Welch's rule is too bold when the draws are few, so this is Cochran and Cox's: t weighted by variance.
    quantile = np.average(stdtrit([items.freedom, runs.freedom], 0.975), weights=[items.total, runs.total])
    variance = items.total + max(runs.total - runs.shared, 0)
    return float(np.sqrt(variance)), float(quantile)


def _estimate(value: float, items: _Variance, runs: _Variance) -> Estimate:
    error, quantile = _error(items, runs)
    return Estimate(float(value), error, (float(value - quantile * error), float(value + quantile * error)))

"""95% intervals that cover all that was sampled: the items, the runs and their HMMs.

Every run is scored on every item, so the two are crossed random effects, and the variance of a mean is
that between items plus that between runs, less the noise of single cells that both include. Runs that
share an HMM are not independent, so with several HMMs it is their means that count as the draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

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
    error, quantile = _error(_of_items(sample.values.mean(1)), [_between(list(draws.values()))])
    if error > 1e-9:
        pull = (quantile * error) ** 2 / max(share * (1 - share), 1e-9)
    else:
        # Nothing varied, but the next run or item may.
        pull = 1.96**2 / min(sample.values.shape)
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(float((centre - reach) / (1 + pull)), 0.0), min(float((centre + reach) / (1 + pull)), 1.0)


def difference(sample: Sample, reference: Sample) -> Estimate:
    """The difference of two means over the same items. Runs are paired by any HMMs or seeds they share."""
    gaps, sides = sample.values.mean(1) - reference.values.mean(1), (_draws(sample), _draws(reference))
    if obstacle(sample, reference):
        return Estimate(float(gaps.mean()) if len(gaps) else 0.0)
    if sides[0].keys() == sides[1].keys():
        variances = [_between([sides[0][key] - sides[1][key] for key in sides[0]])]
    else:
        variances = [_between(list(side.values())) for side in sides]
    return _estimate(gaps.mean(), _of_items(gaps), variances)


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
    return _estimate(gaps.mean(), items._replace(total=max(items.total - noise, 0)), variances)


def restart_difference(gaps: np.ndarray, restarts: Sequence[float], reference: Sequence[float]) -> Estimate:
    """The difference of two means over restarts, where only the kept ones' `gaps` [items] are known."""
    value = float(np.mean(restarts) - np.mean(reference))
    if min(len(restarts), len(reference), len(gaps)) < 2:
        return Estimate(value)
    variances = [
        _Variance(float(np.var(side, ddof=1)) / len(side), 0.0, len(side) - 1)
        for side in (restarts, reference)
    ]
    return _estimate(value, _of_items(gaps), variances)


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


def _error(items: _Variance, runs: Sequence[_Variance]) -> tuple[float, float]:
    """The standard error of the mean, and the quantile of Student's t that goes with it."""
    total = sum(side.total for side in runs)
    if items.total + total < 1e-24:
        return 0.0, 0.0
    # Welch's rule joins the two sides. Between runs and items it is too bold when the runs are few, so
    # there the reciprocals of the degrees of freedom are averaged by variance.
    roughness = sum(side.total**2 / side.freedom for side in runs) / max(total, 1e-300)
    freedom = (items.total + total) / (items.total / items.freedom + roughness)
    variance = items.total + max(total - sum(side.shared for side in runs), 0)
    return float(np.sqrt(variance)), float(stdtrit(freedom, 0.975))


def _estimate(value: float, items: _Variance, runs: Sequence[_Variance]) -> Estimate:
    error, quantile = _error(items, runs)
    return Estimate(float(value), error, (float(value - quantile * error), float(value + quantile * error)))

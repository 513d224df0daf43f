"""Bootstrap intervals for scores that are functions of summed counts."""

from collections.abc import Callable

import numpy as np


def bootstrap(
    counts: np.ndarray, score: Callable[[np.ndarray], np.ndarray], seed: int = 0, draws: int = 2000
) -> np.ndarray:
    """`score` of the summed `counts` [units, ...] under each resampling of the units: [draws, ...].

    The same seed resamples the same units, so differences between calls are paired.
    """
    rng = np.random.default_rng(seed)
    units = len(counts)
    flat = counts.reshape(units, -1).astype(float)
    totals = [np.bincount(rng.integers(units, size=units), minlength=units) @ flat for _ in range(draws)]
    return score(np.reshape(totals, (draws, *counts.shape[1:])))


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The central 95% of `draws`."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)

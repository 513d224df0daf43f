"""Leave-one-out log-likelihoods by Pareto-smoothed importance sampling.

ArviZ has this too, but its 0.x and 1.x releases name the pointwise results differently.
"""

import numpy as np
from scipy.special import logsumexp, softmax


def psis_loo(log_likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's leave-one-out log-likelihood and Pareto k, from [draws, observations]."""
    values = -np.sort(-log_likelihood.astype(float).T, axis=1)
    draws = values.shape[1]
    length = int(np.ceil(min(draws / 5, 3 * np.sqrt(draws))))
    ratios = np.exp(values[:, -1:] - values)
    cutoff = ratios[:, -length - 1, None]
    excess = ratios[:, -length:] - cutoff
    # Where the largest ratios are all but equal there is no tail to fit, and nothing to smooth.
    tailed = excess[:, int(length / 4 + 0.5) - 1] > 1e-9
    k = np.zeros(len(values))
    k[tailed], scale = _fit_pareto(excess[tailed])
    quantiles = np.expm1(-k[tailed, None] * np.log1p(-(np.arange(length) + 0.5) / length)) / k[tailed, None]
    ratios[tailed, -length:] = np.minimum(cutoff[tailed] + scale[:, None] * quantiles, 1)
    return logsumexp(values, b=ratios, axis=1) - np.log(ratios.sum(1)), k


def _fit_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A generalised Pareto's shape and scale for each ascending row, by a posterior mean over a grid."""
    size = excess.shape[1]
    points = 30 + int(np.sqrt(size))
    quartile = excess[:, int(size / 4 + 0.5) - 1, None]
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.stack([np.log1p(-rate[:, None] * excess).mean(1) for rate in grid.T], 1)
    rate = (grid * softmax(size * (np.log(-grid / shapes) - shapes - 1), axis=1)).sum(1)
    shape = np.log1p(-rate[:, None] * excess).mean(1)
    # A weak prior at 0.5 steadies the shape of a short tail.
    return (size * shape + 5) / (size + 10), -shape / rate

"""Whether the data favour one sign of a contrast between role weights, whatever the model's prior."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize

from lsrl_ppl.inference.learner.summed import Likelihood

# What a fit pays for each squared unit by which the contrast has the wrong sign.
WALL = 200.0

# Half of the 95% point of chi-squared: a gain in nats that one more free weight gets by chance.
CHANCE_GAIN = 1.92


def evidence_for(likelihood: Likelihood, contrast: np.ndarray, starts: Sequence[np.ndarray]) -> np.ndarray:
    """Each sentence's log-likelihood under the best w with `contrast` . w above 0, less the best below 0.

    Ambiguous scenes can support both signs equally, each in a mode of its own. A prior then picks one,
    and the posterior shows no doubt. So both are fitted, from the `starts` of their sign, under Normal(0, 1).
    """

    def energy(flat: np.ndarray, direction: np.ndarray) -> tuple[float, np.ndarray]:
        (total,), gradient = likelihood.totals(flat.reshape(1, *contrast.shape))
        wrong = min(flat @ direction, 0)
        return (
            flat @ flat / 2 + WALL * wrong**2 - total,
            flat + 2 * WALL * wrong * direction - gradient.ravel(),
        )

    def best(direction: np.ndarray) -> np.ndarray:
        fits = (
            scipy.optimize.minimize(
                energy, start.ravel(), (direction,), "L-BFGS-B", jac=True, options={"ftol": 1e-7}
            )
            for start in starts
            if start.ravel() @ direction >= 0
        )
        return likelihood.values(min(fits, key=lambda fit: fit.fun).x.reshape(1, *contrast.shape))[0]

    return best(contrast.ravel()) - best(-contrast.ravel())


def clear_sign(gains: np.ndarray) -> int:
    """The sign of one fit's gain over another, from each sentence's, or 0 if that is within chance."""
    # Two modes are told apart as Vuong's test does; one mode across zero, by the likelihood ratio.
    is_clear = abs(gains.sum()) > max(CHANCE_GAIN, 1.96 * np.sqrt(len(gains)) * gains.std())
    return int(np.sign(gains.sum())) * int(is_clear)

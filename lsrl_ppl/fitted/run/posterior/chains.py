"""The checks of chains, which ArviZ computes."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import logsumexp

from lsrl_ppl.inference.learner.nuts import Chains

MAX_RHAT = 1.05
MIN_ESS = 100
MAX_PARETO_K = 0.7
# In nats, between the best and the worst of all draws.
CLOSE = 1.0


@contextmanager
def _quiet_arviz() -> Iterator[Any]:
    """Its warnings are left out, since the findings say the same."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz

        yield arviz


@dataclass(frozen=True)
class Mixing:
    """Each feature's worst R-hat and bulk ESS over its roles, and the chains' divergences."""

    rhat: dict[str, float]
    ess: dict[str, float]
    divergences: int

    @classmethod
    def of(cls, features: Sequence[str], chains: Chains) -> Mixing:
        with _quiet_arviz() as arviz:
            draws = xr.Dataset({"w": (("chain", "draw", "feature", "role"), chains.w.astype(float))})
            rhat = np.nan_to_num(arviz.rhat(draws)["w"].values, nan=99, posinf=99).max(1)
            ess = np.nan_to_num(arviz.ess(draws)["w"].values).min(1)
        return cls(
            dict(zip(features, rhat.tolist(), strict=True)),
            dict(zip(features, ess.tolist(), strict=True)),
            int(chains.diverging.sum()),
        )

    @property
    def unmixed(self) -> list[str]:
        return [name for name in self.rhat if self.rhat[name] > MAX_RHAT or self.ess[name] < MIN_ESS]

    @property
    def sound(self) -> bool:
        return not (self.unmixed or self.divergences)

    @property
    def verdict(self) -> str:
        figures = (
            f"the worst R-hat is {max(self.rhat.values()):.2f} and the worst ESS "
            f"{min(self.ess.values()):.0f}, with {self.divergences} divergences"
        )
        if unmixed := self.unmixed:
            which = (
                ", ".join(unmixed)
                if len(unmixed) <= 4
                else f"{len(unmixed)} of the {len(self.rhat)} features"
            )
            return (
                f"The chains disagree on {which}, where the feedback has "
                f"rival explanations or --draws is too low: {figures}."
            )
        return f"The chains {'diverged' if self.divergences else 'mixed well'}: {figures}."


def psis_loo(log_likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's leave-one-out log-likelihood and Pareto k, from [chains, draws, observations]."""
    ordered = np.sort(log_likelihood.reshape(-1, log_likelihood.shape[-1]), axis=0).astype(float)
    values = np.log(len(ordered)) - logsumexp(-ordered, axis=0)
    # Importance weights that lie close together have no tail to smooth.
    varies = ordered[-1] - ordered[0] > CLOSE
    # Nor have those whose worst draws are all alike, as when a chain sticks, and on those ArviZ raises.
    stuck = varies & (ordered[0] == ordered[int(min(len(ordered) / 5, 3 * len(ordered) ** 0.5)) - 1])
    k, varies = np.where(stuck, np.inf, 0), varies & ~stuck
    if not varies.any():
        return values, k
    draws = xr.Dataset({"y": (("chain", "draw", "observation"), log_likelihood[..., varies].astype(float))})
    tree = xr.DataTree.from_dict({"posterior": draws, "log_likelihood": draws})
    with _quiet_arviz() as arviz:
        found = arviz.loo(tree, pointwise=True, reff=1.0)
    values[varies], k[varies] = found.elpd_i, found.pareto_k
    return values, np.where(np.isnan(k), np.inf, k)


def least_ess(draws: np.ndarray) -> float:
    """Of one number's [chains, draws]: the lesser of its mean's and its spread's."""
    with _quiet_arviz() as arviz:
        both = np.stack([draws, np.abs(draws - np.median(draws))], -1)
        data = xr.Dataset({"x": (("chain", "draw", "part"), both)})
        return float(np.nan_to_num(arviz.ess(data)["x"].values.min()))

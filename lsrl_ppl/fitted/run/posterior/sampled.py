"""NUTS draws of a few role weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.fitted.run.posterior.chains import MAX_PARETO_K, Mixing, psis_loo
from lsrl_ppl.inference.learner.nuts import Chains
from lsrl_ppl.inference.learner.summed import Likelihood
from lsrl_ppl.inference.weights import Prior

ABSTRACT = ("noun_pattern", "verb_position")


@dataclass(frozen=True, eq=False)
class Sampled:
    """NUTS draws of the weights of these `features`."""

    features: list[str]
    roles: Roles
    likelihood: Likelihood
    prior: Prior
    chains: Chains
    seed: int

    @cached_property
    def prior_draws(self) -> np.ndarray:
        """As many as the chains have."""
        # Not the stream of the seed itself, from which the chains start.
        noise = np.random.default_rng([self.seed, 3]).standard_normal(self.chains.w.shape, np.float32)
        return self.prior.mean + np.sqrt(self.prior.variance) * noise

    @cached_property
    def mixing(self) -> Mixing:
        return Mixing.of(self.features, self.chains)

    @cached_property
    def loo(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's leave-one-out log-likelihood and Pareto k."""
        return psis_loo(self.chains.pointwise)

    @property
    def swaying(self) -> float:
        """The share of sentences that sway the posterior too much for PSIS-LOO."""
        return float((self.loo[1] > MAX_PARETO_K).mean())

    def agent_odds(self, feature: str) -> np.ndarray:
        """Draws of the feature's log odds of agent against patient."""
        w = self.chains.w[:, :, self.features.index(feature)]
        return w[..., self.roles.agent_and_patient].reshape(-1, 2) @ [1, -1]

"""Maximum likelihood by EM, on the kernel that the program's observed site uses. Priors play no part."""

import torch

from lsrl_ppl.inference.hmm.estimate import Estimate, normalised
from lsrl_ppl.models.hmm.kernel import Parameters, expected_counts
from lsrl_ppl.models.hmm.prefixes import Batch


class Em:
    def __init__(self, counts: Parameters) -> None:
        self.counts = counts

    def step(self, batch: Batch, rate: float = 1.0) -> float:
        """One E step and M step. Returns the log-likelihood before the M step."""
        pointwise, counts = expected_counts(self.parameters(), batch)
        self.counts = Parameters.of(
            [torch.lerp(old, new, rate) for old, new in zip(self.counts, counts, strict=True)]
        )
        return pointwise.sum().item()

    def penalty(self) -> float:
        return 0.0

    def parameters(self) -> Parameters:
        return Parameters.of([normalised(counts) for counts in self.counts])

    def estimate(self) -> Estimate:
        return Estimate(self.parameters())

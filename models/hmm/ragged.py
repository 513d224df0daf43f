"""An HMM distribution over a ragged batch of utterances, with the states summed out."""

from typing import Any

import torch

from lsrl_ppl.models.distribution import Transparent
from lsrl_ppl.models.hmm.kernel import Parameters, expected_counts, floored, log_likelihood
from lsrl_ppl.models.hmm.prefixes import Batch


class RaggedHMM(Transparent):
    """Utterances of given lengths. `log_prob` takes a `Batch` and gives one number per utterance."""

    def __init__(self, parameters: Parameters, utterances: int) -> None:
        self.parameters = parameters
        super().__init__(torch.Size([utterances]), validate_args=False)

    def log_prob(self, value: Batch) -> torch.Tensor:
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in self.parameters):
            return _LogLikelihood.apply(value, *self.parameters)
        return log_likelihood(self.parameters, value)


class _LogLikelihood(torch.autograd.Function):
    """Counts are taken during the forward pass, tree by tree, so that memory does not grow with the batch."""

    @staticmethod
    def forward(ctx: Any, batch: Batch, *tensors: torch.Tensor) -> torch.Tensor:
        ctx.batch = batch
        ctx.save_for_backward(*tensors)
        pointwise, ctx.counts = expected_counts(Parameters.of(tensors), batch)
        return pointwise

    @staticmethod
    def backward(ctx: Any, weights: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        tensors = ctx.saved_tensors
        if (weights == weights[0]).all():
            counts, scale = ctx.counts, weights[0].item()
        else:
            counts, scale = expected_counts(Parameters.of(tensors), ctx.batch, weights)[1], 1.0
        return None, *(
            (count / floored(tensor)).mul_(scale) for count, tensor in zip(counts, tensors, strict=True)
        )

"""The prior over partitions of a verb's keys."""

import torch
from torch.distributions import constraints

from lsrl_ppl.models.distribution import Transparent


class ChineseRestaurant(Transparent):
    """The sequential distance-dependent Chinese restaurant process.

    Key i starts a role with weight `concentration`, or joins an earlier key j with weight
    `similarity[i, j]`. Similarities of 1 give the ordinary process. A value [keys] numbers the roles.
    """

    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(self, concentration: float | torch.Tensor, similarity: torch.Tensor) -> None:
        self.concentration = torch.as_tensor(concentration, dtype=similarity.dtype)
        self.similarity = similarity
        super().__init__(event_shape=similarity.shape[:1], validate_args=False)

    def sample(self, sample_shape: tuple[int, ...] = ()) -> torch.Tensor:
        weights = self.similarity.tril(-1) + self.concentration * torch.eye(len(self.similarity))
        links = torch.distributions.Categorical(weights).sample(torch.Size(sample_shape))
        for _ in range(len(weights).bit_length()):
            links = links.gather(-1, links)
        return links

    def log_prob(self, value: torch.Tensor) -> torch.Tensor:
        earlier = self.similarity.tril(-1)
        together = (value[..., :, None] == value[..., None, :]).tril(-1)
        chosen = torch.where(together.any(-1), (earlier * together).sum(-1), self.concentration)
        return (chosen / (self.concentration + earlier.sum(-1))).log().sum(-1)

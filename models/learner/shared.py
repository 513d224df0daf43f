"""Latent variables inside constraints. Each has one value for the whole corpus, wherever it is sampled."""

from collections.abc import Mapping
from functools import wraps
from typing import Any

import pyro
import torch
from pyro.contrib.autoname.scoping import ScopeMessenger
from pyro.distributions.torch_distribution import TorchDistributionMixin
from pyro.poutine.mask_messenger import MaskMessenger
from pyro.poutine.messenger import Messenger, block_messengers
from pyro.poutine.plate_messenger import PlateMessenger

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.learner.constraints import Constraint

# In the `infer` of a site that a constraint sampled.
IN_CONSTRAINT = "in_constraint"


class Shared(Messenger):
    """Samples each latent variable once, outside the plate of sentences, and keeps it in `values`."""

    def __init__(self, kind: str, values: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.kind, self.values = kind, values

    def _pyro_sample(self, msg: dict[str, Any]) -> None:
        if msg["is_observed"] or not isinstance(msg["fn"], TorchDistributionMixin):
            return
        self._pyro_param(msg)
        if msg["name"] not in self.values:
            local = (Shared, PlateMessenger, MaskMessenger, ScopeMessenger)
            with block_messengers(lambda handler: isinstance(handler, local)):
                whole = msg["fn"].to_event()
                self.values[msg["name"]] = pyro.sample(msg["name"], whole, infer={IN_CONSTRAINT: True})
        msg.update(value=self.values[msg["name"]], done=True, stop=True)

    def _pyro_param(self, msg: dict[str, Any]) -> None:
        msg["infer"][IN_CONSTRAINT] = True
        if self.kind != "standing":
            raise LsrlError(
                f"site '{msg['name']}' cannot be learned in a feedback constraint: the score would grow "
                "without limit as the feedback got weaker or stronger. List the constraint under `standing`"
            )


class Fixed(Messenger):
    """Gives latent variables and parameters these values, and hides them from the handlers outside."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__()
        self.values = values

    def _pyro_sample(self, msg: dict[str, Any]) -> None:
        if msg["name"] in self.values and not msg["is_observed"]:
            msg.update(value=torch.as_tensor(self.values[msg["name"]]), done=True, stop=True)

    _pyro_param = _pyro_sample


def fixed(constraint: Constraint, values: Mapping[str, Any]) -> Constraint:
    @wraps(constraint)
    def with_values(reading: Any) -> None:
        with Fixed(values):
            return constraint(reading)

    return with_values

"""Keeping Pyro's global state out of a fit, and a fit out of the caller's."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyro
import torch


@contextmanager
def own_state(seed: int, device: str = "cpu") -> Iterator[None]:
    """Run with an empty parameter store and seeded random numbers, and restore both afterwards."""
    gpus = [] if device == "cpu" else [device]
    with pyro.get_param_store().scope(), torch.random.fork_rng(gpus):
        # `torch.manual_seed` would also seed every other GPU, for good.
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def nth_seed(seed: int, number: int) -> int:
    """An independent seed for each run or restart under one `seed`."""
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])

"""The posteriors of features that have no effect: python benchmarks/coins.py CORPUS HMM"""

import sys
from collections.abc import Callable

import numpy as np
import torch

import lsrl_ppl as lsrl
from lsrl_ppl.models.learner.space import ArgumentPart

COINS = 8


def coin(seed: int) -> Callable[[ArgumentPart], torch.Tensor]:
    """A template that tosses a coin for every token."""

    def template(part: ArgumentPart) -> torch.Tensor:
        tosses = np.random.default_rng(seed).random(part.argument.heard.edge)
        return part.argument[torch.from_numpy(tosses < 0.5)]

    template.__name__ = f"coin{seed}"
    return template


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model = lsrl.Model(role_features=[coin(seed) for seed in range(COINS)])
    run = lsrl.train(sys.argv[1], hmm=sys.argv[2], structure="events", model=model)
    print("| Method | 95% intervals that exclude zero | Their mean width |\n|---|---|---|")
    for method in ("langevin", "laplace"):
        found = run.effects(method=method)
        wrong, width = (found.low * found.high > 0).sum(), (found.high - found.low).mean()
        print(f"| {method} | {wrong} of {len(found)} | {width:.1f} |", flush=True)

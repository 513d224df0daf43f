"""NUTS on the learner's own program, over all of its sites. Only a small model can afford it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyro
import torch
from pyro.infer import NUTS

from lsrl_ppl.inference.latent.likelihood import CorpusLikelihood
from lsrl_ppl.inference.latent.priors import Function, Point, Priors
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.scope import nth_seed, own_state
from lsrl_ppl.progress import track

WARM_UP = 100


class Draws(NamedTuple):
    """Each function's values [chains, draws], and the number of divergences."""

    values: dict[str, np.ndarray]
    divergences: int


def sample_functions(
    priors: Priors,
    likelihood: CorpusLikelihood,
    guide: Guide,
    functions: Mapping[str, Function],
    shape: tuple[int, int],
    seed: int,
) -> Draws:
    """So many chains and draws as `shape` says. They start from the guide, whose scales are their units."""

    def point_at(units: Point) -> Point:
        return {name: guide.loc[name] + guide.scale[name] * value.float() for name, value in units.items()}

    def potential(units: Point) -> torch.Tensor:
        values, densities = priors.with_densities(point_at(units), guide.parameters)
        return -(likelihood(values) + sum(densities.values()))

    found, divergences = {name: np.empty(shape) for name in functions}, 0
    for chain in track(range(shape[0]), "NUTS"):
        with own_state(nth_seed(seed, chain)), pyro.validation_enabled(False):
            kernel = NUTS(potential_fn=potential, step_size=0.1, adapt_mass_matrix=False, max_tree_depth=7)
            units = kernel.initial_params = {name: torch.randn_like(loc) for name, loc in guide.loc.items()}
            kernel.setup(WARM_UP)
            for draw in range(-WARM_UP, shape[1]):
                values = priors.at(point_at(units := kernel.sample(units)), guide.parameters)
                for name, function in functions.items() if draw >= 0 else ():
                    found[name][chain, draw] = float(function(values))
            divergences += len(kernel.diagnostics()["divergences"])
    return Draws(found, divergences)

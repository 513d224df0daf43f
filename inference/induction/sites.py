"""Reading the priors' parameters from a trace of the program."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.induction.probe import probe_partition, traced
from lsrl_ppl.inference.traces import Site, inner
from lsrl_ppl.models.induction.crosslingual import Crosslingual
from lsrl_ppl.models.induction.observations import Observations, VerbPair
from lsrl_ppl.models.induction.program import Induction


@dataclass(frozen=True, eq=False)
class Priors:
    """The priors' parameters. `presence`, `repeat` and `key_mass` are as in `kernel.Settings`.

    `fillers` gives each view's pseudo-counts [names]. `similarity` [pairs] is the Gamma's mode, and
    `similarity_rate` its rate, or None when similarities are fixed.
    """

    concentration: float
    presence: tuple[float, float]
    repeat: tuple[float, float]
    key_mass: float
    fillers: dict[str, np.ndarray]
    similarity: np.ndarray
    similarity_rate: np.ndarray | None

    def described(self) -> Iterator[tuple[str, str, str]]:
        """Each prior, what it is, and how it is fitted."""
        yield "partition_prior", f"ChineseRestaurant({self.concentration:g})", "greedy MAP search"
        if self.similarity_rate is None:
            yield "similarity_prior", "fixed", "used as given"
        else:
            yield "similarity_prior", "Gamma", "MAP, in turn with the partitions"
        for piece, (a, b) in (("presence_prior", self.presence), ("repeat_prior", self.repeat)):
            yield (
                (piece, f"{a:g}", "used as given") if b < 0 else (piece, f"Beta({a:g}, {b:g})", "summed out")
            )
        if self.key_mass < 0:
            yield "key_prior", "uniform", "used as given"
        else:
            yield "key_prior", f"Dirichlet({self.key_mass:g})", "summed out"
        for name, mass in self.fillers.items():
            yield f"filler_prior ({name})", f"Dirichlet process({mass.sum():g})", "summed out"


def read_priors(program: Induction, data: Observations) -> Priors:
    """Run the program on a few verbs. Their roles differ in size, and must agree on the priors."""
    verbs = sorted({0, len(data.verbs) // 8, len(data.verbs) - 1})
    sites = traced(partial(program, data, verbs))
    drawn = {name.rpartition("/")[0]: site for name, site in sites.items() if not site["is_observed"]}
    similarities = sites["similarities"]["value"]
    similarity = _similarity(drawn.get("similarity_prior"), similarities)
    found: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for verb in verbs:
        site = drawn.get(f"verb{verb}/partition_prior")
        found["partition_prior", ""].append(_restaurant(site, similarities[data.pairs_of(verb)]))
        roles = {name for name in sites if name.startswith(f"verb{verb}/") and name.endswith("/present")}
        if roles != {f"verb{verb}/role{role}/present" for role in probe_partition(data.size(verb))}:
            raise _changed("partition_prior")
    for name, site in sites.items():
        scope, _, observed = name.rpartition("/")
        if site["is_observed"] and observed in _READERS:
            piece, read = _READERS[observed]
            view = scope.rpartition("/")[2] if observed == "fillers" else ""
            found[piece, view].append(read(piece, drawn.get(f"{scope}/{piece}"), site["fn"]))

    def shared(piece: str, view: str = "") -> Any:
        first, *others = found[piece, view]
        if not all(np.allclose(other, first, atol=0) for other in others):
            raise LsrlError(f"{piece} differs between roles or verbs, which the search does not support")
        return first

    return Priors(
        shared("partition_prior"),
        shared("presence_prior"),
        shared("repeat_prior"),
        shared("key_prior"),
        {view.name: shared("filler_prior", f"view{index}") for index, view in enumerate(data.views)},
        *similarity,
    )


def read_weight(program: Crosslingual, languages: tuple[Observations, Observations], pair: VerbPair) -> float:
    """The weight of the agreement penalty."""
    return float(traced(partial(program, languages, [pair]))["agreement"]["scale"])


def _prior(piece: str, site: Site, used: torch.Tensor) -> Any:
    """The site's distribution, once it is clear that the program uses its value unchanged."""
    value = site["value"]
    if used.shape[used.dim() - value.dim() :] != value.shape or not torch.allclose(used, value, atol=0):
        raise _changed(piece)
    return inner(site["fn"])


def _changed(piece: str) -> LsrlError:
    return LsrlError(f"{piece} must return the value that it samples, unchanged, or the search cannot use it")


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().double().numpy()


def _similarity(site: Site | None, used: torch.Tensor) -> tuple[np.ndarray, np.ndarray | None]:
    mode, rate = _array(used), None
    if site:
        gamma = _prior("similarity_prior", site, used)
        rate = _array(gamma.rate)
        mode = (_array(gamma.concentration) - 1) / rate
    if not (np.isfinite(mode) & (mode > 0)).all():
        raise LsrlError(
            "similarity_prior needs finite values above 0, or a Gamma with a concentration above 1"
        )
    return mode, rate


def _restaurant(site: Site | None, similarity: torch.Tensor) -> float:
    if site is None:
        raise LsrlError("partition_prior must sample from a ChineseRestaurant")
    matrix, concentration = site["fn"].similarity, site["fn"].concentration
    if not torch.allclose(matrix[np.tril_indices(len(matrix), -1)].double(), similarity):
        raise LsrlError(
            "partition_prior must pass on the similarities unchanged; set them in similarity_prior"
        )
    if concentration.dim() or not 0 < concentration < np.inf:
        raise LsrlError("partition_prior needs one concentration, above 0")
    return float(concentration)


def _coin(piece: str, site: Site | None, observed: Any) -> tuple[float, float]:
    chance = (observed.probs if isinstance(observed, torch.distributions.Bernoulli) else 1 - observed.probs)[
        0
    ]
    if site:
        beta = _prior(piece, site, chance)
        return float(beta.concentration1), float(beta.concentration0)
    if not 0 < chance < 1:
        raise LsrlError(f"{piece} must give a probability between 0 and 1, exclusive; got {float(chance):g}")
    return float(chance), -1.0


def _keys(piece: str, site: Site | None, observed: Any) -> float:
    values = _array(_prior(piece, site, observed.probs[0]).concentration if site else observed.probs[0])
    if not np.allclose(values, values[0], atol=0):
        raise LsrlError(f"{piece} must treat a role's keys alike: a symmetric Dirichlet, or uniform")
    return float(values[0]) if site else -1.0


def _fillers(piece: str, site: Site | None, observed: Any) -> np.ndarray:
    if site is None:
        raise LsrlError(f"{piece} must sample from a Dirichlet; to ignore a view, leave it out of `fillers`")
    return _array(_prior(piece, site, observed.probs[0]).concentration)


_READERS: dict[str, tuple[str, Callable[[str, Site | None, Any], Any]]] = {
    "present": ("presence_prior", _coin),
    "repeats": ("repeat_prior", _coin),
    "keys": ("key_prior", _keys),
    "fillers": ("filler_prior", _fillers),
}

"""Reading the priors' parameters from a trace of the program, and refusing every other site."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyro.distributions as dist
import torch
from pyro.contrib.autoname import scope

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.induction.probe import nameless, traced
from lsrl_ppl.inference.traces import Site, inner, is_plain
from lsrl_ppl.models.induction.crosslingual import Crosslingual
from lsrl_ppl.models.induction.observations import Observations, VerbPair
from lsrl_ppl.models.induction.program import Induction

# Stands for a pseudo-count where a piece has no prior to sum out.
FIXED = -1.0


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
                (piece, f"{a:g}", "used as given")
                if b == FIXED
                else (piece, f"Beta({a:g}, {b:g})", "summed out")
            )
        if self.key_mass == FIXED:
            yield "key_prior", "uniform", "used as given"
        else:
            yield "key_prior", f"Dirichlet({self.key_mass:g})", "summed out"
        for name, mass in self.fillers.items():
            yield f"filler_prior ({name})", f"Dirichlet process({mass.sum():g})", "summed out"


@dataclass(frozen=True)
class Draws:
    """What one role generates of one kind: the `observed` site, and its piece's own site if it has one."""

    piece: str
    view: str
    prior: Site | None
    observed: Site


@dataclass(frozen=True)
class Trace:
    """Every site of one language. `partitions` and `draws` are by verb."""

    similarity: torch.Tensor
    similarity_prior: Site | None
    partitions: dict[int, Site]
    draws: dict[int, list[Draws]]

    @classmethod
    def of(cls, sites: dict[str, Site], data: Observations, verbs: Sequence[int], prefix: str = "") -> Trace:
        """Take the sites that the search consumes out of `sites`."""
        latent = {name.rpartition("/")[0]: name for name, site in sites.items() if not site["is_observed"]}

        def drawn(piece: str) -> Site | None:
            return sites.pop(latent[prefix + piece]) if prefix + piece in latent else None

        kinds = [("", name, "") for name in ("present", "repeats", "keys")]
        kinds += [(f"view{index}/", "fillers", view.name) for index, view in enumerate(data.views)]
        partitions: dict[int, Site] = {}
        draws: dict[int, list[Draws]] = {verb: [] for verb in verbs}
        for verb in verbs:
            partitions[verb] = _partition(drawn(f"verb{verb}/partition_prior"))
            for role in partitions[verb]["value"].unique().tolist():
                if f"{prefix}verb{verb}/role{role}/present" not in sites:
                    raise LsrlError(
                        f"site '{prefix}verb{verb}/role{role}/present' is missing; "
                        "the program must use the value that partition_prior samples, unchanged"
                    )
                for folder, name, view in kinds:
                    place, (piece, family, _) = f"verb{verb}/role{role}/{folder}", _READERS[name]
                    observed = _observed(sites, prefix + place + name, family)
                    draws[verb].append(Draws(piece, view, drawn(place + piece), observed))
        similarity = _taken(sites, f"{prefix}similarities")
        if not similarity["infer"].get("_deterministic"):
            raise LsrlError(f"site '{similarity['name']}' must be a pyro.deterministic")
        return cls(similarity["value"], drawn("similarity_prior"), partitions, draws)

    def priors(self, data: Observations) -> Priors:
        """The roles differ in size, and must agree on the priors."""
        found: dict[tuple[str, str], list[Any]] = defaultdict(list)
        for verb, site in self.partitions.items():
            found["partition_prior", ""].append(_restaurant(site, self.similarity[data.pairs_of(verb)]))
            for each in self.draws[verb]:
                read = _READERS[each.observed["name"].rpartition("/")[2]][2]
                found[each.piece, each.view].append(read(each.piece, each.prior, each.observed["fn"]))
        shared = {key: _shared(key[0], values) for key, values in found.items()}
        return Priors(
            shared["partition_prior", ""],
            shared["presence_prior", ""],
            shared["repeat_prior", ""],
            shared["key_prior", ""],
            {view.name: shared["filler_prior", view.name] for view in data.views},
            *_similarity(self.similarity_prior, self.similarity),
        )


def trace_verbs(program: Induction, data: Observations, verbs: Sequence[int], seed: int = 0) -> Trace:
    sites = traced(partial(program, nameless(data), verbs), seed)
    trace = Trace.of(sites, data, verbs)
    _refuse_rest(sites)
    return trace


def trace_pairs(
    program: Crosslingual, languages: Sequence[Observations], pairs: Sequence[VerbPair], seed: int = 0
) -> tuple[list[Trace], Site]:
    """Each language's sites, and the agreement penalty."""
    sites = traced(partial(program, (nameless(languages[0]), nameless(languages[1])), pairs), seed)
    traces = [
        Trace.of(sites, languages[side], [pair.verbs[side] for pair in pairs], prefix)
        for side, prefix in enumerate(("first/", "second/"))
    ]
    penalty = _taken(sites, "agreement")
    if type(penalty["fn"]) is not dist.Unit or penalty["mask"] is not None or np.ndim(penalty["scale"]):
        raise LsrlError("site 'agreement' must be a pyro.factor with no mask, and one number as its scale")
    _refuse_rest(sites)
    return traces, penalty


def read_priors(program: Induction, data: Observations) -> Priors:
    """Run the program on a few verbs, and the pieces that are told a size on every size."""
    verbs = sorted({0, len(data.verbs) // 8, len(data.verbs) - 1})
    priors = trace_verbs(program, data, verbs).priors(data)
    _check_sizes(program, data, priors)
    return priors


def read_weight(program: Crosslingual, languages: tuple[Observations, Observations], pair: VerbPair) -> float:
    """The weight of the agreement penalty."""
    return float(trace_pairs(program, languages, [pair])[1]["scale"])


def _check_sizes(program: Induction, data: Observations, priors: Priors) -> None:
    sizes, verbs = np.unique(np.diff(data.first_slot), return_index=True)
    similarities = [torch.from_numpy(priors.similarity[data.pairs_of(verb)]) for verb in verbs]
    choices = {}

    def every_size() -> None:
        for size, similarity in zip(sizes.tolist(), similarities, strict=True):
            with scope(prefix=f"size{size}"):
                program.partition(size, similarity)
        for size in range(1, sizes[-1] + 1):
            with scope(prefix=f"size{size}"):
                choices[size] = dist.Categorical(program.draw("key_prior", (size,), size)[None])

    drawn = {name.rpartition("/")[0]: site for name, site in traced(every_size).items()}
    concentrations = [
        _restaurant(_partition(drawn.get(f"size{size}/partition_prior")), similarity)
        for size, similarity in zip(sizes, similarities, strict=True)
    ]
    masses = [_keys("key_prior", drawn.get(f"size{size}/key_prior"), each) for size, each in choices.items()]
    _shared("partition_prior", [priors.concentration, *concentrations])
    _shared("key_prior", [priors.key_mass, *masses])


def _shared(piece: str, values: list[Any]) -> Any:
    if not all(np.allclose(other, values[0], atol=0) for other in values[1:]):
        raise LsrlError(f"{piece} differs between roles or verbs, which the search does not support")
    return values[0]


def _taken(sites: dict[str, Site], name: str) -> Site:
    if name not in sites:
        raise LsrlError(f"site '{name}' is missing from the program, and the search cannot leave it out")
    return sites.pop(name)


def _observed(sites: dict[str, Site], name: str, family: type) -> Site:
    site = _taken(sites, name)
    if type(site["fn"]) is not family or not site["is_observed"] or not is_plain(site):
        raise LsrlError(
            f"site '{name}' must be an observed {family.__name__} that is not scaled or masked, "
            "for the search to sum out its prior"
        )
    return site


def _refuse_rest(sites: dict[str, Site]) -> None:
    for name, site in sites.items():
        # A deterministic site only records a value.
        if not site["infer"].get("_deterministic"):
            kind = "factor" if isinstance(site["fn"], dist.Unit) else "site"
            raise LsrlError(
                f"the search does not support the {kind} '{name}': it scores only the partitions, "
                "the sites present, repeats, keys and fillers with their priors, and the agreement"
            )


def _partition(site: Site | None) -> Site:
    if site is None:
        raise LsrlError("partition_prior must sample from a ChineseRestaurant")
    return site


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


def _restaurant(site: Site, similarity: torch.Tensor) -> float:
    matrix, concentration = site["fn"].similarity, site["fn"].concentration
    if not torch.allclose(matrix[np.tril_indices(len(matrix), -1)].double(), similarity):
        raise LsrlError(
            "partition_prior must pass on the similarities unchanged; set them in similarity_prior"
        )
    if concentration.dim() or not 0 < concentration < np.inf:
        raise LsrlError("partition_prior needs one concentration, above 0")
    return float(concentration)


def _coin(piece: str, site: Site | None, observed: Any) -> tuple[float, float]:
    # The Geometric counts repeats until one fails to come.
    chance = (
        observed.probs[0] if isinstance(observed, torch.distributions.Bernoulli) else 1 - observed.probs[0]
    )
    if site:
        beta = _prior(piece, site, chance)
        return float(beta.concentration1), float(beta.concentration0)
    if not 0 < chance < 1:
        raise LsrlError(f"{piece} must give a probability between 0 and 1, exclusive; got {float(chance):g}")
    return float(chance), FIXED


def _keys(piece: str, site: Site | None, observed: Any) -> float:
    values = _array(_prior(piece, site, observed.probs[0]).concentration if site else observed.probs[0])
    if not np.allclose(values, values[0], atol=0):
        raise LsrlError(f"{piece} must treat a role's keys alike: a symmetric Dirichlet, or uniform")
    return float(values[0]) if site else FIXED


def _fillers(piece: str, site: Site | None, observed: Any) -> np.ndarray:
    if site is None:
        raise LsrlError(f"{piece} must sample from a Dirichlet; to ignore a view, leave it out of `fillers`")
    return _array(_prior(piece, site, observed.probs[0]).concentration)


# Each observed site's prior, its family, and how to read the prior's parameters.
_READERS: dict[str, tuple[str, type, Callable[[str, Site | None, Any], Any]]] = {
    "present": ("presence_prior", dist.Bernoulli, _coin),
    "repeats": ("repeat_prior", dist.Geometric, _coin),
    "keys": ("key_prior", dist.Categorical, _keys),
    "fillers": ("filler_prior", dist.Categorical, _fillers),
}

"""The fast likelihood of a whole corpus, as one differentiable function of the weights and the strengths."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.latent.priors import Values
from lsrl_ppl.models.threads import in_threads

MAX_STRENGTHS = 24
# The likelihood is smooth in a strength on a scale of 1, and exact to about a thousandth of a nat.
STEP = 0.05
# No round number, so that it leads no strength to 0.
STRIDE = 0.73
# So many role weights mean a corpus that is worth a second thread.
WORTH_THREADS = 50_000
# A heavy tail now and then draws a weight whose exponential overflows. So few sentences get this value.
MOST_LOST, LOST = 0.05, -100.0
# The tables that hold exponentials of factors. An empty one is all ones.
_EXPONENTIAL = ("roles", "standing_roles", "exp_bonus")

LatticeAt = Callable[[Mapping[str, torch.Tensor]], Any]
Tables = dict[tuple[str, ...], np.ndarray]
EVERY = slice(None)


class Kernel(Protocol):
    def __call__(
        self,
        lattice: Any,
        u: np.ndarray,
        w: np.ndarray,
        into: tuple[np.ndarray, np.ndarray],
        some: slice = EVERY,
    ) -> np.ndarray:
        """The values of `some` of the sentences. The gradient of their sum is added `into` two arrays."""


class Gradient(NamedTuple):
    value: float
    u: np.ndarray
    w: np.ndarray
    strengths: np.ndarray


@dataclass(frozen=True, eq=False)
class Tilts:
    """How a lattice's factors change with each number in the constraints' sites, from the `origin` on."""

    lattice: Any
    names: tuple[str, ...] = ()
    origin: np.ndarray | tuple[()] = ()
    slopes: Sequence[Tables] = ()

    @classmethod
    def of(
        cls, lattice_at: LatticeAt, start: Mapping[str, torch.Tensor], values: Callable[[Any], np.ndarray]
    ) -> Tilts:
        """A factor must be linear in the sites, so a few evaluations give it for all their values.

        That is checked by each sentence's `values` under a lattice.
        """
        names, origin = tuple(start), _flat(list(start.values())).double().numpy()
        if len(origin) > MAX_STRENGTHS:
            raise LsrlError(f"the constraints learn {len(origin)} numbers; the limit is {MAX_STRENGTHS}")

        def at(numbers: np.ndarray) -> Any:
            parts = torch.tensor(numbers).float().split([value.numel() for value in start.values()])
            return lattice_at(
                {name: part.view(start[name].shape) for name, part in zip(names, parts, strict=True)}
            )

        # A strength of exactly 0 would leave its factor out of the tables.
        origin = np.where(origin == 0, 0.1, origin)
        base, elsewhere = at(origin), origin + STRIDE * np.linspace(2.3, 3.1, len(origin))
        tilts = cls(
            base, names, origin, [_slopes(at(origin + step), base) for step in STRIDE * np.eye(len(origin))]
        )
        if not np.allclose(values(tilts.at(elsewhere)), values(at(elsewhere)), atol=2e-3):
            raise LsrlError(
                f"a factor is not linear in {' and '.join(map(repr, names))}. Sample the strength itself, "
                "from any distribution, and multiply by it: a LogNormal, say, and not a Normal's exponential"
            )
        if not any(tilts.slopes):
            raise LsrlError(
                f"{' and '.join(map(repr, names))} would have no effect: no factor changes with it"
            )
        return tilts

    def at(self, numbers: np.ndarray) -> Any:
        changes: Tables = {}
        for slope, distance in zip(self.slopes, numbers - np.asarray(self.origin), strict=True):
            for path, table in slope.items():
                changes[path] = changes.get(path, 0) + np.float32(distance) * table
        lattice = self.lattice
        for path, change in changes.items():
            lattice = _changed(lattice, path, change)
        return lattice


@dataclass(frozen=True, eq=False)
class CorpusLikelihood:
    tilts: Tilts
    kernel: Kernel

    def __call__(self, values: Values) -> torch.Tensor:
        return _Total.apply(*self.inputs(values), self)

    def inputs(self, values: Values) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        return values.u, values.w, _flat([values.named[name] for name in self.tilts.names])

    def gradient(self, *inputs: torch.Tensor, some: slice = EVERY) -> Gradient:
        u, w, numbers = (np.ascontiguousarray(each.detach().numpy(), np.float32) for each in inputs)
        slopes = np.zeros(len(numbers), np.float32)
        for place, step in enumerate(STEP * np.eye(len(numbers))):
            if self.tilts.slopes[place]:
                above, below = (self._summed(numbers + side, u, w, some)[0] for side in (step, -step))
                slopes[place] = (above - below) / (2 * STEP)
        value, of_u, of_w = self._summed(numbers, u, w, some)
        return Gradient(value, of_u, of_w, slopes)

    def _summed(self, numbers: np.ndarray, u: np.ndarray, w: np.ndarray, some: slice) -> tuple[Any, ...]:
        """The halves of a large corpus go side by side. Threads do not change the order of any sum."""
        lattice = self.tilts.at(numbers)

        def of(part: slice) -> list[Any]:
            into = np.zeros(u.shape, np.float32), np.zeros(w.shape, np.float32)
            values = self.kernel(lattice, u, w, into, part)
            if 0 < (lost := ~np.isfinite(values)).mean() <= MOST_LOST:
                values[lost] = LOST
                np.nan_to_num(into[0], copy=False, posinf=0, neginf=0)
                np.nan_to_num(into[1], copy=False, posinf=0, neginf=0)
            return [values.sum(), *into]

        if some != EVERY or w.size < WORTH_THREADS:
            return tuple(of(some))
        first, second = in_threads(of, (slice(0, None, 2), slice(1, None, 2)))
        return tuple(map(operator.iadd, first, second, strict=True))


def pulled_back(
    inputs: Sequence[torch.Tensor],
    gradients: Sequence[np.ndarray | torch.Tensor],
    sites: Sequence[torch.Tensor],
) -> tuple[torch.Tensor, ...]:
    """The chain rule, from gradients in the likelihood's `inputs` to those in the `sites` behind them."""
    live = [
        (value, torch.as_tensor(own))
        for value, own in zip(inputs, gradients, strict=True)
        if value.requires_grad
    ]
    values, pulls = zip(*live, strict=True)
    return torch.autograd.grad(values, sites, pulls, retain_graph=True, materialize_grads=True)


class _Total(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, u: torch.Tensor, w: torch.Tensor, numbers: torch.Tensor, likelihood: Any
    ) -> torch.Tensor:
        value, *ctx.gradients = likelihood.gradient(u, w, numbers)
        return torch.tensor(value, dtype=torch.float64)

    @staticmethod
    def backward(ctx: Any, scale: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return *(float(scale) * torch.from_numpy(gradient) for gradient in ctx.gradients), None


def _flat(values: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([torch.zeros(0), *(value.reshape(-1) for value in values)])


def _slopes(one: Any, other: Any, path: tuple[str, ...] = ()) -> Tables:
    """The change in each table of log factors, for each unit of the STRIDE between two lattices."""
    found: Tables = {}
    for name, own, theirs in zip(one._fields, one, other, strict=True):
        if isinstance(own, tuple):
            found |= _slopes(own, theirs, (*path, name))
        elif isinstance(own, np.ndarray) and not np.array_equal(own, theirs):
            if own.dtype.kind != "f" or own.shape != theirs.shape:
                raise LsrlError(
                    "a latent variable or parameter cannot decide which readings a constraint allows"
                )
            with np.errstate(divide="ignore", invalid="ignore"):
                change = np.log(own / theirs) if name in _EXPONENTIAL else own - theirs
            found[*path, name] = (np.nan_to_num(change) / STRIDE).astype(np.float32)
    return found


def _changed(tables: Any, path: Sequence[str], change: np.ndarray) -> Any:
    name, *rest = path
    old = getattr(tables, name)
    new = (
        _changed(old, rest, change)
        if rest
        else old * np.exp(change)
        if name in _EXPONENTIAL
        else old + change
    )
    return tables._replace(**{name: new})

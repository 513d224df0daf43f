"""A program declares what a model file may replace, and every list of pieces is read from there."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from functools import cache
from importlib import import_module
from typing import Any, Literal

from lsrl_ppl.errors import LsrlError

# By name, since the programs import torch and some commands need neither.
PROGRAMS = {
    "hmm": ("hmm.program.Hmm",),
    "learner": ("learner.pieces.LearnerPieces",),
    "induction": ("induction.descriptions.Descriptions", "induction.program.Induction"),
}

Step = Literal["reading", "training", "scoring", "frames"]


@dataclass(frozen=True)
class Piece:
    """`example` holds arguments to try a function on.

    A saved run must run the piece's code for the steps in `needed`. What other pieces give is saved as data.
    """

    description: str
    example: tuple[Any, ...] | None = None
    needed: tuple[Step, ...] = ()


def piece(default: Any, description: str, **about: Any) -> Any:
    """A field of a program that a model file may replace."""
    metadata = {"piece": Piece(description, **about)}
    if isinstance(default, Hashable):
        return field(default=default, metadata=metadata)
    return field(default_factory=default.copy, metadata=metadata, hash=False)


@cache
def pieces_of(program: str) -> dict[str, Piece]:
    places = (name.rpartition(".") for name in PROGRAMS[program])
    classes = (getattr(import_module(f"lsrl_ppl.models.{module}"), name) for module, _, name in places)
    return {part.name: part.metadata["piece"] for own in classes for part in fields(own) if part.metadata}


def no_distributions(pieces: dict[str, Any]) -> dict[str, Any]:
    """Pyro's distributions can be called, so one would pass for the function that samples from it."""
    for name, value in pieces.items():
        if hasattr(value, "log_prob"):
            raise LsrlError(
                f"`{name}` is a distribution; a prior must be a function that calls pyro.sample "
                "(see `lsrl model list`)"
            )
    return pieces

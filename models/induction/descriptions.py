"""How an argument is described to the induction program: by a key, and by views of its filler."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lsrl_ppl.models.induction.arguments import Dependent
from lsrl_ppl.models.induction.fillers import FILLERS
from lsrl_ppl.models.induction.keys import Key
from lsrl_ppl.models.pieces import piece


@dataclass(frozen=True)
class Descriptions:
    argument_key: Callable[[Dependent], Key | str] | None = piece(
        None, "function(argument) that gives an argument's key, a Key or a string"
    )
    fillers: Mapping[str, Callable[[Dependent], object]] = piece(
        FILLERS, "dict from a name to a function(argument) that describes the filler as a string"
    )

"""The outcome of one check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A plain sentence. `sound` is None for one that informs without judging."""

    check: str
    sound: bool | None
    text: str

"""The outcome of one check."""

from dataclasses import dataclass

from lsrl_ppl.wording import worded


@dataclass(frozen=True)
class Finding:
    """A plain sentence. `sound` is None for one that informs without judging."""

    check: str
    sound: bool | None
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", worded(self.text))

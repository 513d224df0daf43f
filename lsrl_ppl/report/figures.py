"""What all plots share. They use no pyplot, so they need no display and keep no global state."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from lsrl_ppl.storage.file_names import legible

NAMES = {
    "predicate": "Predicate accuracy",
    "argument_f1": "Argument F1",
    "a0_f1": "A0 F1",
    "a1_f1": "A1 F1",
    "role_f1": "Role F1",
}


def panels(
    columns: int = 1, width: float = 9, height: float = 3.4, rows: int = 1, **options: Any
) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: object) -> str:
    """Users' text, which matplotlib would otherwise read as mathematics between dollar signs."""
    return legible(text).replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=130)

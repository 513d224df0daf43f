"""Plots of a sweep or of development: the mean over runs at each point, with its 95% interval."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lsrl_ppl.arguments import checked
from lsrl_ppl.experiments.develop import develop
from lsrl_ppl.experiments.sweep.run import sweep
from lsrl_ppl.jobs.grid import Grid
from lsrl_ppl.jobs.measures import EXPERIMENT, Measured
from lsrl_ppl.report.figures import NAMES, literal, panels, save
from lsrl_ppl.storage.result_files import result_files

SCORES = {name: NAMES[name] for name in ("predicate", "argument_f1", "role_f1")}
PROBES = {
    f"probe.{name}.{{}}": f"{name.capitalize()} read as agent, patient"
    for name in ("transitive", "conjoined")
}
SWAPPED = {"probe.swapped.{}": "Swapped read by the marker"}
MAX_LEGEND = 16
MAX_CATEGORIES = 40
MAX_PANELS, ACROSS = 24, 4
# The axes of a development that starts within the first recording. They go together.
AGE_AND_AMOUNT = ("age_months", "utterances")


# Wrapping lends each the signature of the function that it calls.
@checked
@wraps(sweep, assigned=())
def sweep_with_plots(file: str | Path | Mapping[str, Any], out: str | Path, **options: Any) -> Grid:
    """Train over a grid: a sweep file, or a mapping with the same keys. `out` gets tables and plots."""
    return _plotted(sweep(file, out, **options), Path(out))


@checked
@wraps(develop, assigned=())
def develop_with_plots(corpus: Any, out: str | Path, **options: Any) -> Grid:
    """Train in transcript order, and score and probe at each age. `out` gets tables and plots."""
    return _plotted(develop(corpus, out, **options), Path(out))


def _plotted(grid: Grid, out: Path) -> Grid:
    names = {name for _, result in grid.measured for name in result.values}
    probed = any(name.startswith("probe.") for name in names) and all(
        result.agent_first for _, result in grid.measured
    )
    probes = PROBES | (SWAPPED if any(name.startswith("probe.swapped.") for name in names) else {})
    conditions = {name: literal(name.removeprefix(EXPERIMENT)[:40]) for name in grid.conditions[:MAX_PANELS]}
    with result_files(out) as results:
        for file, measures, present in (
            ("scores.png", SCORES, names),
            ("probe.png", probes, probed),
            ("experiment.png", conditions, conditions),
        ):
            if present:
                with results.writing(file) as path:
                    save(plot_grid(grid, measures), path)
            else:
                results.remove(file)
    return grid


def plot_grid(grid: Grid, measures: Mapping[str, str]) -> Figure:
    """The longest numeric axis runs along the plot, or else the longest."""
    levels = {
        place: list(dict.fromkeys(point[place] for point in grid.points)) for place in range(len(grid.axes))
    }
    by_amount = grid.axes == AGE_AND_AMOUNT
    varied = [1] if by_amount else grid.varied or [0]
    numeric = {
        place: type(levels[place][0]) in (int, float) and not grid.axes[place].endswith("seed")
        for place in varied
    }
    along = max(varied, key=lambda place: (numeric[place], len(levels[place])))
    steps = sorted(levels[along]) if numeric[along] else levels[along]
    lines: dict[str, dict[Any, Measured]] = defaultdict(dict)
    for point, result in grid.measured:
        name = ", ".join(_level(grid.axes[place], point[place]) for place in varied if place != along)
        lines[name][point[along]] = result
    height = 3.6 if numeric[along] else 1.6 + 0.3 * min(len(steps), MAX_CATEGORIES)
    down = math.ceil(len(measures) / ACROSS)
    height = height * (0.2 + 0.8 * down) + 0.12 * min(len(lines), MAX_LEGEND)
    figure, axes = panels(math.ceil(len(measures) / down), 10 + 2 * (down > 1), height, down, sharey=True)
    for spare in axes[len(measures) :]:
        spare.remove()
    for panel, (measure, title) in zip(axes, measures.items(), strict=False):
        # A condition's name is the user's, and may hold braces.
        is_choice = measure.startswith(EXPERIMENT)
        for number, (name, by_step) in enumerate(lines.items()):
            # A corpus with no marker lacks some templates, which is not a share of 0.
            template = measure if is_choice else measure.partition("{")[0]
            present = [
                step
                for step in steps
                if step in by_step and any(key.startswith(template) for key in by_step[step].values)
            ]
            own = map(by_step.__getitem__, present)
            cells = [(cell, measure if is_choice else measure.format(cell.agent_first)) for cell in own]
            mean = np.array([cell.summary(key).mean for cell, key in cells])
            bounds = [cell.intervals.get(key) or (np.nan, np.nan) for cell, key in cells]
            reach = np.abs(np.reshape(bounds, (-1, 2)).T - mean)
            if numeric[along]:
                panel.errorbar(present, mean, reach, marker="o", markersize=4, capsize=2, label=literal(name))
                panel.set(xlabel=grid.axes[along].replace("_", " "), ylim=(-0.02, 1.02))
            else:
                rows = [steps.index(step) + 0.6 * ((number + 0.5) / len(lines) - 0.5) for step in present]
                panel.errorbar(mean, rows, xerr=reach, fmt="o", markersize=4, capsize=2, label=literal(name))
                panel.set_yticks(
                    range(len(steps)), [literal(_level(grid.axes[along], step)) for step in steps]
                )
                panel.set(xlim=(-0.02, 1.02), ylim=(len(steps) - 0.5, -0.5))
        if is_choice:
            (panel.axhline if numeric[along] else panel.axvline)(0.5, color="0.5", linestyle=":")
        if numeric[along] and grid.axes[along] == "utterances" and steps[-1] > 30 * steps[0]:
            panel.set_xscale("log")
        if by_amount:
            _mark_ages(panel, grid)
        panel.set_title(title)
    figure.suptitle(f"Means over runs. {grid.coverage}", fontsize=9, x=0.01, ha="left")
    if 1 < len(lines) <= MAX_LEGEND:
        figure.legend(
            *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
        )
    return figure


def _mark_ages(panel: Any, grid: Grid) -> None:
    """The first and last recordings' ages, at the amounts heard by their ends."""
    amounts = dict(grid.points)
    ages = sorted({min(amounts), max(amounts)})
    top = panel.secondary_xaxis("top")
    top.set_xticks([amounts[age] for age in ages], [f"{age:.0f} mo" for age in ages], fontsize=8)
    top.set_xticks([], minor=True)


def _level(axis: str, value: Any) -> str:
    return Path(value).name if isinstance(value, str) else f"{axis.replace('_', ' ')} {value}"

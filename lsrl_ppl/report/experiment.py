"""`lsrl experiment`, with its tables and plots."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.diagnostics.classic import ALL
from lsrl_ppl.diagnostics.own_frames import is_english
from lsrl_ppl.diagnostics.preferences import (
    COLUMNS,
    ItemSource,
    Preferences,
    item_inputs,
    items_of,
    shipped_name,
)
from lsrl_ppl.diagnostics.studies import Comparison
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.run.language import KnownLanguage
from lsrl_ppl.fitted.run.over_runs import not_learned
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import load_learners
from lsrl_ppl.storage.outputs import maybe_folder, write_csv

MAX_PLOTTED = 60
_log = logging.getLogger(__name__)


@checked
def experiment(
    run: str | Path | Run,
    items: ItemSource,
    out: str | Path | None = None,
    *,
    against: str | None = None,
    trust_model: bool = False,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> Preferences:
    """Each item's probability of its target scene. `items` is a CSV file, a DataFrame or a shipped name.

    `out` gets `items.csv`, `conditions.csv` and `experiment.png`. The items `classic` are also set beside
    children's published results, in `studies.csv` and `studies.png`. Each condition's difference from
    the one named `against` is given too.
    """
    with maybe_folder(out, "experiment", overwrite, inputs=(run, item_inputs(items))) as draft:
        learners = load_learners(run, trust_model, training=True)
        trials = items_of(
            items, learners.language, is_english(learners.training, learners.language), encoding
        )
        names = dict.fromkeys(item.condition for item in trials)
        if against is not None and against not in names:
            raise unknown_name("condition for --against", against, names)
        if against is not None and len(names) == 1:
            raise LsrlError("--against would have no effect: the items have only one condition")
        words = Counter(
            word for item in trials for each in (*item.sentences, *item.exposure) for word in each.words
        )
        doubts = not_learned(learners.unlearned, len(learners.trained))
        if doubt := KnownLanguage.of(learners.heard, learners.trained[0].classes.hmm).doubt(words):
            doubts.append(f"The items' speech {doubt}, so the choices mean little.")
        for doubt in doubts:
            _log.warning("%s", doubt)
        result = replace(Preferences.of(learners, trials), against=against, doubts=tuple(doubts))
        if shipped_name(items) == ALL:
            result = replace(result, children=Comparison.of(result.samples))
        if draft:
            _write(result, draft.folder)
        if draft and result.children:
            _write_studies(result.children, draft.folder)
    return result


def _write(result: Preferences, folder: Path) -> None:
    # Imported here so that an experiment with no plot does not wait for matplotlib.
    from lsrl_ppl.report.figures import literal, panels, save

    rows, headings = result.by_condition()
    write_csv(folder / "conditions.csv", headings, rows)
    write_csv(folder / "items.csv", COLUMNS, result.rows())
    rows = rows[:MAX_PLOTTED]
    figure, (panel,) = panels(height=1.3 + 0.35 * len(rows))
    for place, (name, _, mean, low, high, *_) in enumerate(rows):
        by_item = result.samples[name].values.mean(1)
        panel.plot(by_item, np.full(len(by_item), place + 0.25), "|", color="0.6")
        reach = None if low is None else np.abs([[mean - low], [high - mean]])
        panel.errorbar(mean, place, xerr=reach, fmt="o", color="C0", capsize=3)
    panel.axvline(0.5, color="0.5", linestyle=":")
    panel.set_yticks(range(len(rows)), [literal(row[0][:50]) for row in rows])
    panel.set(
        xlim=(-0.02, 1.02),
        ylim=(len(rows) - 0.4, -0.5),
        xlabel="Probability of the target scene: mean, 95% interval and items",
    )
    save(figure, folder / "experiment.png")


def _write_studies(comparison: Comparison, folder: Path) -> None:
    from lsrl_ppl.report.figures import panels, save

    write_csv(folder / "studies.csv", comparison.columns, comparison.rows())
    table = comparison.by_age()
    designs = list(dict.fromkeys(name.partition("/")[0] for name in table))
    figure, axes = panels(len(designs), width=11, height=4, sharex=True, sharey=True)
    for design, panel in zip(designs, axes, strict=True):
        # Transitives come first, so that they have one colour throughout.
        for number, name in enumerate(name for name in reversed(table) if name.startswith(design)):
            ages, sizes, shares = np.array(
                [each[2:5] for each in comparison.studies if each.condition == name]
            ).T
            panel.scatter(ages, shares, 2 * sizes, f"C{number}", label=name.partition("/")[2])
            panel.axhline(table[name]["fitted"], color=f"C{number}")
            panel.axhline(
                table[name]["counting"], color=f"C{number}", linestyle=(3 * number, (3, 6)), linewidth=1
            )
        panel.axhline(0.5, color="0.5", linestyle=":")
        panel.set(title=design, xlabel="Age in months")
        panel.legend(loc="lower right", fontsize=8, framealpha=0.6)
    axes[0].set_ylabel("Share to the matching scene")
    figure.suptitle(
        "Points: children, as published. Lines: the model (solid) and counting nouns (dashed), as fitted.",
        fontsize=9,
    )
    save(figure, folder / "studies.png")

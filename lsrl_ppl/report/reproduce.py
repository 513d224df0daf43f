"""`lsrl reproduce`: the chapter's tables and figures, as CSV and one HTML report."""

from collections import defaultdict
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.corpus.read import Corpora, as_corpora, bound_corpus
from lsrl_ppl.corpus.recordings.splits import split
from lsrl_ppl.diagnostics.leaks import check_training
from lsrl_ppl.experiments.reproduce.published import TABLES
from lsrl_ppl.experiments.reproduce.run import FULL, METHODS, QUICK, Reproduction, Score, reproduce_in
from lsrl_ppl.jobs.cells import Speech
from lsrl_ppl.jobs.workspace import workspace
from lsrl_ppl.models.learner.nouns import NOUN_RULES
from lsrl_ppl.page import embedded, render
from lsrl_ppl.report.figures import NAMES, panels, save

TITLES = {table.name: table.title for table in TABLES} | {
    "baselines": "Baselines, on the words that the marginal learner picks"
}
HEADLINE = (
    ("Superset scenes alone\n(Algorithm 2)", "table7", "Superset"),
    ("Superset scenes and seed nouns\n(Algorithm 2)", "table7", "Superset + HMM arguments"),
    ("Superset scenes and seed nouns\n(marginal learner)", "marginal", "superset-hmm-soft"),
    ("Full labels\n(Algorithm 2)", "table7", "Full labels"),
    ("Full labels\n(marginal learner)", "marginal", "full"),
)


@checked
def reproduce(
    corpus: Corpora,
    out: str | Path,
    *,
    text: Corpora = (),
    test: tuple[str, ...] = (),
    quick: bool = False,
    seed: int = defaults.SEED,
    jobs: int | None = None,
    speakers: Speakers = None,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> Reproduction:
    """Run everything, or go on from where `out` left off.

    HMMs are fitted to `text`, or else to the corpus.
    """
    corpus, text = (bound_corpus(source, encoding, Hearing.of(speakers)) for source in (corpus, text))
    with workspace(out, "reproduce", overwrite, jobs, inputs=(corpus, text)) as space:
        read, *texts = as_corpora([corpus, text] if text else [corpus])
        parts = split(read, test)
        check_training(parts)
        speech = Speech.for_testing(texts[0].transcripts, [parts]) if text else Speech(parts.train)
        result = reproduce_in(space, parts, speech, QUICK if quick else FULL, seed)
        write = space.results.write_table
        write("tables.csv", [field.name for field in fields(Score)], map(astuple, result.scores))
        clustering = ("many_to_one", "variation_of_information")
        write("figure2.csv", ("method", "utterances", "run", *clustering), result.figure2)
        write("figure3.csv", ("rule", "seed_nouns", "argument_f1", "sd"), result.figure3)
        figures = {"headline": _headline(result), "figure2": _figure2(result), "figure3": _figure3(result)}
        for name, figure in figures.items():
            with space.results.writing(f"{name}.png") as path:
                save(figure, path)
        images = {name: embedded(figure) for name, figure in figures.items()}
        values = {"tables": by_table(result), "titles": TITLES, "names": NAMES, "images": images}
        with space.results.writing("report.html") as path:
            path.write_text(render("reproduce.html", result=result, quick=quick, **values), encoding="utf-8")
    return result


def by_table(result: Reproduction) -> dict[str, dict[str, list[Score]]]:
    tables: dict[str, dict[str, list[Score]]] = {name: defaultdict(list) for name in TITLES}
    for score in result.scores:
        tables[score.table][score.row].append(score)
    return tables


def _headline(result: Reproduction) -> Figure:
    figure, (panel,) = panels(width=8, height=3.6)
    tables = by_table(result)
    for place, (_, table, row) in enumerate(HEADLINE):
        score = tables[table][row][-1]
        reach = np.abs(np.array([[score.low], [score.high]], float) - score.mean)
        panel.barh(place, score.mean, 0.55, xerr=reach, color="C1" if table == "marginal" else "C0")
        panel.text(0.01, place, f"{score.mean:.2f}", va="center", color="white", fontweight="bold")
        if score.published_mean:
            panel.plot(
                score.published_mean,
                place - 0.38,
                "kv",
                markersize=5,
                label="published, for Adam" if not place else None,
            )
    panel.set_yticks(range(len(HEADLINE)), [label for label, _, _ in HEADLINE])
    panel.set(
        xlabel="Role F1, with its 95% interval; supersets have uniform distractors",
        ylim=(len(HEADLINE) - 0.5, -0.7),
    )
    figure.legend(frameon=False, loc="outside lower right")
    return figure


def _figure2(result: Reproduction) -> Figure:
    figure, axes = panels(2)
    for method in METHODS:
        points = np.array([row[1:] for row in result.figure2 if row[0] == method])
        sizes = np.unique(points[:, 0])
        for panel, column in zip(axes, (2, 3), strict=True):
            samples = np.array([points[points[:, 0] == size, column] for size in sizes])
            panel.errorbar(
                sizes, samples.mean(1), samples.std(1), marker="o", markersize=4, capsize=2, label=method
            )
    for panel, title in zip(
        axes,
        ("Many-to-one accuracy (higher is better)", "Variation of information, bits (lower is better)"),
        strict=True,
    ):
        panel.set(title=title, xscale="log", xlabel="Utterances")
    axes[0].legend(frameon=False)
    return figure


def _figure3(result: Reproduction) -> Figure:
    figure, (panel,) = panels(width=7)
    for rule in NOUN_RULES:
        count, mean, sd = np.array([row[1:] for row in result.figure3 if row[0] == rule]).T
        panel.plot(count, mean, label=f"{rule} rule")
        panel.fill_between(count, mean - sd, mean + sd, alpha=0.15)
    panel.axhline(result.figure3[-1][2], color="0.4", linestyle="--", label=result.figure3[-1][0])
    panel.set(xlabel="Seed nouns", ylabel="Argument F1", ylim=(0, 1))
    panel.legend(frameon=False, loc="lower right")
    return figure

"""`lsrl train`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from lsrl_ppl.cli import common, training
from lsrl_ppl.cli.figures import span


@click.command("train")
@click.argument("corpus", nargs=-1, required=True, type=common.PATH)
@common.out_option
@click.option(
    "--hmm",
    type=common.PATH,
    multiple=True,
    help="A saved HMM. Repeat it to spread the runs over several.  [default: fit one to CORPUS]",
)
@click.option("--in-order", is_flag=True, help="Hear the sentences in transcript order, not shuffled.")
@click.option(
    "--utterances",
    type=common.POSITIVE,
    metavar="N",
    help="Learn from only the first N annotated utterances. An HMM fitted here still hears them all.",
)
@training.options
def command(corpus: tuple[Path, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Learn verbs, arguments and roles from each CORPUS with role labels or trees, and score the result.

    \b
    Example:
      lsrl train DATA/babysrl/Adam --hmm hmm --condition superset-hmm --runs 20 --out run
    """
    from lsrl_ppl.experiments.train import train
    from lsrl_ppl.fitted.run.report import report_of

    report = report_of(train(corpus, out, **training.typed(options)))
    common.show(as_json, report | {"out": str(out)}, f"{describe(report)}\nSaved to {out}")


def describe(report: dict[str, Any]) -> str:
    """What `train` and `score` print."""
    lines = [
        f"{report['learner']} on {report['structure']} under {report['condition']}; runs: {report['runs']}",
        f"Roles{', from the trees' * (report['roles_from'] == 'trees')}: {', '.join(report['roles'])}",
        f"Training sentences: {report['training_sentences']:,}",
        *(f"  skipped, {reason}: {count:,}" for reason, count in report["skipped"].items()),
    ]
    if listened := report.get("listened_sentences"):
        lines.append(f"Sentences heard with no scene: {listened:,}")
    return "\n".join(lines + (_scores(report) if report["metrics"] else ["No scores: nothing is annotated"]))


def _scores(report: dict[str, Any]) -> list[str]:
    from lsrl_ppl.fitted.run.over_runs import coverage, not_learned

    rows = [
        row
        for title, figures in _sections(report)
        for row in (
            [title, "mean", "sd over runs", "95% interval"],
            *([f"  {name}", own["mean"], own["sd"], span(interval)] for name, own, interval in figures),
        )
    ]
    implicit = filter(None, [report.get("implicit_arguments")])
    return [
        f"Test sentences: {report['test_sentences']:,}, from {', '.join(report['test_files'])}",
        f"  missed, no structure: {report['test_sentences_without_structure']:,}",
        *[f"Left out, as already heard: {', '.join(report.get('left_out', ()))}"]
        * bool(report.get("left_out")),
        "",
        common.table(row[: 2 if report["runs"] == 1 else None] for row in rows),
        "",
        *not_learned(report.get("unlearned_roles", {}), report["runs"]),
        coverage(report["runs"], report["hmms"]),
        *(f"Implicit arguments named, in a run: {own['mean']:,.0f}" for own in implicit),
        *(f"SVI's median of {name}: {own['mean']:.3g}" for name, own in report.get("latents", {}).items()),
        *(
            f"Calibration error of {name} probabilities: {error:.3f}"
            for name, error in report.get("calibration_error", {}).items()
        ),
    ]


def _sections(report: dict[str, Any]) -> Iterator[tuple[str, list[tuple[str, Any, Any]]]]:
    """Each title of the table of scores, with its figures: a name, a mean and sd, and an interval."""
    parts = {"one verb": report}
    if several := report.get("several_verbs"):
        parts[f"several verbs ({several['sentences']})"] = several
    for title, part in parts.items():
        yield title, [(name, own, part["intervals"][name]) for name, own in part["metrics"].items()]

    whole = report["whole"]
    figures = [(name, whole[name], whole["intervals"][name]) for name in ("predicate_f1", "role_f1")]
    figures.append(("by word order", report["baselines"]["word_order"], whole["intervals"]["word_order"]))
    yield f"all sentences ({whole['sentences']})", figures

    if missing := report.get("missing"):
        figures = [
            (name.replace("latest", "by the latest").replace("_", " "), missing[name], interval)
            for name, interval in missing["intervals"].items()
        ]
        yield f"missing arguments ({missing['arguments']})", figures

    if len(report["children"]) > 1:
        wholes = {child: scores["whole"] for child, scores in report["children"].items()}
        figures = [
            (f"{child} ({own['sentences']})", own["role_f1"], own["intervals"]["role_f1"])
            for child, own in wholes.items()
        ]
        yield "role_f1 on all sentences, by child", figures

"""A run's figures, as the command prints them and run.json keeps them."""

from dataclasses import asdict
from typing import Any

from lsrl_ppl.fitted.run.over_runs import Summary, intervals_of
from lsrl_ppl.fitted.run.result import Run


def report_of(run: Run) -> dict[str, Any]:
    """The run's figures, as `lsrl train --json` prints them."""
    recipe = run.assumptions.recipe
    return {
        "condition": recipe.condition,
        "learner": recipe.learner,
        "runs": recipe.runs,
        "hmms": run.hmm_count,
        "structure": recipe.structure,
        "roles": run.roles.names,
        "roles_from": recipe.roles_from,
        "training_sentences": len(run.training),
        **({"listened_sentences": len(run.listened)} if run.listened else {}),
        "skipped": run.skipped,
        **_scores_of(run),
        **({"unlearned_roles": run.unlearned} if run.unlearned else {}),
        "children": {child: _scores_of(own) for child, own in run.children.items()},
    }


def _scores_of(run: Run) -> dict[str, Any]:
    report = {
        "metrics": {name: asdict(summary) for name, summary in run.metrics.items()},
        "intervals": run.intervals,
        "test_files": run.test_files,
        "test_sentences": len(run.test),
        "test_sentences_without_structure": run.unread,
    }
    if latents := run.latent_values:
        report["latents"] = {name: asdict(summary) for name, summary in latents.items()}
    if run.several:
        several = run.summaries(run.several_tallies)
        report["several_verbs"] = {
            "sentences": len(run.several),
            "metrics": {name: asdict(summary) for name, summary in several.items()},
            "intervals": intervals_of(run.samples(run.several_tallies)),
        }
    if whole := run.whole:
        figures = {name: asdict(Summary.of_share(sample)) for name, sample in whole.samples.items()}
        report["baselines"] = {"word_order": figures.pop("word_order")}
        report["whole"] = figures | {
            "sentences": len(run.annotated),
            "intervals": intervals_of(whole.samples),
            "by_role": {role: {"f1": f1, "gold": gold} for role, (f1, gold) in whole.by_role.items()},
            "at_head": whole.at_head,
        }
    if run.missing:
        report["missing"] = {
            **{name: asdict(Summary.of_share(sample)) for name, sample in run.missing.items()},
            "arguments": sum(len(gold.missing) for sentence in run.annotated for gold in sentence.predicates),
            "intervals": intervals_of(run.missing),
        }
    if run.assumptions.recipe.memory:
        counts = [sum(len(p.implicit) for own in (*o.rest, *o.several) for p in own) for o in run.outcomes]
        report["implicit_arguments"] = asdict(Summary.of(counts))
    return report | ({"calibration_error": run.calibration} if run.calibration else {})

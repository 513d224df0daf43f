"""The options that `train` and `develop` share."""

from typing import Any

import click
from click.core import ParameterSource

from lsrl_ppl.cli import common
from lsrl_ppl.defaults import CHOICES, EVENTS, MAX_MEMORY, MAX_SUPERSET, TRAINING

SHARE = click.FloatRange(0, 1)


def _default(name: str) -> dict[str, Any]:
    return {"default": TRAINING[name], "show_default": f"{TRAINING[name]}; for events, {EVENTS[name]}"}


options = common.stacked(
    common.structure_option,
    click.option(
        "--predicates",
        type=click.Choice(CHOICES["predicates"]),
        default=TRAINING["predicates"],
        help='With all, events also have "be" and prepositions.',
    ),
    click.option(
        "--roles-from",
        type=click.Choice(CHOICES["roles_from"]),
        help="What the scenes are made from.  [default: role labels if there are any, or else trees]",
    ),
    click.option(
        "--condition", **_default("condition"), help="The feedback; `lsrl model list` describes each."
    ),
    click.option("--learner", **_default("learner"), help="latent-classifier, purely-latent or marginal."),
    click.option(
        "--features",
        metavar="GROUPS",
        help="Comma-separated, from words, noun-pattern, verb-position, context, extended and locality; "
        "or chapter, or all.  [default: chapter; for marginal, chapter,extended; for events, all]",
    ),
    click.option(
        "--runs",
        type=click.IntRange(1, 1000),
        default=TRAINING["runs"],
        help="Runs, each with its own sentence order.",
    ),
    click.option(
        "--epochs",
        type=click.IntRange(1, 1000),
        help="Passes over the sentences.  [default: 10, or 8 for the marginal learner]",
    ),
    common.model_option,
    common.test_option,
    click.option(
        "--whole-sentences", is_flag=True, help="Also train on each verb of sentences that have several."
    ),
    common.seed_nouns_option,
    click.option(
        "--seed-noun-count", type=click.IntRange(0), help="Give each run only so many seed nouns, at random."
    ),
    common.noun_rule_option,
    common.function_words_option,
    common.path_option("--animate-nouns", "Your list of animate nouns, for the animacy condition."),
    click.option(
        "--superset",
        type=click.IntRange(0, MAX_SUPERSET),
        **_default("superset"),
        help="Roles in a superset scene.",
    ),
    click.option(
        "--distractors",
        type=click.Choice(CHOICES["distractors"]),
        **_default("distractors"),
        help="How a superset's extra roles are drawn; or else the events before and after.",
    ),
    click.option(
        "--wrong-scenes",
        type=SHARE,
        default=TRAINING["wrong_scenes"],
        help="Share of sentences given another's scene.",
    ),
    click.option(
        "--missing-roles",
        type=SHARE,
        default=TRAINING["missing_roles"],
        help="Chance that a true role is absent from the scene.",
    ),
    click.option(
        "--memory",
        type=click.IntRange(0, MAX_MEMORY),
        default=TRAINING["memory"],
        metavar="N",
        help="For events, the nouns of anyone's last N utterances may fill a role that is left unsaid.",
    ),
    click.option(
        "--drop-arguments",
        type=SHARE,
        default=TRAINING["drop_arguments"],
        metavar="P",
        help="For events, the chance that a short subject or object is deleted if it was just mentioned.",
    ),
    click.option(
        "--scene-seed",
        type=click.IntRange(0),
        default=TRAINING["scene_seed"],
        help="Seed of the scenes, which all runs share.",
    ),
    click.option(
        "--allow-test-text", is_flag=True, help="Accept test sentences in the HMM's text or in training."
    ),
    common.hearing_options("the HMM's, or else English"),
    common.seed_option,
    common.jobs_option,
    common.file_options,
)


def typed(given: dict[str, Any]) -> dict[str, Any]:
    """Without the defaults, since an option that is given and can have no effect is refused."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in given.items() if source(name) != ParameterSource.DEFAULT}

"""The options that `train` and `develop` share."""

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from lsrl_ppl.cli import common
from lsrl_ppl.defaults import TRAINING

if TYPE_CHECKING:
    from lsrl_ppl.experiments.settings import Settings

SHARE = click.FloatRange(0, 1)

_OPTIONS = [
    click.option(
        "--condition", default=TRAINING["condition"], help="The feedback; `lsrl model list` describes each."
    ),
    click.option(
        "--learner", default=TRAINING["learner"], help="latent-classifier, purely-latent or marginal."
    ),
    click.option(
        "--features",
        metavar="GROUPS",
        help="Comma-separated, from words, noun-pattern, verb-position, context, extended and locality; "
        "or chapter, or all.  [default: chapter; for marginal, chapter,extended]",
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
        help="Passes over the sentences.  [default: the learner's own]",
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
    click.option(
        "--animate-nouns", type=common.PATH, help="Your list of animate nouns, for the animacy condition."
    ),
    click.option(
        "--superset",
        type=click.IntRange(0, 12),
        default=TRAINING["superset"],
        help="Roles in a superset scene.",
    ),
    click.option(
        "--distractors",
        type=click.Choice(["uniform", "frequency"]),
        default=TRAINING["distractors"],
        help="How a superset's extra roles are drawn.",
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
        "--scene-seed",
        type=click.IntRange(0),
        default=TRAINING["scene_seed"],
        help="Seed of the scenes, which all runs share.",
    ),
    click.option(
        "--allow-test-text", is_flag=True, help="Accept test sentences in the HMM's text or in training."
    ),
    common.seed_option,
    common.jobs_option,
    common.encoding_option,
    common.overwrite_option,
    common.json_option,
]


def options(command: Callable[..., None]) -> Callable[..., None]:
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


def take_settings(given: dict[str, Any]) -> "Settings":
    """Remove from `given` the options that are settings. Those that were not typed stay unset."""
    from lsrl_ppl.experiments.settings import SETTING_TYPES, Settings

    source = click.get_current_context().get_parameter_source
    values = {name: given.pop(name) for name in SETTING_TYPES if name in given}
    return Settings.of(
        {name: value for name, value in values.items() if source(name) != ParameterSource.DEFAULT}
    )

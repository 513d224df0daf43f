"""The settings of a training run, and the program that they and a model file describe."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.inference.learner.algorithms import Algorithm, algorithm_of
from lsrl_ppl.models.learner.features import group_names
from lsrl_ppl.models.learner.nouns import NOUN_RULES
from lsrl_ppl.models.learner.scene import UNSET, SceneSettings


@dataclass(frozen=True)
class Settings:
    """None means not given: the default applies. One that is given and can have no effect is refused.

    `seed_noun_count` gives each run a random choice of so many seed nouns. `whole_sentences` also trains
    on each verb of sentences with several, and `in_order` keeps the transcripts' order.
    """

    condition: str = "superset-hmm"
    learner: str = UNSET
    features: str | None = None
    runs: int = 1
    epochs: int | None = None
    seed: int = UNSET
    dials: SceneSettings = field(default_factory=SceneSettings)
    noun_rule: str = UNSET
    seed_noun_count: int | None = None
    whole_sentences: bool = UNSET
    in_order: bool = UNSET
    staged: bool = UNSET
    averaged: bool = UNSET
    decoding: str = UNSET

    def __post_init__(self) -> None:
        if (
            self.runs < 1
            or (self.seed or 0) < 0
            or self.epochs is not None
            and self.epochs < 1
            or (self.seed_noun_count or 0) < 0
        ):
            raise LsrlError("runs and epochs must be 1 or more, and seed and seed_noun_count 0 or more")
        if self.features is not None and not self.features.strip():
            raise LsrlError(
                "--features is empty; name some groups, such as words,noun-pattern, or leave it out"
            )
        if self.noun_rule not in (None, *NOUN_RULES):
            raise unknown_name("noun rule", self.noun_rule, NOUN_RULES)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """From flat names, as in SETTING_NAMES: the dials stand among the other settings."""
        for name in values:
            if name not in SETTING_NAMES:
                raise unknown_name("setting", name, SETTING_NAMES)
        dials = SceneSettings(**{dial: values[name] for name, dial in _DIALS.items() if name in values})
        return cls(dials=dials, **{name: value for name, value in values.items() if name not in _DIALS})

    @property
    def given(self) -> dict[str, Any]:
        """The settings that are not None, by their flat names."""
        values = vars(self) | {name: getattr(self.dials, dial) for name, dial in _DIALS.items()}
        return {name: values[name] for name in SETTING_NAMES if values[name] is not None}

    @property
    def algorithm(self) -> Algorithm:
        values = _DEFAULTS | self.given
        if values["decoding"] not in ("expected", "best"):
            raise unknown_name("decoding", self.decoding, ("expected", "best"))
        return replace(algorithm_of(values["learner"]), minimum_risk=values["decoding"] == "expected")

    def resolved(self) -> "Settings":
        """With the defaults written out, so that a saved run does not change when they do."""
        features = ",".join(group_names(self.features or self.algorithm.features))
        return replace(
            Settings.of(_DEFAULTS | self.given),
            features=features,
            epochs=self.epochs or self.algorithm.epochs,
            dials=self.dials.resolved(),
        )


_DEFAULTS: dict[str, Any] = {
    "learner": "latent-classifier",
    "seed": 0,
    "noun_rule": "share",
    "whole_sentences": False,
    "in_order": False,
    "staged": True,
    "averaged": True,
    "decoding": "expected",
}
_DIALS = {"scene_seed" if dial.name == "seed" else dial.name: dial.name for dial in fields(SceneSettings)}
SETTING_NAMES = (*(setting.name for setting in fields(Settings) if setting.name != "dials"), *_DIALS)

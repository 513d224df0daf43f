"""The settings of training, as a user gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, get_args

from lsrl_ppl.defaults import EVENTS, TRAINING
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.run.recipe import Recipe
from lsrl_ppl.inference.learner.algorithms import algorithm_of
from lsrl_ppl.models.learner.features import group_names


@dataclass(frozen=True)
class Settings:
    """None means not given: the default applies. One that is given and can have no effect is refused."""

    condition: str | None = None
    learner: str | None = None
    features: str | None = None
    runs: int | None = None
    epochs: int | None = None
    seed: int | None = None
    noun_rule: str | None = None
    seed_noun_count: int | None = None
    whole_sentences: bool | None = None
    in_order: bool | None = None
    staged: bool | None = None
    averaged: bool | None = None
    decoding: str | None = None
    superset: int | None = None
    distractors: str | None = None
    wrong_scenes: float | None = None
    missing_roles: float | None = None
    scene_seed: int | None = None
    structure: str | None = None
    predicates: str | None = None
    roles_from: str | None = None
    utterances: int | None = None
    memory: int | None = None
    drop_arguments: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.features, list | tuple):
            object.__setattr__(self, "features", ",".join(map(str, self.features)))
        for name, value in self.given.items():
            kind = SETTING_TYPES[name]
            allowed: type = {int: Integral, float: Real}.get(kind, kind)
            if not isinstance(value, allowed) or isinstance(value, bool) != (kind is bool):
                raise LsrlError(f"`{name}` must be of type {kind.__name__}, not {value!r}")
            object.__setattr__(self, name, kind(value))
        if self.features is not None and not self.features.strip():
            raise LsrlError(
                "--features is empty; name some groups, such as words,noun-pattern, or leave it out"
            )

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Settings:
        for name in values.keys() - SETTING_TYPES.keys():
            raise unknown_name("setting", name, SETTING_TYPES)
        return cls(**values)

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def resolved(self) -> Recipe:
        """With the defaults written out, so that a saved run does not change when they do."""
        values = TRAINING | (EVENTS if self.structure == "events" else {}) | self.given
        algorithm = algorithm_of(values["learner"], values["structure"])
        values["features"] = ",".join(group_names(self.features or algorithm.features))
        values.setdefault("epochs", algorithm.epochs)
        return Recipe(**values)


SETTING_TYPES: dict[str, type] = {setting.name: get_args(setting.type)[0] for setting in fields(Settings)}

"""The settings of a training run, and the program that they and a model file describe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.inference.learner.algorithms import Algorithm, algorithm_of
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.conditions import CONDITIONS, Condition
from lsrl_ppl.models.learner.features import Template, Templates, group_names, templates_of
from lsrl_ppl.models.learner.nouns import NOUN_RULES
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.learner.scene import UNSET, Dials
from lsrl_ppl.models.learner.space import SLOTS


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
    dials: Dials = field(default_factory=Dials)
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
        dials = Dials(**{dial: values[name] for name, dial in _DIALS.items() if name in values})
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
        return replace(algorithm_of(values["learner"]), hedges=values["decoding"] == "expected")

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
_DIALS = {"scene_seed" if dial.name == "seed" else dial.name: dial.name for dial in fields(Dials)}
SETTING_NAMES = (*(setting.name for setting in fields(Settings) if setting.name != "dials"), *_DIALS)


@dataclass(frozen=True)
class Assumptions:
    """The settings, with the program that they make. `tagged` says that it is given gold tags as input."""

    settings: Settings
    model: ModelFile
    program: Learner
    tagged: bool

    @property
    def guesses(self) -> bool:
        return self.settings.condition == "random"

    @classmethod
    def of(cls, settings: Settings, model: ModelFile) -> "Assumptions":
        settings, pieces = settings.resolved(), model.pieces("learner")
        conditions = conditions_of(model)
        if settings.condition not in conditions:
            raise unknown_name("condition", settings.condition, conditions)
        condition = conditions[settings.condition]
        added = Templates(
            *(
                _templates(model, pieces.pop(f"{kind}_features", ()))
                for kind in ("role", "argument", "predicate")
            )
        )
        templates = templates_of(group_names(settings.features or "")) + added
        for group in (templates.role, templates.argument + templates.predicate):
            names = [template.name for template in group]
            if repeated := [name for name in names if names.count(name) > 1]:
                raise LsrlError(
                    f"{model.name}: there is already a feature template called '{repeated[0]}'; rename yours"
                )
        pieces.pop("conditions", None)
        standing = condition.standing + _functions(model, "standing", pieces.pop("standing", ()))
        feedback = condition.feedback + _functions(model, "feedback", pieces.pop("feedback", ()))
        if pieces.get("max_arguments", SLOTS) not in range(1, SLOTS + 1):
            raise LsrlError(f"{model.name}: max_arguments must be from 1 to {SLOTS}")
        for name in ("candidate", "structure_prior", "role_prior"):
            _functions(model, name, [pieces[name]] if name in pieces else [])
        program = Learner(templates, settings.algorithm.probabilistic, standing, feedback, **pieces)
        return cls(settings, model, program, condition.tagged)


def conditions_of(model: ModelFile) -> dict[str, Condition]:
    added = model.pieces("learner").get("conditions", {})
    if not isinstance(added, Mapping):
        raise LsrlError(f"{model.name}: `conditions` must be a dict from a name to a list of constraints")
    for name in added:
        if name in CONDITIONS:
            raise LsrlError(f"{model.name}: there is already a condition called '{name}'; rename yours")
    return CONDITIONS | {
        name: Condition(_functions(model, f"conditions['{name}']", pieces)) for name, pieces in added.items()
    }


def _functions(model: ModelFile, piece: str, value: Any) -> tuple[Any, ...]:
    if not isinstance(value, Sequence) or isinstance(value, str) or not all(map(callable, value)):
        raise LsrlError(
            f"{model.name}: `{piece}` must hold functions, "
            "such as [no_repeated_core_role]; see `lsrl model list`"
        )
    return tuple(value)


def _templates(model: ModelFile, functions: Any) -> tuple[Template, ...]:
    return tuple(
        Template(function.__name__, function) for function in _functions(model, "..._features", functions)
    )

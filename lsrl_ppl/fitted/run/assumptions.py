"""The settings of a run, and the program that they and a model describe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.conditions import CONDITIONS, Condition
from lsrl_ppl.models.learner.features import Template, Templates, group_names, templates_of
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.learner.space import SLOTS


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

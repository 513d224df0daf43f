"""Starting a model file, listing what one can use, and checking one."""

import ast
import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType

import lsrl_ppl
from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.defaults import TRAINING
from lsrl_ppl.display import DataFrame, Result, frame
from lsrl_ppl.experiments.model_check import Checked, try_model
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.models.events import constraints as event_constraints
from lsrl_ppl.models.events.conditions import CONDITIONS as EVENT_CONDITIONS
from lsrl_ppl.models.events.conditions import EventCondition
from lsrl_ppl.models.events.features import GROUPS as EVENT_GROUPS
from lsrl_ppl.models.files import ModelFile, shipped_models
from lsrl_ppl.models.learner import constraints, feedback
from lsrl_ppl.models.learner.conditions import CONDITIONS, Condition
from lsrl_ppl.models.learner.features import GROUPS, STRUCTURE, Templates
from lsrl_ppl.models.pieces import PROGRAMS, pieces_of
from lsrl_ppl.storage.outputs import new_file

STARTER = Path(lsrl_ppl.__file__).parent / "templates" / "model.txt"


class Listing(Result, dict[str, dict[str, str]]):
    """For each kind of thing, its names and a line on each."""

    def summary(self) -> DataFrame:
        rows = ((kind, *line) for kind, lines in self.items() for line in lines.items())
        return frame(rows, ("kind", "name", "description"), ("kind", "name"))

    def _headline(self) -> str:
        return f"Names of {', '.join(self)}"


@checked
def new_model(path: str | Path = defaults.MODEL_FILE, overwrite: bool = False) -> None:
    """Write a short, working model file to start from."""
    with new_file(path, overwrite) as file:
        file.write(STARTER.read_text(encoding="utf-8"))


def list_pieces() -> Listing:
    """Each kind of thing that options and model files can name, with a line on each."""
    shipped = {
        name: _summary(ast.get_docstring(ast.parse(path.read_bytes())))
        for name, path in shipped_models().items()
    }
    found = {
        "shipped models": shipped,
        **{
            f"{program} pieces": {name: piece.description for name, piece in pieces_of(program).items()}
            for program in PROGRAMS
        },
        "constraints": _constraints(constraints, feedback),
        "conditions": _conditions(CONDITIONS),
        "event constraints": _constraints(event_constraints),
        "event conditions": _conditions(EVENT_CONDITIONS),
        "learners": {name: algorithm.description for name, algorithm in LEARNERS.items()},
        "feature groups": {
            name: _template_names(group) for name, group in (GROUPS | {"(always)": STRUCTURE}).items()
        },
        "event feature groups": {name: _template_names(group) for name, group in EVENT_GROUPS.items()},
    }
    return Listing(found)


@checked
def check_model(
    model: str | Path | ModelFile,
    condition: str | None = None,
    learner: str | None = None,
    structure: str = TRAINING["structure"],
) -> Checked:
    """Run a model file on a few generated sentences, and say how each of its sites will be fitted."""
    return try_model(ModelFile.find(model), condition, learner, structure)


def _constraints(*modules: ModuleType) -> dict[str, str]:
    return {
        _call(function): _summary(function.__doc__)
        for module in modules
        for name, function in vars(module).items()
        if getattr(function, "__module__", "") == module.__name__ and not name.startswith("_")
    }


def _conditions(conditions: Mapping[str, Condition]) -> dict[str, str]:
    def parts(condition: Condition) -> list[str]:
        view = [f"the {condition.view} view"] if isinstance(condition, EventCondition) else []
        return [*view, *(piece.__name__ for piece in (*condition.standing, *condition.feedback))]

    return {name: " + ".join(parts(each)) for name, each in conditions.items()} | {
        "random": "no training: it guesses"
    }


def _summary(docstring: str | None) -> str:
    return (docstring or "").partition("\n")[0]


def _call(function: Callable) -> str:
    parameters = list(inspect.signature(function, annotation_format=Format.STRING).parameters)
    return function.__name__ + ("" if parameters == ["reading"] else f"({', '.join(parameters)})")


def _template_names(group: Templates) -> str:
    kinds = {"w": group.role, "u": group.argument + group.predicate}
    return "; ".join(
        f"{site}: {', '.join(t.name for t in templates)}" for site, templates in kinds.items() if templates
    )

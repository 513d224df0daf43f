"""What a model file may replace in the learner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch

from lsrl_ppl.corpus.roles import RoleMap
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.induction.arguments import Dependent
from lsrl_ppl.models.learner import frames, priors
from lsrl_ppl.models.learner.constraints import Constraint
from lsrl_ppl.models.learner.features import Template, Templates
from lsrl_ppl.models.learner.heard import Heard, Token
from lsrl_ppl.models.learner.priors import Weights
from lsrl_ppl.models.learner.space import SLOTS
from lsrl_ppl.models.learner.trees import EXAMPLE, grammatical_role
from lsrl_ppl.models.pieces import piece

ALWAYS = ("reading", "training", "scoring")
Features = tuple[Callable[[Any], Any], ...]


def any_word(token: Token) -> torch.Tensor:
    return token.is_word


def content_word(token: Token) -> torch.Tensor:
    return token.is_content


@dataclass(frozen=True, kw_only=True)
class LearnerPieces:
    """`stock` has the templates that the options chose. A perceptron's scores are not `normalised`."""

    stock: Templates = field(kw_only=False)
    normalised: bool = field(kw_only=False)
    structure_prior: Callable[[Weights], torch.Tensor] = piece(
        priors.structure_prior,
        "function(weights) that samples u, the weights of the structure classifier",
        example=(Weights({}, by_role=False),),
    )
    role_prior: Callable[[Weights], torch.Tensor] = piece(
        priors.role_prior,
        "function(weights) that samples w, the weights of the role classifier",
        example=(Weights({}, by_role=True),),
    )
    frame_prior: frames.FramePrior = piece(
        frames.frame_prior,
        "function(roles) that returns the Beta from which each verb draws its chance of taking each role",
        example=(("A0", "A1"),),
        needed=("frames",),
    )
    standing: tuple[Constraint, ...] = piece((), "list of constraints that always apply", needed=ALWAYS)
    feedback: tuple[Constraint, ...] = piece(
        (), "list of constraints added to the condition's feedback, in training only", needed=("training",)
    )
    conditions: Mapping[str, Sequence[Constraint]] = piece(
        {}, "dict from a new condition's name to its list of feedback constraints", needed=("training",)
    )
    candidate: Callable[[Token], torch.Tensor] = piece(
        content_word, "function(token) that says which words may be predicates or arguments", needed=ALWAYS
    )
    max_arguments: int = piece(SLOTS, f"the most arguments of a predicate, 1 to {SLOTS}")
    roles: RoleMap = piece(
        {},
        "dict or function(label) from the corpus's labels to roles, or to None",
        example=("A0",),
        needed=("scoring",),
    )
    tree_role: Callable[[Dependent], str | None] = piece(
        grammatical_role,
        "function(argument) that gives a tree's argument its label, or None",
        example=(EXAMPLE,),
        needed=("scoring",),
    )
    role_features: Features = piece((), "list of feature templates for the role classifier", needed=ALWAYS)
    argument_features: Features = piece(
        (), "list of feature templates for the structure classifier, on arguments", needed=ALWAYS
    )
    predicate_features: Features = piece(
        (), "list of feature templates for the structure classifier, on predicates", needed=ALWAYS
    )

    def __post_init__(self) -> None:
        for name in ("standing", "feedback", "role_features", "argument_features", "predicate_features"):
            object.__setattr__(self, name, _functions(name, getattr(self, name)))
        for name in ("candidate", "structure_prior", "role_prior", "frame_prior", "tree_role"):
            if not callable(getattr(self, name)):
                raise LsrlError(f"`{name}` must be a function; see `lsrl model list`")
        if not isinstance(self.conditions, Mapping):
            raise LsrlError("`conditions` must be a dict from a name to a list of constraints")
        for name, constraints in self.conditions.items():
            _functions(f"conditions['{name}']", constraints)
        is_dict = isinstance(self.roles, Mapping) and all(isinstance(key, str) for key in self.roles)
        if not (is_dict or callable(self.roles)):
            raise LsrlError(
                '`roles` must be a function or a dict, such as {"A0": "agent", "AM-*": "modifier"}'
            )
        if self.max_arguments not in range(1, SLOTS + 1):
            raise LsrlError(f"max_arguments must be from 1 to {SLOTS}")
        for group in (self.templates.role, self.templates.argument + self.templates.predicate):
            names = [template.name for template in group]
            if repeated := [name for name in names if names.count(name) > 1]:
                raise LsrlError(f"there is already a feature template called '{repeated[0]}'; rename yours")

    def candidates(self, heard: Heard) -> torch.Tensor:
        chosen = self.candidate(heard.tokens)
        if not (
            isinstance(chosen, torch.Tensor) and chosen.dtype == torch.bool and chosen.shape == (heard.edge,)
        ):
            raise LsrlError("candidate must return a truth value for each token, such as token.is_content")
        return chosen

    @cached_property
    def templates(self) -> Templates:
        # The features of arguments and of predicates share u, and so share their names.
        structure = _named(self.argument_features + self.predicate_features)
        arguments = len(self.argument_features)
        return self.stock + Templates(
            _named(self.role_features), structure[:arguments], structure[arguments:]
        )


def _named(features: Features) -> tuple[Template, ...]:
    """Lambdas, and closures from one factory, share a name: the second is `name#2`."""
    names = [getattr(feature, "__name__", type(feature).__name__) for feature in features]
    repeats = (names[:place].count(name) for place, name in enumerate(names))
    return tuple(
        Template(f"{name}#{before + 1}" if before else name, feature)
        for name, before, feature in zip(names, repeats, features, strict=True)
    )


def _functions(name: str, value: Any) -> tuple[Any, ...]:
    if callable(value):
        raise LsrlError(f"`{name}` takes a list of functions; put this one in a list")
    if not isinstance(value, Sequence) or isinstance(value, str) or not all(map(callable, value)):
        example = (
            "[lambda part: part.argument.word]" if name.endswith("_features") else "[no_repeated_core_role]"
        )
        raise LsrlError(f"`{name}` must hold functions, such as {example}; see `lsrl model list`")
    return tuple(value)

"""Feature templates applied to every part of some sentences, and the linear scores that follow."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.learner.feature_table import FeatureTable
from lsrl_ppl.models.learner.features import Template, Templates
from lsrl_ppl.models.learner.heard import Labels
from lsrl_ppl.models.learner.space import ArgumentPart

UNSEEN = "<unseen>"
# The row of a part to which a template does not apply. The learners hold it at zero.
BLANK = 0
TEMPLATES_AT_ONCE = 8


@dataclass(frozen=True)
class FeatureNames:
    """The row of u and of w for each feature, and the role of each column of w.

    The last rows, `template=<unseen>`, are for each template's features that training never met, and stay
    at their prior mean unless a training sentence lacks the child, age or speaker that the template reads.
    Where a saved run has no such rows, row 0 stands in.
    """

    structure: dict[str, int]
    role: dict[str, int]
    roles: Roles

    @classmethod
    def blank(cls, roles: Roles) -> FeatureNames:
        return cls({UNSEEN: 0}, {UNSEEN: 0}, roles)

    def columns(self, w: np.ndarray) -> list[str]:
        """The names along w's last axis. Under the event structure they end with "none"."""
        return list(self.roles.or_none())[: w.shape[-1]]

    @cached_property
    def numberings(self) -> tuple[_Numbering, _Numbering]:
        """Of u's features and of w's, kept for each further batch of sentences."""
        return _Numbering(self.structure), _Numbering(self.role)


@dataclass(frozen=True, eq=False)
class Parameters:
    """Values of u [features] and w [features, roles]."""

    u: np.ndarray
    w: np.ndarray


@dataclass(frozen=True, eq=False)
class EventParameters(Parameters):
    """w has a last column, for no role. `evenness` is that of the distractors."""

    evenness: np.ndarray


@dataclass(frozen=True, eq=False)
class Design[AnySpace: Any]:
    """Rows of u for each predicate part and argument part, and of w for the latter: [parts, templates]."""

    space: AnySpace
    names: FeatureNames
    predicate: torch.Tensor
    argument: torch.Tensor
    role: torch.Tensor

    @classmethod
    def of(cls, space: AnySpace, templates: Templates, names: FeatureNames | Roles) -> Design:
        """Number the features as in `names`, or afresh if it has only the roles."""
        if isinstance(names, Roles):
            names = FeatureNames.blank(names)
            structure, role = _Numbering(names.structure, grow=True), _Numbering(names.role, grow=True)
        else:
            structure, role = names.numberings
        predicate = _rows(templates.predicate, space.predicate_parts, structure)
        if not (templates.argument or templates.role):
            no_rows = torch.empty(len(space.part_table[0]), 0, dtype=torch.int32)
            return cls(space, names, predicate, no_rows, no_rows)
        argument = _rows(templates.argument, space.argument_parts, structure)
        return cls(space, names, predicate, argument, _rows(templates.role, space.argument_parts, role))

    @property
    def roles(self) -> Roles:
        return self.names.roles

    def role_at(self, templates: Templates, parts: np.ndarray) -> torch.Tensor:
        """The rows of w for just these argument parts."""
        return _rows(templates.role, self.space.argument_parts.at(parts), self.names.numberings[1])

    def with_unseen(self, templates: Templates) -> Design:
        """With a row for each template's unseen features, after all the others."""

        def extended(index: dict[str, int], group: Sequence[Template]) -> dict[str, int]:
            index = index.copy()
            for template in group:
                index.setdefault(f"{template.name}={UNSEEN}", len(index))
            return index

        structure = extended(self.names.structure, templates.predicate + templates.argument)
        return replace(
            self, names=FeatureNames(structure, extended(self.names.role, templates.role), self.roles)
        )


def unseen_row(index: dict[str, int], template: str) -> int:
    """The row for a template's features that are not in `index`."""
    return index.get(f"{template}={UNSEEN}", 0)


def linear_scores(weights: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
    """The sum of each part's rows of `weights`: [...] for u, and [..., roles] for w."""
    if not features.shape[-1]:
        return weights.new_zeros((*features.shape[:-1], *weights.shape[1:]))
    summed = torch.nn.functional.embedding_bag(
        features.flatten(0, -2), weights.view(len(weights), -1), mode="sum"
    )
    return summed.view(*features.shape[:-1], *weights.shape[1:])


class _Numbering:
    """Gives features their rows in `index`. One that may `grow` adds those that it lacks."""

    def __init__(self, index: dict[str, int], grow: bool = False) -> None:
        self.index, self.grow, self.tables = index, grow, dict[str, FeatureTable]()
        self.parts_met = Counter[str]()

    def rows(self, template: str, columns: list[Labels]) -> np.ndarray:
        """The row of each part's combination of values."""
        if template not in self.tables:
            # A table repays its making only once there have been about as many parts as features.
            self.parts_met[template] += len(columns[0].ids)
            if self.grow or self.parts_met[template] < len(self.index):
                return _spelled(template, columns, self.index, self.grow)
            prefix, near = f"{template}=", self._by_template[template.partition("=")[0]]
            own = {name.removeprefix(prefix): self.index[name] for name in near if name.startswith(prefix)}
            self.tables[template] = FeatureTable(own, unseen_row(self.index, template))
        return self.tables[template].find(columns)

    @cached_property
    def _by_template(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.index:
            names[name.partition("=")[0]].append(name)
        return names


def _rows(templates: Sequence[Template], part: Any, numbering: _Numbering) -> torch.Tensor:
    size = len(part.predicate.index)
    rows = np.empty((size, len(templates)), np.int32)
    # Writing one template at a time is slow, and turning them all at once would double the memory.
    for start in range(0, len(templates) if size else 0, TEMPLATES_AT_ONCE):
        some = slice(start, start + TEMPLATES_AT_ONCE)
        block = np.full((len(templates[some]), size), BLANK, np.int32)
        # Parts keep each column that a template reads, so those go with a copy.
        own = part.at(slice(None)) if isinstance(part, ArgumentPart) else part
        for template, row in zip(templates[some], block, strict=True):
            _fill(row, template, own, numbering)
        rows[:, some] = block.T
    return torch.from_numpy(rows)


def _fill(row: np.ndarray, template: Template, part: Any, numbering: _Numbering) -> None:
    heard, index, size = part.predicate.heard, numbering.index, len(row)
    heard.origins.read.clear()
    returned = template.values(part)
    columns = [
        _labels(template, value, size) for value in (returned if isinstance(returned, tuple) else [returned])
    ]
    own = template.applies(part).numpy() if template.applies else np.ones(size, bool)
    # Whatever a template makes of an unknown child, age or speaker, it is no feature of its own.
    if (unknown := heard.origins.lacking()).any():
        unknown = own & unknown[heard.sentence_of[part.predicate.index.numpy()]]
        if numbering.grow and unknown.any():
            index.setdefault(f"{template.name}={UNSEEN}", len(index))
        row[unknown], own = unseen_row(index, template.name), own & ~unknown
    if own.all():
        row[:] = numbering.rows(template.name, columns)
    elif own.any():
        columns = [Labels(column.ids[torch.from_numpy(own)], column.names) for column in columns]
        row[own] = numbering.rows(template.name, columns)


def _spelled(template: str, columns: list[Labels], index: dict[str, int], grow: bool) -> np.ndarray:
    """The parts' rows, by the name of each combination of values that occurs."""
    key, example = _renumbered(columns[0].ids.numpy(), len(columns[0].names))
    for column in columns[1:]:
        key, example = _renumbered(
            key * len(column.names) + column.ids.numpy(), len(example) * len(column.names)
        )
    values = zip(
        *(map(column.names.__getitem__, column.ids.numpy()[example].tolist()) for column in columns),
        strict=True,
    )
    names = map(f"{template}=".__add__, map("&".join, map(partial(filter, None), values)))
    unseen = unseen_row(index, template)
    numbers = [index.setdefault(name, len(index)) if grow else index.get(name, unseen) for name in names]
    return np.array(numbers, np.int32).take(key, mode="clip")


def _labels(template: Template, value: object, size: int) -> Labels:
    if isinstance(value, Labels):
        return value
    if not isinstance(value, torch.Tensor) or value.is_floating_point() or value.shape != (size,):
        raise LsrlError(
            f"feature '{template.name}' must return words, whole numbers or truth values, one for each part"
        )
    if value.dtype == torch.bool:
        return Labels(value.long(), ("no", "yes"))
    low, high = (int(bound) for bound in value.aminmax())
    if high - low > 10_000:
        values, ids = value.unique(return_inverse=True)
        return Labels(ids, [str(number) for number in values.tolist()])
    return Labels(value.long() - low, [str(number) for number in range(low, high + 1)])


def _renumbered(keys: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """Keys numbered from 0 without gaps, and a position at which each occurs."""
    if bound > 8 * len(keys):
        distinct, keys = np.unique(keys, return_inverse=True)
        bound = len(distinct)
    example = np.full(bound, -1, np.int32)
    example[keys] = np.arange(len(keys), dtype=np.int32)
    present = np.flatnonzero(example >= 0)
    number = np.empty(bound, np.int64)
    number[present] = np.arange(len(present))
    return number.take(keys), example[present]

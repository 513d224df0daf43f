"""What the world offers as feedback on a sentence. Only feedback pieces can see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from lsrl_ppl.corpus.sentence import ROLES, Proposition, Sentence
from lsrl_ppl.corpus.text import offsets_of
from lsrl_ppl.errors import LsrlError

NO_ROLE = -1
MAX_SUPERSET = 12
# A setting that was not given. Only `resolved()` replaces it, so all later code sees the declared type.
UNSET: Any = None


@dataclass(frozen=True)
class SceneSettings:
    """How ambiguous and unreliable scenes are. Those left as None resolve to the chapter's.

    `superset` is how many roles a scene offers. `distractors` draws the extra ones `uniform`ly or by
    their `frequency` in training. `wrong_scenes` is the share of sentences given another's scene, and
    `missing_roles` the chance that a true role is absent. `seed` is the scenes' own.
    """

    superset: int = UNSET
    distractors: str = UNSET
    wrong_scenes: float = UNSET
    missing_roles: float = UNSET
    seed: int = UNSET

    def __post_init__(self) -> None:
        if self.distractors not in (None, "uniform", "frequency"):
            raise LsrlError(f"distractors must be uniform or frequency, not '{self.distractors}'")
        for name, most in (("superset", MAX_SUPERSET), ("wrong_scenes", 1), ("missing_roles", 1)):
            if not 0 <= (getattr(self, name) or 0) <= most:
                raise LsrlError(f"{name} must be between 0 and {most}, not {getattr(self, name)}")

    def resolved(self) -> "SceneSettings":
        given = {name: value for name, value in vars(self).items() if value is not None}
        return SceneSettings(**vars(SceneSettings(4, "uniform", 0.0, 0.0, 0)) | given)


@dataclass(frozen=True)
class Scenes:
    """For each sentence, how often each role is among its `labels` and its `superset`: [sentences, roles].

    For each token: the role of the noun argument that it heads, or that of any argument that it lies
    in, or NO_ROLE; and whether it is the predicate.
    """

    labels: torch.Tensor
    superset: torch.Tensor
    head_role: torch.Tensor
    span_role: torch.Tensor
    is_predicate: torch.Tensor
    animate: frozenset[str]

    @classmethod
    def of(
        cls, examples: Sequence[tuple[Sentence, Proposition]], dials: SceneSettings, animate: frozenset[str]
    ) -> "Scenes":
        dials = dials.resolved()
        starts = offsets_of(np.array([len(sentence.words) for sentence, _ in examples]))
        labels = np.zeros((len(examples), len(ROLES)), np.int64)
        head_role, span_role = np.full((2, starts[-1]), NO_ROLE)
        is_predicate = np.zeros(starts[-1], bool)
        number = {role: index for index, role in enumerate(ROLES)}
        for index, ((sentence, proposition), start) in enumerate(
            zip(examples, starts.tolist(), strict=False)
        ):
            is_predicate[start + proposition.predicate[0]] = True
            for argument in proposition.arguments:
                for token in argument.tokens:
                    span_role[start + token] = number.get(argument.role, NO_ROLE)
            for head, role in sentence.noun_arguments(proposition):
                if role in number:
                    head_role[start + head] = number[role]
                    labels[index, number[role]] += 1
        swapping, dropping, padding, placing = np.random.default_rng(dials.seed).spawn(4)
        # The label sets and supersets depend on nothing but the true label sets.
        size = len(labels)
        wrong = swapping.random(size) < dials.wrong_scenes
        others = (np.arange(size) + swapping.integers(1, max(size, 2), size)) % size
        seen = dropping.binomial(np.where(wrong[:, None], labels[others], labels), 1 - dials.missing_roles)
        for index in np.flatnonzero(wrong | (seen != labels).any(1)).tolist():
            own = slice(starts[index], starts[index + 1])
            _relabel(head_role[own], span_role[own], seen[index], wrong[index], placing)
        weights = labels.sum(0) + 1.0 if dials.distractors == "frequency" else np.ones(len(ROLES))
        superset = seen.copy()
        for _ in range(dials.superset):
            extra = padding.choice(len(ROLES), size, p=weights / weights.sum())
            superset[np.arange(size), extra] += superset.sum(1) < dials.superset
        counts = (torch.from_numpy(array.astype(np.int8)) for array in (seen, superset))
        return cls(
            next(counts),
            next(counts),
            torch.from_numpy(head_role),
            torch.from_numpy(span_role),
            torch.from_numpy(is_predicate),
            animate,
        )


def _relabel(
    heads: np.ndarray, spans: np.ndarray, seen: np.ndarray, wrong: bool, rng: np.random.Generator
) -> None:
    """Give a sentence's nouns only the roles that were `seen`: their own, or from a wrong scene any."""
    left = rng.permutation(np.repeat(np.arange(len(ROLES)), seen)).tolist()
    spans[:] = NO_ROLE
    for head in rng.permutation(np.flatnonzero(heads != NO_ROLE)):
        role = left[0] if wrong and left else heads[head]
        heads[head] = left.pop(left.index(role)) if role in left else NO_ROLE

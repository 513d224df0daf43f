"""What the world offers as feedback on a sentence. Only feedback pieces can see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Proposition, Sentence
from lsrl_ppl.corpus.text import offsets_of
from lsrl_ppl.defaults import CHOICES, MAX_SUPERSET, TRAINING
from lsrl_ppl.errors import LsrlError

NO_ROLE = -1


@dataclass(frozen=True)
class SceneSettings:
    """How ambiguous and unreliable scenes are.

    `superset` is how many roles a scene offers. `distractors` draws the extra ones `uniform`ly or by
    their `frequency` in training. `wrong_scenes` is the share of sentences given another's scene, and
    `missing_roles` the chance that a true role is absent.
    """

    superset: int = TRAINING["superset"]
    distractors: str = TRAINING["distractors"]
    wrong_scenes: float = TRAINING["wrong_scenes"]
    missing_roles: float = TRAINING["missing_roles"]
    scene_seed: int = TRAINING["scene_seed"]

    def __post_init__(self) -> None:
        if self.distractors not in CHOICES["distractors"]:
            raise LsrlError(f"distractors must be uniform, frequency or neighbours, not '{self.distractors}'")
        for name, most in (("superset", MAX_SUPERSET), ("wrong_scenes", 1), ("missing_roles", 1)):
            if not 0 <= getattr(self, name) <= most:
                raise LsrlError(f"{name} must be between 0 and {most}, not {getattr(self, name)}")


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
        cls,
        examples: Sequence[tuple[Sentence, Proposition]],
        roles: Roles,
        settings: SceneSettings,
        animate: frozenset[str],
    ) -> Scenes:
        starts = offsets_of(np.array([len(sentence.words) for sentence, _ in examples]))
        labels = np.zeros((len(examples), len(roles)), np.int64)
        head_role, span_role = np.full((2, starts[-1]), NO_ROLE)
        is_predicate = np.zeros(starts[-1], bool)
        number = {role: index for index, role in enumerate(roles)}
        for index, ((sentence, proposition), start) in enumerate(
            zip(examples, starts.tolist(), strict=False)
        ):
            if proposition.predicate:
                is_predicate[start + proposition.predicate[0]] = True
            for argument in proposition.arguments:
                for token in argument.tokens:
                    span_role[start + token] = number.get(argument.role, NO_ROLE)
            for head, role in sentence.noun_arguments(proposition):
                if role in number:
                    head_role[start + head] = number[role]
                    labels[index, number[role]] += 1

        # Spoil some scenes. The label sets and supersets depend on nothing but the true label sets.
        swapping, dropping, padding, placing = np.random.default_rng(settings.scene_seed).spawn(4)
        size = len(labels)
        wrong = swapping.random(size) < settings.wrong_scenes
        others = (np.arange(size) + swapping.integers(1, max(size, 2), size)) % size
        seen = dropping.binomial(np.where(wrong[:, None], labels[others], labels), 1 - settings.missing_roles)
        for index in np.flatnonzero(wrong | (seen != labels).any(1)).tolist():
            own = slice(starts[index], starts[index + 1])
            _relabel(head_role[own], span_role[own], seen[index], wrong[index], placing)

        # Fill each superset up with distractors.
        weights = labels.sum(0) + 1.0 if settings.distractors == "frequency" else np.ones(len(roles))
        superset = seen.copy()
        for _ in range(settings.superset):
            extra = padding.choice(len(roles), size, p=weights / weights.sum())
            superset[np.arange(size), extra] += superset.sum(1) < settings.superset
        return cls(
            torch.from_numpy(seen.astype(np.int8)),
            torch.from_numpy(superset.astype(np.int8)),
            torch.from_numpy(head_role),
            torch.from_numpy(span_role),
            torch.from_numpy(is_predicate),
            animate,
        )


def _relabel(
    heads: np.ndarray, spans: np.ndarray, seen: np.ndarray, wrong: bool, rng: np.random.Generator
) -> None:
    """Give a sentence's nouns only the roles that were `seen`: their own, or from a wrong scene any."""
    left = rng.permutation(np.repeat(np.arange(len(seen)), seen)).tolist()
    spans[:] = NO_ROLE
    for head in rng.permutation(np.flatnonzero(heads != NO_ROLE)):
        role = left[0] if wrong and left else heads[head]
        heads[head] = left.pop(left.index(role)) if role in left else NO_ROLE

"""The learners, by name."""

from dataclasses import dataclass, replace
from typing import Any

from lsrl_ppl.errors import unknown_name


@dataclass(frozen=True)
class Algorithm:
    """A `probabilistic` learner sums over readings, and the others take the best.

    `u_rate` and `w_rate` are step sizes. One that `minimum_risk` reads a sentence for the best expected
    score, not by its best structure. `settling` is as in its `Schedule`.
    """

    description: str
    probabilistic: bool
    u_rate: float
    w_rate: float
    epochs: int
    features: str
    minimum_risk: bool = True
    epochs_a_stage: int = 0
    settling: int = 0

    @property
    def learns_structure(self) -> bool:
        return self.u_rate > 0


LEARNERS = {
    "latent-classifier": Algorithm("the chapter's Algorithm 2", False, 0.2, 0.1, 10, "chapter"),
    "purely-latent": Algorithm("the chapter's Algorithm 1", False, 0.0, 0.1, 10, "chapter"),
    "marginal": Algorithm(
        ("gradient ascent with structures and roles summed out"),
        True,
        0.1,
        0.1,
        8,
        "chapter,extended",
        epochs_a_stage=1,
    ),
}


# What differs under the event structure.
_ON_EVENTS: dict[str, dict[str, Any]] = {
    "latent-classifier": {"features": "all", "epochs_a_stage": 2},
    "purely-latent": {"features": "all", "epochs_a_stage": 2},
    # It may find the roles only some thousands of sentences after its last features come in.
    "marginal": {"features": "all", "epochs_a_stage": 2, "w_rate": 0.2, "settling": 12_000},
}


def algorithm_of(learner: str, structure: str = "nouns") -> Algorithm:
    if learner not in LEARNERS:
        raise unknown_name("learner", learner, LEARNERS)
    return replace(LEARNERS[learner], **_ON_EVENTS[learner] if structure == "events" else {})

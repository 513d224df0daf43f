"""The learners, by name."""

from dataclasses import dataclass

from lsrl_ppl.errors import unknown_name


@dataclass(frozen=True)
class Algorithm:
    """A `probabilistic` learner sums over readings, and the others take the best. `rate` is the step size.

    One that `hedges` reads a sentence for the best expected score, not by its best structure.
    """

    description: str
    probabilistic: bool
    learns_structure: bool
    rate: float
    epochs: int
    features: str
    hedges: bool = True


LEARNERS = {
    "latent-classifier": Algorithm("the chapter's Algorithm 2", False, True, 0.1, 5, "chapter"),
    "purely-latent": Algorithm("the chapter's Algorithm 1", False, False, 0.1, 5, "chapter"),
    "marginal": Algorithm("gradient ascent with structures and roles summed out", True, True, 0.1, 8, "all"),
}


def algorithm_of(learner: str) -> Algorithm:
    if learner not in LEARNERS:
        raise unknown_name("learner", learner, LEARNERS)
    return LEARNERS[learner]

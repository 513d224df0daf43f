"""Every setting of a run, with none left to a default."""

from dataclasses import dataclass, replace

from lsrl_ppl.corpus.discourse import Discourse
from lsrl_ppl.defaults import CHOICES, MAX_MEMORY
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.inference.learner.algorithms import Algorithm, algorithm_of
from lsrl_ppl.models.learner.nouns import NOUN_RULES
from lsrl_ppl.models.learner.scene import SceneSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(SceneSettings):
    """`seed_noun_count` gives each run a random choice of so many seed nouns.

    `whole_sentences` also trains on each verb of sentences with several, and `in_order` keeps the
    transcripts' order. Where `roles_from` is None the corpus decides, and a run records what it gave.
    With `utterances`, only the first so many annotated ones are trained on. A sentence remembers the nouns
    of the last `memory` utterances, and loses each given argument with the chance `drop_arguments`.
    """

    condition: str
    learner: str
    features: str
    runs: int
    epochs: int
    seed: int
    noun_rule: str
    seed_noun_count: int | None
    whole_sentences: bool
    in_order: bool
    staged: bool
    averaged: bool
    decoding: str
    structure: str
    predicates: str
    roles_from: str | None = None
    utterances: int | None = None
    memory: int = 0
    drop_arguments: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.runs, self.epochs) < 1 or min(self.seed, self.scene_seed, self.seed_noun_count or 0) < 0:
            raise LsrlError("runs and epochs must be 1 or more, and seeds and seed_noun_count 0 or more")
        if self.utterances is not None and self.utterances < 1:
            raise LsrlError("--utterances must be 1 or more")
        for what, name, valid in (
            ("noun rule", self.noun_rule, NOUN_RULES),
            ("decoding", self.decoding, CHOICES["decoding"]),
            ("structure", self.structure, CHOICES["structure"]),
            ("choice of predicates", self.predicates, CHOICES["predicates"]),
            (
                "source of roles",
                "labels" if self.roles_from is None else self.roles_from,
                CHOICES["roles_from"],
            ),
        ):
            if name not in valid:
                raise unknown_name(what, name, valid)
        if self.predicates == "all" and not self.events:
            raise LsrlError("--predicates all needs --structure events")
        if self.distractors == "neighbours" and not self.events:
            raise LsrlError("--distractors neighbours needs --structure events")
        for name, most in (("memory", MAX_MEMORY), ("drop_arguments", 1)):
            option, value = f"--{name.replace('_', '-')}", getattr(self, name)
            if not 0 <= value <= most:
                raise LsrlError(f"{option} must be between 0 and {most}, not {value}")
            if value and not self.events:
                raise LsrlError(f"{option} (`{name}`) needs --structure events")

    @property
    def discourse(self) -> Discourse:
        return Discourse(self.memory, self.drop_arguments, self.scene_seed)

    @property
    def needs_dialogue(self) -> bool:
        return bool(self.memory or self.drop_arguments)

    @property
    def events(self) -> bool:
        return self.structure == "events"

    @property
    def learns_alike(self) -> bool:
        """Whether the learner itself draws nothing at random."""
        return self.algorithm.probabilistic and self.in_order

    @property
    def algorithm(self) -> Algorithm:
        return replace(algorithm_of(self.learner, self.structure), minimum_risk=self.decoding == "expected")

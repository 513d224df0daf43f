"""Finding what a program's pieces look at, by running them on a few generated sentences."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyro
import torch
from pyro import poutine

from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.roles import CHAPTER_ROLES
from lsrl_ppl.corpus.sentence import NOUN_TAGS, Sentence
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.models.events.program import EventLearner
from lsrl_ppl.models.events.reading import EventReading
from lsrl_ppl.models.events.scene import EventScenes
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.heard import Heard
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.learner.reading import Reading
from lsrl_ppl.models.learner.scene import Scenes, SceneSettings

# What the seed nouns decide about a token.
NOUN_FIELDS = frozenset({"is_noun", "noun_probability", "count_fit", "leads_to_noun"})
SCENE_FIELDS = frozenset(part.name for part in fields(Scenes))
_STATES = 80
_ANIMATE = frozenset({"you"})
_ROLES = replace(CHAPTER_ROLES, sample=True)


@dataclass(frozen=True)
class _Watched:
    """Stands for `target`, and notes the attributes and keys that are asked of it."""

    target: Any
    asked: set[str] = field(repr=False)

    def __getattr__(self, name: str) -> Any:
        self.asked.add(name)
        return getattr(self.target, name)

    def __getitem__(self, name: str) -> Any:
        self.asked.add(name)
        return self.target[name]


@contextmanager
def sandbox() -> Iterator[None]:
    """Keep a trial's sites, parameters and random draws from the caller."""
    with poutine.block(), pyro.get_param_store().scope(), torch.random.fork_rng(devices=[]):
        yield


@lru_cache(maxsize=256)
@sandbox()
def fields_read(program: Learner | EventLearner) -> frozenset[str]:
    """Those of NOUN_FIELDS and SCENE_FIELDS that the candidates, features and constraints read."""
    asked: set[str] = set()
    try:
        design = trial_design(program, asked)
        (_try_events if isinstance(program, EventLearner) else _try_nouns)(program, design, asked)
    except Exception:
        # A piece may need the real corpus. If it is at fault, training will show the line.
        return NOUN_FIELDS | SCENE_FIELDS
    return (NOUN_FIELDS | SCENE_FIELDS).intersection(asked)


def _try_nouns(program: Any, design: Design, asked: set[str]) -> None:
    scenes = Scenes.of([(s, s.propositions[0]) for s in _sentences()], _ROLES, SceneSettings(), _ANIMATE)
    rows = torch.from_numpy(np.flatnonzero(design.space.sizes > 1))
    first = torch.zeros_like(rows)
    predicate, parts = design.space.parts(rows, first)
    reading = Reading.of(design, rows, predicate, parts, [first] * design.space.slots)
    for constraint in (*program.standing, *program.feedback):
        constraint(replace(reading, scenes=_Watched(scenes, asked)))


def _try_events(program: Any, design: Design, asked: set[str]) -> None:
    scenes = EventScenes.of(_sentences(), _ROLES, SceneSettings(), program.view, _ANIMATE)
    asked.add("superset" if program.view == "superset" else "labels")
    rows = torch.from_numpy(np.unique(design.space.sentence_of))
    turn, ones = design.space.turns(rows.numpy())[0], torch.ones_like(rows)
    reading = EventReading.of_turn(design, rows, turn, ones, [0 * ones] * len(turn.parts))
    for constraint in (*program.standing, *program.feedback):
        constraint(replace(reading, scenes=_Watched(scenes, asked)))


def trial_design(program: Learner | EventLearner, asked: set[str]) -> Design:
    """The generated sentences' structures and features. What is read of their tokens is added to `asked`."""
    return Design.of(program.space(_heard(_sentences(), asked)), program.templates, _ROLES)


@cache
def _sentences() -> list[Sentence]:
    return [sentence for sentence in generate(30).sentences if sentence.is_simple]


def _heard(sentences: list[Sentence], asked: set[str]) -> Heard:
    class Listener(Heard):
        def __getattribute__(self, name: str) -> Any:
            asked.add(name)
            return super().__getattribute__(name)

    text, tags = Text.of(s.words for s in sentences), Text.of(s.tags for s in sentences)
    noun = np.array([tag in NOUN_TAGS for tag in tags.types])[tags.ids]
    content = noun | np.array([tag.startswith("VB") for tag in tags.types])[tags.ids]
    chance = noun.astype(np.float32)
    parts = text, np.eye(_STATES, dtype=np.float32)[tags.ids], tags.ids, content, noun, chance, chance, tags
    heard = Listener(*parts)
    vars(heard)["columns"] = _Watched(Heard(*parts).columns, asked)
    return heard

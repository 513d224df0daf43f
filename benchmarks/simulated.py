"""Generated corpora whose roles are drawn from a known event program, to check posteriors against."""

from dataclasses import replace
from functools import cache

import numpy as np
import pyro
import pyro.distributions as dist
import torch

import lsrl_ppl as lsrl
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.latent.priors import Values
from lsrl_ppl.models.events.distributions import IsPredicate, RoleOrNone
from lsrl_ppl.models.learner.design import Design

ROLES = Roles(("agent", "patient", "place"), tuple((role, role) for role in ("agent", "patient", "place")))
ANIMATE = wordlists.animate_nouns()
SCALES = {"word": 0.3, "animate": 1.0, "verb_position": 1.0}


def animate(part):
    return part.argument.word.isin(ANIMATE)


def coin(part):
    """Noise: a fixed toss for each token."""
    return part.argument[torch.from_numpy(np.random.default_rng(0).random(part.argument.heard.edge) < 0.5)]


def noun_predicate(part):
    return part.predicate.is_noun


def noun_argument(part):
    return part.argument.is_noun


def structure_prior(weights):
    """Nouns are arguments and other content words predicates, as in speech."""
    mean = weights.full(0.0, {"noun_predicate=yes": -4.0, "noun_predicate=no": 2.0, "noun_argument=yes": 3.5})
    return pyro.sample("u", dist.Normal(mean, 0.1).to_event(1))


def normal(weights):
    return pyro.sample("w", dist.Normal(0.0, weights.full(0.5, SCALES | {"verb": 0.3})).to_event(2))


def hierarchical(weights):
    scale = pyro.sample("verb_scale", dist.LogNormal(-0.7, 0.5))
    return pyro.sample("w", dist.Normal(0.0, weights.full(0.5, SCALES | {"verb": scale})).to_event(2))


def assumptions_of(role_prior, seed: int = 0) -> Assumptions:
    model = lsrl.Model(
        structure_prior=structure_prior,
        role_prior=role_prior,
        role_features=[animate, coin],
        predicate_features=[noun_predicate],
        argument_features=[noun_argument],
    )
    settings = Settings("superset", features="words,verb-position", structure="events", superset=3)
    return Assumptions.of(replace(settings, distractors="uniform", scene_seed=seed).resolved(), model)


@cache
def word_classes() -> WordClasses:
    speech = generate(5000, 1)
    hmm = lsrl.hmm.fit(speech, model=lsrl.Model(states={"punctuation": 2, "function": 10, "content": 14}))
    return WordClasses.of(hmm, speech.text, wordlists.seed_nouns())


@cache
def speech(size: int) -> list[Sentence]:
    return [replace(sentence, propositions=()) for sentence in generate(2 * size, 2).sentences[:size]]


def training_set(assumptions: Assumptions, size: int, truth: Values) -> TrainingSet:
    """On so many sentences, each with a reading drawn from the program at these true weights."""
    design = design_of(assumptions, size)
    space, position = design.space, design.space.heard.columns["position"].tolist()
    predicates = IsPredicate(truth.u, design, torch.arange(len(design.predicate)), True).sample()
    owner, token = space.part_table
    roles = (
        RoleOrNone(truth.u, truth.w, design, torch.arange(len(owner)), predicates[owner], True)
        .sample()
        .tolist()
    )
    found: list[list[Proposition]] = [[] for _ in range(size)]
    for candidate in predicates.nonzero()[:, 0].tolist():
        arguments = tuple(
            GoldArgument(ROLES[roles[part]], (position[token[part]],), position[token[part]])
            for part in range(*space.part_start[candidate : candidate + 2])
            if roles[part] < len(ROLES)
        )
        found[space.sentence_of[candidate]].append(
            Proposition((position[space.candidates[candidate]],), arguments)
        )
    sentences = [replace(one, propositions=tuple(own)) for one, own in zip(speech(size), found, strict=True)]
    return TrainingSet.of(assumptions, word_classes(), sentences, ROLES, ANIMATE)


def design_of(assumptions: Assumptions, size: int) -> Design:
    design, _ = assumptions.design(word_classes(), speech(size), ROLES, 500)
    return design.with_unseen(assumptions.program.templates)

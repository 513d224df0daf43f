"""What is assumed of remembered nouns: how salient each is, and the features that say which role it fills."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.models.learner.features import WORD, Template, Templates
from lsrl_ppl.models.learner.heard import Heard, Token

# Which roles a word takes is learned from where it is spoken, and holds where it is remembered.
SHARED = ("word", "verb_and_word")
# What a remembered noun pays to be an agent or a patient, and to have any other role.
PARTICIPANT_COST, OTHER_COST = 3.0, 10.0
SAID_AGAIN_COST = 2.0
# The first of an utterance's several nouns is so much likelier to be an agent, and less to be a patient.
FIRST_NOUN_LEAD = 1.0


def salience(heard: Heard, roles: Roles) -> np.ndarray:
    """What each remembered noun adds to its log odds of each role, before any learning: [nouns, roles].

    The odds grow as its mentions, and fall as its place among the nouns, the latest first.
    """
    nouns = Token(heard, torch.arange(heard.spoken, heard.edge))
    odds = torch.full((len(nouns.index), len(roles)), -OTHER_COST)
    if len(odds):
        odds[:, roles.agent_and_patient] = -PARTICIPANT_COST
        not_first, not_last = _place(nouns)
        for role, sign in zip(roles.agent_and_patient, (1, -1), strict=False):
            odds[:, role] += sign * FIRST_NOUN_LEAD * (not_last & ~not_first)
        odds += ((nouns.mentions / nouns.order).log() - SAID_AGAIN_COST * _is_said_again(nouns))[:, None]
    return odds.numpy()


def _nouns_beside(token: Token) -> tuple[torch.Tensor, torch.Tensor]:
    """How many nouns its sentence has before it and after it, up to two."""
    nouns = token.heard.tokens.is_noun
    before, after = token.last_before(nouns), token.first_after(nouns)
    return (
        before.is_noun.long() + before.last_before(nouns).is_noun,
        after.is_noun.long() + after.first_after(nouns).is_noun,
    )


def _is_said_again(noun: Token) -> torch.Tensor:
    """Whether the sentence itself has the word."""
    heard = noun.heard
    keys = torch.from_numpy(heard.sentence_of) * len(heard.names) + heard.tokens.word.ids
    return noun[torch.isin(keys, keys[: heard.spoken])]


def _place(noun: Token) -> tuple[torch.Tensor, torch.Tensor]:
    """Whether another noun came before it in its utterance, and after it."""
    before, after = _nouns_beside(noun.source)
    return before > 0, after > 0


def _beside_same_verb(part: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Whether the noun was heard within two words before this very verb, and after it."""
    noun = part.argument.source
    numbers = {word: number for number, word in enumerate(noun.heard.names)}
    verb = torch.tensor([numbers.get(word, -1) for word in part.predicate.heard.names])[
        part.predicate.word.ids
    ]
    return (
        (noun.next.word.ids == verb) | (noun.next.next.word.ids == verb),
        (noun.previous.word.ids == verb) | (noun.previous.previous.word.ids == verb),
    )


def _kind(token: Token) -> tuple[torch.Tensor, torch.Tensor]:
    return token.is_content, token.is_noun


def _first_word(token: Token) -> Token:
    return Token(token.heard, token.index - token.position)


def _is_remembered(part: Any) -> torch.Tensor:
    return part.argument.is_remembered


def _is_spoken(part: Any) -> torch.Tensor:
    return ~part.argument.is_remembered


_VALUES: dict[str, Callable[[Any], Any]] = {
    # Whether the predicate lacks an argument.
    "verb": lambda part: part.predicate.word,
    "frame": lambda part: _nouns_beside(part.predicate),
    "before_verb": lambda part: part.predicate.previous.state,
    "after_verb": lambda part: part.predicate.next.state,
    "opening": lambda part: (part.predicate.previous.previous.word, part.predicate.end.word),
    # Which noun it would be.
    "word": lambda part: part.argument.word,
    "state": lambda part: part.argument.state,
    "recency": lambda part: (part.argument.recency.clamp(max=4), part.argument.mentions.clamp(max=3)),
    "order": lambda part: part.argument.order.clamp(max=5),
    "place": lambda part: (*_place(part.argument), part.argument.source.leads_to_noun),
    "said_again": lambda part: _is_said_again(part.argument),
}
# From scenes that do not show which word has a role, these would learn the distractors.
_DETAILS: dict[str, Callable[[Any], Any]] = {
    "verb_and_noun_before": lambda part: (part.predicate.word, _nouns_beside(part.predicate)[0] > 0),
    "verb_and_noun_after": lambda part: (part.predicate.word, _nouns_beside(part.predicate)[1] > 0),
    "verb_and_next": lambda part: (part.predicate.word, *_kind(part.predicate.next)),
    "verb_state": lambda part: (part.predicate.state, *_kind(part.predicate.previous)),
    "next_word": lambda part: part.predicate.next.word,
    "two_before_verb": lambda part: part.predicate.previous.previous.state,
    "noun_before": lambda part: part.predicate.last_before(part.predicate.heard.tokens.is_noun).word,
    "noun_after": lambda part: part.predicate.first_after(part.predicate.heard.tokens.is_noun).word,
    "start": lambda part: (_first_word(part.predicate).state, _nouns_beside(part.predicate)[0]),
    "same_verb": _beside_same_verb,
    "before_noun": lambda part: part.argument.source.previous.state,
    "after_noun": lambda part: part.argument.source.next.state,
}


def with_remembered(stock: Templates, detailed: bool) -> Templates:
    spoken = (own if own.name in SHARED else replace(own, applies=_is_spoken) for own in stock.role)
    chosen = _VALUES | _DETAILS if detailed else _VALUES
    added = (Template(f"remembered_{name}", values, WORD, _is_remembered) for name, values in chosen.items())
    return replace(stock, role=(*spoken, *added))

"""The event structure's feature templates: the chapter's groups, for words that may be no nouns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from lsrl_ppl.models.learner import features
from lsrl_ppl.models.learner.features import POSITION, WORD, Template, Templates
from lsrl_ppl.models.learner.heard import Labels, Token

# These already tell a noun from any other word.
_WHOLE = ("word", "state", "noun_pattern", "verb_and_word", "state_and_position", "state_and_distance")


def _by_class(template: Template) -> Template:
    """A noun's features keep their names. Any other word has its own, which end in `&other`."""

    def values(part: Any) -> tuple[Any, ...]:
        own = template.values(part)
        return *(own if isinstance(own, tuple) else [own]), Labels(
            part.argument.is_noun.long(), ("other", "")
        )

    return template if template.name in _WHOLE else replace(template, values=values)


def _kind(token: Token) -> Labels:
    return Labels(token.is_content.long() + token.is_noun.long(), ("function", "content", "noun"))


def _maybe_verbs(part: Any) -> torch.Tensor:
    every = part.predicate.heard.tokens
    return every.is_content & ~every.is_noun


def _next_verb(part: Any) -> Token:
    """The next word that may be a verb, which tells the "did" of a question from that of "I did it"."""
    return part.predicate.first_after(_maybe_verbs(part))


def _verb_between(part: Any) -> Token:
    """Of the words between the two that may be verbs, the nearest to the argument."""
    argument, verb, test = part.argument, part.predicate.index, _maybe_verbs(part)
    later, earlier = argument.first_after(test).index, argument.last_before(test).index
    between = torch.where(argument.index < verb, later < verb, (verb < earlier) & (earlier < argument.index))
    nearest = torch.where(argument.index < verb, later, earlier)
    return Token(argument.heard, nearest.masked_fill(~between, argument.heard.edge))


def _is_past_a_verb(part: Any) -> torch.Tensor:
    return _verb_between(part).is_content


_ADDED = {
    "extended": Templates(
        role=(
            Template("leads_to_noun", lambda part: part.argument.leads_to_noun, WORD),
            Template("word_and_next_state", lambda part: (part.argument.word, part.argument.next.state)),
        ),
        predicate=(
            Template("verb_kind", lambda part: _kind(part.predicate)),
            Template("verb_and_own_state", lambda part: (part.predicate.word, part.predicate.state)),
            Template("verb_and_previous", lambda part: (part.predicate.word, part.predicate.previous.state)),
            Template("verb_and_next", lambda part: (part.predicate.word, part.predicate.next.state)),
            Template("verb_and_any_later", lambda part: (part.predicate.word, _next_verb(part).is_content)),
            Template("verb_and_later", lambda part: (part.predicate.word, _next_verb(part).state)),
            Template("state_and_later", lambda part: (part.predicate.state, _next_verb(part).state)),
        ),
    ),
    "locality": Templates(
        role=(
            Template(
                "word_and_reach",
                lambda part: (part.argument.word, part.side, _is_past_a_verb(part)),
                POSITION,
            ),
            Template(
                "state_between", lambda part: (_verb_between(part).state, part.side, _kind(part.argument))
            ),
            Template(
                "marker_and_reach",
                lambda part: (part.marker, part.side, _kind(part.argument), _is_past_a_verb(part)),
            ),
        )
    ),
}
GROUPS = {
    name: Templates(
        tuple(
            _by_class(replace(template, stage=WORD) if template.name == "state" else template)
            for template in group.role
            # With so many pairs to choose from, this one learns the distractors.
            if template.name != "verb_state"
        )
    )
    + _ADDED.get(name, Templates())
    for name, group in features.GROUPS.items()
}


def templates_of(groups: Sequence[str]) -> Templates:
    return sum((GROUPS[name] for name in groups), Templates(predicate=features.STRUCTURE.predicate))

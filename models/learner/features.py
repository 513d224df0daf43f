"""The feature templates of the chapter's section 4.1.1, and two groups that we add.

A template takes a part and returns words, labels, whole numbers or truth values, one or a tuple.
Each combination of values is a feature, named `template=value&value`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lsrl_ppl.errors import unknown_name
from lsrl_ppl.models.learner.heard import Labels, Token

# The stages: with only the word to go on, the commonest roles settle before richer features can overfit.
WORD, POSITION, REST = range(3)


@dataclass(frozen=True)
class Template:
    """A learner that takes features in stages brings this one in at `stage`.

    If it `applies` to only some parts, the others have no feature of it.
    """

    name: str
    values: Callable[[Any], Any]
    stage: int = REST
    applies: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class Templates:
    """Features of the role classifier (w), and of the structure classifier (u) for each kind of part."""

    role: tuple[Template, ...] = ()
    argument: tuple[Template, ...] = ()
    predicate: tuple[Template, ...] = ()

    def __add__(self, other: Templates) -> Templates:
        return Templates(
            self.role + other.role, self.argument + other.argument, self.predicate + other.predicate
        )


def _window(prefix: str, token: Callable[[Any], Token]) -> tuple[Template, ...]:
    return (
        Template(prefix, lambda part: token(part).word),
        Template(f"{prefix}_state", lambda part: token(part).state),
        Template(f"{prefix}_previous", lambda part: token(part).previous.word),
        Template(f"{prefix}_previous_state", lambda part: token(part).previous.state),
        Template(f"{prefix}_next", lambda part: token(part).next.word),
        Template(f"{prefix}_next_state", lambda part: token(part).next.state),
    )


def _suffix(length: int) -> Template:
    return Template(f"verb_suffix{length}", lambda part: part.predicate.word.map(lambda word: word[-length:]))


def _stem(part: Any) -> Labels:
    """The verb's first three letters, which its inflected forms tend to share."""
    return part.predicate.word.map(lambda word: word[:3])


def _between(part: Any, counted: Any) -> Any:
    """How many `counted` tokens lie from the verb to the argument, negative if the argument comes first."""
    so_far = counted.long().cumsum(0)
    return part.argument[so_far] - part.predicate[so_far]


def _nouns_between(part: Any) -> Any:
    return _between(part, part.argument.heard.tokens.is_noun).clamp(-2, 3)


def _others_between(part: Any) -> Any:
    """Content words that are not nouns, and so may be other verbs."""
    every = part.argument.heard.tokens
    return _between(part, every.is_content & ~every.is_noun).clamp(-3, 2)


def _distance(part: Any) -> Any:
    return (part.argument.position - part.predicate.position).clamp(-4, 4)


STRUCTURE = Templates(
    argument=(
        *_window("noun", lambda part: part.argument),
        Template("noun_verb", lambda part: part.predicate.word),
        Template("noun_pattern", lambda part: part.pattern),
    ),
    predicate=(
        *_window("verb", lambda part: part.predicate),
        Template("verb_count", lambda part: (part.predicate.word, part.count)),
        *map(_suffix, (1, 2, 3)),
    ),
)

_LOCALITY = (
    Template("others_between", _others_between),
    Template("others_and_nouns_between", lambda part: (_others_between(part), _nouns_between(part))),
    Template("others_between_and_state", lambda part: (_others_between(part), part.argument.state)),
)

GROUPS = {
    "words": Templates(
        role=(
            Template("word", lambda part: part.argument.word, WORD),
            Template("verb", lambda part: part.predicate.word),
        )
    ),
    "noun-pattern": Templates(role=(Template("noun_pattern", lambda part: part.pattern),)),
    "verb-position": Templates(role=(Template("verb_position", lambda part: part.side, POSITION),)),
    "context": Templates(
        role=(
            Template("previous", lambda part: part.argument.previous.word),
            Template("next", lambda part: part.argument.next.word),
            Template("verb_and_pattern", lambda part: (part.predicate.word, part.pattern)),
            Template("verb_and_position", lambda part: (part.predicate.word, part.side)),
        )
    ),
    "extended": Templates(
        role=(
            Template("state", lambda part: part.argument.state),
            Template("state_and_position", lambda part: (part.argument.state, part.side)),
            Template("state_and_distance", lambda part: (part.argument.state, _distance(part))),
            Template("previous_state", lambda part: part.argument.previous.state),
            Template("next_state", lambda part: part.argument.next.state),
            Template("two_before", lambda part: part.argument.previous.previous.word),
            Template("marker", lambda part: part.marker),
            Template("verb_and_marker", lambda part: (part.predicate.word, part.marker)),
            Template("verb_and_word", lambda part: (part.predicate.word, part.argument.word)),
            Template("verb_and_state", lambda part: (part.predicate.word, part.argument.state)),
            Template("verb_state", lambda part: (part.predicate.state, part.side, part.pattern)),
            Template("before_verb", lambda part: (part.predicate.previous.word, part.side)),
            Template("after_verb", lambda part: (part.predicate.next.word, part.side)),
            Template("stem", lambda part: (_stem(part), part.side)),
            Template("stem_and_marker", lambda part: (_stem(part), part.marker, part.side)),
            Template("stem_and_nouns_between", lambda part: (_stem(part), _nouns_between(part))),
        ),
        argument=(
            Template("noun_marker", lambda part: part.marker),
            Template(
                "noun_and_verb_states", lambda part: (part.argument.state, part.predicate.state, part.side)
            ),
        ),
    ),
    "locality": Templates(role=_LOCALITY, argument=_LOCALITY),
}
CHAPTER = ("words", "noun-pattern", "verb-position", "context")


def group_names(features: str | Sequence[str]) -> tuple[str, ...]:
    """Groups from a list or a comma-separated string. `chapter` stands for its four, and `all` for all."""
    aliases = {"chapter": CHAPTER, "all": tuple(GROUPS)}
    chosen: set[str] = set()
    for typed in features.split(",") if isinstance(features, str) else features:
        name = typed.strip().lower()
        if name not in GROUPS and name not in aliases:
            raise unknown_name("feature group", name, [*GROUPS, *aliases])
        chosen.update(aliases.get(name, [name]))
    return tuple(name for name in GROUPS if name in chosen)


def templates_of(groups: Sequence[str]) -> Templates:
    return sum((GROUPS[name] for name in groups), STRUCTURE)

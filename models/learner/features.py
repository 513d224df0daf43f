"""The feature templates of the chapter's section 4.1.1, and the `extended` group that we add.

A template takes a part and returns words, labels, whole numbers or truth values, one or a tuple.
Each combination of values is a feature, named `template=value&value`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lsrl_ppl.errors import unknown_name
from lsrl_ppl.models.learner.heard import Labels, Token


@dataclass(frozen=True)
class Template:
    """A learner that takes features in stages brings this one in at `stage`."""

    name: str
    values: Callable[[Any], Any]
    stage: int = 0


@dataclass(frozen=True)
class Templates:
    """Features of the role classifier (w), and of the structure classifier (u) for each kind of part."""

    role: tuple[Template, ...] = ()
    argument: tuple[Template, ...] = ()
    predicate: tuple[Template, ...] = ()

    def __add__(self, other: "Templates") -> "Templates":
        return Templates(
            self.role + other.role, self.argument + other.argument, self.predicate + other.predicate
        )


WORD, POSITION, REST = range(3)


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


def _marker(part: Any) -> Labels:
    """The first of the last run of function words before the argument, unless a noun or the verb intervenes."""
    every = part.argument.heard.tokens
    function = ~every.is_content
    start = part.argument.last_before(function & ~every.previous[function])
    noun = part.argument.last_before(every.is_noun & ~every.next.is_noun)
    between = (start.position < part.predicate.position) & (part.predicate.position < part.argument.position)
    cut_off = between | (noun.position > start.position)
    return Token(start.heard, start.index.masked_fill(cut_off, start.heard.edge)).word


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

GROUPS = {
    "words": Templates(
        role=(
            Template("word", lambda part: part.argument.word, WORD),
            Template("verb", lambda part: part.predicate.word, REST),
        )
    ),
    "noun-pattern": Templates(role=(Template("noun_pattern", lambda part: part.pattern, REST),)),
    "verb-position": Templates(role=(Template("verb_position", lambda part: part.side, POSITION),)),
    "context": Templates(
        role=(
            Template("previous", lambda part: part.argument.previous.word, REST),
            Template("next", lambda part: part.argument.next.word, REST),
            Template("verb_and_pattern", lambda part: (part.predicate.word, part.pattern), REST),
            Template("verb_and_position", lambda part: (part.predicate.word, part.side), REST),
        )
    ),
    "extended": Templates(),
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

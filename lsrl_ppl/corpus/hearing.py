"""Whose speech is read, and in which language."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lsrl_ppl import defaults
from lsrl_ppl.corpus.speakers import GROUPS, Speaker, folded, listed, names_of, of_unknown_age
from lsrl_ppl.corpus.spelling.languages import ENGLISH, language_code
from lsrl_ppl.errors import LsrlError

# Roles, codes and groups. A string may hold several, with commas between.
Speakers = str | Sequence[str] | None


@dataclass(frozen=True)
class Hearing:
    """What `--speakers` and `--language` ask for. Each is empty if it was not given.

    `usual` is the language of a file that names none, when none is asked for either. The
    `usual_speakers` are heard when none are asked for. With `dialogue`, everyone's turns are kept besides.
    """

    speakers: tuple[str, ...] = ()
    language: str = ""
    usual: str = ENGLISH
    usual_speakers: tuple[str, ...] = (defaults.SPEAKERS,)
    # Not in the cache's key: an entry with the dialogue serves a reading without it too.
    dialogue: bool = field(default=False, repr=False)

    @classmethod
    def of(cls, speakers: Speakers = None, language: str | None = None, dialogue: bool = False) -> Hearing:
        given = [speakers] if isinstance(speakers, str) else list(speakers or ())
        names = {folded(name) for each in given for name in each.split(",")} - {""}
        if given and not names:
            raise LsrlError(f"--speakers needs a role, a code or one of {', '.join(GROUPS)}")
        return cls(
            tuple(sorted(names)), "" if language is None else language_code(language), dialogue=dialogue
        )

    @property
    def chosen(self) -> tuple[str, ...]:
        return self.speakers or self.usual_speakers

    def hears(self, speaker: Speaker | None) -> bool:
        """Text that names no speaker is always heard."""
        return speaker is None or not names_of(speaker).isdisjoint(self.chosen)

    def check_speakers(self, turns: Iterable[tuple[Speaker, int]], place: str) -> None:
        """Refuse a name that is no speaker's, given each speaker's number of utterances."""
        turns = list(turns)
        if self.speakers and not turns:
            raise LsrlError(f"{place}: no speaker is named, so --speakers would have no effect")
        known = set(GROUPS).union(*(names_of(speaker) for speaker, _ in turns))
        if unknown := [name for name in self.speakers if name not in known]:
            raise LsrlError(
                f"{place}: no speaker matches --speakers '{','.join(unknown)}'. "
                f"Utterances by speaker: {listed(turns)}. The groups are {', '.join(GROUPS)}"
            )
        by_age = [name for name in self.speakers if name in ("adults", "children", "others")]
        if by_age and any(one.code not in self.speakers for one in of_unknown_age(dict(turns))):
            raise LsrlError(
                f"{place}: some speakers have no role and none is marked as a child, so --speakers "
                f"'{by_age[0]}' cannot tell who is meant. Name those to hear. "
                f"Utterances by speaker: {listed(turns)}"
            )


BY_DEFAULT = Hearing()


@dataclass(frozen=True)
class Heard:
    """Whose speech a result was fitted to, and the language by which most of that was tokenised."""

    speakers: tuple[str, ...] = (defaults.SPEAKERS,)
    language: str = ENGLISH
    other_languages: tuple[str, ...] = ()

    @classmethod
    def saved_in(cls, record: Mapping[str, Any]) -> Heard:
        """Format 1 has none of the fields."""
        return cls(
            tuple(record.get("speakers", cls.speakers)),
            record.get("language", cls.language),
            tuple(record.get("other_languages", ())),
        )


def choice_among(turns: Iterable[tuple[Speaker, int]]) -> str:
    """For a message that nobody was heard: who speaks, and how to choose them."""
    turns = sorted(turns, key=lambda turn: (turn[0].is_target, -turn[1]))
    example = turns[0][0].role.title() or turns[0][0].code.upper()
    return f"Utterances by speaker: {listed(turns)}. Choose whom to hear, as in --speakers '{example}'"

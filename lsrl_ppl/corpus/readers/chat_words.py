"""The words of a CHAT main tier. The other TalkBank formats are spelled as CHAT and come here too."""

import re
from functools import lru_cache
from itertools import chain, repeat

from lsrl_ppl.corpus.languages import ENGLISH
from lsrl_ppl.corpus.readers.collector import (
    DISFLUENT,
    FOREIGN,
    UNFINISHED,
    UNINTELLIGIBLE,
    UNINTELLIGIBLE_FORMS,
    Malformed,
)
from lsrl_ppl.corpus.tokens import split_words

_BULLET = re.compile("\x15[^\x15]*\x15|·[\\d_]+·|•[\\d_]*•?")
_ITEM = re.compile(r"\[[^\[\]]*\]|\+<|[<>\[\]]|[^\s<>\[\]]+")
_PAUSE = re.compile(r"\([\d:.]*\.\d*\)|^#[\d_#]*$")
_JOINED_TERMINATOR = re.compile(r'(?<!\+)\+[./!"]{1,2}[.?]$')
_FORM = re.compile(r"[@$][\w:$&+*-]*")
# Shortenings' brackets, lengthening, stress, pitch, voice quality, overlap and quotation marks.
_PROSODY = str.maketrans(dict.fromkeys('():^ˈˌ↑↓⇗↗→↘⇘∞≈≋≡∙⌈⌉⌊⌋∆∇⁎⁇°◉▁▔☺♋∬Ϋ∮§∾↻⤇⤆‹›〔〕“”"\x01\x02'))
_SPECIAL_TERMINATORS = {"+!?": "?", '+"/.': ".", '+".': ".", "+.": ".", "+=.": "."}
_TERMINATOR_TYPES = {
    **dict.fromkeys(["q", "question", "question exclamation"], "?"),
    **dict.fromkeys(["e", "imperative emphatic"], "!"),
    **dict.fromkeys(["trail off", "trail off question", "interruption", "interruption question"], "+..."),
    **dict.fromkeys(["self interruption", "self interruption question"], "+..."),
}


def terminator(kind: str) -> str:
    """The CHAT terminator for an utterance type of TalkBank XML, childes-db or UD CHILDES."""
    return _TERMINATOR_TYPES.get(kind.strip().lower().replace("_", " "), ".")


def chat_words(tier: str, language: str = ENGLISH) -> list[str]:
    """The tier's words and punctuation, with a marker for each reason to drop it."""
    if not (tier.isascii() and tier.isprintable()):
        tier = _BULLET.sub(" ", tier)
    plain = "[" not in tier and "<" not in tier and "]" not in tier and ">" not in tier
    items = tier.split() if plain else _resolve_codes(tier)
    return list(chain.from_iterable(map(_read_word, items, repeat(language))))


def _resolve_codes(tier: str) -> list[str]:
    """Apply the codes in square brackets, each to the word or `<group>` before it."""
    items: list[str] = []
    groups: list[int] = []
    markers: set[str] = set()
    scope = 0
    for item in _ITEM.findall(tier):
        if item in "[]" or (item == ">" and not groups):
            raise Malformed("unbalanced brackets")
        if item == "<":
            groups.append(len(items))
        elif item == ">":
            scope = groups.pop()
        elif item[0] != "[":
            scope = len(items)
            items.append(item)
        elif item.startswith("[/"):
            markers.add(DISFLUENT)
        elif item.startswith("[-"):
            markers.add(FOREIGN)
        elif item.lower() == "[e]":
            del items[scope:]
        elif item.startswith("[:") and not item.startswith(("[::", "[:=")):
            items[scope:] = item[2:-1].split()
    if groups:
        raise Malformed("unbalanced brackets")
    return [*items, *sorted(markers)]


@lru_cache(maxsize=2**16)
def _read_word(item: str, language: str) -> tuple[str, ...]:
    if item in (DISFLUENT, FOREIGN):
        return (item,)
    if joined := _JOINED_TERMINATOR.search(item, 1):
        return _read_word(item[: joined.start()], language) + _read_word(joined[0], language)
    if item.startswith("+"):
        if item in _SPECIAL_TERMINATORS:
            return (_SPECIAL_TERMINATORS[item],)
        return (UNFINISHED,) if item[-1] in ".?" else ()
    if "↫" in item:
        return (DISFLUENT,)
    word = _PAUSE.sub("", item).translate(_PROSODY)
    if word.startswith(("&=", "&*", "&{", "&}")) or (word.startswith("0") and not word[1:2].isdigit()):
        # An event, another's word or an omitted word: not said, though a terminator may be joined to it.
        return (word[-1],) if word[-1] in ".?!" else ()
    if word.startswith("&"):
        return (DISFLUENT,)
    words = split_words(_FORM.sub("", word), language)
    return tuple(UNINTELLIGIBLE if word in UNINTELLIGIBLE_FORMS else word for word in words)

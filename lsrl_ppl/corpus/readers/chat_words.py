"""The words of a CHAT main tier. The other TalkBank formats are spelled as CHAT and come here too."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial

import regex

from lsrl_ppl.corpus.memo import memo
from lsrl_ppl.corpus.packed import Tiers
from lsrl_ppl.corpus.readers.collector import (
    DISFLUENT,
    FOREIGN,
    UNFINISHED,
    UNINTELLIGIBLE,
    UNINTELLIGIBLE_FORMS,
    Collector,
    Malformed,
)
from lsrl_ppl.corpus.spelling.languages import ENGLISH, names_language
from lsrl_ppl.corpus.spelling.punctuation import plain
from lsrl_ppl.corpus.spelling.tokens import TERMINATORS, is_punctuation, split_words
from lsrl_ppl.corpus.treebanks.tiers import misfit

_BULLET = re.compile("\x15[^\x15]*\x15")
_PRINTED_BULLET = re.compile("·[\\d_]+·|•[\\d_]*•?")
_COMMENT = re.compile(r"\(\([^()]*\)\)|(?<!\S)\{[^{}]*\}")
_ITEM = re.compile(r"\[[^\[\]]*\]|\+<|[<>\[\]]|[^\s<>\[\]]+")
# Conversation analysis takes its marks from Unicode's symbols, and two from Greek. Overlaps may be numbered,
# and an in-breath is spelled with a dot and aitches.
_CA_MARK = regex.compile(
    r"""(?<!\w)[∙·.]h+(?!\w)|[⌈⌉⌊⌋](?:[1-9](?!\d+\b))?|[[\p{Sm}\p{So}]--\p{ASCII}]|[\p{Cc}⁎⁑⁇§ˈˌ‹›〔〕Ἡ\u0332]|£(?![1-9])
    |(?<![\p{Greek}&&\p{Lu}])Ϋ""",
    regex.VERBOSE | regex.V1,
)
_RESPELLED = str.maketrans({"“": '"', "”": '"', "„": ","})
# Old tone marks, and bullets that have lost their delimiters.
_SILENT = re.compile(r"-[,_']|[\d_]+_\d+|·?%(?:snd|mov|pic|txt):.*", re.IGNORECASE)
_PAUSE = re.compile(r"\([\d:.]{0,12}\.\d*\)|^\(\d+\)$|^#+(?:long\b|d?[\d_:#]*(?:\.\d+)?(?:d\b)?(?!\w))")
_LINKER = re.compile(r'^\+[+,"^]?(?=[\w&(])')
_JOINED_CODE = re.compile(r'(?<!\+)\+(?:[./!"]{1,2}[.?]|…)$|(?<=\w)&[={}*]')
# An event, another's word or an omitted word.
_UNSAID = re.compile(r"&[=*{}]|0+(?!\d)")
_FORM = re.compile(r"[@$][\w:$&+*-]*")
_SECOND_LANGUAGE = re.compile(r"@s(?::([a-z+&]+))?\b")
# Shortenings' brackets, lengthening, pauses, quotation marks, latching, and marks before clitics and stems.
_PROSODY = regex.compile(r'[():^=*~#]|(?<!\p{Hebrew})"|"(?!\p{Hebrew})|/+(?!\d)')
# Old transcripts part a word's suffixes with hyphens, and put a zero before one that was left out.
_SUFFIX_MARK = re.compile(r"(?<=[^\W\d])-0[^\W\d]*(?:'\w+)?(?![\w'])|(?<=\w)-(?=')")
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
    return _heard_in(written_words(tier, language), language)


def hear_tiers(collector: Collector, line: int, main: str, parse: tuple[str, str] | None) -> list[str]:
    """Give the collector a chosen speaker's turn, with any `%mor` and `%gra`, and return its words."""
    language = collector.language
    written = written_words(main, language)
    words = _heard_in(written, language)
    if collector.hear(words, line) and parse:
        collector.parses.append(Tiers(line, main, *parse, collector.speaker, collector.turn))
        if reason := misfit(sum(map(_is_word(language), written)), *parse):
            collector.unaligned.append((line, reason))
    return words


def _heard_in(written: list[str], language: str) -> list[str]:
    words: list[str] = []
    for heard in map(word_reader(language), written):
        words += heard
    return words


def written_words(tier: str, language: str = ENGLISH) -> list[str]:
    """What stands between the tier's spaces once its codes are applied, and then any markers."""
    if "\x15" in tier:
        tier = _BULLET.sub(" ", tier)
    if not tier.isascii():
        tier = _PRINTED_BULLET.sub(" ", tier)
    if "((" in tier or "{" in tier:
        tier = _COMMENT.sub(" ", tier)
    coded = "[" in tier or "<" in tier or "]" in tier or ">" in tier
    items = _resolve_codes(tier, language) if coded else tier.split()
    # English is heard as it was when saved models were fitted, borrowed words and all.
    if language != ENGLISH and "@s" in tier and _all_borrowed(items, language):
        items.append(FOREIGN)
    return items


@cache
def word_reader(language: str) -> Callable[[str], tuple[str, ...]]:
    """The function that gives what is heard of each of the `written_words`."""
    return memo(partial(_read_word, language=language))


@cache
def _is_word(language: str) -> Callable[[str], bool]:
    """The function that tells whether more than punctuation is heard of one of the `written_words`."""
    return memo(lambda item: not all(map(is_punctuation, word_reader(language)(item))))


def _all_borrowed(items: list[str], language: str) -> bool:
    """Whether every word that is said has the mark of another language, as in `dog@s` or `dog@s:eng`."""
    marks = [_SECOND_LANGUAGE.search(item) for item in filter(_is_word(language), items)]
    return bool(marks) and all(
        mark and not any(names_language(code, language) for code in re.split("[+&]", mark[1] or ""))
        for mark in marks
    )


def _resolve_codes(tier: str, language: str) -> list[str]:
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
        elif item.startswith("[-") and not names_language(item[2:-1], language):
            markers.add(FOREIGN)
        elif item.lower() == "[e]":
            del items[scope:]
        elif item.startswith("[:") and not item.startswith(("[::", "[:=")):
            items[scope:] = item[2:-1].split()
    if groups:
        raise Malformed("unbalanced brackets")
    return [*items, *sorted(markers)]


def _read_word(item: str, language: str) -> tuple[str, ...]:
    if item in (DISFLUENT, FOREIGN):
        return (item,)
    if item.isascii() and item.isalpha():
        return tuple(map(_heard, split_words(item, language)))
    if "↫" in item:
        return (DISFLUENT,)
    item = _LINKER.sub("", _CA_MARK.sub("", plain(item)).translate(_RESPELLED).strip("="))
    joined = _JOINED_CODE.search(item, 1)
    parts = [item[: joined.start()], item[joined.start() :]] if joined else [item]
    return tuple(word for part in parts for word in _read_code_or_word(part, language))


def _read_code_or_word(item: str, language: str) -> tuple[str, ...]:
    if item.startswith("+"):
        code = unicodedata.normalize("NFKC", item)
        if code in _SPECIAL_TERMINATORS:
            return (_SPECIAL_TERMINATORS[code],)
        return (UNFINISHED,) if code[-1] in ".?" else ()
    if _SILENT.fullmatch(item):
        return ()
    item = _PAUSE.sub("", item).lstrip('("^=')
    if _UNSAID.match(item):
        # A terminator may be joined to it.
        return (item[-1],) if item[-1] in TERMINATORS else ()
    if item.startswith("&"):
        return (DISFLUENT,)
    spelled = _FORM.sub("", _SUFFIX_MARK.sub("", _PROSODY.sub("", item)))
    return tuple(filter(None, map(_heard, split_words(spelled, language))))


def _heard(word: str) -> str:
    """The word, the reason to drop its utterance, or nothing for a stray mark."""
    if is_punctuation(word):
        return word if word == "," or word in TERMINATORS else ""
    if word.endswith("-"):
        return DISFLUENT
    word = word.strip("-+_|")
    return UNINTELLIGIBLE if word in UNINTELLIGIBLE_FORMS else word

"""What a verb's inflected forms share. The rule needs no dictionary, so it serves made-up verbs."""

import re
from functools import lru_cache

from lsrl_ppl.corpus.spelling.languages import ENGLISH

LETTERS = 4
_ENGLISH = re.compile(r"([^aeiouy]*[aeiouy].*?)(?:ing|ed|e|s){0,4}")
_DOUBLED = re.compile(r"([^aeiou])\1$")


@lru_cache(maxsize=2**16)
def stem(word: str, language: str = ENGLISH) -> str:
    """In English, the word less its regular endings. In any other language, its first four letters."""
    if language != ENGLISH:
        return word[:LETTERS]
    bare = match[1] if (match := _ENGLISH.fullmatch(word)) else word
    return re.sub("y$", "i", _DOUBLED.sub(r"\1", bare))

"""Languages, each known by its three-letter ISO 639 code, as in CHAT."""

import re
from functools import lru_cache

from lsrl_ppl.errors import LsrlError

ENGLISH = "eng"
_LIST = re.compile("[,;/+&]| (?:and|or) ")


@lru_cache(maxsize=256)
def language_code(name: str) -> str:
    """The code for any ISO 639 code, locale or name: `fr`, `fre`, `fr-CA` and `French` all give `fra`.

    A macrolanguage's usual member has its code, so `cmn` gives `zho`, while `yue` stays.
    """
    spelled = name.strip().lower()
    if spelled == ENGLISH:
        return ENGLISH
    import langcodes

    try:
        language = langcodes.get(spelled) if langcodes.tag_is_valid(spelled) else langcodes.find(spelled)
        # The search goes by a name's beginning, so it would take a list for its first member.
        if language.language and not _LIST.search(spelled):
            return language.prefer_macrolanguage().to_alpha3()
    except LookupError:
        pass
    raise LsrlError(f"unknown language '{name[:40]}': give an ISO 639 code or a name, such as fra or French")


@lru_cache(maxsize=256)
def names_language(name: str, language: str) -> bool:
    """Whether a file's mark, which may be no known code, means this language."""
    try:
        return language_code(name) == language
    except LsrlError:
        return False

"""Languages, each known by its three-letter ISO 639 code, as in CHAT."""

from functools import lru_cache

from lsrl_ppl.errors import LsrlError

ENGLISH = "eng"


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
        if language.language:
            return language.prefer_macrolanguage().to_alpha3()
    except LookupError:
        pass
    raise LsrlError(f"unknown language '{name[:40]}': give an ISO 639 code or a name, such as fra or French")

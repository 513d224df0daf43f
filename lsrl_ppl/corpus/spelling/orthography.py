"""How languages other than English spell their words: elision, clitics, letter case and titles."""

from dataclasses import dataclass, field
from functools import cache

import regex

_TITLES = "mr mrs ms dr st sr sra"
_NOTHING = "(?!)"


@dataclass(frozen=True)
class Orthography:
    """One language's rules. The defaults keep every written word whole. Patterns ignore letter case."""

    boundary: str = _NOTHING
    """Matches the empty place between two words that are written as one."""
    apostrophised: str = _NOTHING
    """A word whose first or last apostrophe is its own, and no quotation mark."""
    linking: str = _NOTHING
    """What only ties a token to its neighbour, and is no part of its word."""
    letters: dict[int, str] = field(default_factory=dict)
    """Letters that it lowers its own way, or that keyboards type in two ways."""
    marks: dict[int, str] = field(default_factory=dict)
    """Characters that stand for another mark, or for a space."""
    titles: str = ""
    """Further abbreviations whose full stop ends no sentence."""

    def split(self, written: str) -> list[str]:
        """The tokens of what stands between two marks or spaces."""
        if written.isalpha():
            return [written]
        if written[0] == written[-1] == "'" and not self._keeps_apostrophe(written[1:]):
            written = written.strip("'")
        elif not self._keeps_apostrophe(written):
            written = written.lstrip("'")
        tokens = _compiled(self.boundary).split(written)
        return [
            kept for token in tokens if (kept := token if self._keeps_apostrophe(token) else token.strip("'"))
        ]

    def lower(self, token: str) -> str:
        word = token.translate(self.letters).lower()
        return word if word.isalpha() else _compiled(self.linking).sub("", word)

    def is_title(self, token: str) -> bool:
        return token.endswith(".") and token[:-1].lower() in f"{_TITLES} {self.titles}".split()

    def _keeps_apostrophe(self, token: str) -> bool:
        return bool(_compiled(self.apostrophised).fullmatch(token))


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.IGNORECASE | regex.V1)


def _enclitics(pronouns: str, ending: str = "$") -> str:
    """The places before up to three hyphenated pronouns that end a word."""
    return rf"(?<=\w)(?=(?:-(?:{pronouns})){{1,3}}{ending})"


_FIRST_HYPHEN = r"^-(?=\w)"
_FRENCH_PRONOUNS = r"(?:t-)?(?:ils?|elles?|on)|je|tu|ce|moi|toi|lui|[nv]ous|leur|l[ea]|les|y|en|ci|là"
_FRENCH = Orthography(
    boundary="|".join(
        [
            r"(?<=(?:^|qu')[cçdjlmnsty]'|-[lmt]'(?=(?:en|y)$)|(?<!quel|pres)qu')(?=\w)",
            r"(?<=\w)(?=-[lmt]'(?:en|y)?$)",
            r"(?<!-t|\brendez|\bcelui|\bcelles?|\bceux)" + _enclitics(_FRENCH_PRONOUNS),
        ]
    ),
    apostrophised=r"-?[cçdjlmnsty]'|\w*qu'",
    linking=r"^-(?:t-)?(?=\w)",
    titles="m mme mlle",
)
_ITALIAN = Orthography(
    boundary=r"(?<=\p{L}')(?=\w)",
    # Elision leaves a consonant. The rest are short imperatives, and è as typed without accents.
    apostrophised=r"\w*[^\Waeiouàèéìòù]'|(?:po|be|mo|da|di|fa|sta|va|e)'",
    titles="sig dott prof",
)
_CATALAN_PRONOUNS = r"[mtsn]e|l[oaei]|l[oe]s|[nv]os|us|h[oi]|en|e[lmt]|el?s|ens"
_CATALAN_REDUCED = r"'(?:[lmnst]|[ln]s)"
_CATALAN = Orthography(
    boundary="|".join(
        [
            r"(?<=(?:^|-)[dlmnst]')(?=\w)",
            rf"(?<=[aeiouàèéíòóú])(?={_CATALAN_REDUCED}(?:-|$))",
            _enclitics(rf"{_CATALAN_PRONOUNS}|[lmnst]'h[oi]", f"(?:{_CATALAN_REDUCED}(?:-\\w+)?)?$"),
        ]
    ),
    apostrophised=rf"-?[dlmnst]'|{_CATALAN_REDUCED}",
    linking=_FIRST_HYPHEN,
    titles="dra srta",
)
_PORTUGUESE_PRONOUNS = r"[mts]e|vos?|lhes?|(?:[lnmt]|lh)?[oa]s?"
_PORTUGUESE_TENSES = r"ei|ás?|emos|eis|ão|ia[sm]?|íamos|íeis"
_PORTUGUESE = Orthography(
    # A pronoun may also stand inside a verb, before its tense: dar-te-ei.
    boundary=_enclitics(_PORTUGUESE_PRONOUNS, f"(?:-(?:{_PORTUGUESE_TENSES}))?$")
    + rf"|(?<=-(?:{_PORTUGUESE_PRONOUNS}))(?=-(?:{_PORTUGUESE_TENSES})$)",
    linking=_FIRST_HYPHEN,
    titles="dra srta prof",
)
_ROMANIAN_CLITICS = r"[mtlnvsio]|[mţțşșlnv]i|[mv]ă|[tlns]e"
_ROMANIAN = Orthography(
    boundary=rf"(?<=(?:^|-)(?:{_ROMANIAN_CLITICS}|într|dintr|printr|de|pe|ce|c))(?=-\w)|"
    + _enclitics(_ROMANIAN_CLITICS),
    linking=rf"{_FIRST_HYPHEN}|(?<=\w)-$",
    letters=str.maketrans({"ş": "ș", "Ş": "ș", "ţ": "ț", "Ţ": "ț"}),
    titles="dl dna",
)
_GREEK = Orthography(
    boundary=r"(?<=\p{L}')(?=\w)", apostrophised=r"\w*[γθκλμνπρστφχ]'|(?:γι|δι)'", marks={ord(";"): "?"}
)
_DOTLESS_I = Orthography(letters=str.maketrans({"I": "ı", "İ": "i"}), titles="prof doç sn")
_DUTCH = Orthography(apostrophised="'[kmnrst]", titles="dhr mevr")

_ORTHOGRAPHIES = {
    "fra": _FRENCH,
    "ita": _ITALIAN,
    "cat": _CATALAN,
    "por": _PORTUGUESE,
    "ron": _ROMANIAN,
    "spa": Orthography(titles="dra srta"),
    "deu": Orthography(titles="hr fr prof"),
    "hye": Orthography(marks={ord(":"): "."}),
    "heb": Orthography(apostrophised=r"\w*[גזצץ]'", letters=str.maketrans({"׳": "'", "״": '"'})),
    **dict.fromkeys(["ell", "grc"], _GREEK),
    **dict.fromkeys(["tur", "aze"], _DOTLESS_I),
    **dict.fromkeys(["nld", "afr"], _DUTCH),
    # Keyboards without a danda type a bar.
    **dict.fromkeys(
        ["hin", "ben", "mar", "nep", "pan"], Orthography(marks={ord("|"): "।"}, titles="डॉ डा प्रो")
    ),
    # A zero-width space parts the words of these scripts.
    **dict.fromkeys(["tha", "lao", "khm", "mya"], Orthography(marks={0x200B: " "})),
}
_PLAIN = Orthography()


def orthography(language: str) -> Orthography:
    return _ORTHOGRAPHIES.get(language, _PLAIN)

"""The items of CHAT's `%mor` tier, in the older style (`v|eat-PAST`) and UD's (`verb|eat-Fin-Ind-Past`)."""

import re
from functools import lru_cache
from typing import NamedTuple

_CLITIC = re.compile(r"[~$]")
_AFFIX = re.compile(r"[-&]")
_PUNCTUATION = frozenset({"cm", "beg", "end", "bq", "eq", "punct", "tag"})
# The older style's categories, by their whole name or else their first part. Any other is X.
_TAGS = {
    category: tag
    for tag, categories in {
        "NOUN": "n noun",
        "PROPN": "n:prop propn",
        "PRON": "pro pron rel que",
        "VERB": "v verb part imp inf ger",
        "AUX": "aux mod cop v:aux v:cop v:mod",
        "ADJ": "adj",
        "ADV": "adv post wh",
        "DET": "det art qn quant pro:poss:det",
        "NUM": "num det:num",
        "ADP": "prep prepart adp",
        "SCONJ": "conj sconj",
        "CCONJ": "coord cconj conj:coo",
        "PART": "neg poss ptl sfp asp cl cleft acc",
        "INTJ": "co int on intj fil",
    }.items()
    for category in categories.split()
}
# The features that the argument rules read, from either style's affixes and subcategories.
_FEATURES = {
    "inf": "VerbForm=Inf",
    "pastp": "Tense=Past|VerbForm=Part",
    "perf": "Tense=Past|VerbForm=Part",
    "ppart": "Tense=Past|VerbForm=Part",
    "part": "VerbForm=Part",
    "pres": "Tense=Pres",
    "pass": "Voice=Pass",
    "rel": "PronType=Rel",
    "wh": "PronType=Int",
    "refl": "Reflex=Yes",
    "reflx": "Reflex=Yes",
    **dict.fromkeys(("1s", "1p"), "Person=1|VerbForm=Fin"),
    **dict.fromkeys(("2s", "2p"), "Person=2|VerbForm=Fin"),
    **dict.fromkeys(("3s", "3p", "13s", "fin"), "VerbForm=Fin"),
}
# Taggers give question words one category, or the wrong one of two.
_ASKING = dict.fromkeys(("what", "who", "whom"), "PRON") | dict.fromkeys(
    ("how", "when", "where", "why", "adónde", "cómo", "cuándo", "dónde", "donde", "porqué"), "ADV"
)
# Taggers mostly call these adverbs or particles, and nothing more.
_NEGATION = re.compile(
    "not|n't|never|no|nunca|jamás|non|mai|não|ne|pas|jamais|nicht|niet?|nooit|inte|ikke|不|没|沒"
)


class Morpheme(NamedTuple):
    """A word or a clitic, which `%gra` numbers. `tag` is universal, and `category` is the tier's own."""

    lemma: str
    tag: str
    category: str
    features: str


def is_ud_style(tiers: str) -> bool:
    return re.search(r"\b(?:noun|verb|pron|intj|adp|propn)\|", tiers) is not None


@lru_cache(maxsize=2**16)
def morphemes(item: str, ud: bool) -> tuple[Morpheme, ...]:
    if "|" not in item:
        return (Morpheme(item, "PUNCT", "_", "_"),)
    return tuple(_morpheme(piece, ud) for piece in _CLITIC.split(item.partition("^")[0]))


def _morpheme(piece: str, ud: bool) -> Morpheme:
    category, _, rest = piece.lower().partition("|")
    category = category.rpartition("#")[2]
    # A compound is written `n|+n|bird+n|house`, and a translation follows `=`.
    stem, *affixes = _AFFIX.split("".join(part.rpartition("|")[2] for part in rest.split("+")).split("=")[0])
    main, *kinds = category.lstrip("0").split(":")
    tag = _TAGS.get(category) or _TAGS.get(main, "X")
    if main in _PUNCTUATION:
        tag = "PUNCT"
    elif (ud and main == "part") or (main == "inf" and not affixes):
        tag = "PART"
    elif not ud and tag in ("PRON", "ADV"):
        tag = _ASKING.get(stem, tag)
    features = {_FEATURES[name] for name in (*kinds, *affixes) if name in _FEATURES}
    if main == "neg" or (_NEGATION.fullmatch(stem) and tag in ("ADV", "PART")):
        features.add("Polarity=Neg")
    if not ud and main == "v" and "past" in affixes:
        features.add("VerbForm=Fin")
    # A feature has one value.
    named = {feature.partition("=")[0]: feature for some in sorted(features) for feature in some.split("|")}
    ordered = sorted(named.values())
    return Morpheme(stem, tag, category, "|".join(ordered) or "_")

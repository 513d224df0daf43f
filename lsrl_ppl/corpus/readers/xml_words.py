"""An utterance of TalkBank XML, spelled as the CHAT main tier that it was made from."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lsrl_ppl.corpus.readers.chat_words import terminator

_RETRACINGS = ("retracing", "false start")
_GROUPS = ("g", "pg", "sg", "e")
_SEPARATORS = {"comma": ",", "semicolon": ";"}
_PREFIXES = {"omission": "0", "ellipsis": "0"} | dict.fromkeys(
    ["fragment", "filler", "incomplete", "nonword"], "&+"
)
# The marks inside a word that change what is heard, by their element's label or type.
_INNER_MARKS = {"cmp": "+", "cli": "~", "repeated-segment": "↫", "inhalation": "∙"}


def main_tier(utterance: Element) -> str:
    tier, language = " ".join(_group(utterance)), utterance.get("xml:lang")
    return f"[- {language}] {tier}" if language else tier


def _as_chat(parent: Element) -> Iterator[str]:
    """The items of an utterance or group. Events, pauses, comments and dependent tiers give none."""
    for element in parent:
        tag, kind = element.tag, element.get("type", "")
        if tag == "w":
            yield _word(element)
        elif tag in _GROUPS:
            yield from _group(element)
        elif tag == "tagMarker":
            yield ","
        elif tag == "s" and kind in _SEPARATORS:
            yield _SEPARATORS[kind]
        elif tag == "t":
            yield terminator(kind)


def _group(group: Element) -> Iterator[str]:
    kinds = [marker.get("type", "") for marker in group.findall("k")]
    if "mor exclude" in kinds:
        yield from ("<", *_as_chat(group), "> [e]")
    else:
        yield from _as_chat(group)
    if any(kind.startswith(_RETRACINGS) for kind in kinds):
        yield "[/]"


def _word(word: Element) -> str:
    pieces, form = [_PREFIXES.get(word.get("type", "")), word.text], ""
    for part in word:
        if part.tag == "replacement" and part.get("real") not in ("true", "1"):
            return " ".join(_as_chat(part))
        if part.tag == "langs":
            form = "@s:" + "+".join(" ".join(part.itertext()).split())
        inner = _INNER_MARKS.get(part.get("label") or part.get("type", ""))
        pieces += [part.text if part.tag == "shortening" else inner, part.tail]
    return "xxx" if word.get("untranscribed") else "".join(piece.strip() for piece in pieces if piece) + form

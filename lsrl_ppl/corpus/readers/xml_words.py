"""An utterance of TalkBank XML, spelled as the CHAT main tier that it was made from."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lsrl_ppl.corpus.readers.chat_words import terminator

_RETRACINGS = ("retracing", "false start")


def main_tier(utterance: Element) -> str:
    return " ".join(_as_chat(utterance))


def _as_chat(parent: Element) -> Iterator[str]:
    """The items of the CHAT main tier that this utterance or group was made from."""
    if parent.get("xml:lang"):
        yield f"[- {parent.get('xml:lang')}]"
    for element in parent:
        kind = element.get("type", "")
        if element.tag == "w":
            yield from _word(element)
        elif element.tag in ("g", "pg"):
            yield from _as_chat(element)
        elif element.tag == "k" and kind.startswith(_RETRACINGS):
            yield "[/]"
        elif element.tag == "tagMarker" or (element.tag == "s" and kind in ("comma", "semicolon")):
            yield ","
        elif element.tag == "t":
            yield terminator(kind)


def _word(word: Element) -> Iterator[str]:
    replacement = word.find("replacement")
    if word.get("untranscribed"):
        yield "xxx"
    elif word.get("type") in ("fragment", "filler", "incomplete"):
        yield "&"
    elif replacement is not None and replacement.get("real") != "true":
        yield from _as_chat(replacement)
    elif word.get("type") not in ("omission", "ellipsis"):
        pieces = [word.text]
        for part in word:
            pieces += [part.text if part.tag == "shortening" else "+" * (part.tag == "wk"), part.tail]
        yield "".join(piece.strip() for piece in pieces if piece)

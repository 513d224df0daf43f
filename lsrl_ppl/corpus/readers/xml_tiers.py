"""An utterance of TalkBank XML's morphology, spelled as the `%mor` and `%gra` tiers that it was made from."""

from xml.etree.ElementTree import Element

_CLITICS = {"mor-pre": "{}$", "mor-post": "~{}"}


def dependency_tiers(utterance: Element) -> tuple[str, str]:
    items, links = [], []
    for mor in utterance.iter("mor"):
        if mor.get("type", "mor") == "mor":
            pieces = [*mor.findall("mor-pre"), mor, *mor.findall("mor-post")]
            item = "".join(_CLITICS.get(piece.tag, "{}").format(_piece(piece)) for piece in pieces)
            items.append("0" * (mor.get("omitted") in ("true", "1")) + item)
            for link in (link for piece in pieces for link in piece.findall("gra")[:1]):
                links.append("|".join(link.get(name, "") for name in ("index", "head", "relation")))
    return " ".join(items), " ".join(links)


def _piece(piece: Element) -> str:
    word = next((part for part in piece if part.tag in ("mw", "mwc")), None)
    if word is None:
        return "."
    category = ":".join((part.text or "").strip() for part in word.findall("pos/*"))
    stem = "".join((part.text or "").strip() for part in word.iter("stem"))
    return f"{category}|{stem}" + "".join(f"-{(part.text or '').strip()}" for part in word.findall("mk"))

"""The punctuation of every script, as Unicode classes it, and the four marks that models see."""

import unicodedata

import regex

LETTER = r"[\p{L}\p{M}\p{Nl}\p{No}]"
# Quotation marks and brackets, which are dropped. An apostrophe may belong to a word.
ENCLOSING = r"[[\p{Quotation_Mark}\p{Ps}\p{Pe}¿¡⸘]--[']]"
_FINAL = r"[\p{Sentence_Terminal}…‥⋯།]"
_PAUSING = rf"[[\p{{Terminal_Punctuation}}\p{{Dash_Punctuation}}‡՝]--{_FINAL}--[\-]]"
# A lone „ is CHAT's mark before a tag question. The middle dot is Greek's semicolon, but joins Catalan's l·l.
_COMMA = rf"(?:{_PAUSING}|(?<!^{ENCLOSING}?)„|„(?!\w)|--+|·(?!\w))"

_PLAIN = str.maketrans(
    dict.fromkeys("’‘ʼ´`＇", "'")
    | dict.fromkeys("‐‑־֊゠", "-")
    # Lengthening strokes, and the Armenian marks that stand over a word's stressed vowel.
    | dict.fromkeys("ـ〜～՛՜՞")
    # Composition would turn the Greek question mark into a semicolon.
    | {"\u037e": "?", "፡": " "}
)
# The joiners spell words in Persian and in Indian scripts.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--[\u200c\u200d\p{Mongolian}]]", regex.V1)
_IS_FINAL = regex.compile(f"{_FINAL}+")
_IS_COMMA = regex.compile(f"{_COMMA}|-", regex.V1)
_ARMENIAN_TONE = regex.compile("([՞՜])([^՞՜։:.]*)[։:.]")
# Inside a number, a string of initials or a Hebrew acronym, a mark belongs to the word.
_PIECE = regex.compile(
    rf"""(?:{LETTER}\.){{2,8}}(?!\w)|{_FINAL}+|{_COMMA}
    |(?:[^\s{_FINAL}{_PAUSING}{ENCLOSING}·\-]+|-(?!-)|·(?=\w)|(?<=\d)[.,:](?=\d)|(?<=\p{{Hebrew}})"(?=\p{{Hebrew}}))+""",
    regex.VERBOSE | regex.V1,
)


def plain(text: str) -> str:
    """Text with composed accents, one apostrophe, one hyphen and nothing invisible."""
    if text.isascii():
        return text.replace("`", "'")
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text.replace("፡፡", "።").translate(_PLAIN)))


def tones_moved(text: str) -> str:
    """Armenian marks a question or exclamation inside a word. This puts the mark at the sentence's end."""
    if "՞" not in text and "՜" not in text:
        return text
    return _ARMENIAN_TONE.sub(lambda tone: tone[2] + ("?" if tone[1] == "՞" else "!"), text)


def split_at_marks(chunk: str) -> list[str]:
    """The marks of `plain` text, and what stands between them."""
    return [chunk] if chunk.isalpha() else _PIECE.findall(chunk)


def mark(token: str) -> str | None:
    """Which of `.`, `?`, `!` and `,` a token stands for, if any."""
    if token[:1].isalpha():
        return None
    if _IS_FINAL.fullmatch(token):
        names = " ".join(unicodedata.name(character, "") for character in set(token))
        return (
            "?" if "QUESTION" in names or "INTERROBANG" in names else "!" if "EXCLAMATION" in names else "."
        )
    return "," if _IS_COMMA.fullmatch(token) else None

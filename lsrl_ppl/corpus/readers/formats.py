"""Which reader a file gets. A new format is one function and one row of `FORMATS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lsrl_ppl.corpus.files.sources import Source
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.chat import read_chat
from lsrl_ppl.corpus.readers.childes_db import read_childes_db
from lsrl_ppl.corpus.readers.collector import Collector, NotACorpus
from lsrl_ppl.corpus.readers.conllu import read_conllu
from lsrl_ppl.corpus.readers.plain import read_plain_text
from lsrl_ppl.corpus.readers.talkbank_xml import read_talkbank_xml
from lsrl_ppl.corpus.readers.typed import read_bracketed


@dataclass(frozen=True)
class Format:
    """`read` takes a file's text and path, and how to hear it. `opening` tells a format saved as `.txt`."""

    name: str
    endings: tuple[str, ...]
    read: Callable[[str, str, Hearing], list[Collector]]
    opening: str = "(?!)"


# BabyLM names its files after their split.
PLAIN_TEXT = Format("plain text", (".txt", ".text", ".train", ".dev", ".test"), read_plain_text)
FORMATS = (
    Format(
        "CHAT", (".srl.cha", ".cha"), read_chat, r"^\s?@(UTF8|Begin|Participants|Languages:|ID:)|^%parse:"
    ),
    Format("TalkBank XML", (".xml",), read_talkbank_xml, r"\A\s*<(\?xml|CHAT)\b"),
    Format(
        "childes-db",
        (".csv", ".tsv"),
        read_childes_db,
        r"\bspeaker_role[\",;\t]|[,;\t]speaker_role|\bgloss .*speaker_role|\bspeaker_role .*gloss",
    ),
    Format("CoNLL-U", (".conllu", ".conllup"), read_conllu, r"^1(\t[^\t\n]+){9}"),
    Format("bracketed roles", (".srl", ".srl.txt"), read_bracketed, r"\[V(?: ?: ?| )\S[^\]\n]{0,40}\]"),
    PLAIN_TEXT,
)
# Saved as text or piped, these would pass for speech, headers and codes included.
_UNREAD = {
    "a SALT transcript": r"\A\s*\$ *[^\W\d][\w ,=]*\n(.*\n)*?[+-] ?\w",
    "subtitles": r"\A\s*WEBVTT\b|^\d[\d:]{4,8}[.,]\d+ *--> *\d",
    "a Praat TextGrid": r'\A\s*File type = "ooTextFile',
    "rich text": r"\A\s*\{\\rtf",
    "a web page": r"\A\s*<(!doctype html|html)\b",
    "JSON": r'\A\s*(\[\s*)?\{\s*"[^"\n]*"\s*:',
}
# Notes that come with a corpus: TalkBank starts their names with a zero.
_NOTES = re.compile(r"0*(read_?me|licen[cs]e|copying|citation|changelog|changes|metadata)\b|0+[a-z]{3}")


def format_of(source: Source) -> tuple[str, Format]:
    """The transcript's name and the file's format, going by the file's name."""
    name = source.name.lower()
    for format in FORMATS:
        for ending in format.endings:
            if name.endswith(ending):
                if format is PLAIN_TEXT and not source.named and _NOTES.match(name):
                    raise NotACorpus(f"{source.path}: notes, not speech")
                return name.removesuffix(ending), format
    if source.named and "." not in name:
        return name, PLAIN_TEXT
    endings = ", ".join(ending for format in FORMATS for ending in format.endings)
    raise NotACorpus(f"{source.path}: unknown format; the known endings are {endings}")


def true_format(text: str, format: Format, place: str) -> Format:
    """Editors add `.txt` to anything, and markup read as speech would pass unnoticed."""
    if format is PLAIN_TEXT:
        for kind, opening in _UNREAD.items():
            if _opens_with(opening, text):
                raise NotACorpus(
                    f"{place}: {kind}, which lsrl does not read; save it as CHAT, or as lines of plain text "
                    "such as 'Mother: You spilled it.'"
                )
        for other in FORMATS:
            if _opens_with(other.opening, text):
                return other
    return format


def _opens_with(opening: str, text: str) -> bool:
    return bool(re.search(opening, text[:4000], re.IGNORECASE | re.MULTILINE))

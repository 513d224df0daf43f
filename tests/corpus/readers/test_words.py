"""Markup is never a word, and XML gives what its CHAT gives."""

from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.readers.chat_words import chat_words, word_reader, written_words
from lsrl_ppl.corpus.readers.collector import DISFLUENT, FOREIGN, UNFINISHED, UNINTELLIGIBLE
from lsrl_ppl.corpus.readers.xml_words import main_tier

CA_MARKS = "↑↓⇗↗→↘⇘∞≈≋≡∙⌈⌉⌊⌋∆∇⁎⁇°◉▁▔☺♋∬Ϋ∮§∾↻Ἡ⤇⤆≠⁑ˈˌ‹›〔〕"


@pytest.mark.parametrize(
    "mark", [*CA_MARKS, "⌈2", "⌋9", "=\u0338", "☺\ufe0f", "\x02\x01", "\x02\x04", "=", "£"]
)
def test_conversation_analysis_marks(mark):
    tier = f"{mark} {mark}feed th{mark}e cat{mark} {mark}&=coughs {mark}0is ?{mark}"
    assert chat_words(tier) == ["feed", "the", "cat", "?"]
    assert chat_words(f"feed the +...{mark}") == ["feed", "the", UNFINISHED]


@pytest.mark.parametrize(
    "tier",
    [
        "feed # the ## cats #long #1_5 #0:2.5 #d .",
        "feed -, the -_ cats -' .",
        "/feed the //cat-s-0's .",
        "feed 00is 0*to the cat~s .",
        "+≈ ∙hhh feed .hh (2) the (1:02.5) cats ((door shuts)) {bang} .",
        '+"feed the cats&=laughs +”/.',
        "&{l=soft feed the &}l=soft &{n=bell} cats$n [^ door] [^c] [# 0.4] . [+ bch]",
        'feed the ["] cats . 1200_3400',
        'feed the cats . %snd:"tape"_1200_3400',
        "*feed* | the % cats@z:pet _ .",
    ],
)
def test_old_and_rare_markup(tier):
    assert chat_words(tier) == ["feed", "the", "cats", "."]


@pytest.mark.parametrize(
    ("tier", "language", "words"),
    [
        ("the cat-'s here -?", "eng", ["the", "cat", "'s", "here", ",", "?"]),
        ("⌈20 cats⌉ at 007", "eng", ["20", "cats", "at", "007"]),
        ("the ca- cat+…", "eng", ["the", DISFLUENT, "cat", UNFINISHED]),
        ("⁇xxx⁇", "eng", [UNINTELLIGIBLE]),
        ("ha# ʕec", "heb", ["ha", "ʕec"]),
        ("ΠΡΟΫΠΟ Ϋναι", "ell", ["προϋπο", "ναι"]),
        ("j(e) l'a:i ⌈vu⌉ ？", "fra", ["je", "l'", "ai", "vu", "?"]),
    ],
)
def test_markup_beside_spelling(tier, language, words):
    assert chat_words(tier, language) == words


@pytest.mark.parametrize(
    ("tier", "language", "foreign"),
    [
        ("[- spa] mira el gato .", "spa", False),
        ("[- es] mira el gato .", "spa", False),
        ("[- eng] mira el gato .", "spa", True),
        ("[- zzz] mira el gato .", "spa", True),
        ("[- eng] see the cat .", "eng", False),
        ("mira el cat@s:eng .", "spa", False),
        ("see@s:eng &=laughs the@s cat@s:eng .", "spa", True),
        ("mira@s:spa el@s:eng+spa gato@s:spa .", "spa", False),
        ("la@si la@si la@sas .", "spa", False),
        ("mira@s:spa el@s:spa gato@s:spa .", "eng", False),
    ],
)
def test_only_another_language_is_foreign(tier, language, foreign):
    assert (FOREIGN in chat_words(tier, language)) == foreign


def test_each_written_word_gives_its_own_words():
    written = written_words("it's <a b> [e] gonna (.) pour [: rain] .")
    assert list(map(word_reader("eng"), written)) == [("it", "'s"), ("going", "to"), (), ("rain",), (".",)]


@given(st.text("ah0 +-&=@s:#()'\"./?_~{}⌈2∙„") | st.text(st.characters(exclude_characters="<>[]")))
def test_any_tier_gives_only_words_marks_and_markers(tier):
    assert all(word in (",", ".", "?", "!") or any(map(str.isalnum, word)) for word in chat_words(tier))


STUTTER = '<ca-delimiter type="{}" label="repeated-segment"/>'
ENGLISH_WORD = "<w><langs><single>eng</single></langs>{}</w>"


@pytest.mark.parametrize(
    ("chat", "xml"),
    [
        ("&~blip", '<w type="nonword">blip</w>'),
        ("↫g-g↫gato", f"<w>{STUTTER.format('begin')}g-g{STUTTER.format('end')}gato</w>"),
        ("°ga↑to°", '<w><ca-delimiter type="begin" label="softer"/>ga<ca-element type="pitch up"/>to</w>'),
        ("∙hhh", '<w><ca-element type="inhalation"/>hhh</w>'),
        (
            "un <y <ya> [!]> [e] gato",
            '<w>un</w><g><w>y</w><g><w>ya</w></g><k type="mor exclude"/></g><w>gato</w>',
        ),
        ("un &=tose [e]", '<w>un</w><e><happening>tose</happening><k type="mor exclude"/></e>'),
        ("&=tose [/]", '<e><happening>tose</happening><k type="retracing"/></e>'),
        ("〔un gato〕", "<sg><w>un</w><w>gato</w><sw>g:point</sw></sg>"),
        ("‹un gato›", "<pg><w>un</w><w>gato</w><pho><pw>ungato</pw></pho></pg>"),
        ("gato$n", "<w>gato<pos><c>n</c></pos><mod><pw>gato</pw></mod></w>"),
        ("da~me", '<w>da<wk type="cli"/>me</w>'),
        ("&+ga [: gato]", '<w type="fragment">ga<replacement><w>gato</w></replacement></w>'),
        ("pato [:: gato]", '<w>pato<replacement real="1"><w>gato</w></replacement></w>'),
        ("un ; dos : [^c] ↗", '<w>un</w><s type="semicolon"/><w>dos</w><s type="colon"/><s type="level"/>'),
        ("[^ ruido] &*CHI:sí", '<freecode>ruido</freecode><e><otherSpokenEvent who="CHI" said="sí"/></e>'),
        ("my@s:eng cat@s:eng", ENGLISH_WORD.format("my") + ENGLISH_WORD.format("cat")),
        ("mi cat@s:eng", "<w>mi</w>" + ENGLISH_WORD.format("cat")),
    ],
)
@pytest.mark.parametrize("precode", ["", "spa", "eng"])
def test_xml_gives_what_its_chat_gives(chat, xml, precode):
    utterance = fromstring(f'<u>{xml}<t type="q"/><postcode>bch</postcode><a type="comments">ya</a></u>')
    utterance.set("xml:lang", precode)
    tier = f"[- {precode}] {chat} ?" if precode else f"{chat} ?"
    assert chat_words(main_tier(utterance), "spa") == chat_words(tier, "spa")

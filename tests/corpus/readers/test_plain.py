"""Dialogue as people type it, and text that only looks like speech."""

import pytest
from corpus_samples import read_one, speech, write

from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.stream import sentences_in
from lsrl_ppl.errors import LsrlError

PARENTS = ["you spilled it .", "we mop floors ."]


def dialogue(first, child, second, mark=": "):
    return f"{first}{mark}you spilled it\n{child}{mark}me want juice\n{second}{mark}we mop floors\n"


def streamed(content, place, **options):
    found = sentences_in(content.split("\n"), place, Hearing.of(**options), check=lambda *_: None)
    return [" ".join(sentence.words) for _, sentence in found]


def heard(tmp_path, content, **options):
    """What a corpus keeps, which is also what is streamed to `label`."""
    kept = speech(read_one(tmp_path, "a.txt", content, **options))
    assert streamed(content, "a.txt", **options) == kept
    return kept


@pytest.mark.parametrize("speakers", [None, "adults", "others"])
@pytest.mark.parametrize(
    "names", ["Mom Child Dad", "Maman Enfant Papa", "MADRE Niña Papá", "妈妈 孩子 爸爸", "माँ बच्चा पापा"]
)
def test_a_family_is_known_in_its_own_language(tmp_path, names, speakers):
    assert heard(tmp_path, dialogue(*names.split()), speakers=speakers) == PARENTS


def test_a_name_may_have_vowel_signs(tmp_path):
    assert heard(tmp_path, dialogue("दादी", "रिया", "दादी"), speakers="दादी") == PARENTS


@pytest.mark.parametrize("mark", [" - ", " -- ", " \u2013 ", "\u2014", " (laughs) - "])
def test_a_dash_may_follow_each_name(tmp_path, mark):
    assert heard(tmp_path, dialogue("Mom", "Tavi", "Dad", mark)) == PARENTS


def test_a_dash_elsewhere_makes_no_speaker(tmp_path):
    assert heard(tmp_path, "Mommy - look at me\nyou spilled it\n")[0] == "mommy , look at me ."
    assert heard(tmp_path, "Mom: you spilled it\nWell - we mop floors\n")[1] == "well , we mop floors ."


@pytest.mark.parametrize(
    "note", ["[inaudible]", "(Unintelligible)", "[inaudible 00:03:12]", "((unclear))", "(???)"]
)
def test_a_gap_in_a_turn_is_unintelligible(tmp_path, note):
    content = f"Mom: I see a {note} there. You spilled it.\nDad: we mop floors\n"
    assert heard(tmp_path, content) == PARENTS


def test_an_action_is_not_speech_but_chat_keeps_its_shortenings(tmp_path):
    content = "Mom: You (points to the cup) spilled it (sighs).\nDad: (laughing) We mop floors.\n"
    assert heard(tmp_path, content) == PARENTS
    assert heard(tmp_path, "*MOT:\t(do) you want (th)em ?\n") == ["do you want them ?"]


@pytest.mark.parametrize("group", ["adults", "others", "children"])
def test_a_group_is_refused_where_any_name_may_be_the_childs(tmp_path, group):
    with pytest.raises(LsrlError, match=r"none is marked as a child.*TAVI: 1"):
        read_one(tmp_path, "a.txt", dialogue("Grandma", "Tavi", "Rosa"), speakers=group)


def test_a_name_is_an_adults_once_the_child_is_known(tmp_path):
    assert heard(tmp_path, dialogue("Grandma", "Child", "Rosa"), speakers="adults") == PARENTS


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("a SALT transcript", "$ Child, Mother\n+ CA: 2;3\nM You spill/ed it.\n"),
        ("subtitles", "1\n00:00:01,000 --> 00:00:02,500\nMom: You spilled it.\n"),
        ("subtitles", "WEBVTT\n\n00:01.000 --> 00:02.500\n<v Mom>You spilled it.\n"),
        ("a Praat TextGrid", 'File type = "ooTextFile"\nObject class = "TextGrid"\n'),
        ("rich text", "{\\rtf1\\ansi You spilled it.}\n"),
        ("a web page", "<!DOCTYPE html>\n<p>You spilled it.</p>\n"),
        ("JSON", '{"speaker": "Mom", "text": "You spilled it."}\n'),
    ],
)
def test_other_markup_is_named_and_never_heard(tmp_path, kind, content):
    with pytest.raises(LsrlError, match=f"a.txt: {kind}, which lsrl does not read"):
        read_one(tmp_path, "a.txt", content)
    with pytest.raises(LsrlError, match=f"piped: {kind}"):
        streamed(content, "piped")
    write(tmp_path, "b.txt", "we mop floors\n")
    assert [speech(each) for each in read_corpus(tmp_path).transcripts] == [["we mop floors ."]]


def test_text_without_spaces_is_not_heard_as_three_long_words(tmp_path):
    content = "好，我们来擦地板，好吗？\n私はりんごを食べます。\n我们 来 擦 地板\n好，来，擦\n"
    transcript = read_one(tmp_path, "a.txt", content)
    assert speech(transcript) == ["我们 来 擦 地板 .", "好 , 来 , 擦 ."]
    assert dict(transcript.skipped) == {"no spaces between its words": 2}


def test_a_title_in_devanagari_ends_no_sentence(tmp_path):
    assert heard(tmp_path, "डॉ. शर्मा आ गए।\n", language="hin") == ["डॉ शर्मा आ गए ."]

import pytest
from corpus_samples import write

from lsrl_ppl.corpus.read import read_corpus


def read(folder, text, name="a.srl"):
    (transcript,) = read_corpus(write(folder, name, text)).transcripts
    return transcript


@pytest.mark.parametrize(
    ("bracket", "noun"),
    [
        ("the hen.", "hen"),
        ("the hen?!", "hen"),
        ('"the hen",', "hen"),
        ("the hen ...", "hen"),
        ("the hen 🐔", "hen"),
        ("a big, fat hen", "hen"),
        ("Jo's", "jo"),
        ("Jo ’s.", "jo"),
        ("Jo's hen", "hen"),
        ("the hens'", "hens"),
        ("Mr. Fox", "fox"),
        ("Jo's/NNP", "jo"),
        ("Jo/NNP's", "jo"),
        ('the "hen/nn"; too', "hen"),
        ("a hen/NOUN of mine", "hen"),
        ("tea/milk", "tea/milk"),
        ("tea/milk/NN", "tea/milk"),
        ("there/RB.", None),
    ],
)
def test_the_noun_is_the_one_that_a_person_would_take(tmp_path, bracket, noun):
    (sentence,) = read(tmp_path, f"[V see/VB] [A1 {bracket}]").sentences
    found = sentence.noun_arguments(sentence.propositions[0])
    assert [sentence.words[head] for head, _ in found] == [noun] * bool(noun)


@pytest.mark.parametrize(
    "line",
    [
        "[A0 We] [V fed,] [A1 the hen] [AM-TMP today.]",
        "[A0 We] [V fed] [A1 , the hen] [AM-TMP today.] .",
        "[ARG0: We] [V: fed] , [ARG1: the hen] [ARGM-TMP: today] .",
        "[ARG0:We] [V : fed] , [arg1:the hen] [AM-TMP:today]",
    ],
)
@pytest.mark.parametrize("name", ["a.srl", "a.txt"])
def test_punctuation_in_a_bracket_or_after_its_label_changes_nothing(tmp_path, line, name):
    clean = read(tmp_path, "[A0 We] [V fed] , [A1 the hen] [AM-TMP today] .")
    assert read(tmp_path, line, name).sentences == clean.sentences


def test_a_label_of_ones_own_may_hold_a_colon_or_end_in_one(tmp_path):
    (sentence,) = read(tmp_path, "[patient: It] was [V fed] [obl:agent by us]").sentences
    assert [argument.role for argument in sentence.propositions[0].arguments] == ["patient", "obl:agent"]


def test_an_unknown_tag_is_listed_unless_every_word_has_a_tag(tmp_path):
    transcript = read(tmp_path, "[V see] [A1 hens/NNZ]\nwe/PPER see/VVFIN hens/NN .\n[V see] [A1 ?]")
    assert [sentence.tags for sentence in transcript.sentences] == [("PPER", "VVFIN", "NN", ".")]
    assert [(bad.line, bad.reason) for bad in transcript.bad_lines] == [
        (1, "word with the unknown tag NNZ"),
        (3, "unbalanced, nested or empty brackets"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "[A0 Nina] [V fed] [A1 it] . # ask Rosa",
        "[A0 Nina] [V fed] [A1 it]  #checked",
        "[A0 Nina] [V fed.01] [A1 it]",
    ],
)
def test_a_comment_or_a_sense_is_not_speech(tmp_path, line):
    (transcript,) = read_corpus(write(tmp_path, "a.srl", line)).transcripts
    (sentence,) = transcript.sentences
    assert (sentence.words, sentence.propositions[0].predicate) == (("nina", "fed", "it", "."), (1,))

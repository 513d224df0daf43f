import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.spelling.tokens import is_punctuation, normalise, split_sentences, tokenise, words_of


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Adam krads Mommy.", "adam krads mommy ."),
        ("Adam krads Mommy", "adam krads mommy ."),
        ("  I can't,  you won't ", "i ca n't , you wo n't ."),
        ("He’S gonna DO it?!", "he 's going to do it ?"),
        ("you shouldn't've", "you should n't 've ."),
        ("do n't let 's go .", "do n't let 's go ."),
        ("lemme see; I cannot", "let me see , i can not ."),
        ("the bath+room, the choo-choo, Humpty_Dumpty", "the bathroom , the choochoo , humptydumpty ."),
        ("you have_to say thank_you", "you have to say thank you ."),
        ("\"Look\" (she said) at the 'dog'...", "look she said at the dog ."),
        ("Mr. Bear has 2.5 at 3 o'clock", "mr bear has 2.5 at 3 o 'clock ."),
        ("wait -- the T.V. is on,", "wait , the tv is on ."),
        ("¿Dónde está el NIÑO hasta mañana?", "dónde está el niño hasta mañana ?"),
        ("<b> =1+1", "<b> =1+1 ."),
        (" ... ", ""),
    ],
)
def test_typed_lines(line, words):
    assert " ".join(tokenise(line).words) == words
    assert " ".join(tokenise(unicodedata.normalize("NFD", line)).words) == words


def test_tokens_keep_the_typed_spelling():
    assert tokenise("Adam's gonna go").tokens == ("Adam", "'s", "gon", "na", "go", ".")


def test_a_line_splits_at_final_marks_but_not_at_titles():
    sentences = split_sentences("Mrs. Duck swims. Does she? ! yes")
    assert [" ".join(s.words) for s in sentences] == ["mrs duck swims .", "does she ?", "yes ."]


def test_a_parse_gets_one_word_for_each_token():
    tokens = ["I", "wan", "na", "gonna", "Humpty_Dumpty", ":", "Mr.", "na"]
    assert words_of(tokens) == ("i", "want", "to", "going", "humptydumpty", ",", "mr", "na")


def test_punctuation():
    assert [is_punctuation(word) for word in [".", ",", "?", "'s", "3", "é"]] == [True] * 3 + [False] * 3


@given(st.text() | st.text("abNT'’_+-.,?! \"é\u0301"))
def test_any_line_gives_one_solid_word_for_each_token(line):
    sentence = tokenise(line)
    assert len(sentence.tokens) == len(sentence.words)
    assert all(word.split() == [word] for word in sentence.words)
    assert not sentence.words or sentence.words[-1] in ".?!"


@given(st.text("abnt'_+-.,?! é"))
def test_case_changes_no_word(line):
    assert tokenise(line.upper()).words == tokenise(line).words
    assert normalise(line.upper()) == normalise(line)

import numpy as np
import pytest
from corpus_samples import write

from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.wordlists import animate_nouns, bound, function_words, seed_nouns
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.states import describe_states


def test_default_lists_follow_the_chapter():
    assert {"the", "to", "in", "not", "n't", "ca", "'ll", "oh", "okay"} <= function_words()
    assert not {"like", "have", "you", "what", "look", "see"} & function_words()
    assert {"me", "mine", "you", "i", "adam", "eve", "sarah", "mommy", "truck"} <= seed_nouns()
    assert {"she", "babies", "men", "dogs", "adam"} <= animate_nouns()
    assert not {"it", "truck"} & animate_nouns() and not seed_nouns() & function_words()


@pytest.mark.parametrize(
    "content",
    [
        "dog\nniño\nteddybear\n",
        "\ufeff# my nouns\r\n\r\n  Dog \r\nNIN\u0303O # Spanish\r\nteddy+bear",
        '"word"\n"dog"\n"niño"\n"Teddy-bear"\n',
        "dog,,\nniño,,\n,,\nteddybear,,\n",
        "sep=;\nMy seed nouns;;\n\nKind;Word;Share\nanimal;dog;0,8\nperson;niño;0,5\ntoy;teddybear;0,3\n",
        "1\tdog\n2\tniño\n3\tteddybear\n",
        "Lexicon,\nword,kind\ndog,pet\nniño,person\nteddybear,toy\n",
        "dog 30\nniño 12\nteddybear 3\n",
        "dog, niño, teddybear\n",
        'nouns <- c("dog", "niño",\n  "teddybear")\n',
        '[1] "dog"  "niño"\n[3] "teddybear"\n',
        "['dog', 'niño',\n 'teddybear']\n",
        "Living things:\ndog\nniño\n\nToys:\nteddybear\n",
    ],
    ids=range(13),
)
def test_a_list_however_it_is_saved(tmp_path, content, caplog):
    assert seed_nouns(write(tmp_path, "list.csv", content)) == {"dog", "niño", "teddybear"}
    assert not caplog.text


def test_entries_are_tokenised_like_speech(tmp_path):
    assert function_words(write(tmp_path, "list.txt", "Can’t\n's\nword\nthe\n")) == {
        "ca",
        "n't",
        "'s",
        "word",
        "the",
    }


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("dog\nbelly button\ncat\n", "line 2: 'belly button' is not one word"),
        ("dog,pet\ncat,pet\n", "several columns"),
    ],
)
def test_doubtful_lists_are_reported(tmp_path, content, warning, caplog):
    assert animate_nouns(write(tmp_path, "list.csv", content)) == {"dog", "cat"}
    assert warning in caplog.text


def test_a_printed_list_may_be_pasted_but_prose_is_no_list(tmp_path):
    printed = "  dog cat ball cup book\n  shoe milk car baby duck\n  hat\n"
    assert seed_nouns(write(tmp_path, "list.txt", printed)) == set(printed.split())
    assert seed_nouns(write(tmp_path, "list.txt", "Nouns for my new study\ndog\n")) == {"dog"}
    with pytest.raises(LsrlError, match="no words"):
        seed_nouns(write(tmp_path, "list.txt", "Look at the big dog.\nDo you want some more milk?\n"))


def test_unusable_lists_name_their_cause(tmp_path):
    with pytest.raises(LsrlError, match="list.txt: no words"):
        seed_nouns(write(tmp_path, "list.txt", "# nothing\n\n"))
    with pytest.raises(LsrlError, match="missing.txt: No such file"):
        seed_nouns(tmp_path / "missing.txt")
    path = write(tmp_path, "list.txt", "dog\nniño".encode("cp1252"))
    with pytest.raises(LsrlError, match="line 2: .*encoding="):
        seed_nouns(path)
    assert seed_nouns(bound(path, "cp1252")) == {"dog", "niño"}


@pytest.mark.parametrize("container", [list, tuple, set, iter, np.array, dict.fromkeys])
def test_words_from_python_are_read_like_a_file(tmp_path, container, caplog):
    typed = [" Dog ", "NIN\u0303O", "Can’t", "teddy+bear", "belly button", "", "3"]
    given = bound(container(typed))
    assert seed_nouns(given) == {"dog", "niño", "ca", "n't", "teddybear"}
    assert "'belly button' is not one word" in caplog.text
    assert seed_nouns(given) == seed_nouns(write(tmp_path, "list.txt", "\n".join(typed)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "no words found"),
        (["dog"] * 999 + [float("nan")], "entry 1000: expected a string, got float"),
        (np.array([["dog", "pet"]]), "a list or column of words"),
        (3, "got int"),
    ],
)
def test_unusable_words_from_python_name_their_cause(given, message):
    with pytest.raises(LsrlError, match=message) as error:
        seed_nouns(given)
    assert "dog" not in str(error.value)


def test_a_word_is_not_an_input_path_and_a_list_is_not_printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "the").mkdir()
    hmm = fit_hmm(generate(200), "the", passes=1, function_words=["the", "a"])
    assert hmm.layout.function_words == {"the", "a"}
    with pytest.raises(LsrlError, match="^the given word list: none of these seed nouns"):
        describe_states(hmm, seed_nouns=["wug", "blicket"])


@pytest.mark.parametrize(
    ("content", "is_word"),
    [
        ("word,count\ndog,30\ncat,12\nTotal,42\n", False),
        ('dog,"1,030"\ncat,12\nTOTAL:,"1,042"\n,\n', False),
        ("word;share\ndog;0,667\ncat;0,333\nGrand Total;1\n", False),
        ("word,\ndog,\ncat,\nTotal,2\n", False),
        ("dog 30\ncat 12\nTotal 42\n", False),
        ("word,count\ndog,30\ncat,12\ntotal,3\n", True),
        ("word,count\ndog,30\ntotal,30\ncat,12\n", True),
        ("dog\ncat\nTotal\n", True),
    ],
    ids=range(8),
)
def test_a_row_of_totals_is_no_word(tmp_path, content, is_word, caplog):
    assert seed_nouns(write(tmp_path, "list.csv", content)) == {"dog", "cat", *["total"] * is_word}
    assert not caplog.text


@pytest.mark.parametrize(
    "content",
    [
        '"","x"\n"1","hen"\n"2",NA\n"3","cup"\n',
        '"x"\n"1" "hen"\n"2" NA\n"3" "cup"\n',
        "value\nhen\nNA\ncup\n",
        '"kind" "word" "n"\n"1" "bird" "hen" 3\n"2" "dish" "cup" NA\n',
        "kind\tword\n1\tbird\then\n2\tdish\tcup\n",
        "kind word n\nbird hen 3\ndish cup 4\n",
        '"";"palabra";"p"\n"1";"hen";0,5\n"2";"cup";0,25\n',
        "hen;0,5\ncup;0,25\n",
        "tokens,lemma,definition\n3,hen,a bird\n4,cup,a dish\n",
        "language,form,uni_lemma,item_definition\nWelsh,WG,fowl,hen\nWelsh,WS,mug,cup\n",
        "item_id,item_kind,item_definition\nitem_1,gestures,waves\nitem_2,word,hen\nitem_3,word,cup\n",
        "form,lemma,word\nhens,fowl,hen\ncups,mug,cup\n",
    ],
)
def test_a_list_as_r_or_wordbank_exports_it(tmp_path, content, caplog):
    assert seed_nouns(write(tmp_path, "list.csv", content)) == {"hen", "cup"}
    assert not caplog.text


def test_wordbanks_marks_are_no_part_of_a_word(tmp_path, caplog):
    typed = [
        "nana*",
        "lamb (animal)",
        "cot/crib*",
        "mug / cup (to drink/eat from)",
        "perro/a",
        "toe(s)",
        "na",
    ]
    right = {"nana", "lamb", "cot", "crib", "mug", "cup", "perro", "perra", "toe", "na"}
    assert seed_nouns(write(tmp_path, "list.txt", "\n".join(typed))) == seed_nouns(typed) == right
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\nitem_1,hen\nitem_2,cup\n", "ids or categories"),
        ("bird,hen\nbird,duck\ndish,cup\n", "ids or categories"),
        ("word,words\nhen,fowl\ncup,mug\n", "line 1: both 'word' and 'words'"),
    ],
)
def test_a_column_is_not_guessed(tmp_path, content, message):
    with pytest.raises(LsrlError, match=f"list.csv.*{message}.*head .*'word'"):
        seed_nouns(write(tmp_path, "list.csv", content))

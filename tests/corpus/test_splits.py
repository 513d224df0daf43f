import pytest
from corpus_samples import CHAT, CSV, TEXT, conllu, read_one

from lsrl_ppl.corpus.splits import is_test_transcript, split
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError


def corpus(*names):
    return Corpus(tuple(Transcript(name, f"data/{name}.xml", "", Text.of([])) for name in names))


def held_out(*arguments):
    return [transcript.name for transcript in split(*arguments).test]


def chat(child, age, collection="Brown"):
    return CHAT.replace("Nina", child).replace("2;03.15", age).replace("Home", collection)


def test_default_split_of_three_children_at_once():
    tests = ["adam21", "adam23", "eve19", "eve20", "sarah084", "sarah090"]
    others = ["adam02", "adam20", "adam24", "adam210", "eve18", "sarah083", "sarah091", "steve19"]
    others += ["eve_20_months", "eve020", "adam21b", "sarah84"]
    result = split(corpus(*others, *tests))
    assert ([t.name for t in result.train], [t.name for t in result.test]) == (others, tests)


def test_globs_replace_the_default():
    assert held_out(corpus("adam01", "adam02", "adam21"), ["ADAM0[2-9].xml"]) == ["adam02"]


@pytest.mark.parametrize(
    ("names", "test", "message"),
    [
        (["nina1", "nina2"], [], "no default test transcripts.*test='nina2'"),
        (["adam21", "adam22"], [], "none is left to train on"),
        (["nina1", "nina2"], ["nina2", "nona1"], "unknown test transcript 'nona1'. Did you mean 'nina1'"),
    ],
)
def test_an_impossible_split_names_its_cause(names, test, message):
    with pytest.raises(LsrlError, match=message):
        split(corpus(*names), test)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("Adam/030025.cha", chat("Adam", "3;00.25"), True),
        ("Adam/030011.cha", chat("Adam", "3;00.11"), False),
        ("Eve/020300a.cha", chat("Eve", "2;03.00"), True),
        ("Sarah/040014.cha", chat("", "4;00.14"), True),
        ("Adam/040014.cha", chat("", "4;00.14"), False),
        ("Sarah/030025.cha", chat("Sarah", "3;00.25"), False),
        ("030025.cha", chat("Adam", "3;00.25", "Elsewhere"), False),
        ("Adam/030109.txt", TEXT, True),
        ("Nina/030109.txt", TEXT, False),
        ("a.csv", CSV.replace("Nina,836.8125,Home", "Adam,1120.75,Brown"), True),
        ("a.csv", CSV.replace("Nina,836.8125,Home", "Adam,36.8221,Brown"), True),
        ("a.csv", CSV.replace("Nina,836.8125,Home", "Adam,1106.75,Brown"), False),
        ("a.conllu", conllu("we/PRP see/VB it/PRP", speaker_age=37.8549, corpus_name="Brown"), True),
        ("a.conllu", conllu("we/PRP see/VB it/PRP", speaker_age=37.8549, corpus_name="Post"), False),
        ("adam21.srl.cha", chat("", "", ""), True),
        ("adam21.srl.cha", chat("Adam", "3;00.25"), True),
        ("Brown/Adam/adam21.txt", TEXT, True),
        ("eve20.cha", chat("Eve", "1;08.00", "Elsewhere"), False),
        ("eve20.cha", chat("Eve", "1;08.00", ""), False),
        ("visit.cha", chat("Eve", "2;03.00", ""), False),
        ("Eve/eve20.srl", "[A0 you] [V see] [A1 it] .", False),
        ("eve_20_months.srl", "[A0 you] [V see] [A1 it] .", False),
        ("Eve/eve20.txt", TEXT, False),
    ],
    ids=range(23),
)
def test_test_transcripts_are_known_by_child_and_age(tmp_path, name, content, expected):
    assert is_test_transcript(read_one(tmp_path, name, content)) is expected

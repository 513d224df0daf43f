import json

import pytest
from corpus_samples import CHAT, CSV, TEXT, conllu, read_one, treebank, write, write_treebanks

from lsrl_ppl.corpus.read import as_corpus, read_corpus
from lsrl_ppl.corpus.recordings.splits import is_test_transcript, split
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError


def corpus(*names):
    return Corpus(tuple(Transcript(name, f"data/{name}.xml", "", Text.of([])) for name in names))


def held_out(*arguments):
    return [transcript.title for transcript in split(*arguments).test]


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
        (["nina1", "nina2"], [], "no role labels or trees"),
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


def days(count):
    return [f"day{number:02}" for number in range(1, count + 1)]


@pytest.mark.parametrize(("count", "held"), [(2, 1), (10, 1), (11, 2)])
def test_an_unknown_corpus_holds_out_its_last_tenth_of_annotated_transcripts(tmp_path, caplog, count, held):
    write(write_treebanks(tmp_path, days(count), sentences=3), "later.txt", TEXT)
    backwards = read_corpus(sorted(tmp_path.iterdir(), reverse=True))
    assert held_out(read_corpus(tmp_path)) == sorted(held_out(backwards)) == days(count)[-held:]
    assert "last tenth is held out" in caplog.text and days(count)[-1] in caplog.text
    assert backwards.summary().query("test").transcript.tolist() == days(count)[::-1][:held]


@pytest.mark.parametrize(
    ("names", "held"),
    [(["xx-dev", "xx-test", "xx-train"], ["xx-test"]), (["contest", "latest", "zoo"], ["zoo"])],
)
def test_a_treebank_keeps_its_own_test_file(tmp_path, names, held):
    assert held_out(read_corpus(write_treebanks(tmp_path, names, sentences=3))) == held


def test_each_corpus_has_its_own_split_whether_read_or_not(tmp_path, corpus_folder):
    one, other = (write_treebanks(tmp_path / name, days(3), seed) for seed, name in enumerate("ab"))
    expected = ["a/day03", "generated09", "generated10", "b/day03"]
    assert held_out(read_corpus([one, corpus_folder, other])) == expected
    loose = read_corpus(sorted(one.iterdir()))
    assert held_out(as_corpus([loose, corpus_folder, other])) == expected
    assert held_out(read_corpus([*sorted(one.iterdir()), *sorted(other.iterdir())])) == ["b/day03"]
    assert held_out(read_corpus([one, other]), ["a/day02"]) == ["a/day02"]
    assert len(as_corpus([loose, read_corpus(one)]).transcripts) == 3


def test_a_single_transcript_holds_out_its_last_sentences(tmp_path):
    whole = read_corpus(write(tmp_path, "test.conllu", treebank(0, 25)))
    parts = split(whole)
    (first,), (last,) = parts.train, parts.test
    assert (last.title, len(first.parses), len(last.parses)) == ("test (last tenth)", 22, 3)
    assert [*first.text, *last.text] == list(whole.text) and len(last.text) == 3
    with pytest.raises(LsrlError, match="too few to hold out a tenth"):
        split(read_corpus(write(tmp_path, "few.conllu", treebank(0, 9))))


def test_commands_agree_on_the_last_tenth(lsrl, tmp_path):
    folder = write_treebanks(tmp_path / "speech", days(3), child_age=30)

    def printed(*arguments):
        return json.loads(lsrl(*arguments, "--json").stdout)

    fit = ("hmm", "fit", folder, "--passes", 2, "--overwrite", "--out", "hmm")
    assert printed(*fit, "--keep-test")["left_out"] == printed(*fit, "--exclude", "day01")["left_out"] == []
    assert printed(*fit)["left_out"] == printed("corpus", folder)["test_transcripts"] == ["day03"]
    learn = ("--hmm", "hmm", "--condition", "full", "--epochs", 1)
    assert printed("train", folder, *learn, "--out", "run")["test_files"] == ["day03"]
    other = write_treebanks(tmp_path / "more", days(2), 1, child_age=30)
    both = printed("train", folder, other, *learn, "--out", "both")
    assert (both["test_files"], both["training_sentences"]) == (["day03", "more/day02"], 120)


def test_a_corpus_of_trees_is_not_lost_beside_one_of_labels(lsrl, tmp_path, corpus_folder):
    folder = write_treebanks(tmp_path / "speech", days(2))
    refusal = lsrl("train", corpus_folder, folder, "--out", "run", code=1).output
    assert "speech has only trees" in refusal and "--roles-from trees" in refusal
    refusal = lsrl("train", corpus_folder, folder, "--roles-from", "trees", "--out", "run", code=1).output
    assert "has only role labels" in refusal

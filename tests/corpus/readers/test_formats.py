import unicodedata

import pytest
from corpus_samples import CHAT, CONLLU, CSV, SAMPLES, SPEECH, conllu, read_one, roles, speech, write

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.errors import LsrlError

CHANGES = {
    "none": lambda text: text,
    "mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "leading spaces": lambda text: text.replace("\n", "\n "),
    "curly": lambda text: text.replace("'", "’"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "no last newline": str.rstrip,
}


def result(transcript):
    return speech(transcript), [(s.words, s.tags, s.propositions) for s in transcript.sentences]


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_conversation(tmp_path, name):
    transcript = read_one(tmp_path, name, SAMPLES[name])
    assert speech(transcript) == SPEECH
    if name != "a.txt":
        assert (transcript.child, transcript.age) == ("nina", pytest.approx(27.493, abs=1e-3))
    if name in ("a.srl.cha", "a.xml", "a.srl"):
        assert [roles(s) for s in transcript.sentences] == [[{"V": "wash", "A0": "we", "A1": "it"}]]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", SAMPLES)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, name, change):
    changed = read_one(tmp_path, name, CHANGES[change](SAMPLES[name]))
    assert result(changed) == result(read_one(tmp_path, name, SAMPLES[name]))
    assert not changed.bad_lines


@pytest.mark.parametrize("case", [str.upper, str.lower])
@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "a.xml"])
def test_letter_case_changes_nothing(tmp_path, name, case):
    changed = read_one(tmp_path, case(name), case(SAMPLES[name]))
    assert result(changed) == result(read_one(tmp_path, name, SAMPLES[name]))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_recognised_when_saved_as_txt(tmp_path, name):
    assert result(read_one(tmp_path, "b.txt", SAMPLES[name])) == result(
        read_one(tmp_path, name, SAMPLES[name])
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(tmp_path, encoding):
    with pytest.raises(LsrlError, match=r"a\.cha, line \d+: .*encoding="):
        read_one(tmp_path, "a.cha", CHAT.encode(encoding))
    assert speech(read_one(tmp_path, "a.cha", CHAT.encode(encoding), encoding=encoding)) == SPEECH


def test_an_unknown_encoding_is_named(tmp_path):
    with pytest.raises(LsrlError, match="unknown encoding 'klingon'"):
        read_one(tmp_path, "a.cha", CHAT, encoding="klingon")


def test_a_table_from_a_spreadsheet(tmp_path):
    table = "Export of May\n\n" + CSV.replace(",", ";").replace("836.8125", "27,4928") + ";;;;;;;\n"
    transcript = read_one(tmp_path, "a.csv", table)
    assert (speech(transcript), transcript.age) == (SPEECH, 27.4928)


@pytest.mark.parametrize("age", ["8.368125E+02", "2;3.15", "#VALUE!"])
def test_an_odd_age_loses_no_speech(tmp_path, age):
    transcript = read_one(tmp_path, "a.csv", CSV.replace("836.8125", age, 1) + "Total,,,,,,3347,\n")
    assert (speech(transcript), transcript.age) == (SPEECH, pytest.approx(27.493, abs=1e-3))
    assert [bad.line for bad in transcript.bad_lines] == ([2, 6] if "#" in age else [6])


def test_a_table_holds_a_transcript_for_each_id(tmp_path):
    path = write(tmp_path, "a.csv", CSV.replace("4,7", "4,8"))
    assert [(t.name, len(t.text)) for t in read_corpus(path).transcripts] == [("a-7", 2), ("a-8", 1)]
    assert [t.name for t in read_corpus(path, exclude=["a-7"]).transcripts] == ["a-8"]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [("a.csv", CSV.replace("2,7,I", "2,I"), 3), ("a.conllu", CONLLU.replace("\ta\t_\t_", "\ta"), 15)],
    ids=["csv", "conllu"],
)
def test_a_bad_row_is_listed(tmp_path, name, content, line):
    transcript = read_one(tmp_path, name, content)
    assert (speech(transcript), [bad.line for bad in transcript.bad_lines]) == (SPEECH, [line])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV[:-20], "line 5: the file is truncated"),
        ("a.csv", CSV.replace("I want", '"I want'), "line 3: a quotation mark is never closed"),
        ("a.csv", "word,count\ndog,3\n", "no column 'gloss' or 'speaker_role'"),
        ("a.conllu", CONLLU[:-10], "the file is truncated"),
        ("a.conllu", "just some words\n", "not CoNLL-U"),
        ("a.cha", "just some words\n", "not a CHAT file"),
        ("a.txt", " \n", "the file is empty"),
        ("a.txt", "hi\nbye now\n", "no usable utterances.*fewer than three words: 2"),
        ("a.docx", "words", "unknown format"),
    ],
    ids=range(9),
)
def test_useless_files_name_their_cause(tmp_path, name, content, message):
    with pytest.raises(LsrlError, match=message):
        read_one(tmp_path, name, content)


def test_a_treebank_without_speakers_is_all_kept_with_its_tags(tmp_path):
    text = conllu("I/PRP do/VBP n't/RB know/VB ?/?").replace("2\tdo", "2-3\tdon't" + "\t_" * 8 + "\n2\tdo")
    transcript = read_one(tmp_path, "a.conllu", text)
    assert (speech(transcript), transcript.sentences[0].tags) == (
        ["i do n't know ?"],
        ("PRP", "VBP", "RB", "VB", "."),
    )


def test_bracketed_roles_need_no_tags(tmp_path):
    line = "[A0 The big dog] did[AM-NEG n't] [V pick] [ARG1 it] [V up] [AM-LOC in the park/NN][AM-TMP today]."
    (sentence,) = read_one(tmp_path, "a.srl", line).sentences
    assert roles(sentence)[0]["V"] == "pick up"
    assert sentence.noun_arguments(sentence.propositions[0]) == [(2, "A0"), (6, "A1"), (10, "AM-LOC")]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("[A0 we [V go]", "brackets"),
        ("[AGENT we] [V go]", "unknown role AGENT"),
        ("[A0 we] go", "without a [V"),
    ],
)
def test_a_bad_bracketed_line_is_listed(tmp_path, line, reason):
    (bad,) = read_one(tmp_path, "a.srl", f"[A0 we] [V see] [A1 it]\n{line}\n").bad_lines
    assert bad.line == 2 and reason in bad.reason


@pytest.mark.parametrize(("old", "new"), [("\t", " "), ("\n\n", "\n"), ("\t0\tdep", "\t_\t_")])
def test_conllu_speech_needs_no_tabs_blank_lines_or_heads(tmp_path, old, new):
    changed = read_one(tmp_path, "a.conllu", CONLLU.replace(old, new))
    assert result(changed) == result(read_one(tmp_path, "a.conllu", CONLLU))


def test_spacys_row_for_a_second_space_loses_no_sentence(tmp_path):
    content = conllu("we/PRP mop/VBP SPACE/_SP floors/NNS").replace("SPACE", " ")
    transcript = read_one(tmp_path, "a.conllu", content)
    assert speech(transcript) == ["we mop floors ."]
    assert transcript.sentences[0].tags == ("PRP", "VBP", "NNS")

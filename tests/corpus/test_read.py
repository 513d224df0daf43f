import json
import subprocess
import sys
import zipfile

import pytest
from click.testing import CliRunner
from corpus_samples import CHAT, HEAD, SAMPLES, SPEECH, SRL_CHAT, TEXT, speech, write

from lsrl_ppl.cli.main import lsrl
from lsrl_ppl.corpus.read import COPY, EXCLUDED, NOT_A_CORPUS, as_corpus, read_corpus
from lsrl_ppl.corpus.recordings.splits import split
from lsrl_ppl.errors import LsrlError

STORY = [f"the dog saw {count} little birds today" for count in range(10, 50)]


def chat(lines, age="2;03.15"):
    return HEAD.replace("2;03.15", age) + "".join(f"*MOT:\t{line} .\n" for line in lines) + "@End\n"


def names(corpus):
    return [transcript.name for transcript in corpus.transcripts]


def test_a_zip_as_downloaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "corpus.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Home/", "")
        archive.writestr("Home/Nina02.cha", chat(STORY))
        archive.writestr("Home/nina01.srl.cha", SRL_CHAT)
        archive.writestr("__MACOSX/Home/._nina01.srl.cha", b"\0\5\xff")
        archive.writestr("Home/.DS_Store", b"\0\xff")
        archive.writestr("Home/0metadata.cdc", "Title: Home")
        archive.writestr("Home/README.txt", "These are the transcripts of Nina.")
    corpus = read_corpus(tmp_path)
    assert sorted(names(corpus)) == ["nina01", "nina02"]
    assert corpus.skipped[NOT_A_CORPUS] == 2


def test_damaged_zips_are_named(tmp_path):
    path = tmp_path / "corpus.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.cha", CHAT)
    whole = path.read_bytes()
    for content, message in [
        (whole[:-30], "not a whole zip"),
        (whole.replace(b"soup", b"soap"), "a.cha: cannot be"),
    ]:
        path.write_bytes(content)
        with pytest.raises(LsrlError, match=message):
            read_corpus(path)


def test_strays_and_link_loops_in_a_folder(tmp_path, caplog):
    for name, content in {"a.cha": CHAT, "empty.cha": "", "ages.csv": "a,b\n", "photo.jpg": b"\xff"}.items():
        write(tmp_path, name, content)
    (tmp_path / "loop").symlink_to(tmp_path)
    corpus = read_corpus(tmp_path)
    assert (names(corpus), len(corpus.ignored)) == (["a"], 3)
    assert "empty.cha: the file is empty" in caplog.text and "photo" not in caplog.text


def test_missing_and_empty_paths(tmp_path):
    with pytest.raises(LsrlError, match="nowhere: no such file"):
        read_corpus(tmp_path / "nowhere")
    with pytest.raises(LsrlError, match="no transcripts in a known format"):
        read_corpus(tmp_path)


@pytest.mark.parametrize("glob", ["nina01", "NINA01.SRL.CHA", "nina01.srl", "*01*", "home/*1", "nina0[1]"])
def test_exclude(tmp_path, glob):
    path = write(tmp_path, "Home/Nina01.srl.cha", SRL_CHAT)
    write(tmp_path, "Home/nina02.cha", chat(STORY))
    corpus = read_corpus(tmp_path, exclude=[glob])
    assert (names(corpus), corpus.ignored) == (["nina02"], ((str(path), EXCLUDED),))


def test_an_exclusion_that_matches_nothing_is_reported(tmp_path, caplog):
    read_corpus(write(tmp_path, "a.cha", CHAT), exclude=["adma*"])
    assert "'adma*' matches no file" in caplog.text


def test_copies_in_every_format_count_once_and_the_labelled_one_stays(tmp_path):
    for number, (name, content) in enumerate(SAMPLES.items()):
        write(tmp_path, f"copy{number}{name}", content)
    corpus = read_corpus([tmp_path, tmp_path])
    (transcript,) = corpus.transcripts
    assert speech(transcript) == SPEECH and transcript.sentences[0].is_simple
    assert corpus.skipped[COPY] == 2 * len(SAMPLES) - 1


@pytest.mark.parametrize(
    ("stray", "kept"), [("a0", "a0"), ("a3 copy", "a3"), ("Copy of a3", "a3"), ("a3 (1)", "a3"), ("a4", "a3")]
)
def test_naming_any_copy_holds_the_recording_out(tmp_path, caplog, stray, kept):
    for name, animal in (("a1", "cat"), ("a2", "cow"), ("a3", "dog"), (stray, "dog")):
        write(tmp_path, f"{name}.cha", chat(line.replace("dog", animal) for line in STORY))
    corpus = as_corpus(tmp_path)
    for glob, others in (("a3", []), (stray, []), ("a[23]", ["a2"])):
        assert {t.name for t in split(corpus, glob).test} == {kept, *others}
    copy, original = (tmp_path / f"{name}.cha" for name in (stray if kept == "a3" else "a3", kept))
    assert f"{copy} (a copy of {original})" in caplog.text
    assert f"{copy}: {COPY}, {original}" in CliRunner().invoke(lsrl, ["corpus", str(tmp_path)]).stdout


def test_the_default_split_holds_out_a_labelled_copy_of_its_transcript(tmp_path):
    write(tmp_path, "brown/eve20.txt", "\n".join(f"{line} ." for line in STORY))
    write(tmp_path, "brown/eve01.txt", TEXT)
    write(
        tmp_path, "mine.srl", "\n".join(f"{line} .".replace("dog saw", "[A0 dog] [V saw]") for line in STORY)
    )
    assert [t.name for t in split(read_corpus(tmp_path)).test] == ["mine"]


def test_a_revised_edition_under_another_name_counts_once(tmp_path):
    write(tmp_path, "old/nina01.cha", chat(STORY))
    write(tmp_path, "new/020315.cha", chat([*STORY[:32], "and that was all he saw there"]))
    assert len(read_corpus(tmp_path).transcripts) == 1


@pytest.mark.parametrize(
    "other",
    [
        chat([line.replace("dog", "cat") for line in STORY]),
        chat([" ".join(reversed(line.split())) for line in STORY]),
        chat(STORY, age="3;00.00"),
        chat([*STORY[:12], *(line.replace("dog", "cat") for line in STORY)]),
    ],
    ids=["other words", "other order", "other age", "same story read again"],
)
def test_different_transcripts_of_one_name_both_count(tmp_path, other):
    write(tmp_path, "one/01.cha", chat(STORY))
    write(tmp_path, "two/01.cha", other)
    assert names(read_corpus(tmp_path)) == ["01", "01"]


def test_a_long_file_keeps_its_order(tmp_path):
    lines = [f"word{number % 977} is number {number} ." for number in range(20_500)]
    assert speech(read_corpus(write(tmp_path, "a.txt", "\n".join(lines)))) == lines


def test_command(tmp_path):
    path = str(write(tmp_path, "a.srl.cha", SRL_CHAT.replace("@End", "*MOT:\ta <bad one .\n@End")))
    summary = json.loads(CliRunner().invoke(lsrl, ["corpus", path, "--json"]).stdout)
    assert [summary[key] for key in ("files", "utterances", "propositions", "noun_arguments")] == [1, 3, 1, 2]
    assert summary["skipped"] == {"not a parent": 1, "unbalanced brackets": 1}
    assert summary["problems"] == [{"path": path, "line": 21, "reason": "unbalanced brackets"}]
    assert f"{path}, line 21: unbalanced brackets" in CliRunner().invoke(lsrl, ["corpus", path]).stdout


def test_command_options_and_errors(tmp_path):
    write(tmp_path, "a.txt", TEXT.encode("cp1252"))
    write(tmp_path, "b.txt", b"\0")
    failed = CliRunner().invoke(lsrl, ["corpus", str(tmp_path)])
    assert failed.exit_code == 1 and "a.txt, line 1" in failed.stderr
    options = ["--encoding", "cp1252", "--exclude", "b", "--json"]
    assert json.loads(CliRunner().invoke(lsrl, ["corpus", str(tmp_path), *options]).stdout)["utterances"] == 3


def test_imports_stay_light():
    code = """import sys, lsrl_ppl.cli.corpus, lsrl_ppl.corpus.wordlists
assert 'numpy' not in sys.modules
import lsrl_ppl.corpus.summary, lsrl_ppl.corpus.generate
assert not {'torch', 'pandas', 'scipy'} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)

"""Oversized input is refused or skipped quickly, in a process with little memory and time."""

import subprocess
import sys
import zipfile

import pytest
from corpus_samples import CHAT, HEAD, SPEECH, read_one, speech, turn, write, xml

from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.errors import LsrlError

CAPPED = """
import resource
from lsrl_ppl.cli.main import main
resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
main()
"""
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def refusal(path):
    done = subprocess.run([sys.executable, "-c", CAPPED, "corpus", path], capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr and path.name in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("laughs.xml", lambda: f'<!DOCTYPE CHAT [<!ENTITY e0 "ha">{ENTITIES}]><CHAT>&e12;</CHAT>', "entity"),
        ("outside.xml", lambda: '<!DOCTYPE CHAT [<!ENTITY e SYSTEM "a.txt">]><CHAT>&e;</CHAT>', "entity"),
        ("deep.xml", lambda: "<CHAT><u>" + "<g>" * 10**6, "nested deeper than the limit of 100"),
        ("tree.xml", lambda: xml(turn("MOT", "", "(S" * 10**6)), "limit of 500 tokens"),
        ("long.txt", lambda: "dog " * 10**6, "limit of 500 tokens"),
        ("long.cha", lambda: f"{HEAD}*MOT:\t{'<' * 10**5}{'a [/]> [: c] ' * 10**5}a.\n@End", "no usable"),
        ("dots.txt", lambda: "a." * 10**5 + "a" * 10**7, "no usable"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_hostile_files(tmp_path, name, content, message):
    assert message in refusal(write(tmp_path, name, content()))


def test_a_huge_file(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "limit of 512 MB" in refusal(tmp_path / "huge.txt")


def test_a_zip_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b"a\n" * 2**24)
    assert "limit of 200 times" in refusal(tmp_path / "bomb.zip")


def test_a_zip_that_unpacks_to_too_much(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.zip", "w") as archive:
        archive.writestr("a.cha", CHAT)
        archive.getinfo("a.cha").file_size = limits.MAX_UNPACKED_BYTES + 1
    with pytest.raises(LsrlError, match="limit of 8,192 MB"):
        read_corpus(tmp_path / "large.zip")


def test_only_the_overlong_sentence_is_lost(tmp_path):
    tiers = "".join(f"*MOT:\t{'la ' * words}.\n" for words in (499, 500))
    transcript = read_one(tmp_path, "a.cha", CHAT.replace("@End", f"{tiers}@End"))
    assert speech(transcript) == [*SPEECH, "la " * 499 + "."]
    assert [bad.line for bad in transcript.bad_lines] == [13]

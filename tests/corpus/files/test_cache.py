import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from corpus_samples import CHAT, SAMPLES, SPEECH, SRL_CHAT, read_one, speech, write

from lsrl_ppl.corpus import read
from lsrl_ppl.corpus.files import cache, limits
from lsrl_ppl.corpus.files.sources import Source


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("LSRL_CACHE", str(tmp_path / ".cache"))
    return lambda: sorted((tmp_path / ".cache" / "corpus").iterdir())


@pytest.fixture
def parsed(monkeypatch):
    """The paths that were parsed, not found in the cache."""
    paths, decode = [], Source.decode
    monkeypatch.setattr(Source, "decode", lambda *given: paths.append(given[0].path) or decode(*given))
    return paths


def fields(transcript):
    return vars(replace(transcript, text=speech(transcript)))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_second_read_is_the_same_and_parses_nothing(tmp_path, name, parsed):
    first, second = (read_one(tmp_path, name, SAMPLES[name]) for _ in range(2))
    assert fields(first) == fields(second) and len(parsed) == 1


def test_a_moved_file_reports_its_new_path(tmp_path, parsed):
    bad = CHAT.replace("@End", "oops\n@End")
    read_one(tmp_path, "old/a.cha", bad)
    moved = read_one(tmp_path, "new/a.cha", bad)
    assert moved.bad_lines[0].path == moved.path == str(tmp_path / "new/a.cha") and len(parsed) == 1


def test_an_edit_is_seen_even_with_the_same_size_and_time(tmp_path):
    path = write(tmp_path, "a.cha", CHAT)
    read.read_corpus(path)
    before = path.stat()
    write(tmp_path, "a.cha", CHAT.replace("soup", "soap"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "soap" in read.read_corpus(path).text.types


def test_another_encoding_or_reader_version_is_a_miss(tmp_path, parsed, monkeypatch):
    read_one(tmp_path, "a.cha", CHAT)
    assert speech(read_one(tmp_path, "a.cha", CHAT, encoding="latin-1")) != SPEECH
    monkeypatch.setattr(cache, "_reader_version", lambda: "newer")
    read_one(tmp_path, "a.cha", CHAT)
    assert len(parsed) == 3


def test_another_python_or_unicode_version_is_a_miss(tmp_path, parsed, monkeypatch):
    read_one(tmp_path, "a.cha", CHAT)
    for name in ("sys.version", "unicodedata.unidata_version"):
        monkeypatch.setattr(name, "other")
        read_one(tmp_path, "a.cha", CHAT)
    assert len(parsed) == 3


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"soup", b"soap")])
def test_a_damaged_entry_is_replaced(tmp_path, entries, damage):
    read_one(tmp_path, "a.srl.cha", SRL_CHAT)
    (entry,) = entries()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert speech(read_one(tmp_path, "a.srl.cha", SRL_CHAT)) == SPEECH
    assert entry.read_bytes() == whole


def test_an_unwritable_cache_is_harmless(tmp_path, monkeypatch):
    monkeypatch.setenv("LSRL_CACHE", str(write(tmp_path, "file", "")))
    assert speech(read_one(tmp_path, "a.cha", CHAT)) == SPEECH


def test_entries_are_private(tmp_path, entries):
    read_one(tmp_path, "a.cha", CHAT)
    (entry,) = entries()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry.parent, entry)] == [0o700, 0o600]


def test_the_entry_unused_for_longest_goes_first(tmp_path, entries, parsed, monkeypatch):
    for name in "ab":
        read_one(tmp_path, f"{name}.cha", CHAT)
    for entry in entries():
        os.utime(entry, (1, 1))
    monkeypatch.setattr(limits, "MAX_CACHE_BYTES", sum(entry.stat().st_size for entry in entries()))
    for name in "aca":
        read_one(tmp_path, f"{name}.cha", CHAT)
    assert (len(entries()), len(parsed)) == (2, 3)


def test_concurrent_readers_agree(tmp_path, entries):
    path = write(tmp_path, "a.srl.cha", SRL_CHAT)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(speech, pool.map(read.read_corpus, [path] * 16))) == [SPEECH] * 16
    assert len(entries()) == 1


@pytest.mark.parametrize(
    "name", ["spelling/tokens.py", "readers/chat.py", "treebanks/rows.py", "files/tables.py"]
)
def test_an_edit_to_any_of_the_corpus_code_is_a_miss(tmp_path, parsed, monkeypatch, name):
    package = shutil.copytree(Path(read.__file__).parent, tmp_path / "corpus")
    monkeypatch.setattr(cache, "__file__", str(package / "files" / "cache.py"))
    monkeypatch.setattr(cache, "_reader_version", cache._reader_version.__wrapped__)
    for _ in range(2):
        read_one(tmp_path, "a.cha", CHAT)
    assert len(parsed) == 1
    (package / name).write_bytes((package / name).read_bytes() + b"# edited\n")
    read_one(tmp_path, "a.cha", CHAT)
    assert len(parsed) == 2

"""Any bytes give either sound sentences or our own error."""

import io
import re
import zipfile
from contextlib import suppress

import pytest
from corpus_samples import SAMPLES, write
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.wordlists import seed_nouns
from lsrl_ppl.errors import LsrlError

MARKUP = [
    *"<>[]()*%@&+:;,.|\t\n\"'#-_/0\x15",
    "[: ",
    "[/]",
    "(A1*",
    "*)",
    "9:9",
    "<w>",
    "</u>",
    "²",
    "٣",
    "1-2",
]


@st.composite
def damaged(draw, sample):
    """The sample with a few of its pieces replaced by markup, other pieces or any text."""
    pieces = re.findall(r"\w+|\W", sample)
    for _ in range(draw(st.integers(1, 5))):
        place = draw(st.integers(0, len(pieces) - 1))
        pieces[place] = draw(st.sampled_from(MARKUP) | st.sampled_from(pieces) | st.text(max_size=3))
    return "".join(pieces).encode()


def check(path):
    with suppress(LsrlError):
        corpus = read_corpus(path)
        for words in corpus.text:
            assert len(words) > 3 and words[-1] in ".?!" and all(word.split() == [word] for word in words)
        for sentence in corpus.sentences:
            assert len(sentence.tokens) == len(sentence.words) == len(sentence.tags) > 0
            for proposition in sentence.propositions:
                assert all(argument.role and argument.tokens for argument in proposition.arguments)
                for tokens in [
                    proposition.predicate,
                    *(argument.tokens for argument in proposition.arguments),
                ]:
                    assert list(tokens) == sorted(set(tokens) & set(range(len(sentence.tokens))))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_readers(folder, name, data):
    sample = SAMPLES[name]
    cut = st.integers(0, len(sample)).map(lambda end: sample.encode()[:end])
    check(write(folder, name, data.draw(damaged(sample) | damaged(sample) | cut | st.binary())))


@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), max_size=4))
def test_zips(folder, changes):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.txt"), SAMPLES["a.txt"], zipfile.ZIP_DEFLATED)
    content = bytearray(packed.getvalue())
    for place, byte in changes:
        content[place % len(content)] = byte
    check(write(folder, "a.zip", bytes(content)))


@given(damaged('word,share\n"dog",1\ncat,2\n') | st.binary())
def test_word_lists(folder, content):
    with suppress(LsrlError):
        words = seed_nouns(write(folder, "list.csv", content))
        assert words and all(word.split() == [word] for word in words)

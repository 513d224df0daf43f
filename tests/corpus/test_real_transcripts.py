"""The readers on the real corpora."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lsrl_ppl.corpus.read import COPY, read_corpus
from lsrl_ppl.corpus.recordings.splits import is_test_transcript, split
from lsrl_ppl.corpus.spelling.tokens import CLITICS, is_punctuation
from lsrl_ppl.corpus.summary import summarise
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.wordlists import LISTS


def test_babysrl_counts(data):
    adam, eve = (summarise(data / "babysrl" / child) for child in ("Adam", "Eve"))
    assert (adam.files, adam.parsed_sentences, adam.propositions) == (23, 3621, 4476)
    assert (eve.files, eve.parsed_sentences, eve.propositions) == (20, 3944, 4819)
    assert 4650 < adam.noun_arguments < 4800
    assert [bad.reason for bad in adam.problems + eve.problems] == [
        "label with the unknown role ARGV-R",
        "%gra does not number the morphemes of %mor",
    ]


def test_adams_split(data):
    sides = split(read_corpus(data / "babysrl/Adam"))
    counts = [
        sum(len(s.propositions) == 1 for t in side for s in t.sentences) for side in (sides.train, sides.test)
    ]
    assert counts == [2560, 320]


def test_childes_counts(childes):
    text = childes.text
    words = np.array([word not in CLITICS and not is_punctuation(word) for word in text.types])[
        text.ids
    ].sum()
    assert len(childes.transcripts) == 1185 and not any(t.bad_lines for t in childes.transcripts)
    assert len(text) == pytest.approx(350_000, rel=0.03) and words == pytest.approx(2_100_000, rel=0.03)


def test_only_the_twelve_test_transcripts_are_held_out_by_name_or_by_age(childes):
    expected = ["adam21", "adam22", "adam23", "eve19", "eve20", *(f"sarah0{n}" for n in range(84, 91))]
    assert [t.name for t in childes.transcripts if is_test_transcript(t)] == expected
    assert [t.name for t in childes.transcripts if is_test_transcript(replace(t, name="x"))] == expected


def test_the_parses_words_are_the_transcripts_words(data, childes):
    known = set(Text.join(t.text for t in childes.transcripts if not is_test_transcript(t)).types)
    corpus = read_corpus(data / "babysrl")
    words = [word for sentence in corpus.sentences for word in sentence.words]
    assert sum(word not in known for word in words) / len(words) < 0.001


def test_post_is_the_same_in_chat_and_xml(data):
    chat, xml = read_corpus(data / "childes/Post"), read_corpus(data / "other/Post-xml")
    assert len(chat.text) > 12_000 and list(chat.text) == list(xml.text) and chat.skipped == xml.skipped
    assert [(t.child, t.age) for t in chat.transcripts] == [(t.child, t.age) for t in xml.transcripts]


@pytest.mark.parametrize(
    ("first", "second", "copies", "labelled"),
    [("childes/Brown", "babysrl", 43, 7565), ("childes/Bloom73", "other/Bloom73.csv", 6, 0)],
)
def test_other_editions_count_once(data, first, second, copies, labelled):
    corpus = read_corpus([data / first, data / second])
    assert (corpus.skipped[COPY], len(corpus.sentences)) == (copies, labelled)


def test_adams_test_recordings_are_found_in_the_treebank(data):
    transcripts = read_corpus(data / "other/Adam_Brown_eud_gold.conllu").transcripts
    held = [round(t.age, 2) for t in transcripts if is_test_transcript(t) and len(t.sentences) > 10]
    assert held == [36.82, 37.3, 37.85]


def test_spanish_words_are_clean(data):
    text = read_corpus(data / "childes-spanish").text
    assert len(text) > 37_000 and {"qué", "niño", "hasta"} <= set(text.types)
    assert sum(not word.isalpha() for word in text.types) < 10


def test_the_default_lists_are_what_the_script_makes(data):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/wordlists.py"))
    for name, text in script["word_lists"](data).items():
        assert (LISTS / name).read_text(encoding="utf-8") == text

"""Scored sentences must be new to the HMM and to the learner, and stock phrases must not count as leaks."""

from dataclasses import replace
from itertools import permutations, product
from random import Random

import pytest

from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.recordings.recurrence import codes_of
from lsrl_ppl.corpus.recordings.splits import Split, split
from lsrl_ppl.corpus.sentence import Proposition, Sentence
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.diagnostics.leaks import check_speech, check_training, heard_by
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.develop import develop
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.sweep.run import sweep
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.hmm.result import load_hmm
from lsrl_ppl.jobs.cells import Speech


def plain(sentences, name="notes"):
    return Transcript(name, f"{name}.txt", name, Text.of(sentence.words for sentence in sentences))


def labelled(sentences, name):
    return replace(plain(sentences, name), sentences=tuple(sentences))


def scored(corpus):
    return [sentence for t in split(corpus).test for sentence in t.sentences if sentence.is_simple]


def typed(words, verbs):
    """Every sentence of a tiny grammar."""
    nouns = [f"noun{number}" for number in range(words)]
    triples = product(nouns, [f"verb{number}" for number in range(verbs)], nouns)
    return [Sentence(triple, triple, propositions=(Proposition((1,), ()),)) for triple in triples]


def test_the_hash_tells_every_order_of_words_apart():
    orders = list(permutations("abcdefg")) + list(product("ab", repeat=8))
    assert len(set(codes_of(Text.of(orders)).tolist())) == len(orders)


@pytest.mark.parametrize("step", [1, -1, 3], ids=["all", "reversed", "a third"])
def test_an_hmm_that_heard_the_scored_sentences_as_plain_text_is_refused(corpus, step, tmp_path):
    parts = split(corpus)
    fit_hmm(Corpus((*parts.train, plain(scored(corpus)[::step]))), tmp_path / "hmm", passes=1)
    leaky = load_hmm(tmp_path / "hmm")
    for hmm in (leaky, replace(leaky, utterances=None)):
        with pytest.raises(LsrlError, match="test transcripts generated09, generated10"):
            train(corpus, hmm=hmm)


def test_an_hmm_of_other_speech_passes_in_either_saved_form(corpus, hmm):
    assert (
        heard_by(hmm, corpus.transcripts) == heard_by(replace(hmm, utterances=None), corpus.transcripts) == []
    )


@pytest.mark.parametrize("given", [False, True])
def test_training_files_that_hold_the_test_sentences_are_named(small_corpus, hmm, given):
    last = small_corpus.transcripts[-1].sentences
    everything = labelled(Random(0).sample(small_corpus.sentences, 500), "all")
    for extra in (plain(scored(small_corpus) * 5), labelled(last[1:], "copy"), everything):
        with pytest.raises(LsrlError, match=f"generated10 are also in the training .* in {extra.path}"):
            train(Corpus((*small_corpus.transcripts, extra)), hmm=[hmm] * given)


@pytest.mark.parametrize(("words", "verbs"), [(3, 2), (6, 4), (12, 8)])
@pytest.mark.parametrize("size", [10, 40, 200])
def test_a_small_grammar_that_repeats_itself_is_no_leak(words, verbs, size):
    for seed in range(20):
        random = Random(seed)
        *files, test = (labelled(random.choices(typed(words, verbs), k=size), name) for name in "abcd")
        check_training(Split(tuple(files), (test,)))


@pytest.mark.parametrize("size", [8, 40])
def test_a_copied_file_of_short_sentences_is_a_leak(size):
    random = Random(0)
    *files, test = (labelled(random.choices(typed(20, 10), k=size), name) for name in "abcd")
    with pytest.raises(LsrlError, match="most of all in copy.txt"):
        check_training(Split((*files, labelled(test.sentences[1:], "copy")), (test,)))
    with pytest.raises(LsrlError, match="in the HMM's text"):
        check_speech([*files, plain(test.sentences)], Split(tuple(files), (test,)))


def test_a_test_glob_leaves_out_its_recording_and_not_another_childs(small_corpus):
    first, second = small_corpus.transcripts[:2]
    other = replace(generate(500, seed=9).transcripts[0], child="nina", path="Nina/generated01.cha")
    edition = replace(first, name="tape", path="tape.txt", sentences=(), child="", age=None, format="text")
    speech = Speech.for_testing([other, edition, second], [split(small_corpus, ["generated01"])])
    assert (speech.transcripts, speech.left_out) == ((other, second), ("tape.txt",))


def test_develop_does_not_reuse_cells_past_the_guard(small_corpus, tmp_path):
    early = Corpus(small_corpus.transcripts[:1] + small_corpus.transcripts[-1:])
    text = Corpus((*split(small_corpus).train, plain(scored(small_corpus))))
    options = {"text": text, "settings": Settings("full", epochs=1), "jobs": 1}
    assert develop(early, tmp_path / "out", allow_test_text=True, **options).test_files == ("generated10",)
    with pytest.raises(LsrlError, match="in the HMM's text, most of all in notes.txt"):
        develop(early, tmp_path / "out", **options)
    with pytest.raises(LsrlError, match="notes.txt: the child's age is not given, and growing_hmm=True"):
        develop(early, tmp_path / "grown", growing_hmm=True, allow_test_text=True, **options)


def test_a_file_that_is_left_out_as_a_copy_is_named(small_corpus, corpus_folder, tmp_path, caplog):
    (tmp_path / "copy.txt").write_text("\n".join(map(" ".join, small_corpus.transcripts[-1].text)))
    assert len(fit_hmm([corpus_folder, tmp_path / "copy.txt"], passes=1).inputs) == 8
    assert "copy.txt" in caplog.text


def test_a_sweep_stops_at_leaking_text_before_any_work(small_corpus, corpus_folder, tmp_path):
    (tmp_path / "more.txt").write_text("\n".join(" ".join(s.tokens) for s in scored(small_corpus)[::3]))
    (tmp_path / "grid.toml").write_text(f"corpus = '{corpus_folder}'\ntext = ['{corpus_folder}', 'more.txt']")
    with pytest.raises(LsrlError, match="most of all in .*more.txt"):
        sweep(tmp_path / "grid.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()

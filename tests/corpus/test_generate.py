from collections import Counter

import pytest

from lsrl_ppl.corpus.generate import generate, write_generated
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.recordings.splits import split
from lsrl_ppl.corpus.spelling.tokens import tokenise
from lsrl_ppl.corpus.wordlists import function_words, seed_nouns
from lsrl_ppl.errors import LsrlError


@pytest.fixture(scope="module")
def sentences():
    return generate(5000).sentences


def test_the_seed_decides_the_corpus():
    assert generate(50, seed=1).sentences == generate(50, seed=1).sentences != generate(50, seed=2).sentences


@pytest.mark.parametrize("files", [3, 10, 120])
def test_ages_rise_and_the_last_two_files_are_held_out(files):
    corpus = generate(247, files=files)
    ages, names = [t.age for t in corpus.transcripts], [t.name for t in corpus.transcripts]
    assert len(corpus.sentences) == 247 and ages == sorted(set(ages)) and names == sorted(names)
    assert split(corpus).test == corpus.transcripts[-2:]


def test_written_files_read_back_the_same(tmp_path):
    corpus = generate(600)
    write_generated(corpus, tmp_path)
    read = read_corpus(tmp_path)
    assert read.sentences == corpus.sentences and list(read.text) == list(corpus.text)
    assert [t.age for t in read.transcripts] == pytest.approx([t.age for t in corpus.transcripts])
    assert [t.name for t in split(read).test] == ["generated09", "generated10"]
    with pytest.raises(LsrlError, match="already exists"):
        write_generated(corpus, tmp_path)


def test_too_few_files_or_sentences():
    for arguments in [(100, 0, 2), (5, 0, 10)]:
        with pytest.raises(LsrlError, match="cannot generate"):
            generate(*arguments)


def test_annotations_are_sound(sentences):
    for sentence in sentences:
        assert tokenise(" ".join(sentence.tokens)).words == sentence.words
        for proposition in sentence.propositions:
            assert sentence.tags[proposition.predicate[0]].startswith("VB")
            used = [
                *proposition.predicate,
                *(t for argument in proposition.arguments for t in argument.tokens),
            ]
            assert len(used) == len(set(used))
            assert max(Counter(argument.role for argument in proposition.arguments).values(), default=1) == 1


def test_the_grammar_is_varied(sentences):
    verbs = Counter(len(sentence.propositions) for sentence in sentences)
    assert 0.07 < verbs[2] / len(sentences) < 0.13 and 0.1 < verbs[0] / len(sentences) < 0.2
    orders = {
        tuple(role for _, role in s.noun_arguments(s.propositions[0])) for s in sentences if s.is_simple
    }
    assert {("A0",), ("A1",), ("A0", "A1"), ("A1", "A0"), ("A0", "A2", "A1"), ("A0", "A1", "A2")} <= orders
    assert {"RP", "MD", "WP", "WRB", "UH", "JJ", "VBD", "VBG", "VBZ"} <= {
        t for s in sentences for t in s.tags
    }


def test_the_default_lists_fit_but_do_not_give_the_answer(sentences):
    tagged = [pair for sentence in sentences for pair in zip(sentence.words, sentence.tags, strict=True)]
    nouns = Counter(word for word, tag in tagged if tag.startswith("NN"))
    seeds = seed_nouns() & nouns.keys()
    assert {"adam", "mommy", "daddy"} <= seeds and 40 < len(seeds) < len(nouns) / 2
    assert not function_words() & {word for word, tag in tagged if tag.startswith(("NN", "VB", "PRP"))}
    counts = sorted(nouns.values())
    assert counts[-1] > 15 * counts[len(counts) // 2]

"""What each sentence remembers, and which of its arguments are dropped."""

import pytest
from corpus_samples import SAMPLES, WASH, read_one, roles, turn, write, xml

from lsrl_ppl.corpus.discourse import Discourse, remembering
from lsrl_ppl.corpus.read import as_corpus, read_corpus
from lsrl_ppl.corpus.sentence import MissingArgument

STORY = """MOT: the dog has a ball .
CHI: cup !
MOT: [A0 the/DT dog/NN] [V wants/VBZ] [A1 the/DT big/JJ red/JJ ball/NN] [AM-LOC here/RB] .
MOT: [A0 Nina/NNP] [V gives/VBZ] [A2 the/DT dog/NN] [A1 a/DT cup/NN] .
CHI: yes .
CHI: oh .
MOT: [A0 Nina/NNP] [V drops/VBZ] [A1 the/DT cup/NN] .
"""


def memories(sentences):
    return [[" ".join(words) for words in sentence.memory] for sentence in sentences]


def in_discourse(transcript, *settings):
    return Discourse(*settings).of(transcript, transcript.sentences, parsed=False)


@pytest.mark.parametrize("name", ["a.cha", "a.xml", "a.csv", "a.conllu"])
def test_memory_holds_anyones_last_utterances(tmp_path, name):
    soup, ball, where = (
        "you do n't want the café 's soup .",
        "i want a ball .",
        "where is mommy 's red ball ?",
    )
    assert memories(remembering(read_one(tmp_path, name, SAMPLES[name]), 2)) == [
        [],
        [soup, ball],
        [ball, where],
    ]


def test_a_cached_reading_serves_with_memory_and_without(tmp_path):
    path = write(tmp_path, "b.srl", STORY + "MOT: that is all .\n")
    first, second, third = (read(path).transcripts[0] for read in (as_corpus, read_corpus, as_corpus))
    assert first.dialogue is None and third.dialogue is None and first.digest == second.digest == third.digest
    assert memories(in_discourse(second, 1))[0] == ["cup !"]


def test_only_short_agents_and_patients_that_were_just_named_are_dropped(tmp_path):
    wants, gives, drops = in_discourse(read_one(tmp_path, "a.srl", STORY), 3, 1.0)
    assert roles(wants) == [{"V": "wants", "A1": "the big red ball", "AM-LOC": "here"}]
    assert roles(gives) == [{"V": "gives", "A0": "nina", "A2": "the dog"}]
    # The cup was dropped where it was last named, so it was not heard there.
    assert roles(drops) == [{"V": "drops", "A1": "the cup"}]
    assert memories([drops]) == [["nina gives the dog .", "yes .", "oh ."]]
    assert [sentence.propositions[0].missing for sentence in (wants, gives, drops)] == [
        (MissingArgument(*pair),) for pair in (("A0", "dog"), ("A1", "cup"), ("A0", "nina"))
    ]


def test_the_share_dropped_is_as_asked_and_does_not_depend_on_the_memory(corpus):
    def dropped(*settings):
        sentences = (sentence for t in corpus.transcripts for sentence in in_discourse(t, *settings))
        return [gold.missing for sentence in sentences for gold in sentence.propositions]

    some, every = dropped(3, 0.4), dropped(3, 1.0)
    assert sum(map(len, some)) / sum(map(len, every)) == pytest.approx(0.4, abs=0.08)
    assert some == dropped(0, 0.4) == dropped(6, 0.4) != dropped(3, 0.4, 1)


@pytest.mark.parametrize("place", [0, 2, 3])
def test_a_parse_on_anothers_turn_remembers_what_came_before_its_own(tmp_path, place):
    """Were it left after its own turn, it would remember itself, with the words that are to be dropped."""
    turns = [("CHI", "dirty|cup"), ("MOT", "we're|gonna|wash|it"), ("CHI", "no|soap"), ("MOT", "in|the|sink")]
    labels = WASH, "wash 0:1-ARG0 4:0-rel 5:1-ARG1"
    content = xml(*(turn(*each, *(labels if at == place else ())) for at, each in enumerate(turns)))
    (sentence,) = in_discourse(read_one(tmp_path, "a.xml", content), 3, 1.0)
    assert memories([sentence]) == [["dirty cup ."]] and not sentence.propositions[0].missing

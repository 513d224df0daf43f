from dataclasses import replace

import pyro
import pytest

import lsrl_ppl as lsrl
from lsrl_ppl.corpus.read import as_corpus
from lsrl_ppl.corpus.stream import sentences_of
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.annotation import Annotator
from lsrl_ppl.fitted.run.predict import Decoder

STRUCTURES = pytest.mark.parametrize("structure", ["nouns", "events"])
CHAT = """@Begin
@Languages:\teng
@Participants:\tCHI Nia Target_Child, MOT Mother, FAT Father
@ID:\teng|own|CHI|2;06.00||||Target_Child|||
*MOT:\twe want juice .
%mor:\tpron|we verb|want noun|juice .
%gra:\t1|2|NSUBJ 2|0|ROOT 3|2|OBJ 4|2|PUNCT
*MOT:\tthey like milk .
%mor:\tpron|they verb|like .
%gra:\t1|2|NSUBJ 2|0|ROOT 3|2|PUNCT
*FAT:\tyou have socks .
%mor:\tpron|you verb|have noun|sock .
%gra:\t1|2|NSUBJ 2|0|ROOT 3|2|OBJ 4|2|PUNCT
@End
"""


def by_child(part):
    return part.child, part.side


def older(part):
    return part.age > 27


def by_speaker(part):
    return part.predicate.speaker


def only_when_older(reading):
    pyro.factor("young", -30.0 * (reading.age < 27) * (reading.speaker == "mother") * reading.count)


def train(corpus, hmm, structure, **pieces):
    options = {"learner": "marginal", "condition": "full", "runs": 1, "structure": structure}
    return lsrl.train(corpus, hmm=hmm, model=lsrl.Model(**pieces), **options)


def features_of(run, sentence):
    trained = run.learners[0]
    design = Decoder.of(run.assumptions, trained.classes, trained.names, [sentence]).design
    return {list(trained.names.role)[row] for row in design.role[:, -3:].flatten().tolist()}


def test_readers_give_each_sentence_its_speaker(tmp_path, corpus_folder):
    (tmp_path / "nia.cha").write_text(CHAT)
    # The second reading is from the cache.
    for corpus in (as_corpus(tmp_path), as_corpus(tmp_path)):
        heard = [(s.child, s.age, s.speaker) for _, s in sentences_of(corpus, lambda *_: None)]
        assert heard == [("nia", 30, "mother"), ("nia", 30, "mother"), ("nia", 30, "father")]
        parsed = Annotator(lambda _: "any", False).sentences(corpus.transcripts)
        assert [(s.words[0], s.speaker) for s in parsed] == [("we", "mother"), ("you", "father")]
    assert {sentence.speaker for sentence in as_corpus(corpus_folder).sentences} == {"mother"}


@STRUCTURES
def test_features_read_them_and_a_sentence_without_them_is_unseen(small_corpus, hmm, structure):
    run = train(small_corpus, hmm, structure, role_features=[by_child, older, by_speaker])
    sentence = run.test[0]
    assert {"by_child=generated&after", "older=yes", "by_speaker=mother"} <= features_of(run, sentence)
    assert "older=no" in features_of(run, replace(sentence, age=20))
    typed = replace(sentence, child="", age=None, speaker="")
    assert features_of(run, typed) == {"by_child=<unseen>", "older=<unseen>", "by_speaker=<unseen>"}
    assert len(run.label("You see the dog."))


def test_a_constraint_reads_them(small_corpus, hmm):
    run = train(small_corpus, hmm, "events", standing=[only_when_older])
    trained = run.learners[0]

    def arguments(age):
        sentences = [replace(sentence, age=age) for sentence in run.test]
        found = Decoder.of(run.assumptions, trained.classes, trained.names, sentences).single(trained)
        return sum(len(prediction.arguments) for prediction in found)

    assert arguments(20) < arguments(40) / 4


@STRUCTURES
@pytest.mark.parametrize(
    ("name", "pieces"), [("child", {"role_features": [by_child]}), ("age", {"standing": [only_when_older]})]
)
def test_reading_what_no_training_sentence_has_is_refused(small_corpus, hmm, structure, name, pieces):
    bare = tuple(replace(t, child="", age=None, collection="") for t in small_corpus.transcripts)
    with pytest.raises(LsrlError, match=f"reads `{name}`"):
        train(replace(small_corpus, transcripts=bare), hmm, structure, **pieces)

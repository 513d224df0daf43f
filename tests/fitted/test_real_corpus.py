"""The chapter's findings on the real corpus, with default settings."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.recordings.recurrence import codes_of, signatures
from lsrl_ppl.corpus.recordings.splits import split
from lsrl_ppl.corpus.roles import CHAPTER_ROLES
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.diagnostics.leaks import check_training, heard_by
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm, score_hmm
from lsrl_ppl.experiments.label import label
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.jobs.cells import Speech
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction, scores, tally


@pytest.fixture(scope="module")
def adam(data):
    return read_corpus(data / "babysrl" / "Adam")


@pytest.fixture(scope="module")
def real_hmm(childes):
    return fit_hmm(childes)


def means(run):
    return {name: summary.mean for name, summary in run.metrics.items()}


def test_perfect_noun_arguments_score_what_the_chapter_says(adam):
    total = 0
    for sentence in (s for transcript in adam.transcripts[-3:] for s in transcript.sentences if s.is_simple):
        gold = sentence.propositions[0]
        perfect = Prediction(
            gold.predicate[0], tuple(LabelledArgument(*noun) for noun in sentence.noun_arguments(gold))
        )
        total += np.array(tally(perfect, gold, CHAPTER_ROLES))
    assert scores(total)[-1] == pytest.approx(0.823, abs=0.003)


def test_the_hmm_finds_parts_of_speech(real_hmm, adam):
    assert len(real_hmm.left_out) == 12 and score_hmm(real_hmm, adam).many_to_one >= 0.80


def test_algorithm_2_needs_seed_nouns_under_superset_feedback(real_hmm, adam):
    def trained(condition, learner="latent-classifier", runs=20):
        return train(adam, hmm=real_hmm, settings=Settings(condition, learner, runs=runs))

    full, helped = means(trained("full", runs=5)), trained("superset-hmm")
    assert full["role_f1"] >= 0.64 and full["predicate"] >= 0.88
    assert means(trained("full", "purely-latent", 5))["role_f1"] < full["role_f1"]
    assert means(trained("superset"))["role_f1"] < 0.40 < 0.43 <= means(helped)["role_f1"]
    (found,) = next(label(helped, "Adam krads Mommy.")).propositions
    assert (found.predicate, [(a.token, a.role) for a in found.arguments]) == (1, [(0, "A0"), (2, "A1")])


def test_the_marginal_learner_beats_the_chapter(real_hmm, adam):
    found = means(train(adam, hmm=real_hmm, settings=Settings("superset-hmm-soft", "marginal", runs=3)))
    assert found["role_f1"] >= 0.65 and found["predicate"] >= 0.92


def test_train_notices_test_text_that_came_as_chat(data, adam):
    with pytest.raises(LsrlError, match="test transcripts adam21, adam22, adam23"):
        train(adam, hmm=fit_hmm(data / "childes" / "Brown", keep_test=True, passes=1))


@pytest.mark.parametrize(
    ("child", "test"),
    [
        ("babysrl/Adam", []),
        ("babysrl/Eve", []),
        ("babysrl-2018/Adam", []),
        ("babysrl/Adam", ["adam1[6-9]", "adam20"]),
        ("babysrl/Eve", ["eve1[6-8]"]),
    ],
)
def test_stock_phrases_are_no_leak_but_a_third_of_the_scored_sentences_is(data, childes, child, test):
    parts = split(read_corpus(data / child), test)
    check_training(parts)
    speech = Speech.for_testing(childes.transcripts, [parts])
    assert len(speech.left_out) == 12 + (len(parts.test) if test else 0)
    third = Text.of([s.words for t in parts.test for s in t.sentences if s.propositions][::-3])
    clean = codes_of(speech.text), signatures(speech.text)
    leaky = np.append(clean[0], codes_of(third)), np.append(clean[1], signatures(third))
    for (codes, long), leaks in ((clean, False), (leaky, True)):
        for utterances in (codes, None):
            hmm = SimpleNamespace(utterances=utterances, signatures=long, inputs=())
            assert bool(heard_by(hmm, parts.test)) == leaks


def test_spanish_with_the_users_own_lists(lsrl, data, adam, tmp_path):
    function = "el la los las un una de del a al en con por para y o que no se su mi si pero"
    (tmp_path / "function.txt").write_text(function.replace(" ", "\n"))
    (tmp_path / "nouns.txt").write_text(
        "mamá\npapá\nniño\nagua\ncoche\nperro\npelota\ncasa\nmano\nleche\n", encoding="utf-8"
    )
    lsrl("hmm", "fit", data / "childes-spanish", "--function-words", "function.txt", "--out", "hmm")
    states = json.loads(lsrl("hmm", "states", "hmm", "--seed-nouns", "nouns.txt", "--json").stdout)["states"]
    nouns = {word["word"] for state in states if state["is_noun"] for word in state["words"]}
    assert len(nouns) > 30 and not {"es", "tiene", "está"} & nouns
    with pytest.raises(LsrlError, match="another language"):
        train(adam, hmm=tmp_path / "hmm")


def test_events_are_learned_from_hard_scenes(real_hmm, adam):
    run = train(adam, hmm=real_hmm, structure="events", runs=2)
    figures = run.summary()["mean"]
    assert figures["role_f1"] >= 0.82 and figures["predicate"] >= 0.95
    assert figures["several_verbs.role_f1"] >= 0.70
    assert figures["whole.role_f1"] > figures["baselines.word_order"] + 0.2
    read = run.label(["You are eating a big cookie.", "Don't sit down.", "A red hat."])
    assert read.dropna(subset="predicate")[["predicate", "role", "argument"]].values.tolist() == [
        ["eating", "A0", "You"],
        ["eating", "A1", "cookie"],
        ["sit", "AM-NEG", "n't"],
    ]

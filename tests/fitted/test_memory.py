"""Memory and dropped arguments through the whole pipeline."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from parsed_samples import treebank
from test_event_runs import scrambled
from test_training import same_weights

import lsrl_ppl
from lsrl_ppl.corpus.sentence import MissingArgument, Proposition, Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.metrics.missing import missing_values
from lsrl_ppl.metrics.roles import ImplicitArgument, Prediction
from lsrl_ppl.models.learner.design import BLANK


@pytest.fixture(scope="module")
def trained(small_corpus, hmm):
    usual = {"hmm": hmm, "structure": "events", "memory": 3, "drop_arguments": 0.8}
    return lambda corpus=small_corpus, **options: lsrl_ppl.train(corpus, **usual | options)


@pytest.fixture(scope="module")
def run(trained, corpus):
    return trained(corpus, condition="full")


def with_other_answers(sentence, rng):
    """With its missing arguments' roles, on other words."""
    golds = (
        replace(gold, missing=tuple(replace(a, word=str(rng.choice(["it", "dog"]))) for a in gold.missing))
        for gold in sentence.propositions
    )
    return replace(sentence, propositions=tuple(golds))


def test_missing_arguments_are_found_better_than_by_the_latest_noun(run):
    scores = run.summary()["mean"]
    assert scores["missing.f1"] > scores["missing.latest_noun"] + 0.1


@pytest.mark.parametrize(
    "options",
    [{"condition": "superset-hmm-soft"}, {"condition": "full", "learner": "purely-latent"}],
)
def test_the_spoken_words_learn_what_they_would_without_memory(trained, options):
    ours, forgetful = (trained(memory=span, epochs=4, **options).learners[0] for span in (3, 0))
    rows = [ours.names.role[name] for name in forgetful.names.role]
    assert ours.parameters.u == pytest.approx(forgetful.parameters.u, abs=1e-4)
    assert ours.parameters.w[rows] == pytest.approx(forgetful.parameters.w, abs=1e-4)
    assert np.delete(ours.parameters.w, rows, 0).any()


def test_memory_with_nothing_dropped_is_noted(trained, caplog):
    trained(condition="full", epochs=1)
    assert "nothing true to learn" not in caplog.text
    trained(condition="full", epochs=1, drop_arguments=None)
    assert "nothing true to learn" in caplog.text


@pytest.mark.parametrize("condition", ["superset-hmm-soft", "set"])
def test_a_priors_sites_meet_the_spoken_words_as_they_would_without_memory(trained, condition):
    def gradient(memory):
        run = trained(memory=memory, condition=condition, epochs=1)
        own = TrainingSet.of(run.assumptions, run.learners[0].classes, run.training, run.roles, frozenset())
        u, w = torch.zeros(own.reference_fit.u.shape), torch.zeros(own.reference_fit.w.shape)
        w[BLANK, 0] = memory
        return own.design.names.role, own.site_likelihood().gradient(u, w, torch.zeros(0))

    (names, ours), (spoken, forgetful) = gradient(3), gradient(0)
    rows = [names[name] for name in spoken]
    assert ours.value == pytest.approx(forgetful.value, rel=1e-4)
    assert ours.w[rows] == pytest.approx(forgetful.w, abs=1e-2)
    assert np.delete(ours.w, rows, 0).any() and not ours.w[BLANK].any()


@pytest.mark.parametrize(("condition", "is_told"), [("superset-hmm-soft", False), ("full", True)])
def test_a_superset_leaks_neither_the_dropped_word_nor_any_span(trained, condition, is_told):
    run, rng = trained(condition=condition, epochs=3), np.random.default_rng(0)

    def other(sentence):
        sentence = with_other_answers(sentence, rng)
        if is_told:
            return sentence
        moved = scrambled(sentence, rng)
        pairs = zip(moved.propositions, sentence.propositions[::-1], strict=True)
        return replace(moved, propositions=tuple(replace(new, missing=old.missing) for new, old in pairs))

    (old,), sentences = run.learners, list(map(other, run.training))
    new = TrainingSet.of(run.assumptions, old.classes, sentences, run.roles, run.lists.animate).learn(
        old.seed
    )
    assert np.array_equal(new.parameters.w, old.parameters.w) != is_told


def test_a_reading_comes_from_the_words_and_the_memory_alone(run):
    (trained,), (outcome,) = run.learners, run.outcomes

    def read(sentences):
        return Decoder.of(run.assumptions, trained.classes, trained.names, list(sentences)).whole(trained)

    bare = read(Sentence(s.words, s.words, memory=s.memory) for s in run.annotated)
    assert bare == [*outcome.rest, *outcome.several]
    named = [(s, a) for s, own in zip(run.annotated, bare, strict=True) for p in own for a in p.implicit]
    assert named and all(a.word in sentence.memory[-a.utterances_ago] for sentence, a in named)
    for found in (found for own in bare for found in own):
        unsaid = [a.role for a in found.implicit]
        assert len(set(unsaid) - {a.role for a in found.arguments}) == len(unsaid)
    assert not any(p.implicit for own in read(replace(s, memory=()) for s in run.annotated) for p in own)


def test_the_missing_score_and_its_baselines():
    def sentence(*missing):
        gold = Proposition((0,), (), missing=tuple(MissingArgument(*pair) for pair in missing))
        return Sentence(("go",), ("go",), propositions=(gold,))

    def said(predicate, role, word):
        return [Prediction(predicate, implicit=(ImplicitArgument(word, role, 1),))]

    cases = [
        (sentence(("A0", "you"), ("A1", "it")), said(0, "A0", "you"), "it"),
        (sentence(("A1", "cup")), said(0, "A1", "cup"), "cup"),
        (sentence(("A1", "cup")), said(0, "A0", "cup"), "cup"),
        (sentence(("A1", "cup")), said(1, "A1", "cup"), None),
        (sentence(), said(0, "A1", "it"), "it"),
    ]
    sentences, readings, latest = zip(*cases, strict=True)
    scores = {name: values.mean() for name, values in missing_values(sentences, [readings], [latest]).items()}
    assert scores == pytest.approx({"f1": 4 / 10, "latest_noun": 2 / 9, "latest_noun_in_true_roles": 6 / 9})


def test_label_shows_implicit_arguments_and_forgets_between_transcripts(run, lsrl):
    """On a test sentence's own dialogue, in which the child says all that came before."""
    (outcome,) = run.outcomes
    sentence, (found,) = next(
        (sentence, own[0].implicit)
        for sentence, own in zip(run.test, outcome.rest, strict=False)
        if len(sentence.words) > 4 and len(own) == len(own[0].implicit if own else ()) == 1
    )
    before, last = (
        [f"CHI:\t{' '.join(said)}\n" for said in sentence.memory],
        f"MOT:\t{' '.join(sentence.words)}\n",
    )
    dialogue = "".join([*before, last])
    run.save("run")
    assert f"= {found.word} (implicit)" in lsrl("label", "run", input=dialogue).stdout
    (labelled,) = json.loads(lsrl("label", "run", "--json", input=dialogue).stdout)["sentences"]
    assert labelled["propositions"][0]["implicit"] == [pytest.approx(asdict(found), abs=1e-3)]
    assert lsrl("label", "run", "--format", "csv", input=dialogue).stdout.splitlines()[-1].endswith(",True")
    assert run.label(dialogue).query("implicit")["argument"].tolist() == [found.word]
    assert not run.label("".join([*before, "CHI: Oh.\n" * 3, last]))["implicit"].any()

    def implicit(folder, *files):
        Path(folder).mkdir()
        for number, turns in enumerate(files):
            Path(folder, f"{number}.cha").write_text("".join(f"*{turn}" for turn in turns))
        return run.label(Path(folder)).query("implicit")["argument"].tolist()

    opening = "MOT:\toh oh oh .\n"
    assert implicit("together", [opening, *before, last]) == [found.word]
    assert implicit("apart", [opening, *before], [last]) == []


def test_every_command_takes_them(lsrl, corpus_folder, hmm_folder, trained):
    def report(*arguments):
        return json.loads(lsrl(*arguments, "--json").stdout)

    options = corpus_folder, "--hmm", hmm_folder, "--structure", "events", "--condition", "full"
    options += "--drop-arguments", 0.8, "--epochs", 2
    first = report("train", *options, "--memory", 3, "--out", "run")
    assert list(first["missing"]["f1"]) == ["mean", "sd"] and first["missing"]["f1"]["mean"] > 0
    assert report("score", "run", corpus_folder)["missing"] == first["missing"]
    assert same_weights(again := lsrl_ppl.load("run"), trained(corpus_folder, condition="full", epochs=2))
    assert again.summary()["mean"]["missing.f1"] == pytest.approx(first["missing"]["f1"]["mean"])
    assert "by the latest noun" in lsrl("train", *options, "--out", "none").stdout
    result = report("compare", "none", "run")
    gain = next(row["difference"] for row in result["differences"] if row["measure"] == "missing_f1")
    assert gain == pytest.approx(first["missing"]["f1"]["mean"])
    pair = "MOT: look at the cup .\nMOT: [A0 Mommy/NNP] [V krads/VBZ] [A1 the/DT cup/NN] .\n"
    Path("new.srl").write_text(pair * 5)
    assert any(s.propositions[0].missing for s in lsrl_ppl.learn("run", Path("new.srl")).training[-5:])
    lsrl("develop", *options, "--memory", 2, "--jobs", 1, "--out", "ages")
    assert "missing.f1" in Path("ages/results.csv").read_text()
    settings = {"structure": "events", "condition": "full", "epochs": 2, "drop_arguments": 0.8}
    grid = {"corpus": corpus_folder, "hmm": hmm_folder, **settings, "grid": {"memory": [0, 3]}}
    found = [cell.values["missing.f1"][0] for cell in lsrl_ppl.sweep(grid, "grid", jobs=1).results]
    assert found == pytest.approx([0, first["missing"]["f1"]["mean"]])


def test_subjects_and_objects_are_dropped_from_trees(tmp_path):
    options = {"structure": "events", "condition": "full", "memory": 3, "drop_arguments": 1.0, "epochs": 2}
    run = lsrl_ppl.train(treebank(tmp_path, files=3, size=80), **options)
    assert {a.role for s in run.annotated for gold in s.predicates for a in gold.missing} == {
        "subject",
        "object",
    }
    assert run.summary()["mean"]["missing.f1"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": "nouns", "drop_arguments": None}, "`memory` needs structure"),
        ({"structure": "nouns", "memory": None}, "`drop_arguments` needs structure"),
        ({"memory": 21}, "between 0 and 20"),
        ({"drop_arguments": float("nan")}, "between 0 and 1"),
        ({"drop_arguments": 1e-9}, "`drop_arguments` would have no effect: it dropped nothing"),
        ({"seed_noun_count": 0}, "`memory` would have no effect: the learner finds no noun"),
        ({"model": lsrl_ppl.Model(roles={"A0": "core", "A1": "core"})}, "`memory`.* an agent or a patient"),
    ],
)
def test_they_are_refused_where_they_cannot_act(trained, options, message):
    with pytest.raises(LsrlError, match=message):
        trained(**options)

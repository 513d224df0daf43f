"""Training, probes, development and role induction on speech that has trees and no role labels."""

import json
from pathlib import Path

import conllu
import numpy as np
import pandas as pd
import pytest
from corpus_samples import write
from parsed_samples import NAMES, chat, treebank

import lsrl_ppl
from lsrl_ppl.corpus.recordings.splits import split
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.diagnostics.own_frames import is_english, own_stimuli
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.develop import develop
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.run.annotation import Annotator
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.selection import Selection
from lsrl_ppl.jobs import processes
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.trees import grammatical_role

FULL = {"structure": "events", "condition": "full"}


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    """The verb comes last, and "ko" follows the object, which comes first in a third of the sentences."""
    return treebank(tmp_path_factory.mktemp("bank"), "SOV SOV OSV")


@pytest.fixture(scope="module")
def own_hmm(bank):
    return lsrl_ppl.hmm.fit(bank)


@pytest.fixture(scope="module")
def run(bank, own_hmm):
    return lsrl_ppl.train(bank, hmm=own_hmm, **FULL)


def readings(run):
    return [(outcome.predictions, outcome.rest) for outcome in run.outcomes]


def test_trees_that_are_read_in_several_processes_give_the_same_run(bank, own_hmm, run, monkeypatch):
    started, in_processes = [], processes.in_processes
    monkeypatch.setattr(processes, "in_processes", lambda *given: started.append(1) or in_processes(*given))
    monkeypatch.setattr("lsrl_ppl.experiments.train.MANY_TREES", 1)
    shared = lsrl_ppl.train(bank, hmm=own_hmm, jobs=2, **FULL)
    assert started and (shared.training, readings(shared)) == (run.training, readings(run))


@pytest.mark.parametrize("structure", ["nouns", "events"])
def test_the_learner_sees_no_test_tree_or_tag(structure, bank, own_hmm, tmp_path):
    for file in bank.iterdir():
        text = file.read_text()
        if file.stem == "day6":
            for old, new in (("\tobj", "\tiobj"), ("\tnsubj", "\tobj"), ("PROPN", "ADJ"), ("ADP", "NOUN")):
                text = text.replace(old, new)
        write(tmp_path, file.name, text)
    true, changed = (
        lsrl_ppl.train(folder, hmm=own_hmm, structure=structure, condition="full")
        for folder in (bank, tmp_path)
    )
    assert readings(true) == readings(changed)
    assert true.metrics["role_f1"].mean > 0.7 > 0.2 > changed.metrics["role_f1"].mean


def test_tree_role_is_a_model_piece(lsrl, bank, own_hmm, corpus, hmm):
    Path("raw.py").write_text("def tree_role(argument):\n    return argument.relation\n")
    assert (
        "tree_role" in lsrl("model", "list").stdout and "tree_role" in lsrl("model", "check", "raw.py").stdout
    )
    assert {"nsubj", "obj"} <= {*lsrl_ppl.train(bank, hmm=own_hmm, model="raw.py", epochs=1, **FULL).roles}
    with pytest.raises(LsrlError, match="`tree_role` would have no effect"):
        lsrl_ppl.train(corpus, hmm=hmm, model="raw.py")
    with pytest.raises(LsrlError, match="`tree_role` gave 3"):
        lsrl_ppl.train(bank, hmm=own_hmm, model=ModelFile("m", "def tree_role(argument): return 3"))
    Path("broken.py").write_text("def tree_role(argument):\n    return argument.function\n")
    assert "line 2" in lsrl("model", "check", "broken.py", code=1).output
    lsrl("model", "new", "new.py")
    assert "def tree_role" in Path("new.py").read_text()


@pytest.mark.parametrize(
    ("order", "marker", "share", "expected"),
    [
        ("SOV SOV OSV", "-ko", 1, ["{agent} {patient} ko {verb}.", "{agent} {patient} {verb}.",
                                   "{patient} ko {agent} {verb}.", "{noun} ve {noun} {verb}.",
                                   "{agent} {verb}."]),
        ("VOS", "ko", 0.3, ["{verb} ko {patient} {agent}.", "{verb} {patient} {agent}.",
                            "{verb} {agent} ko {patient}.", "{verb} {noun} ve {noun}.", "{verb} {agent}."]),
        ("SVO", "ko", 0, ["{agent} {verb} {patient}.", "{noun} ve {noun} {verb}.", "{agent} {verb}."]),
    ],
)  # fmt: skip
def test_frames_follow_the_corpus(order, marker, share, expected, tmp_path):
    corpus = lsrl_ppl.corpus(treebank(tmp_path, order, marker, share, files=1))
    training = Annotator(grammatical_role, False).sentences(corpus.transcripts)
    stimuli = own_stimuli(training, Roles.of(training))
    assert [text for _, text in stimuli.templates] == expected and not is_english(training, "eng")
    assert {*stimuli.nouns[:6]} == {*NAMES}
    heard = {word[:3] for sentence in training for word in sentence.words}
    assert stimuli.verbs and all(verb.endswith("la") and verb[:3] not in heard for verb in stimuli.verbs)


def test_the_probe_tells_markers_from_word_order(run, tmp_path):
    assert lsrl_ppl.probe(run)["swapped"].shares.get("subject-object", 0) > 0.9
    # In this language the order never varies, and a learner without features of context has nothing else.
    fixed = treebank(tmp_path, "OVS", "ko", 0.5)
    by_order = lsrl_ppl.probe(lsrl_ppl.train(fixed, features="words,verb-position", **FULL))
    assert by_order["unmarked"].shares.get("subject-object", 0) > 0.9
    assert (
        sum(share for roles, share in by_order["swapped"].shares.items() if roles.endswith("-subject")) > 0.9
    )


def test_own_frames_are_printed_and_the_users_replace_them(run, lsrl, caplog):
    run.save("run")
    result = lsrl("probe", "run", "--json")
    assert "swapped: {patient} ko {agent} {verb}." in caplog.text
    assert json.loads(result.stdout)["templates"] == {k: v.shares for k, v in lsrl_ppl.probe(run).items()}
    mine = lsrl_ppl.probe(
        run, templates=["transitive: nu {patient} ko {agent} {verb}"], nouns=["dana", "miko"]
    )
    assert list(mine) == ["transitive"] and mine["transitive"].shares == {"subject-object": 1}


def test_speech_that_only_counts_as_english_gets_no_english_items_or_seed_nouns(
    run, bank, own_hmm, hmm, tmp_path, caplog
):
    assert run.heard.language == "eng" and hmm.knows_english and not own_hmm.knows_english
    with pytest.raises(LsrlError, match="are English, and this speech is not"):
        lsrl_ppl.experiment(run, "reversed")
    with pytest.raises(LsrlError, match="are English, and this speech is not"):
        develop(bank, tmp_path / "ages", hmm=own_hmm, items="reversed", **FULL)
    assert not own_hmm.states().is_noun.any() and "not English, so no state" in caplog.text
    unseeded, seeded = (
        lsrl_ppl.diagnose(own_hmm, seed_nouns=seeds).summary().set_index("check").loc["nouns"]
        for seeds in (None, run.lists.seeds)
    )
    assert unseeded.sound is pd.NA and "without seed_nouns" in unseeded.finding
    assert seeded.sound is not pd.NA and own_hmm.states(seed_nouns=run.lists.seeds).is_noun.any()


def test_utterances_keeps_the_first_so_many(run, bank, own_hmm, lsrl):
    few = lsrl_ppl.train(bank, "few", hmm=own_hmm, utterances=20, **FULL)
    assert few.training == run.training[:20] and few.test == run.test
    assert lsrl_ppl.load("few").assumptions.recipe.utterances == 20
    assert "have only 750" in lsrl("train", bank, "--utterances", 751, "--out", "many", code=1).output
    with pytest.raises(LsrlError, match="utterances.* would have no effect"):
        lsrl_ppl.develop(bank, "ages", utterances=20)


def test_a_sweep_probes_every_amount_alike(bank, own_hmm, tmp_path, caplog):
    table = {"corpus": bank, "hmm": own_hmm, "utterances": [3, 600], "probe": True, **FULL}
    grid = lsrl_ppl.sweep(table, tmp_path / "grid", jobs=1)
    few, many = (result.summary("probe.swapped.subject-object").mean for _, result in grid.measured)
    assert few < 0.9 < many and caplog.text.count("Probes from the training sentences") == 1


def test_develop_goes_by_amount_without_ages(bank, tmp_path):
    grid = lsrl_ppl.develop(bank, tmp_path / "out", growing_hmm=True, points=3, jobs=1, **FULL)
    assert (grid.axes, grid.points, grid.failures) == (("utterances",), ((150,), (450,), (750,)), [])
    heard = (lsrl_ppl.load(path).inputs for path in (tmp_path / "out" / "hmms").glob("[!.]*"))
    assert sorted(map(len, heard)) == [1, 3, 5] and (tmp_path / "out" / "probe.png").exists()


def test_develop_trains_at_few_of_many_ages(tmp_path, monkeypatch):
    folder = treebank(tmp_path / "bank", files=40, size=10)
    for file in folder.iterdir():
        sentences = file.read_text().strip().split("\n\n")
        file.write_text("".join(f"# child_age = {file.stem[3:]}\n{sentence}\n\n" for sentence in sentences))
    monkeypatch.setattr("lsrl_ppl.experiments.develop.run_grid", lambda _, grid, *others: grid)
    ages = [age for (age,) in develop(folder, tmp_path / "out", test=["day40"], jobs=1).points]
    assert (len(ages), ages[0], ages[-1]) == (12, 1, 39) and np.ptp(np.diff(ages)) <= 1


SPEECH = [
    (
        "the dog doesn't bite .",
        "det|the n|dog mod|do&3S~neg|not v|bite .",
        "2|DET 5|SUBJ 5|AUX 3|NEG 0|ROOT 5|PUNCT",
    ),
    ("*CHI:\tbite cake .", "v|bite n|cake .", "0|ROOT 1|OBJ 1|PUNCT"),
    ("bite the red apple .", "v|bite det|the adj|red n|apple .", "0|ROOT 4|DET 4|MOD 1|OBJ 1|PUNCT"),
]
# BabySRL's labels of the last utterance, on the turn before it.
LABELS = """%parse:\t(S1 (S (VP (VB bite) (NP (DT the) (JJ red) (NN apple))) (. .)))
%srl:\tbite bite (V*)
%srl:\tthe - (A1*
%srl:\tred - *
%srl:\tapple - *)
%srl:\t. - *
"""


def test_induce_reads_chat_and_writes_conllu(lsrl):
    Path("talk.cha").write_text(chat(*SPEECH))
    everyone = json.loads(lsrl("induce", "talk.cha", "--out", "roles", "--json").stdout)
    parents = json.loads(lsrl("induce", "talk.cha", "--speakers", "parents", "--json").stdout)
    assert (everyone["sentences"], everyone["arguments"], parents["sentences"]) == (3, 4, 2)
    text = Path("roles/labelled/talk.conllu").read_text()
    first, _, last = conllu.parse(text)
    assert [token["form"] for token in first] == ["the", "dog", "does", "n't", "bite", "."]
    assert [token["form"] for token in last if "InducedRoles" in (token["misc"] or {})] == ["apple"]
    assert last.to_tree().token["form"] == "bite" and last.metadata["sent_id"] == "talk-3-line12"
    for source in ("talk.cha", "roles/labelled/talk.conllu"):
        assert lsrl("induce", source, "--using", "roles").stdout == text
    assert "no speaker matches" in lsrl("induce", "talk.cha", "--speakers", "Uncle", code=1).output
    assert "cannot be a transcript" in lsrl("induce", "--parallel", "talk.cha", "talk.cha", code=1).output
    Path("bare.cha").write_text("@Begin\n*MOT:\tbite the apple .\n@End\n")
    assert "bare.cha: no utterance has %mor and %gra" in lsrl("induce", "talk.cha", "bare.cha", code=1).output


def test_labels_find_their_tree_by_its_words(tmp_path):
    path = write(tmp_path, "talk.cha", chat(*SPEECH).replace("*MOT:\tbite", f"{LABELS}*MOT:\tbite"))
    (bank,) = lsrl_ppl.induce(path).languages[0].language.banks
    assert bank.frames == ((), (), ((0, ((3, "A1"),), "bite"),))


def test_roles_from_chooses_between_labels_and_trees(tmp_path):
    for number in (1, 2):
        speech = [(main.replace("dog", f"dog{'s' * number}"), *tiers) for main, *tiers in SPEECH]
        write(
            tmp_path, f"talk{number}.cha", chat(*speech, age=f"{number};01.").replace("@End", f"{LABELS}@End")
        )
    parts = split(lsrl_ppl.corpus(tmp_path), ["talk2"])
    for source, role in ((None, "A1"), ("trees", "object")):
        assumptions = Assumptions.of(Settings(roles_from=source).resolved(), ModelFile())
        assert Selection.of(parts, assumptions).training[-1].propositions[0].arguments[0].role == role


def test_induced_roles_beat_syntax_against_babysrl(data):
    record = lsrl_ppl.induce(data / "babysrl/Adam", speakers="parents").record()
    assert record["gold_arguments"] > 8000 and record["baselines"]["syntax"]["gain_interval"][0] > 0

"""The roles come from the corpus, and a model may rename, merge or drop them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.roles import CHAPTER_LABELS, CHAPTER_ROLES, Roles, label_name
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.compare import compare
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.models.files import ModelFile


def labelled(*labels):
    arguments = tuple(GoldArgument(label, (0,)) for label in labels)
    return [Sentence(("it", "fell"), ("it", "fell"), "", (), (Proposition((1,), arguments),))]


def type_out(corpus, folder, names):
    """The one-verb sentences as .srl files, with these names for their labels."""
    folder.mkdir()
    for transcript in corpus.transcripts:
        lines = []
        for sentence in (s for s in transcript.sentences if s.is_simple):
            words, gold = list(sentence.tokens), sentence.propositions[0]
            spans = [(names[a.role], a.tokens) for a in gold.arguments if a.role in names]
            for name, tokens in [*spans, ("V", gold.predicate[:1])]:
                words[tokens[0]] = f"[{name} {words[tokens[0]]}"
                words[tokens[-1]] += "]"
            lines.append(" ".join(words))
        (folder / f"{transcript.name}.srl").write_text("\n".join(lines))
    return folder, corpus.transcripts[-1].name


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        *[("arg0", "A0"), ("ARGM-GOL", "AM-GOL"), ("Agent", "agent"), ("argument", "argument")],
        *[("aim", "aim"), ("AO", None), ("A1the", None), ("AM-PLACE", None), ("ARGV-R", None), ("=1", None)],
    ],
)
def test_labels_are_named_and_slips_are_not(typed, name):
    assert label_name(typed) == name


def test_the_inventory():
    assert Roles.of(labelled("A0", "A1")) == CHAPTER_ROLES
    extra = labelled("A0", "A1", "A1", "A1", "AM-GOL", "goal", "goal")
    assert Roles.of(extra).names == (*CHAPTER_LABELS, "goal", "AM-GOL")
    assert Roles.of(extra, babysrl=True).names == (*CHAPTER_LABELS, "goal")
    assert "AM-GOL" in Roles.of(extra, mapping={"AM-GOL": "AM-GOL"}, babysrl=True).names
    own = Roles.of(labelled("agent", "patient", "patient"), labelled("place"))
    assert (own.names, own.agent_and_patient, own.number("A0")) == (("patient", "agent"), [1, 0], 1)
    # A label that only the test has is never predicted, and still counts against recall.
    assert own.relabel(labelled("place")[0]).propositions[0].arguments[0].role == "place"


def test_a_mapping_renames_merges_and_drops():
    roles = Roles.of(labelled("A0"), mapping={"ARG0": "doer", "AM-NEG": None, "am-*": "modifier"})
    assert roles.names == ("doer", "A1", "A2", "A3", "A4", "modifier")
    assert (roles.agent, "modifier" in roles.core, roles.number("AM-LOC")) == ("doer", False, 5)
    (sentence,) = map(roles.relabel, labelled("A0", "AM-NEG", "AM-TMP"))
    assert [argument.role for argument in sentence.propositions[0].arguments] == ["doer", "modifier"]
    assert Roles.of(labelled("A0"), mapping=lambda label: label[:2]).names[-2:] == ("A4", "AM")
    for mapping, cause in (
        ({"agnet": "A0"}, "label 'agnet'"),
        ({"A0": 3}, "one word"),
        ({"*": None}, "no role is left"),
    ):
        with pytest.raises(LsrlError, match=cause):
            Roles.of(labelled("A0"), mapping=mapping)


def test_renaming_changes_no_score_and_is_saved(small_corpus, hmm, tmp_path):
    model = ModelFile("names.py", 'roles = {"A0": "agent", "A1": "patient"}')
    stock = train(small_corpus, tmp_path / "stock", hmm=hmm, condition="full", runs=2)
    train(small_corpus, tmp_path / "renamed", hmm=hmm, condition="full", runs=2, model=model)
    renamed = load_run(tmp_path / "renamed")
    assert renamed.roles.names[:3] == ("agent", "patient", "A2")
    assert np.array_equal(renamed.scores, stock.scores) and stock.metrics["a0_f1"].mean > 0.5
    assert {row.difference for row in compare([tmp_path / "stock", tmp_path / "renamed"]).differences} == {0}
    merged = replace(model, source='roles = {"A[1-4]": "other"}')
    train(small_corpus, tmp_path / "merged", hmm=hmm, condition="full", runs=2, model=merged)
    with pytest.raises(LsrlError, match="different roles"):
        compare([tmp_path / "stock", tmp_path / "merged"])


def test_own_labels_train_label_probe_and_diagnose(small_corpus, hmm_folder, lsrl, tmp_path):
    folder, test = type_out(small_corpus, tmp_path / "own", {"A0": "Agent", "A1": "patient", "A2": "goal"})
    options = "--hmm", hmm_folder, "--test", test, "--learner", "marginal", "--condition", "full"
    report = json.loads(
        lsrl("train", folder, *options, "--model", "agent-first", "--out", "run", "--json").stdout
    )
    assert (
        sorted(report["roles"]) == ["agent", "goal", "patient"] and report["metrics"]["a0_f1"]["mean"] > 0.7
    )
    assert "agent = Mommy" in lsrl("label", "run", input="Mommy chased the dog.").stdout
    assert json.loads(lsrl("probe", "run", "--json").stdout)["templates"]["transitive"]["agent-patient"] > 0.8
    assert "is the agent? Yes" in lsrl("diagnose", "run", "--chains", 2, "--draws", 400, "--out", "d").stdout


def test_roles_with_no_known_agent_get_no_figures_about_one(small_corpus, hmm_folder, lsrl, tmp_path):
    folder, test = type_out(small_corpus, tmp_path / "own", {"A0": "wer", "A1": "wen"})
    options = "--hmm", hmm_folder, "--test", test, "--condition", "full", "--runs", 2
    report = json.loads(lsrl("train", folder, *options, "--out", "run", "--json").stdout)
    assert list(report["metrics"]) == ["predicate", "argument_f1", "role_f1"]
    assert "agent" not in lsrl("diagnose", "run", "--draws", 20, "--svi-steps", 10, "--out", "d").stdout
    assert (
        "needs an agent and a patient"
        in lsrl("train", folder, *options, "--model", "agent-first", "--out", "r", code=1).stderr
    )


def test_a_bracket_without_its_label_is_still_a_bad_line(tmp_path):
    lines = [
        "[A0 You] [V saw] [A1 it] .",
        "[A0 She] [V saw] [the dog] .",
        *["[A0 I] [V ran] [goal home] ."] * 2,
    ]
    Path(tmp_path / "a.srl").write_text("\n".join(lines))
    corpus = read_corpus(tmp_path / "a.srl")
    assert corpus.skipped == {"label with the unknown role THE": 1} and len(corpus.sentences) == 3


def test_a_rare_near_miss_of_a_common_label_is_refused_unless_named():
    common = labelled("agent", "goal") * 10
    for typo, meant in (("agnet", "agent"), ("gaol", "goal")):
        with pytest.raises(LsrlError, match=f"'{typo}' occurs once.*'{meant}'.*roles = "):
            Roles.of(common + labelled(typo))
    assert "agnet" in Roles.of(common + labelled("agnet"), mapping={"agnet": "agnet"}).names
    assert {"agnet", "place"} <= {*Roles.of(common + labelled("agnet") * 3 + labelled("place"))}
    assert "AM-PRD" in Roles.of(labelled("AM-PRP") * 10 + labelled("AM-PRD")).names

"""`--speakers` and `--language`, from each command to what it saves."""

import csv
import json
from pathlib import Path

import pytest
from corpus_samples import SAMPLES, SPEECH

import lsrl_ppl
from lsrl_ppl.corpus.generate import write_generated
from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.errors import LsrlError


def labelled(lsrl, *arguments, **settings):
    sentences = json.loads(lsrl("label", *arguments, "--json", **settings).stdout)["sentences"]
    return [(sentence["line"], " ".join(sentence["tokens"])) for sentence in sentences]


@pytest.fixture(scope="module")
def nanny(small_corpus, tmp_path_factory):
    """The generated corpus, as a caretaker's speech in French."""
    folder = tmp_path_factory.mktemp("nanny")
    write_generated(small_corpus, folder)
    for file in folder.iterdir():
        text = "".join(line for line in file.read_text().splitlines(True) if "'" not in line)
        file.write_text(text.replace("Mother", "Caretaker").replace("Corpus=", 'Lang="fra" Corpus='))
    return folder


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "a.txt"])
def test_label_reads_what_corpus_reads(lsrl, run_folder, name):
    for file in (name, "saved.txt"):
        Path(file).write_text(SAMPLES[name], encoding="utf-8")
    expected = list(enumerate(SPEECH, 1))
    assert labelled(lsrl, run_folder, name) == labelled(lsrl, run_folder, "saved.txt") == expected
    assert labelled(lsrl, run_folder, input=SAMPLES[name].encode("utf-8-sig")) == expected


def test_label_chooses_speakers(lsrl, run_folder):
    dialogue = "MOT: You see it.\nCHI: Me want it.\nMOT: you xxx it\nGRA: We like it.\n"
    assert labelled(lsrl, run_folder, input=dialogue) == [(1, "You see it .")]
    assert labelled(lsrl, run_folder, "--speakers", "gra", input=dialogue) == [(4, "We like it .")]
    assert labelled(lsrl, run_folder, "--speakers", "CHI", input=SAMPLES["a.cha"]) == [(1, "i want a ball .")]
    assert "--speakers 'Grandparent'" in lsrl("label", run_folder, input="GRA: we like it", code=1).stderr
    assert (
        "matches --speakers 'nan'"
        in lsrl("label", run_folder, "--speakers=nan", input=dialogue, code=1).stderr
    )
    assert set(lsrl_ppl.load(run_folder).label(dialogue, speakers="chi").line) == {2}


def test_bare_sentences_are_labelled_however_short_or_disfluent(lsrl, run_folder):
    typed = "Go!\nyou xxx it\nLook: a ball\n"
    assert labelled(lsrl, run_folder, input=typed) == [
        (1, "Go !"),
        (2, "you xxx it ."),
        (3, "Look : a ball ."),
    ]


def test_a_run_and_its_hmm_keep_whom_they_heard_and_their_language(lsrl, nanny):
    Path("seeds.txt").write_text("l'ours\nball\ndog\nyou\n")
    assert "Caretaker (MOT)" in lsrl("hmm", "fit", nanny, "--out", "hmm", code=1).stderr
    lsrl("hmm", "fit", nanny, "--speakers", "caretaker", "--passes", 5, "--out", "hmm")
    lsrl("hmm", "score", "hmm", nanny, "--speakers", "caretaker")
    lsrl("train", nanny, "--hmm", "hmm", "--speakers", "adults", "--seed-nouns", "seeds.txt", "--out", "run")
    run = lsrl_ppl.load("run")
    assert (lsrl_ppl.load("hmm").heard, run.heard) == (
        Heard(("caretaker",), "fra"),
        Heard(("adults",), "fra"),
    )
    assert "ours" in run.lists.seeds
    assert labelled(lsrl, "run", input="you see l'ours") == [(1, "you see l' ours .")]
    assert "knows only 'fra'" in lsrl("label", "run", "--language", "en", input="you see it", code=1).stderr
    assert "ours" in run.explain("you see l'ours").tokens
    assert "l' dog" in lsrl_ppl.probe(run, templates=["x: l'{noun} {verb}s"], nouns=["dog"])["x"].example


def test_a_corpus_that_is_already_read_keeps_its_speakers(nanny, hmm):
    corpus = lsrl_ppl.corpus(nanny, speakers="adults")
    with pytest.raises(LsrlError, match="`speakers` applies to paths"):
        lsrl_ppl.train(corpus, hmm=hmm, speakers="all")


def test_a_sweep_varies_the_speakers_and_one_may_be_in_the_text_alone(corpus_folder, nanny, tmp_path):
    grid = {"corpus": corpus_folder, "text": [corpus_folder, nanny], "hmm_passes": 3}
    choices = ["mother", "mother, caretaker"]
    for file in nanny.iterdir():
        spoken = [line for line in file.read_text().splitlines() if "<u " not in line]
        spoken.insert(-1, '<u who="MOT"><w>tu</w><w>vois</w><w>le</w><w>chat</w></u>')
        (tmp_path / "text").mkdir(exist_ok=True)
        (tmp_path / "text" / f"n{file.name}").write_text("\n".join(spoken))
    grid["text"][1] = tmp_path / "text"
    swept = lsrl_ppl.sweep(grid | {"speakers": choices}, tmp_path / "out", jobs=1)
    assert (swept.repeated, swept.failures, len(list((tmp_path / "out" / "hmms").iterdir()))) == (0, [], 2)
    with (tmp_path / "out" / "results.csv").open() as file:
        assert {row["speakers"] for row in csv.DictReader(file)} == set(choices)
    with pytest.raises(LsrlError, match="`speakers` is given twice"):
        lsrl_ppl.sweep(grid | {"speakers": choices}, tmp_path / "other", speakers="all")


def test_induce_chooses_speakers(lsrl):
    def tree(who, verb):
        rows = f"1 we we PRON _ _ 2 nsubj _ _\n2 {verb} {verb} VERB _ _ 0 root _ _\n\n".replace(" ", "\t")
        return f"# speaker = {who}\n" * bool(who) + rows

    Path("a.conllu").write_text(tree("CHI", "go") + tree("MOT", "eat") + tree("MOT", "sit"))
    Path("b.conllu").write_text(tree("", "go"))
    for options, count in (((), 3), (("--speakers", "mother"), 2), (("--speakers", "CHI"), 1)):
        result = lsrl("induce", "a.conllu", "--method", "syntax", *options, "--json")
        assert json.loads(result.stdout)["verbs"] == count
    lsrl("induce", "a.conllu", "--method", "syntax", "--speakers", "MOT", "--out", "roles")
    assert json.loads(Path("roles/settings.json").read_text())["speakers"] == ["mot"]
    assert "Mother (MOT): 2" in lsrl("induce", "a.conllu", "--speakers", "aunt", code=1).stderr
    assert "no speaker is named" in lsrl("induce", "b.conllu", "--speakers", "all", code=1).stderr

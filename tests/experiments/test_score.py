"""Scoring saved runs on other corpora, runs with no labels, and input in another language."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from corpus_samples import CHAT, treebank, write, write_treebanks
from pandas.testing import assert_frame_equal

import lsrl_ppl as door
from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.packed import Parses
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.report import report_of

DAYS = ["day1", "day2", "day3"]
QUICK = {"condition": "gold", "runs": 2}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return write_treebanks(tmp_path_factory.mktemp("speech") / "ana", DAYS)


@pytest.fixture(scope="module")
def trained(home):
    return door.train(home, home.parent / "run", structure="events", **QUICK)


@pytest.fixture
def others(tmp_path):
    return [write_treebanks(tmp_path / name, DAYS[:2], seed) for seed, name in enumerate(("bo", "cy"), 1)]


def relabelled(corpus, names):
    def changed(p):
        return replace(p, arguments=tuple(replace(a, role=names(a.role)) for a in p.arguments))

    def own(t):
        return tuple(replace(s, propositions=tuple(map(changed, s.propositions))) for s in t.sentences)

    return Corpus(tuple(replace(t, sentences=own(t)) for t in corpus.transcripts))


def test_its_own_corpus_gives_a_saved_run_its_own_figures(lsrl, trained, home, marginal_folder, corpus):
    printed = json.loads(lsrl("score", home.parent / "run", home, "--json").stdout)
    assert printed == json.loads(json.dumps(report_of(trained))) | {"left_out": []}
    assert printed["children"]["ana"]["whole"] == printed["whole"]
    assert printed["whole"]["role_f1"]["mean"] > 0.5
    saved = json.loads((marginal_folder / "run.json").read_text())["report"]
    assert json.loads(json.dumps(door.score(marginal_folder, corpus).record())) == saved | {"left_out": []}


def test_its_own_split_is_kept_even_if_chosen_or_cut_from_one_file(tmp_path, home):
    single = write(tmp_path, "all.conllu", treebank(7, 100))
    for corpus, test, files in ((home, ["day1"], ("day1",)), (single, [], ("all (last tenth)",))):
        run = door.train(corpus, test=test, **QUICK)
        scores = door.score(run, corpus)
        assert scores.record()["test_files"] == files
        assert_frame_equal(scores.summary(), run.summary())
        assert run.metrics["role_f1"].mean > 0


def test_each_child_has_the_scores_that_it_has_alone(lsrl, trained, home, others):
    write(others[1], "day1.conllu", treebank(9).replace("\tobj\t", "\tiobj\t"))
    both = door.score(trained, others)
    assert both.record()["test_files"] == ("bo/day1", "bo/day2", "cy/day1", "cy/day2")
    for folder in others:
        assert_frame_equal(both.by_child().loc[folder.name], door.score(trained, folder).summary())
    # The run never met an indirect object.
    assert both.by_role().loc["indirect"].tolist() == [0, 40]
    f1 = both.by_child().xs("whole.role_f1", level="measure")["mean"]
    assert f1["cy"] < f1["bo"]
    assert "cy (80)" in lsrl("score", home.parent / "run", *others).stdout
    assert len(repr(both)) < 100 and "<table" in both._repr_html_()


def test_what_was_heard_is_left_out_or_refused_under_any_name(trained, home, others):
    write(others[0], "copy.conllu", "# exported again\n" + (home / "day1.conllu").read_text())
    scores = door.score(trained, others[0])
    assert (scores.left_out, scores.record()["test_files"]) == (("copy",), ("day1", "day2"))
    with pytest.raises(LsrlError, match="was trained on copy"):
        door.score(trained, others[0], test=["copy"])
    with pytest.raises(LsrlError, match="none is left to score"):
        door.score(trained, others[0] / "copy.conllu")
    assert door.score(trained, others[0], allow_test_text=True).record()["test_sentences"] == 120


def test_what_only_the_hmm_heard_is_left_out_too(home, others):
    hmm = door.hmm.fit([home, others[0]], passes=2)
    run = door.train(home, hmm=hmm, **QUICK)
    assert door.score(run, others[0]).left_out == ("day1",)
    shutil.copy(others[0] / "day1.conllu", others[1] / "xx-test.conllu")
    with pytest.raises(LsrlError, match="HMM was fitted to text that includes the test transcripts xx-test"):
        door.score(run, others[1])


def test_a_corpus_that_cannot_be_scored_is_refused_by_name(
    tmp_path, trained, run_folder, corpus_folder, home
):
    for folder, options, message in (
        ("spanish", {"language": "spa"}, "spanish.*is in the language 'spa'"),
        ("unnamed", {"prefix": "z"}, "unnamed seems to be in a language"),
    ):
        with pytest.raises(LsrlError, match=message):
            door.score(trained, write_treebanks(tmp_path / folder, DAYS, 5, **options))
    with pytest.raises(LsrlError, match="corpus has no trees"):
        door.score(trained, corpus_folder)
    with pytest.raises(LsrlError, match="ana has no labels"):
        door.score(run_folder, home)
    with pytest.raises(LsrlError, match="share nothing with the run's roles"):
        door.score(run_folder, relabelled(generate(200, 8), lambda role: f"my-{role.lower()}"))


def test_roles_go_through_the_runs_own_code_if_it_is_trusted(tmp_path, home, others):
    model = write(tmp_path, "own.py", "roles = {'obl*': 'object'}\n")
    door.train(home, tmp_path / "run", model=model, **QUICK)
    with pytest.raises(LsrlError, match=r"needs the code.*\(for roles\)"):
        door.score(tmp_path / "run", others)
    scores = door.score(tmp_path / "run", others, trust_model=True)
    assert scores.by_role().gold.to_dict() == {"object": 320, "subject": 160}


def test_a_run_of_format_1_is_scored_on_whole_sentences_too():
    scores = door.score(Path(__file__).parents[1] / "format1", generate(300, 8)).record()
    assert scores["test_files"] == ("generated09", "generated10")
    assert scores["whole"]["role_f1"]["mean"] > 0 and list(scores["children"]) == ["generated"]


def test_animacy_learns_from_speech_with_no_annotation(lsrl, small_corpus, hmm):
    bare = [replace(t, sentences=(), parses=Parses()) for t in small_corpus.transcripts]
    tested = door.train(Corpus((*bare[:8], *small_corpus.transcripts[8:])), hmm=hmm, condition="animacy")
    assert len(tested.training) == sum(len(t.text) for t in bare[:8])
    assert tested.metrics["a0_f1"].mean > 0.3

    Path("speech.txt").write_text("\n".join(" ".join(words) for t in bare[:8] for words in t.text))
    hmm.save("hmm")
    options = ("speech.txt", "--hmm", "hmm", "--out", "run")
    assert "no role labels or trees" in lsrl("train", *options, code=1).stderr
    assert "No scores" in lsrl("train", *options, "--condition", "animacy").stdout
    run = door.load("run")
    assert run.summary().empty and "no scores" in repr(run) and "no scores" in run._repr_html_()
    assert_frame_equal(run.weights(), tested.weights())
    assert len(run.label("You see the dog.")) and len(door.probe(run).summary())
    assert door.score(run, Corpus(small_corpus.transcripts[8:])).tested.metrics == tested.metrics
    assert "no scores" in lsrl("diagnose", "run", "--out", "report", code=1).stderr


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("¿Dónde está el perro grande?", True),
        ("Adam krads Mommy.", False),
        ("The gorp daxed the blick.", False),
    ],
)
def test_label_notes_words_of_another_language(run_folder, caplog, text, noted):
    run = door.load(run_folder)
    run.label([text] * 3)
    run.explain(text)
    assert caplog.text.count("a language that the run does not know") == 2 * noted


def test_label_refuses_a_stated_language_only_if_the_runs_is_known(tmp_path, run_folder, caplog):
    spanish = write(tmp_path, "a.cha", CHAT.replace("@Begin", "@Begin\n@Languages:\tspa"))
    with pytest.raises(LsrlError, match=r"a\.cha is in the language 'spa', and the run knows only 'eng'"):
        door.label(run_folder, spanish)
    unnamed = door.train(write_treebanks(tmp_path / "z", DAYS, prefix="z"), **QUICK)
    unnamed.label("zthe zbab zkrabs za zball", language="heb")
    assert "does not know" not in caplog.text
    unnamed.label("You see the ball.")
    assert "does not know" in caplog.text


def test_a_run_on_two_languages_knows_both(tmp_path, home):
    spanish = write_treebanks(tmp_path / "spanish", DAYS[:2], 3, prefix="z", language="spa")
    door.train([home, spanish], tmp_path / "run", **QUICK)
    assert len(door.label(tmp_path / "run", spanish / "day2.conllu"))
    with pytest.raises(LsrlError, match="knows only 'eng, spa'"):
        door.label(tmp_path / "run", "Tu vois le chien.", language="fra")

"""Labelling new sentences, and the novel-verb tests."""

import csv
import io
import json
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import pytest

from lsrl_ppl.corpus.spelling.tokens import tokenise
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.label import label
from lsrl_ppl.experiments.probe import probe, read_templates
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.models.events.conditions import CONDITIONS
from lsrl_ppl.report.labels import label_text, write_conll


def said(run, text):
    return [
        [
            (one.tokens[found.predicate], *(f"{a.role} {one.tokens[a.token]}" for a in found.arguments))
            for found in one.propositions
        ]
        for one in label(run, text)
    ]


@pytest.mark.parametrize("folder", ["run_folder", "marginal_folder"])
def test_novel_verbs_and_verbless_input(folder, request):
    assert said(
        request.getfixturevalue(folder),
        "Adam krads the ball.\n\nThe big ball. Oh!\n...",
    ) == [
        [("krads", "A0 Adam", "A1 ball")],
        [],
        [],
    ]


def test_each_verb_gets_its_own_arguments(marginal_folder):
    ((wanting, eating),) = said(marginal_folder, "You want to eat the cookie")
    assert wanting[:2] == ("want", "A0 You") and eating == ("eat", "A0 You", "A1 cookie")


def test_a_sentence_is_read_the_same_wherever_it_stands(run_folder, corpus):
    lines = [" ".join(sentence.tokens) for sentence in corpus.sentences[:60]] + ["zib zab zob", "oh"]
    together, apart = (list(label(run_folder, lines, batch_size=size)) for size in (10**6, 1))
    assert together == apart


def test_forty_content_words_and_the_limits(marginal_folder, small_corpus, hmm):
    (long,) = label(marginal_folder, "you take the ball and " * 14)
    assert len(long.propositions) == 14
    with pytest.raises(LsrlError, match="line 2: a sentence can have at most 100 content words"):
        list(label(marginal_folder, ["you see it", "ball " * 101]))
    with pytest.raises(LsrlError, match="line 1: a sentence of 100,001 words"):
        list(label(marginal_folder, "the " * 100_000))
    with pytest.raises(LsrlError, match="at most 24 content words, because this run has standing"):
        list(label(train(small_corpus, hmm=hmm, model="agent-first"), "ball " * 25))


def test_input_is_streamed(run_folder):
    assert len(list(islice(label(run_folder, cycle(["you see it"])), 5000))) == 5000


def test_each_format(lsrl, marginal_folder):
    def output(*options):
        return lsrl("label", marginal_folder, *options, input="you see it\nthe ball\n").stdout

    assert output().splitlines()[1].startswith("  see [")
    first, second = map(json.loads, output("--format", "jsonl").splitlines())
    assert json.loads(output("--json")) == {"sentences": [first, second]}
    assert [(a["token"], a["role"]) for a in first["propositions"][0]["arguments"]] == [(0, "A0"), (2, "A1")]
    assert 0.9 < first["propositions"][0]["probability"] <= 1 and second["propositions"] == []
    rows = list(csv.DictReader(io.StringIO(output("--format", "csv"))))
    assert [(row["predicate"], row["argument"], row["role"]) for row in rows] == [
        ("see", "you", "A0"),
        ("see", "it", "A1"),
        ("", "", ""),
    ]
    assert output("--format", "conll") == "-\t(A0*)\nsee\t(V*)\n-\t(A1*)\n-\t*\n\n-\n-\n-\n\n"


def test_conll_columns_are_in_the_order_of_their_predicates(marginal_folder):
    (sentence,) = label(marginal_folder, ["you see it"])
    (see,) = sentence.propositions
    out = io.StringIO()
    write_conll([replace(sentence, propositions=(replace(see, predicate=3), see))], out)
    assert out.getvalue() == "-\t(A0*)\t(A0*)\nsee\t(V*)\t*\n-\t(A1*)\t(A1*)\n.\t*\t(V*)\n\n"


def test_transcripts_are_labelled_as_speech_and_no_input_is_an_error(lsrl, run_folder):
    Path("a.cha").write_text(
        "@Begin\n@Participants:\tMOT Mother, CHI Target_Child\n"
        "*CHI:\tme want it .\n*MOT:\tyou see it .\n@End\n"
    )
    assert lsrl("label", run_folder, "a.cha").stdout == lsrl("label", run_folder, input="you see it").stdout
    assert "standard input has no sentences" in lsrl("label", run_folder, input="\n", code=1).stderr
    assert "missing.txt: No such file" in lsrl("label", run_folder, "missing.txt", code=1).stderr


@pytest.mark.parametrize(
    "bad", [b"caf\xe9", b"the " * 5000, b"ball " * 101], ids=["bytes", "long", "content"]
)
def test_every_line_before_a_bad_one_is_labelled(lsrl, run_folder, bad):
    failed = lsrl("label", run_folder, "--json", input=b"you see it\n" * 3 + bad + b"\nyou go\n", code=1)
    assert [one["line"] for one in json.loads(failed.stdout)["sentences"]] == [1, 2, 3]
    assert "line 4" in failed.stderr


def test_a_formula_stays_text_in_csv(lsrl, run_folder):
    rows = list(
        csv.reader(
            io.StringIO(lsrl("label", run_folder, "--format", "csv", input="=1+1 eats @cookie\n").stdout)
        )
    )
    assert rows[1][2] == "'=1+1 eats @cookie ." and not any(
        cell.startswith(("=", "@")) for row in rows for cell in row
    )


def test_files_as_people_save_them(lsrl, run_folder):
    Path("clean.txt").write_text("you don't see the café\n", encoding="utf-8")
    Path("messy.txt").write_bytes("\ufeff  you don’t  see the cafe\u0301 \r\n\r\n".encode())
    Path("old.txt").write_bytes("you see it\nyou don't see the café\n".encode("cp1252"))
    clean = lsrl("label", run_folder, "clean.txt").stdout
    assert lsrl("label", run_folder, "messy.txt").stdout == clean
    assert lsrl("label", run_folder, "old.txt", "--encoding", "cp1252").stdout.endswith(clean)
    failed = lsrl("label", run_folder, "old.txt", "--out", "labels.txt", code=1)
    assert (
        "old.txt, line 2" in failed.stderr
        and "--encoding" in failed.stderr
        and not Path("labels.txt").exists()
    )


def test_noun_patterns_cannot_tell_a_conjoined_subject_and_verb_position_can(corpus, hmm):
    pattern, position = (
        probe(train(corpus, hmm=hmm, settings=Settings("original", "marginal", features)))
        for features in ("noun-pattern", "noun-pattern,verb-position")
    )
    assert (
        pattern["transitive"].shares
        == pattern["conjoined"].shares
        == position["transitive"].shares
        == {"A0-A1": 1}
    )
    assert position["conjoined"].shares.get("A0-A1", 0) < 0.5


def test_probe_takes_templates_and_writes_a_plot(lsrl, run_folder):
    Path("mine.txt").write_text(
        "\ufeff# mine\r\nNegated : { Noun } didn’t {VERB} {it}\r\n\r\n", encoding="utf-8"
    )
    result = json.loads(
        lsrl("probe", run_folder, "--templates", "mine.txt", "--out", "probe", "--json").stdout
    )
    assert list(result["templates"]) == [
        "transitive",
        "conjoined",
        "one-noun",
        "ditransitive",
        "object-question",
        "negated",
    ]
    assert all(sum(shares.values()) == pytest.approx(1) for shares in result["templates"].values())
    assert result["templates"]["negated"]["A0-A1"] > 0.8
    assert Path("probe/probe.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "line", ["{noun} {verb}s", "x: {noun} sleeps", "x: {noun {verb}s {noun}", "transitive: {noun} {verb}s"]
)
def test_a_bad_template_is_named_by_line(tmp_path, line):
    (tmp_path / "t.txt").write_text(f"\n{line}\n")
    with pytest.raises(LsrlError, match="t.txt, line 2"):
        read_templates(tmp_path / "t.txt")


@pytest.mark.parametrize(
    ("options", "saves_work"),
    [
        ({}, True),
        ({"learner": "purely-latent"}, False),
        ({"structure": "events"}, True),
        ({"structure": "events", "learner": "latent-classifier"}, True),
        ({"structure": "events", "learner": "purely-latent"}, False),
        ({"structure": "events", "model": "agent-first"}, False),
    ],
)
def test_labelling_leaves_out_only_work_that_cannot_matter(options, saves_work, small_corpus, corpus, hmm):
    run = train(small_corpus, hmm=hmm, epochs=2, **options)
    trained, lines = run.learners[0], [" ".join(own.tokens) for own in corpus.sentences[:300]] + ["oh"]
    made = run.assumptions, trained.classes, trained.names, list(map(tokenise, lines))
    plain, lean = Decoder.of(*made), Decoder.of(*made, only=trained)
    assert (lean.design.role.numel() < plain.design.role.numel()) == saves_work
    expected = plain.whole(trained)
    assert any(expected) and [one.propositions for one in label(run, lines)] == expected
    assert next(label(run, "oh")).propositions == expected[-1]


def test_the_stock_standing_constraints_on_events_only_penalise(small_corpus, hmm):
    """Labelling relies on it, to pass over the candidates whose own scores are too low."""
    run = train(small_corpus, hmm=hmm, structure="events", epochs=1)
    trained, every = run.learners[0], tuple(own for each in CONDITIONS.values() for own in each.standing)
    decoder = Decoder.of(run.assumptions, trained.classes, trained.names, small_corpus.sentences)
    standing = decoder.constrain(replace(run.assumptions.program, standing=every)).standing
    assert standing.by_count.max() <= 0 and standing.roles.max() <= 1


def test_the_suffix_of_the_output_gives_the_format_unless_one_is_named(run_folder, tmp_path):
    label_text(run_folder, "Adam krads Mommy.", tmp_path / "a.CSV")
    label_text(run_folder, "Adam krads Mommy.", tmp_path / "b.csv", format="text")
    label_text(run_folder, "Adam krads Mommy.", tmp_path / "c.txt", format="csv")
    assert (tmp_path / "a.CSV").read_bytes() == (tmp_path / "c.txt").read_bytes()
    assert (tmp_path / "b.csv").read_text().startswith("Adam krads Mommy .")


def test_a_sentence_in_place_of_a_file_is_told_to_be_piped(lsrl, run_folder):
    assert "pipe it in" in lsrl("label", run_folder, "Adam krads Mommy.", code=2).output

import csv
import hashlib
import json
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import lsrl_ppl as door
from lsrl_ppl.cli.main import lsrl
from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.experiments.induction.induce import Parallel, induce, label
from lsrl_ppl.report.induction import save

FORMAT_1 = Path(__file__).parents[1] / "format1_roles"


def run(*arguments, status=0):
    result = CliRunner().invoke(lsrl, ["induce", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return generate_parallel().write(tmp_path_factory.mktemp("generated"))


def roles_of(roles, verb):
    return {frozenset(map(str, keys)) for keys in roles.by_verb.roles[verb]}


LINKING = {frozenset(keys) for keys in (["subject"], ["object", "oblique:on"], ["xcomp", "oblique:for"])}


@pytest.mark.parametrize("method", ["factored", "coupled"])
@pytest.mark.parametrize("seed", range(3))
def test_the_penalty_recovers_the_linking_that_one_language_misses(tmp_path, method, seed):
    first, second, links = generate_parallel(seed=seed).write(tmp_path)
    assert roles_of(induce(first, method=method).languages[0], "blame") != LINKING
    both = induce(parallel=Parallel(first, second, links), method=method)
    assert roles_of(both.languages[0], "blame") == LINKING
    assert both.record()["f1"] == both.record()["second"]["f1"] == 1
    assert both.record()["baselines"]["monolingual"]["f1"] < 0.85
    assert {link.leader for link in both.mapping if link.first_verb == "blame"} == {"second"}


def test_the_penalty_works_with_the_languages_swapped_and_follows_its_weight(tmp_path, texts):
    first, second, links = texts
    (tmp_path / "swapped").write_text(re.sub(r"(\d+)-(\d+)", r"\2-\1", links.read_text()))
    swapped = induce(parallel=Parallel(second, first, tmp_path / "swapped"))
    assert roles_of(swapped.languages[1], "blame") == LINKING
    (tmp_path / "weak.py").write_text("agreement_weight = 1e-6")
    weak = induce(parallel=Parallel(*texts), model=tmp_path / "weak.py")
    assert roles_of(weak.languages[0], "blame") != LINKING


def test_two_languages_are_saved_with_their_mapping(tmp_path, texts):
    first, second, links = texts
    out = tmp_path / "both"
    summary = json.loads(
        run(first, "--parallel", first, second, "--alignments", links, "--out", out, "--json")
    )
    assert (summary["sentences"], summary["verb_pairs"], summary["f1"]) == (300, 2, 1)
    mapping = list(csv.DictReader((out / "mapping.csv").read_text().splitlines()))
    assert len(mapping) == 5
    assert all(row["aligned"] == row["total"] for row in mapping)
    assert (
        run(second, "--using", out, "--language", "second")
        == (out / "second/labelled/second.conllu").read_text()
    )
    assert "another language" in run(second, "--using", out, status=1)


def test_a_saved_model_records_its_origin_and_labels_as_it_was_fitted(tmp_path, texts):
    out = tmp_path / "roles"
    printed = run(texts[0], "--out", out, "--seed", 3)
    assert "keys, no learning" in printed
    settings = json.loads((out / "settings.json").read_text())
    assert (settings["method"], settings["keys"], settings["seed"]) == ("coupled", "normalised", 3)
    assert settings["inputs"][0]["sha256"] == hashlib.sha256(texts[0].read_bytes()).hexdigest()
    assert run(texts[0], "--using", out) == (out / "labelled/first.conllu").read_text()
    assert "--overwrite" in run(texts[0], "--out", out, status=1)
    (out / "roles.json").write_text("{}")
    assert "damaged" in run(texts[0], "--using", out, status=1)


def test_a_new_verb_takes_the_linking_of_the_known_ones(tmp_path, texts):
    save(induce(parallel=Parallel(*texts)), tmp_path / "roles")
    (tmp_path / "new.conllu").write_text(texts[0].read_text().replace("blame", "fault"))
    assert label(tmp_path / "new.conllu", tmp_path / "roles").record()["f1"] == 1


def test_saved_code_runs_only_when_trusted_and_needed(tmp_path, texts):
    for name, piece in (
        ("keys", "argument_key = lambda argument: argument.side"),
        ("prior", "repeat_prior = lambda: 0.1"),
    ):
        (tmp_path / f"{name}.py").write_text(f"open(__file__ + '.ran', 'w').close()\n{piece}\n")
        run(texts[0], "--model", tmp_path / f"{name}.py", "--out", tmp_path / name)
        (tmp_path / f"{name}.py.ran").unlink()
    run(texts[0], "--using", tmp_path / "prior")
    assert "--trust-model" in run(texts[0], "--using", tmp_path / "keys", status=1)
    assert not list(tmp_path.glob("*.ran"))
    assert run(texts[0], "--using", tmp_path / "keys", "--trust-model") == (
        (tmp_path / "keys/labelled/first.conllu").read_text()
    )
    assert (tmp_path / "keys.py.ran").exists()


def test_a_prior_in_a_model_file_changes_the_roles(tmp_path, texts):
    source = "def similarity_prior(pairs: NeverImported):\n    return 0 * pairs.bare + 1e-200\n"
    (tmp_path / "apart.py").write_text(source)
    roles = [induce(texts[0], model=model).record()["roles"] for model in (None, tmp_path / "apart.py")]
    assert roles == [5, 7]


def test_words_stay_text_in_the_report_and_the_spreadsheet(tmp_path):
    texts = generate_parallel(40)
    first = texts.first.replace("blame", "=1+1").replace("see", '"><i>').replace("word", "<script>")
    save(induce(parallel=Parallel(*texts._replace(first=first).write(tmp_path))), tmp_path / "roles")
    page = (tmp_path / "roles/report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<i>" not in page
    assert "\n'=1+1," in (tmp_path / "roles/mapping.csv").read_text()


def test_text_without_roles_is_labelled_and_not_scored(tmp_path, texts):
    path = tmp_path / "plain.conllu"
    path.write_text("\n".join("\t".join(line.split("\t")[:10]) for line in texts[0].read_text().split("\n")))
    summary = json.loads(run(path, "--json", "--out", tmp_path / "roles"))
    assert (summary["f1"], summary["arguments_from"], summary["roles"]) == (None, "rules", 5)
    assert "--arguments rules" in run(path, "--arguments", "gold", status=1)


def test_one_sentence_with_one_argument_is_enough(tmp_path):
    path = tmp_path / "one.conllu"
    path.write_text("1\tit\tit\tPRON\t_\t_\t2\tnsubj\t_\t_\n2\trains\train\tVERB\t_\t_\t0\troot\t_\t_\n")
    assert "1 roles" in run(path, "--out", tmp_path / "roles")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--method", "keys", "--model", "roles-as-printed"], 1, "which --method keys does not use"),
        (["--alignments", "links"], 2, "needs --parallel"),
        (["--using", "roles", "--method", "keys"], 2, "does not go with --using"),
        (["--method", "syntax", "--parallel", "a", "b"], 1, "no use for --parallel"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(texts, options, status, message):
    assert message in run(texts[0], *options, status=status)


def test_scrambling_the_gold_labels_changes_no_cluster(tmp_path, data):
    original, rng = data / "induction/en_ewt_pb/dev.conllu", random.Random(0)
    scrambled = re.sub(r"\tARG[\w-]+", lambda _: f"\tARG{rng.randrange(5)}", original.read_text("utf-8"))
    (tmp_path / "dev.conllu").write_text(scrambled, "utf-8")
    before, after = (induce(path).languages[0] for path in (original, tmp_path / "dev.conllu"))
    assert before.labels == after.labels
    assert after.record()["f1"] < before.record()["f1"] - 0.2


@pytest.mark.parametrize(
    ("files", "options", "least", "gain"),
    [
        ("en_ewt_pb/*.conllu", {}, 0.865, 0.01),
        ("en_ewt_pb/*.conllu", {"keys": "plain", "method": "factored"}, 0.805, 0.01),
        ("en_ewt_pb/dev.conllu", {}, 0.89, 0.008),
        ("en_ewt_pb/test.conllu", {}, 0.89, 0.008),
        ("en_ewt_pb/test.conllu", {"arguments": "rules"}, 0.83, 0.008),
        ("de_up1", {}, 0.89, 0),
        ("de_up2", {}, 0.865, 0),
    ],
)
def test_scores_on_real_treebanks(data, files, options, least, gain):
    summary = induce(sorted((data / "induction").glob(files)), **options).record()
    assert summary["f1"] >= least
    assert summary["baselines"]["keys"]["gain"] > gain
    assert not summary["skipped"]
    if "*" in files:
        assert summary["baselines"]["syntax"]["f1"] == pytest.approx(0.775, abs=0.0005)


def test_roles_of_format_1_open_whole(tmp_path):
    """The fixture is 0.1.0's, from `generate_parallel(24)` and the model file inside it."""
    manifest = json.loads((FORMAT_1 / "manifest.json").read_text())
    old = door.load(FORMAT_1)
    assert manifest["format"] == 1 and old.model.source == "agreement_weight = 0.2\n"
    assert {frozenset(map(str, keys)) for keys in old.by_verb().roles["blame"]} == LINKING
    assert old.summary().loc[("first", "monolingual", "f1"), "score"] == pytest.approx(0.81, abs=0.005)
    for language, text in zip(("first", "second"), generate_parallel(24).write(tmp_path), strict=False):
        again = door.induce(text, using=FORMAT_1, language=language)
        assert len(old.labels(language)) == 63 and again.labels().equals(old.labels(language))
    old.save(tmp_path / "copy")
    assert json.loads((tmp_path / "copy/manifest.json").read_text())["files"] == manifest["files"]


def test_a_model_that_cannot_be_written_out_induces_in_memory_only(tmp_path, texts, monkeypatch):
    class Sides:
        def of(self, argument):
            return "left" if argument.token < argument.predicate else "right"

    sides = Sides()
    model = door.Model(argument_key=lambda argument: sides.of(argument))
    induced = door.induce(texts[0], model=model, method="keys")
    assert set(induced.roles()["keys"]) == {("left",), ("right",)}
    assert "purity" in induced._repr_html_()
    assert door.induce(texts[0], using=induced).labels().equals(induced.labels())
    monkeypatch.setattr("lsrl_ppl.experiments.induction.induce.prepare", lambda *_: pytest.fail("work began"))
    for saving in (
        induced.save,
        lambda out: door.induce(texts[0], out, model=model),
        lambda out: door.induce(texts[0], out, using=induced),
    ):
        with pytest.raises(door.LsrlError, match="works in memory, but cannot be saved"):
            saving(tmp_path / "roles")
    assert not (tmp_path / "roles").exists()

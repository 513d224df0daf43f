"""No output replaces an input, a result of another kind, or a file that lsrl did not write as it stands."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from lsrl_ppl.corpus.files.sources import walk
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.storage.outputs import new_folder

FORMAT_1 = Path(__file__).parents[1] / "format1"


def save(target, kind="test", **options):
    with new_folder(target, kind, overwrite=True, **options) as draft:
        (draft.folder / "corpus").mkdir()
        (draft.folder / "corpus" / "a.txt").write_text("you see it\n")


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("out")
    return Path("out")


@pytest.mark.parametrize(
    "given", ["out", "out/corpus/a.txt", "out/../out/corpus", "link", "links", [None, ("x", Path("out"))]]
)
def test_an_input_is_never_replaced(out, given):
    Path("link").symlink_to("out/corpus")
    Path("links/deep").mkdir(parents=True)
    Path("links/deep/a.txt").symlink_to("../../out/corpus/a.txt")
    with pytest.raises(LsrlError, match="an input of this command"):
        save(out, inputs=[given])
    Path("link").unlink()
    shutil.rmtree("links")
    save(out, inputs=[None, object(), "", "absent", "."])


def test_only_the_same_kind_is_replaced_and_nothing_is_written_inside(out):
    with pytest.raises(LsrlError, match="holds a saved test, not a saved run"):
        save(out, "run")
    Path("link").symlink_to("out/corpus")
    for inside in ("out/new", "out/corpus/new/deeper", "link/new"):
        with pytest.raises(LsrlError, match="is inside .*out, a saved test"):
            save(inside)
    assert sorted(path.name for path in out.rglob("*")) == ["a.txt", "corpus", "manifest.json"]


@pytest.mark.parametrize("files", [["thesis.txt"], {"thesis.txt": "0"}])
def test_a_manifest_of_the_users_gives_no_right_to_replace(tmp_path, files):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 1, "kind": "test", "files": files}))
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(LsrlError, match="which lsrl did not save"):
        save(tmp_path)


def test_an_edit_or_a_link_blocks_and_litter_or_a_missing_file_does_not(out):
    (out / "corpus" / "a.txt").write_text("edited")
    with pytest.raises(LsrlError, match="corpus/a.txt has changed"):
        save(out)
    (out / "corpus" / "a.txt").unlink()
    (out / "mine").symlink_to("corpus")
    with pytest.raises(LsrlError, match="holds mine"):
        save(out)
    (out / "mine").unlink()
    for name in (".DS_Store", "corpus/.DS_Store", "corpus/._a.txt", "corpus/Thumbs.db", "desktop.ini"):
        (out / name).write_text("litter")
    save(out)
    assert len(snapshot(out)) == 2


def test_a_folder_of_format_1_can_be_replaced(tmp_path):
    save(shutil.copytree(FORMAT_1, tmp_path / "run"), "run")
    assert not (tmp_path / "run" / "run.json").exists()


def test_label_replaces_only_its_own_unedited_output(lsrl):
    def label(*arguments, code=0):
        return lsrl("label", FORMAT_1, *arguments, "--overwrite", code=code).stderr

    Path("speech.txt").write_text("you see it\n")
    Path("notes.txt").write_text("mine")
    Path("labels.txt").touch()
    lsrl("model", "new", "model.py")
    label("speech.txt", "--out", "labels.txt")
    label("speech.txt", "--out", "labels.txt", "--format", "csv")
    before = snapshot(".")
    assert len(before) == 4 and Path("labels.txt").read_text().startswith("sentence,")
    for name in ("speech.txt", "labels.txt"):
        assert "is an input" in label(name, "--out", name, code=1)
    for name in ("notes.txt", "model.py"):
        assert "move or delete it" in label("speech.txt", "--out", name, code=1)
    assert snapshot(".") == before


def test_model_new_keeps_an_edited_model(lsrl):
    lsrl("model", "new")
    lsrl("model", "new", "--overwrite")
    Path("my_model.py").write_text("max_arguments = 3\n")
    assert "has been edited" in lsrl("model", "new", "--overwrite", code=1).stderr
    assert Path("my_model.py").read_text() == "max_arguments = 3\n"


def test_induce_into_its_own_corpus_folder_repeats_itself(lsrl):
    Path("tb").mkdir()
    shutil.copy(generate_parallel().write(Path())[0], "tb/a.conllu")

    def induce(*arguments, code=0):
        return lsrl("induce", *arguments, "--json", "--overwrite", code=code)

    first, second = (induce("tb", "--method", "keys", "--out", "tb/roles").stdout for _ in range(2))
    assert first == second and json.loads(first)["files"] == ["tb/a.conllu"]
    named = json.loads(induce("tb/roles/labelled", "--method", "keys").stdout)
    assert named["sentences"] == json.loads(first)["sentences"]
    for arguments in (["tb/roles/labelled"], ["tb", "--using", "tb/roles"]):
        assert "an input of this command" in induce(*arguments, "--out", "tb/roles", code=1).stderr


def test_a_walk_passes_over_results_unless_they_are_named(out):
    for name, text in {
        "sweep/workspace.json": '{"format": 1, "kind": "sweep", "steps": []}',
        "sweep/results.csv": "",
        ".next.partial/new/a.txt": "",
        "mine/manifest.json": '{"files": []}',
        "mine/workspace.json": "[]",
    }.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    files = list(snapshot("."))
    with zipfile.ZipFile(".all.zip", "w") as archive:
        for path in files:
            archive.write(path)
    for root in (".", ".all.zip"):
        assert [Path(source.path).parent.name for source in walk(root)] == ["mine", "mine"]
    assert [source.name for source in walk("out/corpus")] == ["a.txt"]


def test_labels_saved_in_a_corpus_folder_are_not_speech(lsrl):
    Path("corpus").mkdir()
    Path("corpus/a.txt").write_text("you see it\n")
    lsrl("label", FORMAT_1, "corpus", "--out", "corpus/labels.txt")
    assert [transcript.name for transcript in read_corpus("corpus").transcripts] == ["a"]

import pytest
from corpus_samples import CHAT, write

from lsrl_ppl.corpus.read import read_corpus


def read(folder, files, types="long"):
    """`files` maps a path to the child's name and the collection."""
    for number, (path, (child, collection)) in enumerate(files.items()):
        text = CHAT.replace("Nina", child).replace("Home", collection).replace("soup", "soup" + "o" * number)
        write(folder, f"{path}.cha", text.replace("@Begin", f"@Begin\n@Types:\t{types}, toyplay, TD"))
    return read_corpus([folder / f"{path}.cha" for path in files]).transcripts


def test_transcripts_of_one_name_are_called_by_as_many_folders_as_it_takes(tmp_path):
    paths = ["Ana/0300", "Bo/0300", "Bo/0301", "x/Cy/0302", "y/Cy/0302"]
    found = read(tmp_path, dict.fromkeys(paths, ("", "Home")))
    assert [t.title for t in found] == ["ana/0300", "bo/0300", "0301", "x/cy/0302", "y/cy/0302"]


@pytest.mark.parametrize(
    ("files", "children"),
    [
        ({"Lew/1": ("", "A"), "Lew/2": ("Lew", "A"), "Tow/1": ("", "A")}, ["lew", "lew", "tow"]),
        ({"InigoG/1": ("Iñigo", "A"), "InigoZ/1": ("Iñigo", "A")}, ["inigog", "inigoz"]),
        ({"a/1": ("Eve", "North"), "b/1": ("Eve", "South")}, ["north/eve", "south/eve"]),
        ({"Free20/1": ("Amy", "A"), "Free28/1": ("Amy", "A"), "Amy2/1": ("Amy", "A")}, ["amy"] * 3),
    ],
)
def test_a_child_is_known_by_name_or_else_by_folder(tmp_path, files, children):
    assert [t.unique_child for t in read(tmp_path, files)] == children


def test_a_cross_sectional_study_names_its_files_after_the_children(tmp_path):
    children = {
        **{"Free20/ann": "ann", "Free20/ed": "ed", "Free20/kent": "kent"},
        **{"Free28/anna28": "anna", "Free28/ed28": "ed", "Snack/ed_snack": "ed"},
        **{"Story/annst": "ann", "Story/edst": "ed", "Story/zoest": "zoe"},
        **{"Lab/c01": "c01", "Lab/c02": "c02"},
    }
    found = read(tmp_path, dict.fromkeys(children, ("", "Study")), "cross")
    assert [t.unique_child for t in found] == list(children.values())

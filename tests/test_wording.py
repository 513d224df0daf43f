"""Messages name keywords in Python and flags in the shell."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lsrl_ppl.corpus.read import as_corpus
from lsrl_ppl.diagnostics.compare import Comparison
from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.over_runs import coverage
from lsrl_ppl.jobs.workers import Task, workers
from lsrl_ppl.storage.ownership import check_file
from lsrl_ppl.wording import for_shell, worded

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("shell", "python"),
    [
        ("--in-order (`in_order`) would have no effect", "`in_order` would have no effect"),
        ("pass --roles-from trees", "pass roles_from='trees'"),
        ("pass --runs 20.", "pass runs=20."),
        ("if you trust it, pass --trust-model", "if you trust it, pass trust_model=True"),
        ("the file's list isn't used; give --seed-nouns", "the file's list isn't used; give seed_nouns="),
        ("with --encoding, such as --encoding utf-16", "with encoding=, such as encoding='utf-16'"),
        ("--device cuda:1: none; use --device cpu", "device='cuda:1': none; use device='cpu'"),
        ("--exclude 'a --seed b' matches no file", "exclude='a --seed b' matches no file"),
        ("a/b--runs 2.cha: no 'x --seed 3'; give --hmm", "a/b--runs 2.cha: no 'x --seed 3'; give hmm="),
    ],
)
def test_flags_become_keywords(shell, python):
    assert str(LsrlError(shell)) == python == worded(python)
    with for_shell():
        assert str(LsrlError(shell)) == shell


@pytest.mark.parametrize(
    "text",
    [
        *("--runs/a.cha is empty", "/data/old --runs 2 already exists", "old --runs 2/a.cha is empty"),
        *("old --runs 2: no such folder", "--seed.txt is empty", "well --maybe -- not", 'at "a --seed b"'),
        "m.py, line 2: NameError\n    x = 1 --seed",
    ],
)
def test_users_text_is_left_alone(text):
    assert worded(text) == text


def test_every_flag_in_a_message_has_a_keyword():
    texts = []
    for path in (
        path for folder in ("lsrl_ppl", "models", "inference") for path in (ROOT / folder).rglob("*.py")
    ):
        if path.name != "wording.py":
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts += [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    flagged = [text for text in texts if re.search(r"(?<![\w-])--[a-z]", text)]
    assert len(flagged) > 40
    assert [text for text in flagged if re.search(r"(?<![\w-])--[a-z]", worded(text))] == []


def test_one_refusal_on_both_sides(lsrl, corpus_folder, run_folder):
    assert "pass --overwrite" in lsrl("train", corpus_folder, "--out", run_folder, code=1).stderr
    with pytest.raises(LsrlError, match="pass overwrite=True$"):
        train(corpus_folder, run_folder)


@pytest.mark.parametrize(("shell", "advice"), [(True, "--overwrite"), (False, "overwrite=True")])
def test_a_workers_failure_is_worded_for_the_caller(shell, advice):
    tasks = dict.fromkeys("ab", Task(check_file, (Path(__file__), "file", False)))
    with for_shell(shell), workers(2) as run:
        assert [failure.cause.split()[-1] for _, failure in run(tasks)] == [advice] * 2


@pytest.mark.parametrize(("shell", "advice"), [(True, "--runs 20"), (False, "runs=20")])
def test_sentences_in_results(shell, advice):
    text = "train with --runs 20"
    with for_shell(shell):
        sentences = coverage(1, 1), Finding("a", None, text).text, *Comparison(refused=(text,)).refused
    assert all(advice in sentence for sentence in sentences)


def test_notes(corpus_folder, caplog, tmp_path):
    as_corpus(corpus_folder, exclude=["none"])
    assert caplog.messages == ["exclude='none' matches no file"]
    script = (
        "import sys; from lsrl_ppl.corpus.read import as_corpus; as_corpus(sys.argv[1], exclude=['none'])"
    )
    commands = {
        "exclude='none'": [sys.executable, "-c", script],
        "Note: --exclude 'none'": [Path(sys.executable).with_name("lsrl"), "corpus", "--exclude", "none"],
    }
    for start, command in commands.items():
        done = subprocess.run([*command, corpus_folder], capture_output=True, text=True, cwd=tmp_path)
        assert done.stderr == f"{start} matches no file\n"

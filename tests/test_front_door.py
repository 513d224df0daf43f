"""`import lsrl_ppl` offers each command as a function, and the example notebook runs."""

import ast
import importlib
import inspect
import json
import linecache
import pydoc
import subprocess
import sys
from functools import partialmethod, reduce
from pathlib import Path

import click
import pytest

import lsrl_ppl
from lsrl_ppl import defaults
from lsrl_ppl.cli.main import lsrl as group
from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.fitted.run.result import Run

ROOT = Path(__file__).parents[1]


def commands(command=group, path=()):
    if not isinstance(command, click.Group):
        yield path, command
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), (*path, name))


COMMANDS = dict(commands())


def function_of(path):
    return reduce(getattr, path, lsrl_ppl)


def is_off(value):
    return value is None or value is False or value == ()


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_every_option_is_a_keyword_with_the_same_default(path):
    function, command = function_of(path), COMMANDS[path]
    keywords = inspect.signature(function).parameters
    context = command.make_context(path[-1], [], resilient_parsing=True)
    assert inspect.getdoc(function)
    for option in command.params:
        if isinstance(option, click.Option) and option.name != "as_json":
            assert f"--{option.name.replace('_', '-')}" in option.opts
            shell, python = context.params[option.name], keywords[option.name].default
            if path in (("train",), ("develop",)) and python is None:
                # A setting that is left out is told apart from one that is given its default.
                python = defaults.TRAINING.get(option.name)
            if not option.required:
                assert is_off(python) if is_off(shell) else str(shell) == str(python), option.name


def test_no_default_is_written_twice():
    """A default that is more than "off" is read from `defaults`, by the command and by its function."""
    written = [
        keyword.value
        for file in (ROOT / "cli").glob("*.py")
        for call in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "click.option"
        for keyword in call.keywords
        if keyword.arg == "default"
    ]
    for path in COMMANDS:
        arguments = ast.parse(inspect.getsource(inspect.unwrap(function_of(path)))).body[0].args
        written += filter(None, [*arguments.defaults, *arguments.kw_defaults])
    sources = set(map(ast.unparse, written)) - {"None", "False", "()"}
    assert len(sources) > 15
    assert [source for source in sources if not source.startswith(("defaults.", "TRAINING["))] == []


def test_type_checkers_dir_and_help_see_what_python_does():
    declared = next(n for n in ast.parse(inspect.getsource(lsrl_ppl)).body if isinstance(n, ast.If)).body
    seen = {}
    exec(ast.unparse(declared), seen)
    del seen["__builtins__"]
    assert seen.pop("corpus") is lsrl_ppl.corpus.__wrapped__
    assert seen == {name: getattr(lsrl_ppl, name) for name in lsrl_ppl.__all__ if name != "corpus"}
    assert {name for name in dir(lsrl_ppl) if name[0] != "_"} == set(lsrl_ppl.__all__)
    assert "condition" in pydoc.render_doc(lsrl_ppl.train) and "growing_hmm" in pydoc.render_doc(lsrl_ppl)
    assert not hasattr(lsrl_ppl, "trian")


def loaded_by(script, *modules):
    script += f"\nimport sys; print(sorted({set(modules)} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()[-1]


def test_nothing_heavy_loads_before_it_is_used(run_folder, tmp_path):
    assert loaded_by("import lsrl_ppl as l; dir(l), l.LsrlError, l.corpus", "numpy", "torch") == "[]"
    command = "from lsrl_ppl.cli.main import lsrl; lsrl({}, standalone_mode=False)"
    assert loaded_by(command.format(["--help"]), "rich") == "[]"
    (tmp_path / "new.txt").write_text("Adam krads Mommy.")
    script = "\n".join(
        command.format(words)
        for words in (["label", str(run_folder), str(tmp_path / "new.txt")], ["probe", str(run_folder)])
    )
    assert loaded_by(script, "pandas", "arviz", "xarray", "matplotlib", "numba") == "[]"


def test_the_corpus_package_can_be_called_however_it_was_imported(corpus_folder):
    from lsrl_ppl.corpus.summary import summarise

    corpus, counted = lsrl_ppl.corpus(corpus_folder), summarise(corpus_folder)
    table = corpus.summary()
    assert (len(table), table.tokens.sum()) == (counted.transcripts, counted.tokens)
    assert tuple(table.transcript[table.test]) == counted.test_transcripts
    assert lsrl_ppl.corpus is importlib.import_module("lsrl_ppl.corpus") and len(repr(corpus)) < 120


RELEASED = {
    "corpus.read": "read_corpus",
    "corpus.summary": "summarise",
    "corpus.generate": "write_generated",
    "corpus.treebank_generated": "generate_parallel",
    "errors": "LsrlError",
    "experiments.demo": "demo",
    "experiments.hmm": "fit_hmm score_hmm",
    "experiments.induction.induce": "induce label",
    "experiments.label": "label",
    "experiments.model_files": "new_model list_pieces check_model",
    "experiments.probe": "probe",
    "experiments.settings": "Settings",
    "experiments.states": "describe_states",
    "experiments.train": "train",
    "report.diagnose": "diagnose",
    "report.grid": "sweep_with_plots develop_with_plots",
    "report.induction": "save",
    "report.reproduce": "reproduce",
}


def test_each_function_of_the_first_manual_is_still_at_home():
    for home, names in RELEASED.items():
        module = importlib.import_module(f"lsrl_ppl.{home}")
        assert {getattr(module, name).__module__ for name in names.split()} == {module.__name__}


def test_the_example_notebook_runs_from_a_corpus_to_a_forest_plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr("lsrl_ppl.corpus.generate.generate", lambda size, seed: generate(size // 4, seed))
    monkeypatch.setattr(Run, "to_arviz", partialmethod(Run.to_arviz, chains=2, draws=20))
    cells = json.loads((ROOT / "examples/tutorial.ipynb").read_bytes())["cells"]
    names, shown = {"__name__": "notebook"}, ""
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        assert cell["outputs"] == []
        # As Jupyter does, keep each cell's source where `inspect` finds it, and show its last value.
        file = f"<{cell['id']}>"
        monkeypatch.setitem(linecache.cache, file, (0, None, cell["source"], file))
        tree = ast.parse("".join(cell["source"]))
        last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, file, "exec"), names)
        shown += eval(compile(ast.Expression(last), file, "eval"), names)._repr_html_() if last else ""
    assert all(text in shown for text in ("krads", "role_f1", "w[noun_pattern=1 of 2, A0]"))
    assert names["forest"] is not None and list(tmp_path.iterdir()) == []

"""The command's tables."""

import sys

from lsrl_ppl.cli.common import table


def test_a_piped_table_is_plain_whole_and_aligned_whatever_the_terminal(monkeypatch):
    for name, value in {"COLUMNS": "20", "FORCE_COLOR": "1", "TERM": "dumb"}.items():
        monkeypatch.setenv(name, value)
    long = "word " * 60 + "end"
    drawn = table([("[bold]a[/x] :smile:", 0.5, None), ("犬", 1200, long)], ("[red]", "n", "text"))
    assert drawn.split("\n") == [
        "[red]                n      text",
        "[bold]a[/x] :smile:  0.500",
        f"犬                   1,200  {long}",
    ]
    assert table([]) == ""


def test_a_terminal_gets_lines_that_fit_and_loses_no_text(monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    drawn = table([("a", "x" * 100)])
    assert max(map(len, drawn.split("\n"))) <= 30 and drawn.count("x") == 100

"""`lsrl corpus`."""

from dataclasses import asdict
from pathlib import Path
from textwrap import fill, indent
from typing import TYPE_CHECKING, Any

import click

from lsrl_ppl.cli.common import PATH, encoding_option, hearing_options, json_option, show, table

if TYPE_CHECKING:
    from lsrl_ppl.corpus.summary import Summary

MOST_LISTED = 20


@click.command("corpus")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out files of this name. Repeatable.")
@hearing_options()
@encoding_option
@json_option
def command(paths: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Say what a corpus holds, and what was skipped and why.

    A PATH is a file, a folder or a zip of CHAT, TalkBank XML, childes-db CSV, CoNLL-U, bracketed
    roles (.srl) or plain text.

    \b
    Example:
      lsrl corpus BabySRL/Adam Brown.zip --exclude 'sarah*'
    """
    from lsrl_ppl.corpus.summary import summarise

    summary = summarise(paths, **options)
    show(as_json, asdict(summary), _describe(summary))


def _describe(summary: Summary) -> str:
    formats = ", ".join(f"{count:,} {name}" for name, count in summary.formats.items())
    counts = [
        ("Files", f"{summary.files:,} ({formats})"),
        ("Transcripts", f"{summary.transcripts:,} ({len(summary.test_transcripts):,} held out for testing)"),
        ("Languages", ", ".join(f"{name} ({count:,})" for name, count in summary.languages.items())),
        ("Utterances kept for the HMM", f"{summary.utterances:,}"),
        ("  tokens, types", f"{summary.tokens:,}, {summary.types:,}"),
        ("Sentences with tags or roles", summary.parsed_sentences),
        ("  propositions of verbs", summary.propositions),
        *[("  of 'be' and prepositions", summary.other_propositions)] * bool(summary.other_propositions),
        ("  sentences with one predicate", summary.simple_sentences),
        ("  their noun arguments", summary.noun_arguments),
        ("Utterances with a dependency tree", summary.trees),
        *((f"  no tree: {reason}", count) for reason, count in summary.without_tree.items()),
    ]
    kept = {path: f", {original}" for path, original in summary.originals.items()}
    sections = {
        "Held out for testing": fill(", ".join(summary.test_transcripts), 100, break_on_hyphens=False),
        "Role labels": fill(", ".join(f"{label} {count:,}" for label, count in summary.labels.items()), 100),
        "Utterances by speaker": table(summary.speakers.items()),
        "Skipped": table(summary.skipped.items()),
        "Files passed over": _some(
            [f"{path}: {reason}{kept.get(path, '')}" for path, reason in summary.ignored]
        ),
        "Bad utterances": _some([f"{bad.path}, line {bad.line}: {bad.reason}" for bad in summary.problems]),
    }
    parts = (f"{title}\n{indent(text, '  ')}" for title, text in sections.items() if text)
    return "\n\n".join([table(counts), *parts])


def _some(lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LISTED:,} more; --json lists them all"] if lines[MOST_LISTED:] else []
    return "\n".join(lines[:MOST_LISTED] + more)

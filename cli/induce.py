"""`lsrl induce`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lsrl_ppl import defaults
from lsrl_ppl.cli import common
from lsrl_ppl.cli.common import PATH

if TYPE_CHECKING:
    from lsrl_ppl.fitted.roles.result import Induced

_SIZES = (
    "{sentences:,} sentences, {verbs:,} verbs, {arguments:,} arguments ({arguments_from}), {roles:,} roles"
)
_FOUND = "The rules found arguments with precision {precision:.1%} and recall {recall:.1%}."


@click.command("induce")
@click.argument("files", nargs=-1, type=PATH)
@common.path_option("--out", "Folder for the roles, the labelled text and the report.")
@click.option(
    "--method",
    type=click.Choice(defaults.INDUCTION_METHODS),
    help=f"syntax and keys are baselines that learn nothing.  [default: {defaults.INDUCTION}]",
)
@click.option(
    "--keys", type=click.Choice(["plain", "normalised"]), help="Argument keys.  [default: normalised]"
)
@click.option(
    "--arguments",
    type=click.Choice(defaults.ARGUMENT_SOURCES),
    help="Which words are arguments.  [default: gold where the files have roles]",
)
@click.option(
    "--parallel",
    nargs=2,
    type=PATH,
    metavar="FIRST SECOND",
    help="Parsed files that translate each other; FIRST is in the language of FILES.",
)
@common.path_option("--alignments", "Their word alignments (Pharaoh).  [default: made by the align extra]")
@common.path_option("--second", "More parsed text in the second language; repeatable.", multiple=True)
@common.model_option
@common.path_option("--using", "Label FILES with saved roles; without --out, to stdout.", metavar="SAVED")
@click.option(
    "--language",
    type=click.Choice(["first", "second"]),
    help=f"Which of SAVED's.  [default: {defaults.LANGUAGE}]",
)
@common.speakers_option("all")
@common.trust_option
@common.seed_option
@common.file_options
def command(files: tuple[Path, ...], out: Path | None, as_json: bool, **options: Any) -> None:
    """Induce semantic roles from parsed text, without labels.

    FILES are CoNLL-U, Universal Propositions, CoNLL-2009, or CHAT or TalkBank XML with %mor and %gra.
    Gold roles in them are used for scores.

    \b
    Examples:
      lsrl induce treebank.conllu --out roles
      lsrl induce new.conllu --using roles > labelled.conllu
      lsrl induce --parallel en.conllu de.conllu --alignments en-de.txt --out both
    """
    from lsrl_ppl.report.induction import induce_roles

    induced = induce_roles(files, out, **options)
    if options["using"] and not out and not as_json:
        texts_out = (text.rstrip("\n") + "\n\n" for text in induced.languages[0].labelled())
        with common.standard_output():
            click.echo("".join(texts_out).encode(), nl=False)
    else:
        common.show(as_json, induced.record(), _text(induced, out))


def _text(induced: Induced, out: Path | None) -> str:
    from lsrl_ppl.fitted.roles.page import score_rows

    parts = []
    for title, roles in zip(("First language: ", "Second language: "), induced.languages, strict=False):
        summary = roles.record()
        parts.append((title if induced.mapping else "") + _SIZES.format(**summary))
        if roles.evaluation:
            header, *rows = score_rows(roles.evaluation, induced.options.method)
            parts.append(common.table(rows, header))
        if roles.evaluation and summary["arguments_from"] == "rules":
            parts.append(_FOUND.format(**summary["identification"]))
    if induced.mapping:
        parts.append(
            "{aligned_arguments:,} aligned arguments in {verb_pairs:,} pairs of verbs".format(
                **induced.record()
            )
        )
    parts.append(
        f"Report: {out / 'report.html'}" if out else "Nothing was saved; --out keeps the roles and a report."
    )
    return "\n\n".join(parts)

"""`lsrl induce`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from lsrl_ppl.cli import common
from lsrl_ppl.cli.common import PATH

if TYPE_CHECKING:
    from lsrl_ppl.fitted.roles.result import Induced

# Each option, with the one that it has no meaning without.
_NEEDS = {"alignments": "parallel", "second": "parallel", "language": "using", "trust_model": "using"}
_FIXED_BY_SAVED = ("method", "keys", "model", "parallel")
_SIZES = (
    "{sentences:,} sentences, {verbs:,} verbs, {arguments:,} arguments ({arguments_from}), {roles:,} roles"
)
_FOUND = "The rules found arguments with precision {precision:.1%} and recall {recall:.1%}."


@click.command("induce")
@click.argument("files", nargs=-1, type=PATH)
@click.option("--out", type=PATH, help="Folder for the roles, the labelled text and the report.")
@click.option(
    "--method",
    type=click.Choice(["syntax", "keys", "factored", "coupled"]),
    default="coupled",
    help="syntax and keys are baselines that learn nothing.",
)
@click.option(
    "--keys", type=click.Choice(["plain", "normalised"]), help="Argument keys.  [default: normalised]"
)
@click.option(
    "--arguments",
    type=click.Choice(["gold", "rules"]),
    help="Which words are arguments.  [default: gold where the files have roles]",
)
@click.option(
    "--parallel",
    nargs=2,
    type=PATH,
    metavar="FIRST SECOND",
    help="Parsed files that translate each other; FIRST is in the language of FILES.",
)
@click.option(
    "--alignments", type=PATH, help="Their word alignments (Pharaoh).  [default: made by the align extra]"
)
@click.option(
    "--second", type=PATH, multiple=True, help="More parsed text in the second language; repeatable."
)
@common.model_option
@click.option(
    "--using", type=PATH, metavar="SAVED", help="Label FILES with saved roles; without --out, to stdout."
)
@click.option("--language", type=click.Choice(["first", "second"]), default="first", help="Which of SAVED's.")
@common.trust_option
@common.encoding_option
@common.seed_option
@common.overwrite_option
@common.json_option
def command(
    files: tuple[Path, ...],
    out: Path | None,
    method: str,
    keys: str | None,
    arguments: str | None,
    parallel: tuple[Path, Path] | None,
    alignments: Path | None,
    second: tuple[Path, ...],
    model: str | None,
    using: Path | None,
    language: str,
    trust_model: bool,
    encoding: str,
    seed: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Induce semantic roles from parsed text, without labels.

    FILES are CoNLL-U, Universal Propositions or CoNLL-2009. Gold roles in them are used for scores.

    \b
    Examples:
      lsrl induce treebank.conllu --out roles
      lsrl induce new.conllu --using roles > labelled.conllu
      lsrl induce --parallel en.conllu de.conllu --alignments en-de.txt --out both
    """
    _check_usage(click.get_current_context())
    from lsrl_ppl.experiments.induction.induce import Parallel, induce, label
    from lsrl_ppl.report.induction import save

    if using:
        work = partial(label, files, using, language=language, trust_model=trust_model)
    else:
        texts = Parallel(*parallel, alignments, second) if parallel else None
        work = partial(induce, files, method=method, keys=keys, model=model, parallel=texts)
    work = partial(work, arguments=arguments, seed=seed, encoding=encoding)
    # A shipped model's name may also be that of the output.
    inputs = (files, parallel, alignments, second, using, model if model and Path(model).is_file() else None)
    induced = save(work, out, overwrite, inputs=inputs) if out else work()
    if using and not out and not as_json:
        texts_out = (text.rstrip("\n") + "\n\n" for text in induced.languages[0].labelled())
        with common.standard_output():
            click.echo("".join(texts_out).encode(), nl=False)
    else:
        common.show(as_json, induced.summary(), _text(induced, out))


def _check_usage(context: click.Context) -> None:
    given = {
        name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    }
    if not (context.params["files"] or context.params["parallel"]):
        raise click.UsageError("give at least one file of parsed text")
    for name, needed in _NEEDS.items():
        if name in given and needed not in given:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --{needed}")
    for name in _FIXED_BY_SAVED:
        if {name, "using"} <= given:
            raise click.UsageError(f"--{name} does not go with --using, whose roles are already induced")


def _text(induced: "Induced", out: Path | None) -> str:
    from lsrl_ppl.report.induction import score_rows

    parts = []
    for title, roles in zip(("First language: ", "Second language: "), induced.languages, strict=False):
        summary = roles.summary()
        parts.append((title if induced.mapping else "") + _SIZES.format(**summary))
        if roles.evaluation:
            parts.append(common.table(score_rows(roles.evaluation, induced.options.method)))
        if roles.evaluation and summary["arguments_from"] == "rules":
            parts.append(_FOUND.format(**summary["identification"]))
    if induced.mapping:
        parts.append(
            "{aligned_arguments:,} aligned arguments in {verb_pairs:,} pairs of verbs".format(
                **induced.summary()
            )
        )
    parts.append(
        f"Report: {out / 'report.html'}" if out else "Nothing was saved; --out keeps the roles and a report."
    )
    return "\n\n".join(parts)

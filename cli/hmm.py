"""`lsrl hmm`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from lsrl_ppl import defaults
from lsrl_ppl.cli import common


@click.group("hmm")
def command() -> None:
    """Cluster words with a hidden Markov model.

    \b
    Example:
      lsrl hmm fit DATA/childes --out hmm
    """


@command.command()
@click.argument("text", nargs=-1, required=True, type=common.PATH)
@common.out_option
@click.option(
    "--method",
    type=click.Choice(["vb", "em"]),
    default=defaults.HMM_METHOD,
    help="Variational Bayes, or maximum likelihood.",
)
@click.option("--no-function-words", is_flag=True, help="Let every state emit every word.")
@common.function_words_option
@click.option(
    "--passes", type=common.POSITIVE, help="Passes over the text.  [default: until the fit levels off]"
)
@click.option(
    "--restarts",
    type=common.POSITIVE,
    default=defaults.RESTARTS,
    help="Random starts, of which the best is kept.",
)
@click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Leave out files with matching names. Repeatable."
)
@click.option("--keep-test", is_flag=True, help="Do not leave out the default test transcripts.")
@common.model_option
@click.option("--device", default=defaults.DEVICE, help="cpu or cuda.")
@common.seed_option
@common.hearing_options()
@common.file_options
def fit(text: tuple[Path, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Fit an HMM to the speech in TEXT: files, folders or zips.

    \b
    Example:
      lsrl hmm fit DATA/childes --restarts 3 --out hmm
    """
    from lsrl_ppl.experiments.hmm import fit_hmm

    hmm = fit_hmm(text, out, **options)
    result = hmm.record()
    rows: list[tuple[str, Any]] = [(name.replace("_", " "), value) for name, value in result.items()]
    rows.append(("test transcripts left out", ", ".join(hmm.left_out) or "none"))
    common.show(
        as_json, result | {"left_out": hmm.left_out, "out": str(out)}, f"{common.table(rows)}\nSaved to {out}"
    )


@command.command()
@click.argument("hmm", type=common.PATH)
@click.argument("corpus", type=common.PATH)
@common.hearing_options("the HMM's")
@common.encoding_option
@common.json_option
def score(hmm: Path, corpus: Path, as_json: bool, **options: Any) -> None:
    """Match an HMM's states with the gold part-of-speech tags of CORPUS.

    \b
    Example:
      lsrl hmm score hmm DATA/babysrl/Adam
    """
    from lsrl_ppl.experiments.hmm import score_hmm

    result = score_hmm(hmm, corpus, **options)
    names = ("many-to-one accuracy", "variation of information (bits)", "tokens")
    common.show(as_json, asdict(result), common.table(zip(names, asdict(result).values(), strict=True)))


@command.command()
@click.argument("hmm", type=common.PATH)
@common.seed_nouns_option
@common.noun_rule_option
@common.encoding_option
@common.json_option
def states(hmm: Path, as_json: bool, **options: Any) -> None:
    """List an HMM's states, their commonest words, and which the seed nouns mark as nouns.

    \b
    Example:
      lsrl hmm states hmm --seed-nouns nouns.txt
    """
    from lsrl_ppl.experiments.states import describe_states

    found = describe_states(hmm, **options)
    rows = [
        (s.state, s.block, s.share, "noun" if s.is_noun else "", " ".join(word.word for word in s.words))
        for s in found
    ]
    header = ("state", "class", "share", "noun", "words")
    common.show(as_json, {"states": [asdict(state) for state in found]}, common.table(rows, header))

"""What a model file does to role induction, found by running it on generated sentences."""

import tempfile

from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.fitted.roles.language import prepare
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.inference.induction.parity import checked_space
from lsrl_ppl.models.files import ModelFile


def describe(model: ModelFile) -> list[tuple[str, str, str]]:
    """Each site or piece, what it is, and how it will be fitted."""
    options = Options(model=model)
    if options.pieces:
        options.check(parallel=True)
    with tempfile.TemporaryDirectory() as folder:
        data = prepare(read_treebanks(generate_parallel(20).write(folder)[0]), options).data
    program = options.program()
    with model.blamed():
        sites = checked_space(program, data).priors.described()
    return [
        ("argument_key", f"{options.keys_name} keys, such as {data.keys[-1]}", "observed"),
        ("fillers", ", ".join(view.name for view in data.views), "observed"),
        *sites,
        (
            "agreement_weight",
            f"factor, weight {program.agreement_weight:g}",
            "added to the objective with --parallel",
        ),
    ]

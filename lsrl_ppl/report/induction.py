"""`lsrl induce`: induce roles or label with saved ones, and keep them with their report."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.files.sources import Paths, encoded
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.errors import UsageError
from lsrl_ppl.experiments.induction.induce import Parallel, induce, label
from lsrl_ppl.fitted.roles.result import Induced
from lsrl_ppl.fitted.roles.store import KIND, InducedRoles
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.storage.outputs import new_folder


@checked
def induce_roles(
    files: Paths = (),
    out: str | Path | None = None,
    *,
    method: str | None = None,
    keys: str | None = None,
    arguments: str | None = None,
    parallel: Sequence[str | Path] | None = None,
    alignments: str | Path | None = None,
    second: Paths = (),
    model: str | Path | ModelFile | None = None,
    using: str | Path | InducedRoles | None = None,
    language: str | None = None,
    trust_model: bool = False,
    speakers: Speakers = None,
    encoding: str = defaults.ENCODING,
    seed: int = defaults.SEED,
    overwrite: bool = False,
) -> Induced:
    """Induce semantic roles from parsed text, or label it `using` earlier roles. `out` keeps the result.

    `parallel` is two parsed files that translate each other, the first in the language of `files`.
    """
    files, second = (encoded(paths or (), encoding, Hearing.of(speakers)) for paths in (files, second))
    if not (files or parallel):
        raise UsageError("give at least one file of parsed text")
    if using is None:
        _refuse("needs --using", language=language, trust_model=trust_model)
    else:
        cause = "does not go with --using, whose roles are already induced"
        _refuse(cause, method=method, keys=keys, model=model, parallel=parallel)
    if parallel is None:
        _refuse("needs --parallel", alignments=alignments, second=second)
    elif not isinstance(parallel, list | tuple) or len(parallel) != 2:
        raise UsageError("--parallel takes two files, one in each language")

    if using is None:
        texts = Parallel(parallel[0], parallel[1], alignments, second) if parallel else None
        work = partial(
            induce, files, method=method or defaults.INDUCTION, keys=keys, model=model, parallel=texts
        )
    else:
        work = partial(label, files, using, language=language or defaults.LANGUAGE, trust_model=trust_model)
    work = partial(work, arguments=arguments, speakers=speakers, seed=seed, encoding=encoding)
    if out is None:
        return work()
    if isinstance(made_by := using.model if isinstance(using, InducedRoles) else model, ModelFile):
        made_by.check_savable()
    # A shipped model's name may also be that of the output.
    model_file = model if isinstance(model, str | Path) and Path(model).is_file() else None
    return save(work, out, overwrite, inputs=(files, parallel, alignments, second, using, model_file))


@checked
def save(
    work: Induced | Callable[[], Induced],
    out: str | Path,
    overwrite: bool = False,
    *,
    inputs: Iterable[object] = (),
) -> Induced:
    """Save roles with their report. Given a function, claim `out` before it does the work.

    `out` may not replace `inputs`, nor the files that the roles were induced from.
    """
    with new_folder(out, KIND, overwrite, inputs=inputs) as draft:
        induced = work() if callable(work) else work
        induced.write(draft.folder, Path(out))
    return induced


def _refuse(cause: str, **options: object) -> None:
    for name, value in options.items():
        if value:
            raise UsageError(f"--{name.replace('_', '-')} {cause}")

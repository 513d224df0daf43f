"""`lsrl learn`"""

from collections.abc import Iterable
from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.hearing import Speakers
from lsrl_ppl.fitted.run.labels import Source
from lsrl_ppl.fitted.run.new_speech import paths_in
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import load_run, write_run
from lsrl_ppl.storage.outputs import maybe_folder


@checked
def learn(
    run: str | Path | Run,
    speech: Source | Iterable[Path],
    out: str | Path | None = None,
    *,
    epochs: int | None = None,
    trust_model: bool = False,
    speakers: Speakers = None,
    language: str | None = None,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> Run:
    """A new run that has also heard `speech`, saved at `out`. A string is text, and a Path names a file."""
    with maybe_folder(out, "run", overwrite, inputs=[run, *paths_in(speech)]) as draft:
        learned = load_run(run, trust_model).learn(
            speech, epochs=epochs, speakers=speakers, language=language, encoding=encoding
        )
        if draft:
            write_run(learned, draft.folder)
    return learned

"""`lsrl label` on a million sentences, beside only reading them and tagging them with the HMM.

Each figure is a whole process. The sentences are those of childes/, about three times over.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from timing import LSRL, Cost, Row, fitted_hmm, process

from lsrl_ppl.corpus.read import read_corpus

SENTENCES = 1_000_000
# Our quickest way, by a quarter over `read_corpus`. It has the command's collector, and writes nothing.
TAG = """
import gc, itertools, sys
gc.set_threshold(200_000)
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.stream import sentences_in
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.fitted.hmm.result import load_hmm
hmm = load_hmm(sys.argv[1])
sentences = sentences_in(open(sys.argv[2], encoding="utf-8"), "", Hearing(), lambda *_: None)
for batch in itertools.batched((sentence.words for _, sentence in sentences), 20_000):
    hmm.tag(Text.of(batch))
"""


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    hmm, text, run = fitted_hmm(data, scratch), read_corpus(data / "childes").text, scratch / "labeller"
    one, tenth, every = files = [scratch / f"{name}.txt" for name in ("one", "tenth", "million")]
    for path, count in zip(files, (1, SENTENCES // 10, SENTENCES), strict=True):
        with path.open("w", encoding="utf-8") as file:
            file.writelines(islice(cycle(" ".join(words) + "\n" for words in text), count))

    def labelling(path: Path) -> Cost:
        return process(LSRL, "label", run, path, "--format", "jsonl", keep=False)

    tagging = process(TAG, hmm, every)
    yield "Reading a million sentences and tagging them", f"{tagging.seconds:.0f} s ({tagging.cpu:.0f} CPU s)"
    for structure in ("nouns", "events"):
        options = "--hmm", hmm, "--structure", structure, "--out", run, "--overwrite"
        process(LSRL, "train", data / "babysrl" / "Adam", *options)
        # The first compiles whatever reading needs.
        _, small, large = map(labelling, (one, tenth, every))
        yield (
            f"... and `lsrl label` on them, {structure}",
            f"{large.seconds / tagging.seconds:.1f}x as long ({large.seconds:.0f} s; {large.cpu:.0f} CPU s); "
            f"{large.megabytes:,.0f} MB, against {small.megabytes:,.0f} MB on a tenth",
        )

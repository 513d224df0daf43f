"""Input past a limit is refused before it costs much time or memory."""

import resource
import subprocess
import sys

import pytest

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.learner import lattice
from lsrl_ppl.models.hmm.layout import Layout

SCRIPT = """
import sys
from lsrl_ppl.cli.main import lsrl
run, corpus, hmm = sys.argv[1:]
open("many.py", "w").write("states = 10**9")
header = "from lsrl_ppl.models.learner.constraints import *\\n"
open("loose.py", "w").write(header + "conditions = {'loose': [agent_first()]}")
for name, text in {"long": "ball " * 150_000, "endless": "x" * 20_000_000, "dense": "ball " * 400}.items():
    open(name, "w").write(text)
for arguments in (
    ["hmm", "fit", corpus, "--out", "out", "--model", "many.py"],
    ["train", corpus, "--hmm", hmm, "--out", "out", "--model", "loose.py", "--condition", "loose"],
    *(["label", run, name] for name in ("long", "endless", "dense")),
):
    try:
        lsrl(arguments, standalone_mode=False)
    except Exception as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_each_limit_holds_under_a_cap(run_folder, corpus_folder, hmm_folder, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = [sys.executable, "-c", SCRIPT, run_folder, corpus_folder, hmm_folder]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True, check=True)
    expected = (
        "limit is 1,000",
        f"{lattice.MAX_LABELINGS:,} labelings",
        "limit is 500",
        "1,000,000 characters",
        "100 content words",
    )
    assert [part in line for part, line in zip(expected, done.stdout.splitlines(), strict=True)] == [True] * 5


@pytest.mark.parametrize(
    ("words", "states", "message"), [(500_001, 2, "500,001 words"), (100_001, 1000, ("state-word pairs"))]
)
def test_too_large_a_vocabulary(words, states, message):
    text = Text.of([[f"w{number}" for number in range(words)]] * 2)
    with pytest.raises(LsrlError, match=message):
        Layout.of(text, {"all": states}, frozenset(), lambda word, usual: "all")

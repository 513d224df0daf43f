"""Whole commands, from start-up to exit, with warm caches; and what each compiles if it comes first."""

from collections.abc import Iterator
from pathlib import Path

from timing import LSRL, Row, fastest, fitted_hmm, process

TIMED_COMPILER = f"""
import atexit
from numba.core import event
event.register("numba:compile", timer := event.TimingListener())
atexit.register(lambda: print(timer.duration if timer.done else 0))
{LSRL}
"""


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    adam, hmm, run = data / "babysrl" / "Adam", fitted_hmm(data, scratch), scratch / "run"

    def seconds(*arguments: object, repeats: int = 3) -> float:
        return fastest(lambda: process(LSRL, *arguments), repeats)

    def saving(*arguments: object, repeats: int = 1) -> float:
        return seconds(
            *arguments, "--out", scratch / f"{arguments[0]}-output", "--overwrite", repeats=repeats
        )

    pyro = fastest(lambda: process("import pyro"), 5)
    yield "`lsrl --help`", f"{seconds('--help') / pyro:.2f}x `import pyro` ({pyro:.2f} s)"
    (scratch / "one.txt").write_text("Adam krads Mommy.\n")
    for learner, condition in (("latent-classifier", "superset-hmm"), ("marginal", "superset-hmm-soft")):
        training = (
            "train",
            adam,
            "--hmm",
            hmm,
            "--learner",
            learner,
            "--condition",
            condition,
            "--out",
            run,
            "--overwrite",
        )
        one, twenty = (seconds(*training, "--runs", runs, repeats=2) for runs in (1, 20))
        yield (f"20 runs of `{learner}`", f"{twenty / one:.1f}x one run ({twenty:.1f} s against {one:.1f} s)")
        yield (
            "... and `lsrl label` on one sentence with them",
            f"{seconds('label', run, scratch / 'one.txt') / pyro:.2f}x `import pyro`",
        )
    times = {
        "`lsrl hmm fit` on Adam alone; on `childes/`": (
            saving("hmm", "fit", adam),
            saving("hmm", "fit", data / "childes"),
        ),
        "`lsrl hmm score`; `lsrl probe`; `lsrl model check`": (
            seconds("hmm", "score", hmm, adam),
            seconds("probe", run),
            seconds("model", "check", "agent-first"),
        ),
        "`lsrl diagnose` on the HMM": (saving("diagnose", hmm),),
        "`lsrl demo`; `lsrl develop` on Adam; `lsrl reproduce --quick`": (
            saving("demo"),
            saving("develop", adam, "--hmm", hmm),
            saving("reproduce", adam, "--text", data / "childes", "--quick"),
        ),
    }
    for work, values in times.items():
        yield work, "; ".join(f"{value:.1f} s" for value in values)
    yield compiling(adam, hmm, scratch)


def compiling(adam: Path, hmm: Path, scratch: Path) -> Row:
    """What each command spends in numba's compiler if it is the first after installing."""
    run, one = scratch / "first-run", scratch / "first.txt"
    one.write_text("Adam krads Mommy.\n")
    training = "train", adam, "--hmm", hmm, "--out", run, "--overwrite"
    commands = {
        "`train` on nouns": training,
        "`label` with that": ("label", run, one),
        "`train` on events": (*training, "--structure", "events"),
        "`label` with those": ("label", run, one),
        "`diagnose` on those": ("diagnose", run, "--out", scratch / "first-report", "--draws", 20),
        "`demo`": ("demo", "--out", scratch / "first-demo"),
    }
    spent = []
    for number, arguments in enumerate(commands.values()):
        cost = process(TIMED_COMPILER, *arguments, env={"NUMBA_CACHE_DIR": str(scratch / f"numba{number}")})
        spent.append(float(cost.printed.split()[-1]))
    return f"Compiling, as the first command: {'; '.join(commands)}", "; ".join(f"{s:.0f} s" for s in spent)

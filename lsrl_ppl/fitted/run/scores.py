"""A run's scores on transcripts that need not be those that it was first tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lsrl_ppl.corpus.transcript import Transcript, inputs_of
from lsrl_ppl.display import DataFrame, Result, counted
from lsrl_ppl.fitted.run.frames import decoders
from lsrl_ppl.fitted.run.over_runs import not_learned
from lsrl_ppl.fitted.run.report import report_of
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.selection import Selection
from lsrl_ppl.fitted.run.tested import Outcome
from lsrl_ppl.progress import track


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Result):
    """`tested` is the run with these transcripts as its test. It had heard those that were `left_out`."""

    tested: Run
    left_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, run: Run, transcripts: Sequence[Transcript], left_out: Sequence[Transcript] = ()) -> Scores:
        chosen = Selection.for_scoring(transcripts, run.assumptions, run.roles)
        outcomes: dict[int, Outcome] = {}
        learners = run.learners
        for number, decoder in track(
            decoders(run.assumptions, learners, chosen.annotated), "Scoring", len(learners)
        ):
            names = replace(learners[number].names, roles=chosen.roles)
            outcomes[number] = Outcome.of(replace(learners[number], names=names), decoder, chosen)
        tested = replace(
            run,
            outcomes=tuple(outcomes[number] for number in sorted(outcomes)),
            test=chosen.test,
            several=chosen.several,
            others=chosen.others,
            inputs=(*run.training_inputs, *inputs_of(transcripts)),
            test_files=tuple(transcript.title for transcript in transcripts),
        )
        return cls(tested, tuple(transcript.title for transcript in left_out))

    def summary(self) -> DataFrame:
        """Each score's mean and standard deviation over the runs, and its 95% interval."""
        return self.tested.summary()

    def by_role(self) -> DataFrame:
        """Each role's F1 on all annotated sentences, over all runs, and its number of gold arguments."""
        return self.tested.by_role()

    def by_child(self) -> DataFrame:
        """The rows of `summary` for each child."""
        return self.tested.by_child()

    def record(self) -> dict[str, Any]:
        """What `lsrl score --json` prints."""
        return report_of(self.tested) | {"left_out": self.left_out}

    def _headline(self) -> str:
        run = self.tested
        return (
            f"Scores on {counted(len(run.test_files), 'transcript')}: "
            f"role F1 {run.metrics['role_f1'].mean:.3f} over {counted(len(run.outcomes), 'run')}"
        )

    def _remarks(self) -> list[str]:
        left_out = [f"Left out, as already heard: {', '.join(self.left_out)}"] * bool(self.left_out)
        missed = not_learned(self.tested.unlearned, len(self.tested.outcomes))
        return [*missed, self.tested.coverage, *left_out]

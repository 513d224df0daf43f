"""The chapter's main finding in miniature, on generated speech."""

from dataclasses import dataclass
from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.generate import generate, write_generated
from lsrl_ppl.display import DataFrame, Result, frame
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.label import label
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.labels import Labelled
from lsrl_ppl.fitted.run.over_runs import Summary
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.progress import track
from lsrl_ppl.storage.outputs import new_folder

UNLABELLED = 40_000
LABELLED = 4_000
RUNS = 20
# The grammar has a few hundred words, too few for the chapter's 80 states.
SMALL_HMM = ModelFile("demo", 'states = {"punctuation": 2, "function": 16, "content": 24}')
SENTENCES = ("Adam krads the dog.", "Did you put the cookie in the box?", "You can't want to eat it now.")
TRIALS = {
    "full": ("full labels", "full", "latent-classifier"),
    "superset": ("ambiguous scenes alone", "superset", "latent-classifier"),
    "superset-hmm": ("ambiguous scenes and seed nouns", "superset-hmm", "latent-classifier"),
    "marginal": ("the same, summing over readings", "superset-hmm-soft", "marginal"),
    "events": ("harder scenes, every argument of every verb", "superset-hmm-soft", "marginal"),
}


@dataclass(frozen=True)
class Trial:
    folder: str
    description: str
    condition: str
    learner: str
    metrics: dict[str, Summary]


@dataclass(frozen=True, repr=False)
class Demo(Result):
    trials: tuple[Trial, ...]
    labelled: tuple[Labelled, ...]
    test_files: tuple[str, ...]

    def summary(self) -> DataFrame:
        rows = (
            (trial.folder, name, score.mean, score.sd)
            for trial in self.trials
            for name, score in trial.metrics.items()
        )
        return frame(rows, ("trial", "measure", "mean", "sd"), ("trial", "measure"))

    def _headline(self) -> str:
        scores = (f"{trial.folder} {trial.metrics['role_f1'].mean:.2f}" for trial in self.trials)
        return f"Demo on generated speech; role F1: {', '.join(scores)}"


@checked
def demo(
    out: str | Path = defaults.DEMO_FOLDER, *, seed: int = defaults.SEED, overwrite: bool = False
) -> Demo:
    """Generate speech, cluster its words and train under five kinds of feedback, saving all at `out`."""
    with new_folder(out, "demo", overwrite) as draft:
        corpus = generate(LABELLED, seed)
        write_generated(corpus, draft.folder / "corpus")
        hmm = fit_hmm(
            generate(UNLABELLED, seed + 1), draft.folder / "hmm", restarts=3, seed=seed, model=SMALL_HMM
        )
        trials = []
        for folder, (description, condition, learner) in track(TRIALS.items(), "Training"):
            run = train(
                corpus,
                draft.folder / folder,
                hmm=hmm,
                settings=Settings(condition, learner, runs=RUNS, seed=seed),
                structure="events" if folder == "events" else "nouns",
            )
            trials.append(Trial(folder, description, condition, learner, run.metrics))
        return Demo(tuple(trials), tuple(label(run, SENTENCES)), run.test_files)

"""The steps that sweeps, development curves and the reproduction are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lsrl_ppl import __version__
from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.corpus.items import Item
from lsrl_ppl.corpus.lists.own_lists import OwnLists
from lsrl_ppl.corpus.recordings.duplicates import is_same_recording
from lsrl_ppl.corpus.recordings.splits import Split, is_test_transcript
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Transcript, heard_in, inputs_of
from lsrl_ppl.diagnostics.choice import check_roles
from lsrl_ppl.diagnostics.leaks import check_speech, check_vocabulary
from lsrl_ppl.diagnostics.own_frames import Stimuli, own_stimuli
from lsrl_ppl.diagnostics.preferences import ItemSource, items_of
from lsrl_ppl.fitted.hmm.fit import fit_text, hmm_key
from lsrl_ppl.fitted.hmm.result import FittedHmm, HmmSettings, load_hmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.fit import train_split
from lsrl_ppl.fitted.run.recipe import Recipe
from lsrl_ppl.fitted.run.result import WordLists
from lsrl_ppl.fitted.run.selection import Selection
from lsrl_ppl.jobs.measures import Measured
from lsrl_ppl.jobs.workers import Failure, Task
from lsrl_ppl.jobs.workspace import Workspace
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.storage.saved import fingerprint, manifest_for, saved_checksums

# Raise this when the same inputs come to give a cell other contents.
CELL_VERSION = 5


@dataclass(frozen=True, eq=False)
class Speech:
    """Text for HMMs. `left_out` are the paths of test recordings that were kept out of it."""

    transcripts: tuple[Transcript, ...]
    left_out: tuple[str, ...] = ()

    @classmethod
    def for_testing(
        cls, transcripts: Sequence[Transcript], splits: Sequence[Split], allow_test_text: bool = False
    ) -> Speech:
        """Without the test recordings. It stops if the rest still holds the scored sentences."""
        kept = without_tests(transcripts, splits)
        for parts in splits:
            check_speech(kept, parts, allow_test_text)
        left_out = set(transcripts).difference(kept)
        return cls(tuple(kept), tuple(_located(t) for t in transcripts if t in left_out))

    @cached_property
    def text(self) -> Text:
        return Text.join(transcript.text for transcript in self.transcripts)

    @cached_property
    def inputs(self) -> tuple[tuple[str, str], ...]:
        return inputs_of(self.transcripts)

    @cached_property
    def heard(self) -> Heard:
        return heard_in(self.transcripts)

    @cached_property
    def key(self) -> str:
        return fingerprint([transcript.digest for transcript in self.transcripts], asdict(self.heard))


def without_tests(transcripts: Iterable[Transcript], splits: Iterable[Split]) -> list[Transcript]:
    """The transcripts less the default test ones, and the recordings that these splits test on."""
    tested = [transcript for parts in splits for transcript in parts.test]
    return [
        t
        for t in transcripts
        if not is_test_transcript(t) and not any(is_same_recording(t, other) for other in tested)
    ]


def _located(transcript: Transcript) -> str:
    """Its path, and its name too if the file holds several."""
    is_whole = transcript.name in transcript.path.lower()
    return transcript.path if is_whole else f"{transcript.path} ({transcript.name})"


@dataclass(frozen=True, eq=False)
class HmmJob:
    speech: Speech
    settings: HmmSettings
    model: ModelFile
    function_words: frozenset[str]

    @cached_property
    def key(self) -> str:
        return hmm_key(*self.task.arguments)

    @property
    def task(self) -> Task:
        speech = self.speech
        return Task(
            fit_text,
            (speech.text, self.settings, self.model, self.function_words, speech.inputs, speech.heard),
        )


@dataclass(frozen=True, eq=False)
class Cell:
    """Several runs under one setting.

    `hmms` are keys of HMMs, and `extras` may hold `probe` and `baselines`. `check` asks that the HMMs
    know the corpus's words. Leaks are looked for before any cell is run or reused, unless that is `waived`.
    """

    parts: Split
    hmms: tuple[str, ...]
    recipe: Recipe
    model: ModelFile
    lists: WordLists
    extras: tuple[str, ...] = ()
    check: bool = True
    waived: bool = False
    stimuli: Stimuli | None = None
    items: tuple[Item, ...] = ()

    @cached_property
    def key(self) -> str:
        inputs = Speech(self.parts.train).key, Speech(self.parts.test).key
        lists = sorted(self.lists.seeds), sorted(self.lists.animate)
        transcripts = *self.parts.train, *self.parts.test
        return fingerprint(
            __version__,
            CELL_VERSION,
            inputs,
            self.hmms,
            asdict(self.recipe),
            self.model.digest,
            lists,
            self.extras,
            self.check,
            self.waived,
            self.stimuli and asdict(self.stimuli),
            *map(repr, self.items),
            *(t.dialogue.digest for t in transcripts if self.recipe.needs_dialogue and t.dialogue),
        )


def stimuli_for(parts: Split, assumptions: Assumptions, own: OwnLists, place: str = "") -> Stimuli | None:
    """None for English. They come from all the training speech, so that cells with less are probed alike."""
    if own.is_english:
        return None
    chosen = _all_speech(parts, assumptions)
    return own_stimuli(chosen.training, chosen.roles).announced(place)


def items_for(
    source: ItemSource, parts: Split, assumptions: Assumptions, own: OwnLists, encoding: str
) -> tuple[Item, ...]:
    """Their roles must be those of all the training speech. A cell with less may lack one, and guesses."""
    items = items_of(source, own.language, own.is_english, encoding)
    check_roles(items, _all_speech(parts, assumptions).roles)
    return items


def _all_speech(parts: Split, assumptions: Assumptions) -> Selection:
    return Selection.of(parts, replace(assumptions, recipe=replace(assumptions.recipe, utterances=None)))


def run_cells(
    space: Workspace, cells: Sequence[Cell], hmms: Mapping[str, FittedHmm | Failure]
) -> tuple[list[Measured | Failure], int]:
    """Each cell's result, in order, and how many were already finished."""
    tasks, failed = {}, {}
    for cell in cells:
        own = [hmms[key] for key in cell.hmms]
        if failure := next((hmm for hmm in own if isinstance(hmm, Failure)), None):
            failed[cell.key] = Failure(f"its HMM could not be fitted: {failure.cause}")
        else:
            # The transcripts are an argument of their own, so that a cluster is sent them only once.
            tasks[cell.key] = Task(_measure, (cell.parts, replace(cell, parts=Split((), ())), *own))
    results, reused = space.cells(tasks, "Training")
    results |= failed
    found = [results[cell.key] for cell in cells]
    return [result if isinstance(result, Failure) else Measured(**result) for result in found], reused


def _measure(parts: Split, cell: Cell, *hmms: FittedHmm) -> dict[str, Any]:
    for hmm in hmms if cell.check else ():
        check_vocabulary(hmm, parts)
    run = train_split(parts, hmms, Assumptions.of(cell.recipe, cell.model), cell.lists, jobs=1)
    return asdict(Measured.of(run, cell.extras, cell.stimuli, cell.items))


def saved_hmms(sources: Sequence[str | Path | FittedHmm]) -> dict[str, FittedHmm]:
    """HMMs, by a key that follows their contents as saved."""
    loaded = [load_hmm(source) for source in sources]
    return {fingerprint(_checksums(source)): hmm for source, hmm in zip(sources, loaded, strict=True)}


def _checksums(source: str | Path | FittedHmm) -> dict[str, str]:
    if not isinstance(source, FittedHmm):
        return saved_checksums(source)
    with TemporaryDirectory() as folder:
        source.write(Path(folder))
        return manifest_for(Path(folder), "hmm")["files"]

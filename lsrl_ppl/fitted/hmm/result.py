"""A fitted HMM: tagging with it, and its saved form."""

from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.corpus.lists.own_lists import MIN_FUNCTION_SHARE
from lsrl_ppl.corpus.spelling.languages import ENGLISH
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.display import DataFrame, Result, counted, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.hmm.estimate import Estimate, Pass
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.kernel import Parameters, log_likelihood, state_marginals
from lsrl_ppl.models.hmm.layout import Block, Layout
from lsrl_ppl.models.hmm.prefixes import Batch
from lsrl_ppl.storage.outputs import new_folder, write_json
from lsrl_ppl.storage.saved import opened, read_arrays, read_json, write_arrays


@dataclass(frozen=True)
class HmmSettings:
    """`passes` None runs to a plateau. `split` False ignores word classes, as in the chapter's baselines."""

    method: str = defaults.HMM_METHOD
    split: bool = True
    passes: int | None = None
    restarts: int = defaults.RESTARTS
    seed: int = defaults.SEED
    device: str = defaults.DEVICE


@dataclass(frozen=True, eq=False)
class Restart:
    """One start's course, and its best state for each held-out token."""

    history: tuple[Pass, ...]
    converged: bool
    tags: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class FittedHmm(Result):
    """The estimate is that of `restarts[best]`.

    `held_out` is text kept out of the fit. `utterances` has a hash of each one that was read, in order, by
    which test text is noticed. The first HMMs lack it, and have only `signatures`, hashes of the longer
    ones. `inputs` pairs each transcript's name with its checksum.
    """

    layout: Layout
    estimate: Estimate
    settings: HmmSettings
    model: ModelFile
    restarts: tuple[Restart, ...]
    best: int
    tokens: int
    held_out: Text
    signatures: np.ndarray
    inputs: tuple[tuple[str, str], ...] = ()
    left_out: tuple[str, ...] = ()
    utterances: np.ndarray | None = None
    heard: Heard = Heard()

    @property
    def history(self) -> tuple[Pass, ...]:
        return self.restarts[self.best].history

    @cached_property
    def word_shares(self) -> dict[str, float]:
        """Each word's share of the text."""
        counts = {
            word: count
            for block, emitted in zip(self.layout.blocks, self.estimate.counts, strict=True)
            for word, count in zip(block.words, emitted.sum(0).tolist(), strict=True)
        }
        total = sum(counts.values())
        return {word: count / total for word, count in counts.items()}

    @property
    def knows_english(self) -> bool:
        """Files that name no language count as English, so the words must bear that out."""
        ours = wordlists.function_words()
        share = sum(share for word, share in self.word_shares.items() if word in ours)
        return ENGLISH in (self.heard.language, *self.heard.other_languages) and share >= MIN_FUNCTION_SHARE

    def marginals(self, text: Text) -> np.ndarray:
        """Each token's posterior over states: [tokens, states]."""
        return state_marginals(self.estimate.mean, Batch(self.layout.encode(text), self.layout)).numpy()

    def tag(self, text: Text) -> np.ndarray:
        """Each token's most probable state."""
        parts = np.array_split(np.arange(len(text)), 1 + len(text.ids) // 200_000)
        return np.concatenate([self.marginals(text.take(part)).argmax(1) for part in parts if len(part)])

    def log_likelihood(self, text: Text) -> np.ndarray:
        """Each utterance's log-likelihood under the posterior mean."""
        return log_likelihood(self.estimate.mean, Batch(self.layout.encode(text), self.layout)).numpy()

    def record(self) -> dict[str, Any]:
        """The size of the text and of the model, and where the fit ended."""
        return {
            "files": len(self.inputs),
            "tokens": self.tokens,
            "words": len(self.layout.index),
            "states": self.layout.states,
            "passes": len(self.history),
            "converged": self.restarts[self.best].converged,
            "objective": self.history[-1].objective,
            "held_out_perplexity": self.history[-1].perplexity,
        }

    def summary(self) -> DataFrame:
        """Where each restart ended, and which one was kept. The objective is in nats a token."""
        rows = (
            (number, len(start.history), start.converged, *astuple(start.history[-1]), number == self.best)
            for number, start in enumerate(self.restarts)
        )
        columns = ("restart", "passes", "converged", "objective", "held_out_perplexity", "kept")
        return frame(rows, columns, ["restart"])

    @checked
    def states(
        self,
        *,
        seed_nouns: WordList | None = None,
        noun_rule: str = defaults.NOUN_RULE,
        encoding: str = defaults.ENCODING,
    ) -> DataFrame:
        """Each state's class, expected tokens and commonest words, and whether the seed nouns mark it."""
        from lsrl_ppl.fitted.hmm.states import seeds_for, states_of

        rows = (
            (s.state, s.block, s.tokens, s.share, s.is_noun, " ".join(each.word for each in s.words))
            for s in states_of(self, seeds_for(self, seed_nouns, encoding), noun_rule)
        )
        return frame(rows, ("state", "block", "tokens", "share", "is_noun", "words"), ["state"])

    @checked
    def to_arviz(self, *, seed_nouns: WordList | None = None, seed: int = defaults.SEED) -> Any:
        """Draws of `initial`, `transition` and `emission` from the variational posterior."""
        from lsrl_ppl.fitted.export import as_arviz
        from lsrl_ppl.fitted.hmm.posterior import hmm_groups
        from lsrl_ppl.fitted.hmm.states import seeds_for, states_of

        if self.settings.method == "em":
            raise LsrlError("an HMM that was fitted by --method em has no posterior; use --method vb")
        return as_arviz(hmm_groups(self, states_of(self, seeds_for(self, seed_nouns)), seed))

    @checked
    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the folder that `lsrl hmm fit --out` writes."""
        with new_folder(path, "hmm", overwrite) as draft:
            self.write(draft.folder)

    def _headline(self) -> str:
        return (
            f"HMM, {self.settings.method}: {counted(self.layout.states, 'state')}, "
            f"{counted(len(self.layout.index), 'word')}, {counted(self.tokens, 'token')}; "
            f"held-out perplexity {self.history[-1].perplexity:.1f}"
        )

    def write(self, folder: Path) -> None:
        estimate = self.estimate
        tensors = {f"mean.{place}": tensor for place, tensor in enumerate(estimate.mean)}
        tensors |= {f"counts.{block}": tensor for block, tensor in enumerate(estimate.counts)}
        for kind, values in (
            ("totals", estimate.totals),
            ("spreads", estimate.spreads),
            ("draws", estimate.draws),
        ):
            tensors |= {f"{kind}.{key}": tensor for key, tensor in values.items()}
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        arrays |= {f"tags.{number}": restart.tags for number, restart in enumerate(self.restarts)}
        arrays |= {} if self.utterances is None else {"utterances": self.utterances}
        folder.mkdir(parents=True, exist_ok=True)
        write_arrays(folder / "hmm.safetensors", arrays | {"signatures": self.signatures})
        record = {
            "settings": asdict(self.settings),
            "model": asdict(self.model),
            "tokens": self.tokens,
            "best": self.best,
            "restarts": [
                {"converged": r.converged, "history": [asdict(step) for step in r.history]}
                for r in self.restarts
            ],
            "inputs": self.inputs,
            "left_out": self.left_out,
            **asdict(self.heard),
            "function_words": sorted(self.layout.function_words),
            "blocks": [vars(block) for block in self.layout.blocks],
            "held_out": [" ".join(words) for words in self.held_out],
        }
        write_json(folder / "hmm.json", record)

    @classmethod
    def read(cls, folder: Path) -> FittedHmm:
        record, arrays = read_json(folder / "hmm.json"), read_arrays(folder / "hmm.safetensors")
        blocks = tuple(
            Block(block["name"], block["states"], tuple(block["words"])) for block in record["blocks"]
        )

        def tensors(kind: str) -> dict[str, torch.Tensor]:
            names = [name for name in arrays if name.startswith(f"{kind}.")]
            return {name.partition(".")[2]: torch.from_numpy(arrays[name]) for name in names}

        mean = Parameters.of([tensors("mean")[str(place)] for place in range(2 + len(blocks))])
        totals, spreads = (
            {int(place): value for place, value in tensors(kind).items()} for kind in ("totals", "spreads")
        )
        restarts = (
            Restart(
                tuple(Pass(**step) for step in restart["history"]),
                restart["converged"],
                arrays[f"tags.{number}"],
            )
            for number, restart in enumerate(record["restarts"])
        )
        return cls(
            Layout(blocks, frozenset(record["function_words"])),
            Estimate(
                mean,
                totals,
                spreads,
                tensors("draws"),
                tuple(tensors("counts")[str(block)] for block in range(len(blocks))),
            ),
            HmmSettings(**record["settings"]),
            ModelFile(**record["model"]),
            tuple(restarts),
            record["best"],
            record["tokens"],
            Text.of(line.split(" ") for line in record["held_out"]),
            arrays["signatures"],
            tuple(map(tuple, record["inputs"])),
            tuple(record["left_out"]),
            arrays.get("utterances"),
            Heard.saved_in(record),
        )


def load_hmm(path: str | Path | FittedHmm) -> FittedHmm:
    """Open a saved HMM. No code that was saved with it runs."""
    if isinstance(path, FittedHmm):
        return path
    with opened(path, "hmm") as folder:
        return FittedHmm.read(folder)

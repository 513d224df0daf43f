"""A fitted HMM: tagging with it, and its saved form."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.inference.hmm.estimate import Estimate, Pass
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.kernel import Parameters, log_likelihood, state_marginals
from lsrl_ppl.models.hmm.layout import Block, Layout
from lsrl_ppl.models.hmm.prefixes import Batch
from lsrl_ppl.storage.outputs import write_json
from lsrl_ppl.storage.saved import opened, read_arrays, read_json, write_arrays


@dataclass(frozen=True)
class HmmSettings:
    """`passes` None runs to a plateau. `split` False ignores word classes, as in the chapter's baselines."""

    method: str = "vb"
    split: bool = True
    passes: int | None = None
    restarts: int = 1
    seed: int = 0
    device: str = "cpu"


@dataclass(frozen=True, eq=False)
class Restart:
    """One start's course, and its best state for each held-out token."""

    history: tuple[Pass, ...]
    converged: bool
    tags: np.ndarray


@dataclass(frozen=True, eq=False)
class FittedHmm:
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

    @property
    def history(self) -> tuple[Pass, ...]:
        return self.restarts[self.best].history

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
            "function_words": sorted(self.layout.function_words),
            "blocks": [vars(block) for block in self.layout.blocks],
            "held_out": [" ".join(words) for words in self.held_out],
        }
        write_json(folder / "hmm.json", record)

    @classmethod
    def read(cls, folder: Path) -> "FittedHmm":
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
        )


def load_hmm(path: "str | Path | FittedHmm") -> FittedHmm:
    """Open a saved HMM. No code that was saved with it runs."""
    if isinstance(path, FittedHmm):
        return path
    with opened(path, "hmm") as folder:
        return FittedHmm.read(folder)

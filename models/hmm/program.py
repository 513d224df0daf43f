"""The HMM of the chapter's section 3.2.1, as a Pyro program.

Each word is emitted by a hidden state, and each state follows from the one before. States are set
aside for punctuation, function words and content words, and emit only their own class. The sparse
Dirichlet priors say that a state has few successors and few frequent words.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pyro
import pyro.distributions as dist
import torch
from pyro.contrib.autoname import scope

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.hmm.kernel import Parameters
from lsrl_ppl.models.hmm.layout import Block
from lsrl_ppl.models.hmm.prefixes import Batch
from lsrl_ppl.models.hmm.ragged import RaggedHMM
from lsrl_ppl.models.pieces import piece


def initial_prior(states: int) -> torch.Tensor:
    return pyro.sample("initial", dist.Dirichlet(torch.full((states,), 0.0001)))


def transition_prior(states: int) -> torch.Tensor:
    return pyro.sample("transition", dist.Dirichlet(torch.full((states, states), 0.0001)).to_event(1))


def emission_prior(block: Block) -> torch.Tensor:
    return pyro.sample("emission", dist.Dirichlet(torch.full(block.shape, 0.1)).to_event(1))


def word_class(word: str, usual_class: str) -> str:
    return usual_class


@dataclass(frozen=True)
class Hmm:
    """The program. A model file replaces any of its fields."""

    states: int | Mapping[str, int] = piece(
        {"punctuation": 5, "function": 30, "content": 45},
        "states per class of word: {'punctuation': 5, 'function': 30, 'content': 45}, or one number",
    )
    word_class: Callable[[str, str], str] = piece(
        word_class, "function(word, usual_class) that names a word's class", example=("dog", "content")
    )
    initial_prior: Callable[[int], torch.Tensor] = piece(
        initial_prior, "function(states) that samples the distribution of first states", example=(2,)
    )
    transition_prior: Callable[[int], torch.Tensor] = piece(
        transition_prior, "function(states) that samples the transition matrix", example=(2,)
    )
    emission_prior: Callable[[Block], torch.Tensor] = piece(
        emission_prior,
        "function(block) that samples the emission matrix of one class of words",
        example=(Block("content", 2, ("cat", "dog")),),
    )

    def __call__(self, batch: Batch, corpus_size: int) -> None:
        states = batch.layout.states
        initial = _checked("initial_prior", self.initial_prior(states), (states,))
        transition = _checked("transition_prior", self.transition_prior(states), (states, states))
        emissions = []
        for block in batch.layout.blocks:
            with scope(prefix=block.name):
                emissions.append(_checked("emission_prior", self.emission_prior(block), block.shape))
        with pyro.plate("utterances", corpus_size, subsample=torch.arange(len(batch))):
            pyro.sample(
                "words", RaggedHMM(Parameters(initial, transition, tuple(emissions)), len(batch)), obs=batch
            )


def _checked(piece: str, value: object, shape: tuple[int, ...]) -> torch.Tensor:
    if not isinstance(value, torch.Tensor) or value.shape != shape:
        found = f"shape {tuple(value.shape)}" if isinstance(value, torch.Tensor) else type(value).__name__
        raise LsrlError(
            f"{piece} must return probabilities of shape {shape}, such as pyro.sample's; got {found}"
        )
    return value

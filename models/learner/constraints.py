"""Constraints on structures (H) and labelings (Y). Each adds Pyro factors to a reading.

Any of these can stand in a model file's `standing`, `feedback` or `conditions`, except that one
which looks at the scene cannot be standing.
"""

from collections.abc import Callable, Collection, Sequence

import pyro
import torch

from lsrl_ppl.corpus.files.limits import MAX_SENTENCE_TOKENS
from lsrl_ppl.corpus.sentence import NOUN_TAGS
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.learner.distributions import RoleLimit
from lsrl_ppl.models.learner.reading import Reading
from lsrl_ppl.models.learner.space import SLOTS

Constraint = Callable[[Reading], None]


def require(name: str, holds: torch.Tensor) -> None:
    """A hard factor: 0 where `holds`, and -inf elsewhere."""
    pyro.factor(name, torch.where(holds, 0.0, -torch.inf))


def limit_roles(name: str, reading: Reading, limits: torch.Tensor) -> None:
    """The declared form that couples roles: each appears at most `limits[..., role]` times."""
    pyro.sample(name, RoleLimit(reading, limits), obs=torch.empty(0))


def no_role_twice(roles: Collection[str] | None = None) -> Constraint:
    """No two arguments share one of `roles`, or without them any role."""

    def no_role_twice(reading: Reading) -> None:
        limits = torch.full((len(reading.roles),), MAX_SENTENCE_TOKENS)
        limits[[reading.roles.number(role) for role in (reading.roles if roles is None else roles)]] = 1
        limit_roles("once", reading, limits)

    return no_role_twice


def no_repeated_core_role(reading: Reading) -> None:
    """No two arguments share a core role, such as A0 to A4."""
    no_role_twice(reading.roles.core.intersection(reading.roles))(reading)


def agent_first(strength: float = 1.0) -> Constraint:
    """The first of two or more arguments tends to be the agent."""

    def agent_first(reading: Reading) -> None:
        pyro.factor("agent", strength * reading.first_of_several_has("A0"))

    return agent_first


def argument_count(probabilities: Sequence[float]) -> Constraint:
    """A prior on having one, two, three or four arguments."""
    if len(probabilities) != SLOTS:
        raise LsrlError(f"argument_count takes {SLOTS} probabilities, for one to four arguments")

    def argument_count(reading: Reading) -> None:
        pyro.factor("count", torch.tensor([0, *probabilities, 0]).log()[reading.count.clamp(max=SLOTS + 1)])

    return argument_count


def hmm_nouns(reading: Reading) -> None:
    """The arguments are exactly the words in the HMM's noun states."""
    require("nouns", reading.disagreements(reading.tokens.is_noun) == 0)


def hmm_nouns_as_evidence(strength: float = 1.0) -> Constraint:
    """Each word on which the reading and the HMM's nouns are expected to disagree costs `strength`."""

    def hmm_nouns_as_evidence(reading: Reading) -> None:
        pyro.factor("nouns", -strength * reading.disagreements(reading.tokens.noun_probability))

    return hmm_nouns_as_evidence


def best_fitting_predicate(reading: Reading) -> None:
    """The predicate is the other content word whose state best fits the sentence's number of nouns."""
    tokens, heard = reading.tokens, reading.heard
    fit = torch.where(tokens.is_content & ~tokens.is_noun, tokens.count_fit, -1)
    best = torch.zeros(len(heard)).scatter_reduce(0, torch.from_numpy(heard.sentence_of), fit, "amax")
    require("fit", reading.predicate[fit] == best[reading.sentence])


def tagged_nouns_and_verbs(reading: Reading) -> None:
    """The arguments are the words that gold tags call nouns (a compound's last), and the predicate a verb."""
    tokens = reading.tokens
    common = [tag for tag in NOUN_TAGS if tag.startswith("NN")]
    nouns = tokens.tag.isin(NOUN_TAGS) & ~(tokens.tag.isin(common) & tokens.next.tag.isin(common))
    verbs = tokens.tag.isin(["VB", "VBD", "VBG", "VBN", "VBP", "VBZ"]) & tokens.is_content
    require("nouns", reading.disagreements(nouns & tokens.is_content) == 0)
    require("verb", reading.predicate[verbs] | (reading.in_sentence(verbs) == 0))

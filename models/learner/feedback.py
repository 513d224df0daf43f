"""Constraints that look at the scene. They apply in training only, to the choice of (h*, y*)."""

import pyro
import torch

from lsrl_ppl.models.learner.constraints import Constraint, limit_roles, require
from lsrl_ppl.models.learner.reading import Reading
from lsrl_ppl.models.learner.scene import NO_ROLE


def true_arguments(reading: Reading) -> None:
    """The arguments are exactly the heads of the gold noun arguments."""
    require("heads", reading.disagreements(reading.scene.head_role != NO_ROLE) == 0)


def true_predicate(reading: Reading) -> None:
    """The predicate is the gold one."""
    require("predicate", reading.predicate[reading.scene.is_predicate])


def true_roles(reading: Reading) -> None:
    """A word that lies in a gold argument has that argument's role."""
    scene = reading.scene
    roles = torch.where(scene.head_role != NO_ROLE, scene.head_role, scene.span_role)
    for slot, argument in enumerate(reading.arguments):
        require(f"role_{slot}", (argument.role == argument[roles]) | ~argument[roles != NO_ROLE])


def label_set(reading: Reading) -> None:
    """The roles are exactly the scene's, in any order."""
    labels = reading.scene.labels
    require("count", reading.count == labels.sum(-1)[reading.sentence])
    limit_roles("roles", reading, labels[reading.sentence])


def label_superset(reading: Reading) -> None:
    """The roles are among the scene's, which include distractors."""
    limit_roles("roles", reading, reading.scene.superset[reading.sentence])


def explained_roles(credit: float = 2.0) -> Constraint:
    """Each role of the scene that the reading accounts for, and chance need not, earns `credit`.

    Without it, a reading with one argument fits a superset at least as well as the true one with two.
    """

    def explained_roles(reading: Reading) -> None:
        pyro.factor("explained", credit * reading.count.float())

    return explained_roles


def animate_agent(reading: Reading) -> None:
    """One animate argument, if there is any, is the agent. Every other argument is A1, for "not agent"."""
    animate = reading.tokens.word.isin(reading.scene.animate)
    agents = torch.zeros((), dtype=torch.long)
    for slot, argument in enumerate(reading.arguments):
        agent = argument.has_role("A0")
        require(f"role_{slot}", ~argument.present | argument.has_role("A1") | (agent & argument[animate]))
        agents = agents + agent
    require("one_agent", agents == (reading.in_arguments(animate) > 0))

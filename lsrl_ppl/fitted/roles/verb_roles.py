"""Induced roles in the form that labels new text: for each verb, the keys of each role."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.models.induction.keys import Key
from lsrl_ppl.models.induction.observations import Observations


@dataclass(frozen=True)
class VerbRoles:
    """`roles[verb][i]` holds the keys of role i.

    `companions` has each pair of keys that shares a role in most verbs with both, and that share.
    `adverbials` are the nouns that the keys treat as adverbials.
    """

    roles: Mapping[str, tuple[tuple[Key, ...], ...]]
    companions: Mapping[tuple[Key, Key], float]
    adverbials: frozenset[str]

    @classmethod
    def of(cls, data: Observations, partition: np.ndarray, adverbials: frozenset[str]) -> VerbRoles:
        roles: dict[str, tuple[tuple[Key, ...], ...]] = {}
        for verb, name in enumerate(data.verbs):
            members: dict[int, tuple[Key, ...]] = {}
            for role, key in zip(
                partition[data.slots(verb)].tolist(), data.slot_key[data.slots(verb)].tolist(), strict=True
            ):
                members[role] = (*members.get(role, ()), data.keys[key])
            roles[name] = tuple(members[role] for role in sorted(members))
        (first, second, pair), (later, earlier) = data.key_pairs, data.links
        # The half makes a pair that was seen once weaker than one seen often.
        share = np.bincount(pair, partition[later] == partition[earlier]) / (np.bincount(pair) + 0.5)
        companions = {
            (data.keys[first[index]], data.keys[second[index]]): round(float(share[index]), 4)
            for index in np.flatnonzero(share > 0.5)
        }
        return cls(roles, companions, adverbials)

    @classmethod
    def read(cls, content: bytes) -> VerbRoles:
        saved = json.loads(content)
        return cls(
            {
                verb: tuple(tuple(Key(*key) for key in role) for role in roles)
                for verb, roles in dict(saved["roles"]).items()
            },
            {(Key(*one), Key(*other)): float(share) for one, other, share in saved["companions"]},
            frozenset(saved["adverbials"]),
        )

    def json(self) -> str:
        companions = [(*keys, share) for keys, share in self.companions.items()]
        saved = {"roles": self.roles, "companions": companions, "adverbials": sorted(self.adverbials)}
        return json.dumps(saved, ensure_ascii=False)

    def partition(self, data: Observations) -> np.ndarray:
        """Roles for other text. A key that is new to a verb joins its best companion, or starts a role."""
        partition = []
        for verb, name in enumerate(data.verbs):
            role_of = {key: role for role, keys in enumerate(self.roles.get(name, ())) for key in keys}
            for key in map(data.keys.__getitem__, data.slot_key[data.slots(verb)].tolist()):
                if key not in role_of:
                    share, role = max(
                        ((self._share(key, other), role) for other, role in role_of.items()), default=(0, 0)
                    )
                    role_of[key] = role if share else max(role_of.values(), default=-1) + 1
                partition.append(role_of[key])
        return np.array(partition)

    def _share(self, one: Key, other: Key) -> float:
        return self.companions.get((one, other)) or self.companions.get((other, one), 0.0)


def by_size(data: Observations, partition: np.ndarray) -> np.ndarray:
    """The same partition, with each verb's roles numbered from the most frequent."""
    ids = data.role_ids(partition)
    sizes = np.bincount(ids[data.slot], minlength=len(ids))
    rank = np.empty_like(ids)
    rank[np.lexsort((-sizes, data.slot_verb))] = data.singletons
    return rank[ids]


def role_name(role: int) -> str:
    return f"R{role + 1}"

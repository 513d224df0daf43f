"""What the whole corpus says about each pair of keys: the distances of the coupled model."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
import torch

from lsrl_ppl.models.induction.keys import Key
from lsrl_ppl.models.induction.observations import Observations, numbered


@dataclass(frozen=True, eq=False)
class KeyPairs:
    """The pairs `keys[first[i]]`, `keys[second[i]]` that some verb has both of. Tensors are [pairs].

    `same_relation`, `same_word` and `bare` (neither has a word) are 0 or 1. `overlap` is the
    Bhattacharyya coefficient of the two keys' first view of fillers. `together` counts the verb
    occurrences with both keys, and `expected` is that count if they were independent given the verb.
    """

    keys: tuple[Key, ...]
    first: np.ndarray
    second: np.ndarray
    same_relation: torch.Tensor
    same_word: torch.Tensor
    bare: torch.Tensor
    overlap: torch.Tensor
    together: torch.Tensor
    expected: torch.Tensor

    def __len__(self) -> int:
        return len(self.first)

    @classmethod
    def of(cls, data: Observations) -> "KeyPairs":
        first, second, pair = data.key_pairs
        key, (later, earlier), sizes = data.slot_key[data.slot], data.links, np.bincount(data.slot)
        relation, word = (numbered([each[field] for each in data.keys])[1] for field in (0, 1))
        bare = np.array([not each.word for each in data.keys])
        chance = sizes[later] * sizes[earlier] / data.occurrences[data.slot_verb[later]]

        def products(table: scipy.sparse.csr_array) -> np.ndarray:
            gram = (table @ table.T).sorted_indices()
            return gram[first, second] if len(first) else np.zeros(0)

        shares = 1 / np.bincount(key)[key]
        columns = (
            relation[first] == relation[second],
            (word[first] == word[second]) & ~bare[first],
            bare[first] & bare[second],
            products(scipy.sparse.csr_array((shares, (key, data.views[0].values))).sqrt()),
            products(scipy.sparse.csr_array((shares, (key, data.occurrence))).sign()),
            np.bincount(pair, chance, len(first)),
        )
        return cls(data.keys, first, second, *(torch.as_tensor(column.astype(float)) for column in columns))

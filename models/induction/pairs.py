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
    Bhattacharyya coefficient of the two keys' first view of fillers.
    """

    keys: tuple[Key, ...]
    first: np.ndarray
    second: np.ndarray
    same_relation: torch.Tensor
    same_word: torch.Tensor
    bare: torch.Tensor
    overlap: torch.Tensor

    def __len__(self) -> int:
        return len(self.first)

    @classmethod
    def of(cls, data: Observations) -> KeyPairs:
        first, second, _ = data.key_pairs
        relation = numbered([key.relation for key in data.keys])[1]
        word = numbered([key.word for key in data.keys])[1]
        bare = np.array([not key.word for key in data.keys])
        key = data.slot_key[data.slot]
        roots = scipy.sparse.csr_array((1 / np.bincount(key)[key], (key, data.views[0].values))).sqrt()
        columns = (
            relation[first] == relation[second],
            (word[first] == word[second]) & ~bare[first],
            bare[first] & bare[second],
            (roots @ roots.T).sorted_indices()[first, second] if len(first) else np.zeros(0),
        )
        return cls(data.keys, first, second, *(torch.as_tensor(column.astype(float)) for column in columns))

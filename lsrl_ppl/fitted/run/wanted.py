"""How a caller asks for effects. It is apart from `contrasts.py` so that a run loads without the kernels."""

from collections.abc import Mapping, Sequence

# A coefficient for each feature of u, each pair of a feature of w and a role, and each latent site.
Terms = Mapping[str | tuple[str, str], float]
Wanted = str | Sequence[str] | Mapping[str, str | Terms]


def by_name(wanted: Wanted) -> Mapping[str, str | Terms]:
    names = [wanted] if isinstance(wanted, str) else wanted
    return names if isinstance(names, Mapping) else {name: name for name in names}

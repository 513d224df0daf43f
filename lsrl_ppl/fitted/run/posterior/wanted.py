"""How a caller asks for effects. It is apart from `contrasts.py` so that a run loads without the kernels."""

from collections.abc import Mapping, Sequence
from numbers import Real

from lsrl_ppl.errors import LsrlError

# A coefficient for each feature of u, each pair of a feature of w and a role, and each latent site.
Terms = Mapping[str | tuple[str, str], float]
Wanted = str | Sequence[str] | Mapping[str, str | Terms]


def by_name(wanted: Wanted) -> Mapping[str, str | Terms]:
    names = [wanted] if isinstance(wanted, str) else wanted
    if not isinstance(names, Mapping):
        return {name: name for name in names}
    for name, terms in names.items():
        is_contrast = isinstance(terms, Mapping) and all(isinstance(own, Real) for own in terms.values())
        if not (isinstance(name, str) and (is_contrast or isinstance(terms, str))):
            raise LsrlError(
                f"the effect {name!r} should be a name with a number for each term, "
                "as in {'gap': {('verb=see', 'A0'): 1}}"
            )
    return names

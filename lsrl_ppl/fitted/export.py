"""Groups of posterior draws, in the container that the installed ArviZ takes."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from lsrl_ppl import __version__


def signed(groups: Mapping[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    return {name: group.assign_attrs(created_by=f"lsrl-ppl {__version__}") for name, group in groups.items()}


def as_arviz(groups: Mapping[str, xr.Dataset]) -> Any:
    """InferenceData for ArviZ 0.23, and a DataTree for later ones."""
    import arviz

    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**signed(groups))
    return xr.DataTree.from_dict(signed(groups))

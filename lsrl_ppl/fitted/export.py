"""Groups of posterior draws, in the container that ArviZ takes."""

from collections.abc import Mapping

import xarray as xr

from lsrl_ppl import __version__


def as_arviz(groups: Mapping[str, xr.Dataset]) -> xr.DataTree:
    signature = f"lsrl-ppl {__version__}"
    return xr.DataTree.from_dict(
        {name: own.assign_attrs(created_by=signature) for name, own in groups.items()}
    )

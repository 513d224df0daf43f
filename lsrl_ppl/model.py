"""`lsrl model`: write, list and check model files."""

from lsrl_ppl.experiments.model_files import check_model as check
from lsrl_ppl.experiments.model_files import list_pieces as list
from lsrl_ppl.experiments.model_files import new_model as new

__all__ = ["check", "list", "new"]

"""The finished steps of a long job, kept so that it can resume."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.storage.outputs import new_folder
from lsrl_ppl.storage.saved import opened


@dataclass(frozen=True)
class Steps[Step]:
    """Each step is a saved folder of `kind` under `root`. Name it after all that determines it."""

    root: Path
    kind: str
    write: Callable[[Step, Path], None]
    read: Callable[[Path], Step]

    def find(self, name: str) -> Step | None:
        """None if the step is missing or damaged."""
        with suppress(LsrlError), opened(self.root / name, self.kind) as folder:
            return self.read(folder)
        return None

    def keep(self, name: str, step: Step) -> Step:
        """Save a step that was not found, in place of any remains of it."""
        target = self.root / name
        if target.is_dir():
            shutil.rmtree(target)
        target.unlink(missing_ok=True)
        with new_folder(target, self.kind, overwrite=True) as draft:
            self.write(step, draft.folder)
        return step

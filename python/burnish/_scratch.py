"""Temporary files that belong to an object."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child only borrows it.
        shutil.rmtree(path, ignore_errors=True)


class Scratch:
    """A private folder, which goes when this does."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="burnish-"))
        weakref.finalize(self, _remove, self.path, os.getpid())

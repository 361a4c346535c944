"""Temporary files that belong to an object."""

import functools
import os
import shutil
import sys
import tempfile
import weakref
from pathlib import Path

_owners: dict[Path, int] = {}  # The process that made each folder. A forked child only borrows it.
_stand_ins: dict[Path, str] = {}


def _remove(path: Path) -> None:
    if _owners.pop(path, None) == os.getpid():
        shutil.rmtree(path, ignore_errors=True)


def as_the_caller_knows(text: str) -> str:
    """With each temporary file's path replaced by what it stands for."""
    for file, name in list(_stand_ins.items()):
        text = text.replace(str(file), name)
    return text


def remove_all() -> None:
    for path in list(_owners):
        _remove(path)


@functools.cache  # Once in each process.
def _remove_when_a_worker_ends(_process: int) -> None:
    """A forked worker of `multiprocessing` ends with no call to `atexit`'s functions."""
    util = sys.modules.get("multiprocessing.util")
    if util and sys.modules["multiprocessing"].parent_process():
        util.Finalize(None, remove_all, exitpriority=-100)


class Scratch:
    """A private folder, which is made when it is first wanted and goes when this does."""

    _path: Path | None = None

    @property
    def path(self) -> Path:
        if self._path is None:
            self._path = Path(tempfile.mkdtemp(prefix="burnish-"))
            _owners[self._path] = os.getpid()
            weakref.finalize(self, _remove, self._path).atexit = False
            _remove_when_a_worker_ends(os.getpid())
        return self._path

    def holds(self, text: str) -> bool:
        """Whether `text` names a file in it."""
        return self._path is not None and str(self._path) in text

    def file(self, name: str, stands_for: str) -> Path:
        """A place in it, which messages will call `stands_for`."""
        _stand_ins[file := self.path / name] = stands_for
        weakref.finalize(self, _stand_ins.pop, file, None).atexit = False
        return file

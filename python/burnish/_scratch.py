"""Temporary files that belong to an object."""

import os
import shutil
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


class Scratch:
    """A private folder, which is made when it is first wanted and goes when this does."""

    _path: Path | None = None

    @property
    def path(self) -> Path:
        if self._path is None:
            self._path = Path(tempfile.mkdtemp(prefix="burnish-"))
            _owners[self._path] = os.getpid()
            weakref.finalize(self, _remove, self._path).atexit = False
        return self._path

    def file(self, name: str, stands_for: str) -> Path:
        """A place in it, which messages will call `stands_for`."""
        _stand_ins[file := self.path / name] = stands_for
        weakref.finalize(self, _stand_ins.pop, file, None).atexit = False
        return file

"""Compiled models on disk, by content and target, for the drop-ins.

An entry is a package. Each appears whole or not at all, so processes may share the folder.
"""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

from burnish import _checks, _core
from burnish._checks import PathLike
from burnish._compile import compile
from burnish._console import notice
from burnish._errors import Error
from burnish._model import Model
from burnish._module import Module

_LAYOUT = "modules-1"
_MOST_BYTES = 8 * 2**30


def _folder() -> Path | None:
    """None if the user has turned the cache off, or if it is not safe to run code from."""
    if (chosen := os.environ.get("BURNISH_CACHE_DIR")) == "":
        return None
    try:
        usual = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
        folder = Path(chosen or Path(usual or Path.home() / ".cache") / "burnish") / _LAYOUT
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if sys.platform != "win32" and (
            status.st_uid not in (0, os.getuid()) or status.st_mode & 0o022
        ):
            raise PermissionError(f"other users can write to {folder}")
    except (OSError, RuntimeError) as error:
        notice(f"compiling without the cache ({error}); name a folder in BURNISH_CACHE_DIR")
        return None
    return folder.absolute()


@functools.cache
def _compiler() -> str:
    """Two builds of one version may differ."""
    return _core.hash_file(Path(_core.__file__))


def _make_room(folder: Path) -> None:
    """Those that were used longest ago go first, and the newest always stays."""
    with contextlib.suppress(OSError):  # Another process may be doing the same.
        entries = [(file.stat(), file) for file in folder.glob("*.tar")]
        total = 0
        for status, file in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            if total and total + status.st_size > _MOST_BYTES:
                file.unlink()
            total += status.st_size


def compile_cached(
    content: str | None,
    find_content: Callable[[], str | None],
    make_model: Callable[[], Model],
    records: PathLike | None,
    target: str | None,
    threads: int | None,
) -> Module:
    """`content` is a hash of all that the model is, or None if there can be none. `find_content`
    takes it again."""
    target = _checks.optional(_checks.text, "target", target)
    threads = _checks.optional(_checks.threads, "threads", threads)
    log = _checks.optional(_checks.path, "records", records)
    if content is None or (folder := _folder()) is None:
        return compile(make_model(), log, target=target, threads=threads)

    def entry(content: str | None) -> Path:
        # With no target, the records' own is adopted.
        machine = _core.resolve_target(target or "llvm", threads), target is None, threads
        key = repr((_compiler(), content, machine, log and _core.hash_file(log)))
        return folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.tar"

    if (file := entry(content)).exists():
        module = Module(file, threads, 0, None)
        if not isinstance(module._loaded, Error):
            with contextlib.suppress(OSError):
                os.utime(file)
            return module

    module = compile(make_model(), log, target=target, threads=threads)
    try:
        if entry(find_content()) == file:  # Or the model or the log has changed meanwhile.
            module.save(file)
    except Error as error:
        notice(f"the compiled model is not cached ({error})")
    _make_room(folder)
    return module

"""Notices and progress go to whatever `sys.stderr` is just now."""

import contextlib
import os
import sys

from burnish._errors import in_python_terms

_ERASE_LINE = "\r\x1b[K"
_NOTEBOOK_COLUMNS = 120
_NOTEBOOK_STREAMS = ("ipykernel.", "google.colab.")


class Console:
    """The driver draws for a terminal if there are `columns`, and otherwise writes a log."""

    def __init__(self) -> None:
        self._stream = sys.stderr
        self._is_notebook = type(self._stream).__module__.startswith(_NOTEBOOK_STREAMS)
        self.columns = _NOTEBOOK_COLUMNS if self._is_notebook else self._terminal_columns()

    def _terminal_columns(self) -> int | None:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            if self._stream.isatty() and os.environ.get("TERM") != "dumb":
                return os.get_terminal_size(self._stream.fileno()).columns
        return None

    def write(self, text: str) -> None:
        if self._is_notebook:  # It knows a carriage return, and cannot erase.
            text = text.replace(_ERASE_LINE, f"\r{' ' * _NOTEBOOK_COLUMNS}\r")
        # Work does not end for want of somewhere to report to.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            self._stream.write(in_python_terms(text))
            self._stream.flush()


def console(quiet: bool) -> Console | None:
    return None if quiet else Console()


def notice(text: str) -> None:
    Console().write(f"note: {text}\n")

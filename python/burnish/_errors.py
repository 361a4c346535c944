"""The exceptions."""

import re

from burnish._scratch import as_the_caller_knows

_KEYWORDS = {
    flag: flag.replace("-", "_")
    for flag in (
        *("input-shapes", "typical", "output-names", "input-values", "signature", "precision"),
        *("calibration-data", "target", "threads", "output", "header", "module-name"),
        *("require-records", "trials", "time-budget", "tuner", "tasks", "timeout", "worker"),
        *("rpc-tracker", "rpc-key", "rpc-server", "rpc-priority", "rpc-timeout"),
    )
} | {"model-format": "format", "tuning-records": "records"}
_FLAG = re.compile(rf"(?<!\S)--({'|'.join(_KEYWORDS)})(?![\w-]|\.\w)")


class Error(Exception):
    """Something that the caller can put right. It reads "where: cause; cure"."""

    where: str
    """The file, node or argument. It may be empty."""
    cause: str
    cure: str
    """It may be empty."""

    def __init__(self, where: str, cause: str, cure: str = "") -> None:
        super().__init__(where, cause, cure)
        self.where, self.cause, self.cure = where, cause, cure

    def __str__(self) -> str:
        text = f"{self.where}: {self.cause}" if self.where else self.cause
        return f"{text}; {self.cure}" if self.cure else text


class InputError(Error, ValueError):
    """An array has a name, a type or a shape that the model does not take."""


class InternalError(Error):
    """A bug in Burnish."""


def in_python_terms(text: str) -> str:
    """The driver's messages name the command's flags."""
    text = text.replace("'--tasks list' shows, as in 0,2-4", "`extract_tasks` shows")
    return as_the_caller_knows(_FLAG.sub(lambda flag: f"`{_KEYWORDS[flag[1]]}`", text))


def from_core(kind: str, where: str, cause: str, cure: str) -> Error:
    kinds = {kind.__name__: kind for kind in (Error, InputError, InternalError)}
    return kinds[kind](*map(in_python_terms, (where, cause, cure)))

"""Tunes and compiles with the `burnish` command, and does neither twice in a run."""

import json
import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench import models
from bench.usage import Usage, measure

BURNISH = Path(os.environ.get("BURNISH", models.ROOT / "build" / "bin" / "burnish"))
FOLDER = models.ROOT / "build" / "bench"


class Host(NamedTuple):
    """This machine, as Burnish sees it."""

    cpu: str  # LLVM's name, which tells more than a virtual machine's own.
    cores: int  # Physical ones, within this process's affinity and quota.


class Records(NamedTuple):
    file: Path
    seconds: float | None  # None for a log that came with no note of its time.


class Compiled(NamedTuple):
    file: Path
    usage: Usage


def compile_model(model: object, library: Path, *flags: object, cpus: int | None = None) -> Usage:
    return measure([BURNISH, "compile", model, "--output", library, "--json", *flags], cpus)


@cache
def host(scratch: Path) -> Host:
    target = json.loads(compile_model("op:softmax,m=1,n=1", scratch / "probe.so").output)["target"]
    options = dict(re.findall(r"-([\w-]+)=(\S+)", target))
    return Host(options.get("mcpu", "generic"), int(options["num-cores"]))


def count_flops(library: Path) -> int:
    steps = json.loads(measure([BURNISH, "inspect", library, "--json"]).output)["steps"]
    return sum(step["flops"] for step in steps)


class Compiler:
    """A label stands for one model with one set of flags. Logs outlast the run; libraries don't."""

    def __init__(self, logs: Path, scratch: Path, reuse_records: bool) -> None:
        self._logs, self._scratch, self._reuse_records = logs, scratch, reuse_records
        self._tuned: set[str] = set()
        self._compiled: dict[str, Compiled] = {}

    def tune(self, label: str, model: Path, flags: list[object], seconds: float) -> Records:
        log, note = self._logs / f"{label}.json", self._logs / f"{label}.seconds"
        if label not in self._tuned and not (self._reuse_records and log.exists()):
            # `tune` would resume a log that exists, and an interrupted one must not pass for whole.
            partial = self._logs / f"{label}.partial"
            partial.unlink(missing_ok=True)
            command = [BURNISH, "tune", model, "--output", partial, *flags]
            note.write_text(str(measure([*command, "--time-budget", seconds]).seconds))
            partial.replace(log)
            self._tuned.add(label)
        return Records(log, float(note.read_text()) if note.exists() else None)

    def compile(
        self, label: str, model: Path, flags: list[object], cpus: int | None = None
    ) -> Compiled:
        if label not in self._compiled:
            file = self._scratch / f"{label}.so"
            self._compiled[label] = Compiled(file, compile_model(model, file, *flags, cpus=cpus))
        return self._compiled[label]

    def discard(self, library: Path) -> None:
        """Those of the whole suite would fill many gigabytes."""
        self._compiled = {label: x for label, x in self._compiled.items() if x.file != library}
        library.unlink()

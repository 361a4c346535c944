"""The things that are timed: a peer, and a library that Burnish compiled."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from bench import peer
from bench.compiler import BURNISH
from bench.peer import Arrays
from bench.subject import Subject
from bench.usage import Failure, environment, measure


class Round(NamedTuple):
    median_ms: float
    min_ms: float
    peak_bytes: int
    outputs: Arrays | None = None  # If there are new ones to check.


class Runner(Protocol):
    def time(self, calls: int) -> Round:
        """Leaves nothing running when it returns."""


@dataclass(frozen=True)
class Library:
    """Gets a fresh process for each round, since it loads quickly."""

    file: Path
    subject: Subject
    threads: int

    def time(self, calls: int) -> Round:
        outputs = self.file.with_suffix(".npz")
        usage = measure([*self._command(), "--print-time", "--repeat", calls, "-o", outputs])
        times = json.loads(usage.output)
        return Round(times["median_ms"], times["min_ms"], usage.peak_bytes, _take(outputs))

    def call(self) -> Arrays:
        outputs = self.file.with_suffix(".npz")
        measure([*self._command(), "-o", outputs])
        return _take(outputs)

    def start_seconds(self) -> float:
        """The whole life of a process that makes one call."""
        return measure(self._command()).seconds

    def _command(self) -> list[object]:
        flags = ["--json", "--threads", self.threads, "-i", self.subject.inputs]
        return [BURNISH, "run", self.file, *flags]


class PeerFailure(Failure):
    pass


@dataclass
class Peer:
    """Loads once, on entering `with`. Between rounds it is stopped, so its pool cannot spin."""

    engine: str
    subject: Subject
    threads: int
    variables: Mapping[str, str] = field(default_factory=dict)  # For its environment.
    outputs: Arrays = field(init=False)
    first_start_seconds: float = field(init=False)

    def __enter__(self) -> Self:
        subject = self.subject
        _bring_into_memory(subject.model)
        with tempfile.TemporaryDirectory(dir=subject.inputs.parent) as folder:
            outputs = Path(folder) / "outputs.npz"
            words = [self.engine, subject.model, json.dumps(subject.sizes), self.threads]
            # Without -P, the package bench/tensorflow would hide TensorFlow.
            self._command = [sys.executable, "-P", peer.__file__, *words, subject.inputs, outputs]
            # In a group of its own, a stopped process is hung up on if this one is killed.
            self._process = subprocess.Popen(
                [str(word) for word in self._command],
                env={**environment(), **self.variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                process_group=0,
            )
            try:
                self.first_start_seconds = self._answer()["seconds"]
                self.outputs = _take(outputs)
            except BaseException:
                self.__exit__()
                raise
        self._unchecked: Arrays | None = self.outputs
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def time(self, calls: int) -> Round:
        """The first round comes with the outputs, and the rest with none."""
        outputs, self._unchecked = self._unchecked, None
        return self.time_unchecked(calls)._replace(outputs=outputs)

    def time_unchecked(self, calls: int) -> Round:
        assert self._process.stdin
        self._process.send_signal(signal.SIGCONT)
        with suppress(BrokenPipeError):  # Then there is no answer either.
            self._process.stdin.write(b"%d\n" % calls)
        return Round(**self._answer())

    def start_seconds(self) -> float:
        """In a fresh process, from the end of Python's imports to the first result."""
        with Peer(self.engine, self.subject, self.threads, self.variables) as fresh:
            return fresh.first_start_seconds

    def _answer(self) -> Any:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise PeerFailure(self._command)
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return json.loads(line)


def outputs_of(engine: str, subject: Subject) -> Arrays:
    with Peer(engine, subject, threads=1) as loaded:
        return loaded.outputs


def _take(file: Path) -> Arrays:
    with np.load(file) as arrays:
        taken = dict(arrays)
    file.unlink()
    return taken


def _bring_into_memory(file: Path) -> None:
    """Burnish's library has just been written, so a peer must not have to wait for the disk."""
    with file.open("rb") as stream:
        while stream.read(1 << 24):
            pass

"""Real trackers and servers, on loopback."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def eventually(probe: Callable[[], T | None], seconds: float = 120) -> T:
    """The first true value that it gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came of {probe} in {seconds} s")
        time.sleep(0.02)
    return value


class Daemon:
    """It listens by the time that it is made."""

    def __init__(self, command: Sequence[object], **options: Any) -> None:
        self.command = [str(word) for word in command]
        with tempfile.TemporaryFile("a+") as file:
            self._log = os.dup(file.fileno())
        self.process = subprocess.Popen(
            self.command, stdout=self._log, stderr=self._log, start_new_session=True, **options
        )
        found = self.awaits(r"listening on (\S+):(\d+)")
        self.host, self.port = found[1], int(found[2])
        self.address = f"{self.host}:{self.port}"

    @property
    def log(self) -> str:
        return os.pread(self._log, 1 << 24, 0).decode()

    def awaits(self, pattern: str) -> re.Match[str]:
        def probe() -> re.Match[str] | None:
            has_ended = self.process.poll() is not None
            if not (found := re.search(pattern, self.log)) and has_ended:
                raise RuntimeError(f"{self.command} has ended:\n{self.log}")
            return found

        return eventually(probe)

    def send(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.send_signal(number)

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._log)


def query(burnish: object, tracker: Daemon, *flags: object) -> Any:
    words = [burnish, "query", "--host", tracker.host, "--port", tracker.port, "--json", *flags]
    return json.loads(subprocess.check_output([str(word) for word in words]))

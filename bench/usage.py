"""Runs a command, and learns how long it took and how much memory it held at most.

A child's peak starts at its parent's size. So this file is also a tiny program that stands between
the two, and imports little.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple


class Usage(NamedTuple):
    output: str
    seconds: float
    peak_bytes: int


class Failure(SystemExit):
    """A command failed. Unless someone catches this, it ends the program with a message."""

    def __init__(self, command: Sequence[object]) -> None:
        super().__init__(f"error: this failed: {' '.join(map(str, command))}")


def environment() -> dict[str, str]:
    """Ours, less what would overrule the threads or the vectors that an engine is asked for."""
    overruling = ("OMP_", "OPENBLAS_", "ONEDNN_", "DNNL_")
    return {name: value for name, value in os.environ.items() if not name.startswith(overruling)}


def measure(command: Sequence[object], most_cpus: int | None = None) -> Usage:
    """The command's errors and progress go to our standard error."""
    words = [str(word) for word in command]
    result = subprocess.run(
        [sys.executable, "-I", "-S", __file__, str(most_cpus or 0), *words],
        env=environment(),
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise Failure(words)
    return Usage(*json.loads(result.stdout))


def _stand_between(most_cpus: int, command: list[str]) -> int:
    if most_cpus:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:most_cpus])
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    json.dump(Usage(output, time.perf_counter() - start, usage.ru_maxrss * 1024), sys.stdout)
    return int(status != 0)


if __name__ == "__main__":
    try:
        sys.exit(_stand_between(int(sys.argv[1]), sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(130)

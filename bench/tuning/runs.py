"""Tuning runs, their logs, and races of what they lead to."""

import json
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench import compiler, peer, subject
from bench.race import Pace
from bench.race import race as race_runners
from bench.results import Result
from bench.runners import Library, Peer, Runner
from bench.usage import measure

# Finished logs stay here and are used again, since some take half an hour.
FOLDER = compiler.FOLDER / "tuning"
ROUND_SECONDS = 0.3

Line = dict[str, Any]


@dataclass(frozen=True)
class Run:
    log: Path
    seconds: float
    trials: int
    failed: int


def read(log: Path) -> list[Line]:
    return [json.loads(line) for line in log.read_text().splitlines()]


def write(log: Path, lines: list[Line]) -> Path:
    log.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    return log


def trials_in(log: Path) -> list[Line]:
    return [line for line in read(log) if "schedule" in line and not line.get("verdict")]


def tune(name: str, model: object, *flags: object, start: list[Line] | None = None) -> Run:
    """`start` is a log to resume."""
    log, summary = FOLDER / f"{name}.json", FOLDER / f"{name}.seconds"
    if not summary.exists():
        print(f"Tuning {name}", file=sys.stderr)
        write(log, start or [])
        usage = measure([compiler.BURNISH, "tune", model, "--output", log, *flags])
        summary.write_text(str(usage.seconds))
    trials = trials_in(log)
    failed = sum("failure" in trial for trial in trials)
    return Run(log, float(summary.read_text()), len(trials), failed)


def race(
    name: str, logs: dict[str, Path | None], threads: int, rounds: int, scratch: Path, *peers: str
) -> Result:
    """Compiles the model with each log, and times the libraries in alternating rounds."""
    network, result = subject.network(name, scratch), Result(name, threads)
    runners: dict[str, Runner] = {}
    for label, log in logs.items():
        file, records = scratch / f"{label}.so", ["--tuning-records", log] if log else []
        compiler.compile_model(network.model, file, "--threads", threads, *records)
        runners[label] = Library(file, network, threads)
    with ExitStack() as stack:
        for engine in peers:
            compiled = replace(network, model=scratch / f"{engine}.so")
            runners[engine] = stack.enter_context(Peer(engine, compiled, threads))
        oracle = stack.enter_context(Peer(peer.ORACLE, network, threads))
        race_runners(runners, oracle, Pace(rounds, ROUND_SECONDS), result)
    if result.faults:
        raise SystemExit(f"error: wrong outputs on {name}: {result.faults}")
    return result


def time_over(result: Result, engine: str, other: str) -> tuple[float, float]:
    """By the median of the ratios within a round, and by the fastest calls of all."""
    return result.ratio(other, engine), result.fastest_ms[engine] / result.fastest_ms[other]

"""Tuning runs, their logs, and races of what they lead to."""

import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import contest, models
from bench.usage import measure

# Finished logs stay here and are used again, since some take half an hour.
FOLDER = contest.FOLDER / "tuning"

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
        usage = measure([contest.BURNISH, "tune", model, "--output", log, *flags])
        summary.write_text(str(usage.seconds))
    trials = trials_in(log)
    failed = sum("failure" in trial for trial in trials)
    return Run(log, float(summary.read_text()), len(trials), failed)


def race(
    name: str, logs: dict[str, Path | None], threads: int, rounds: int, scratch: Path, *peers: str
) -> contest.Result:
    """Compiles the model with each log, and times the libraries in alternating rounds."""
    model, result = models.onnx_file(name), contest.Result(name, threads)
    for label, log in logs.items():
        records = ["--tuning-records", log] if log else []
        contest.compile_model(model, scratch / f"{label}.so", "--threads", threads, *records)
    settings = contest.Settings([], rounds, 0.3, None, reuse_records=False)
    contest.race([*logs, *peers], model, models.inputs(name, {}), result, settings, scratch)
    if result.faults:
        raise SystemExit(f"error: wrong outputs on {name}: {result.faults}")
    return result


def time_over(result: contest.Result, engine: str, other: str) -> tuple[float, float]:
    """By the median of the ratios within a round, and by the fastest calls of all."""
    pairs = zip(result.rounds_ms[engine], result.rounds_ms[other], strict=True)
    median = statistics.median(ours / theirs for ours, theirs in pairs)
    return median, result.fastest_ms[engine] / result.fastest_ms[other]

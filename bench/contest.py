"""Builds one network, and times every engine on it in alternating rounds."""

import json
import os
import re
import statistics
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench import models, peer
from bench.accuracy import mismatch
from bench.usage import Usage, measure

BURNISH = Path(os.environ.get("BURNISH", models.ROOT / "build" / "bin" / "burnish"))
FOLDER = models.ROOT / "build" / "bench"

ORACLE = "onnxruntime"
UNTUNED, TUNED = "untuned", "tuned"

FEWEST_CALLS, MOST_CALLS = 5, 500


@dataclass(frozen=True)
class Settings:
    peers: list[str]
    rounds: int
    round_seconds: float
    tuning_seconds: float | None  # None: time untuned code only.
    reuse_records: bool


@dataclass
class Result:
    """The dictionaries go by engine: a peer, or a library such as UNTUNED and TUNED."""

    model: str
    threads: int
    sizes: peer.Sizes = field(default_factory=dict)
    flops: int = 0
    tuning_seconds: float | None = None  # None if no tuning was done in this run.
    compiles: dict[str, Usage] = field(default_factory=dict)
    rounds_ms: dict[str, list[float]] = field(default_factory=dict)
    fastest_ms: dict[str, float] = field(default_factory=dict)  # Of all calls.
    peak_bytes: dict[str, int] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def ms(self, engine: str) -> float:
        return statistics.median(self.rounds_ms[engine])

    def ratio(self, ours: str, theirs: str) -> float:
        return self.ms(theirs) / self.ms(ours)


def usable_cores(scratch: Path) -> int:
    """As Burnish counts them: physical ones, within this process's affinity and quota."""
    usage = compile_model("op:softmax,m=1,n=1", scratch / "probe.so")
    return int(re.findall(r"-num-cores=(\d+)", json.loads(usage.output)["target"])[0])


def compile_model(model: object, library: Path, *flags: object, cpus: int | None = None) -> Usage:
    return measure([BURNISH, "compile", model, "--output", library, "--json", *flags], cpus)


def shape_flags(inputs: peer.Arrays) -> list[object]:
    shapes = (f"{name}:{list(array.shape)}" for name, array in inputs.items())
    return ["--input-shapes", " ".join(shapes)]


def hold(name: str, threads: int, settings: Settings, scratch: Path) -> Result:
    result = Result(name, threads, models.SIZES)
    model, inputs = models.onnx_file(name), models.inputs(name, result.sizes)
    common = ["--threads", threads, *shape_flags(inputs)]
    tasks = json.loads(measure([BURNISH, "inspect", model, "--json", *common]).output)["tasks"]
    result.flops = sum(task["flops"] * task["uses"] for task in tasks)

    flags = {UNTUNED: common}
    if settings.tuning_seconds is not None:
        records, result.tuning_seconds = tune(model, common, f"{name}-{threads}-threads", settings)
        flags[TUNED] = [*common, "--tuning-records", records]
    for variant, chosen in flags.items():
        result.compiles[variant] = compile_model(model, scratch / f"{variant}.so", *chosen)
    race([*settings.peers, *flags], model, inputs, result, settings, scratch)
    return result


def race(
    engines: list[str],
    model: Path,
    inputs: peer.Arrays,
    result: Result,
    settings: Settings,
    scratch: Path,
) -> None:
    """Times and checks each engine: a peer, or else the library of that name in `scratch`."""
    arrays: dict[str, Any] = inputs
    np.savez(scratch / "inputs.npz", **arrays)
    estimate_ms, _ = _time(ORACLE, model, result, 1, scratch)
    expected = dict(np.load(scratch / "outputs.npz"))
    calls = min(max(round(1e3 * settings.round_seconds / estimate_ms), FEWEST_CALLS), MOST_CALLS)

    for _ in range(settings.rounds):
        for engine in engines:
            ms, peak_bytes = _time(engine, model, result, calls, scratch)
            result.rounds_ms.setdefault(engine, []).append(ms)
            result.peak_bytes[engine] = max(result.peak_bytes.get(engine, 0), peak_bytes)
            with np.load(scratch / "outputs.npz") as actual:
                for key, reference in expected.items():
                    if fault := mismatch(actual[key], reference):
                        result.faults[engine] = fault
        engines = engines[::-1]  # So that a machine that drifts favours no one.


def tune(
    model: Path, flags: list[object], log_name: str, settings: Settings
) -> tuple[Path, float | None]:
    """The records, and the seconds that they took, unless they were there already."""
    records = FOLDER / f"{log_name}.json"
    if settings.reuse_records and records.exists():
        return records, None
    # `tune` would resume a log that exists, and an interrupted one must not pass for finished.
    partial = records.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    budget = ["--time-budget", settings.tuning_seconds]
    usage = measure([BURNISH, "tune", model, "--output", partial, *flags, *budget])
    return partial.replace(records), usage.seconds


def _time(engine: str, model: Path, result: Result, calls: int, scratch: Path) -> tuple[float, int]:
    """The median of the calls, and the peak memory, of a fresh process: an idle pool would spin."""
    inputs, outputs = scratch / "inputs.npz", scratch / "outputs.npz"
    outputs.unlink(missing_ok=True)
    if engine in peer.ENGINES:
        file = model if engine in peer.PEERS else scratch / f"{engine}.so"
        command = [sys.executable, peer.__file__, engine, file, json.dumps(result.sizes)]
        command += [result.threads, calls, inputs, outputs]
    else:
        command = [BURNISH, "run", scratch / f"{engine}.so", "--print-time", "--json"]
        command += ["--threads", result.threads, "--repeat", calls, "-i", inputs, "-o", outputs]
    usage = measure(command)
    times = json.loads(usage.output)
    result.fastest_ms[engine] = min(times["min_ms"], result.fastest_ms.get(engine, np.inf))
    return times["median_ms"], usage.peak_bytes

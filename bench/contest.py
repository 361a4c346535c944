"""Builds one network, and times every engine on it in alternating rounds."""

import json
import os
import re
import statistics
import sys
from dataclasses import dataclass, field
from pathlib import Path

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
    """The dictionaries go by engine: a peer, UNTUNED or TUNED."""

    model: str
    threads: int
    flops: int = 0
    tuning_seconds: float | None = None  # None if no tuning was done in this run.
    compiles: dict[str, Usage] = field(default_factory=dict)
    rounds_ms: dict[str, list[float]] = field(default_factory=dict)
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


def hold(name: str, threads: int, settings: Settings, scratch: Path) -> Result:
    result = Result(name, threads)
    model = models.onnx_file(name)
    tasks = json.loads(measure([BURNISH, "inspect", model, "--json"]).output)["tasks"]
    result.flops = sum(task["flops"] * task["uses"] for task in tasks)

    flags: dict[str, list[object]] = {UNTUNED: []}
    if settings.tuning_seconds is not None:
        flags[TUNED] = ["--tuning-records", _tune(model, settings, result)]
    for variant, extra in flags.items():
        library = scratch / f"{variant}.so"
        result.compiles[variant] = compile_model(model, library, "--threads", threads, *extra)

    image = np.random.default_rng(0).standard_normal(models.input_shape(name), np.float32)
    np.savez(scratch / "inputs.npz", allow_pickle=False, **{models.INPUT_NAME: image})
    estimate_ms, _ = _time(ORACLE, model, threads, 1, scratch)
    expected = dict(np.load(scratch / "outputs.npz"))
    calls = min(max(round(1e3 * settings.round_seconds / estimate_ms), FEWEST_CALLS), MOST_CALLS)

    engines = [*settings.peers, *flags]
    for _ in range(settings.rounds):
        for engine in engines:
            ms, peak_bytes = _time(engine, model, threads, calls, scratch)
            result.rounds_ms.setdefault(engine, []).append(ms)
            result.peak_bytes[engine] = max(result.peak_bytes.get(engine, 0), peak_bytes)
            with np.load(scratch / "outputs.npz") as actual:
                for key, reference in expected.items():
                    if fault := mismatch(actual[key], reference):
                        result.faults[engine] = fault
        engines.reverse()  # So that a machine that drifts favours no one.
    return result


def _tune(model: Path, settings: Settings, result: Result) -> Path:
    records = FOLDER / f"{result.model}-{result.threads}-threads.json"
    if settings.reuse_records and records.exists():
        return records
    # `tune` would resume a log that exists, and an interrupted one must not pass for finished.
    partial = records.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    flags = ["--threads", result.threads, "--time-budget", settings.tuning_seconds]
    result.tuning_seconds = measure([BURNISH, "tune", model, "--output", partial, *flags]).seconds
    return partial.replace(records)


def _time(engine: str, model: Path, threads: int, calls: int, scratch: Path) -> tuple[float, int]:
    """The median of the calls, and the peak memory, of a fresh process: an idle pool would spin."""
    inputs, outputs = scratch / "inputs.npz", scratch / "outputs.npz"
    outputs.unlink(missing_ok=True)
    if engine in peer.ENGINES:
        command = [sys.executable, peer.__file__, engine, model, threads, calls, inputs, outputs]
    else:
        command = [BURNISH, "run", scratch / f"{engine}.so", "--print-time", "--json"]
        command += ["--threads", threads, "--repeat", calls, "-i", inputs, "-o", outputs]
    usage = measure(command)
    return json.loads(usage.output)["median_ms"], usage.peak_bytes

"""Runs the real command, and compares what it gives with ONNX Runtime."""

import json
import os
import platform
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from bench.accuracy import mismatch

ROOT = Path(__file__).resolve().parents[2]
BURNISH = Path(os.environ.get("BURNISH", ROOT / "build/bin/burnish")).resolve()
SHARED = ROOT.parent / "shared"

TARGETS = [
    pytest.param("llvm", id="host"),
    pytest.param(
        "llvm -mcpu=core-avx2",
        id="avx2",
        marks=pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 CPU"),
    ),
]


def missing(what):
    """Skips the test, unless this is CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")


def shared(path):
    """A file of the data that lies beside the checkout."""
    return SHARED / path if (SHARED / path).exists() else missing(SHARED / path)


def burnish(*arguments, status=0):
    result = subprocess.run(
        [BURNISH, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        timeout=900,
        check=False,
    )
    assert result.returncode == status, f"{result.args}\n{result.stdout}\n{result.stderr}"
    return result


def refusal(model, *flags):
    """What the user is told when the model does not compile."""
    with tempfile.TemporaryDirectory() as folder:
        result = burnish("compile", model, "--output", Path(folder) / "model.so", *flags, status=1)
        assert not os.listdir(folder)
    assert "a bug in Burnish" not in result.stderr
    return result.stderr


def compiled(model, *flags, output="model.so"):
    burnish("compile", model, "--output", output, *flags)
    return output


def dumped(name, library="model.so"):
    """What --dump-code wrote."""
    [path] = Path(f"{library}.dump").glob(f"*{name}")
    return path.read_text()


def tuned(model, *flags, trials):
    """A library, compiled with the records of a short search."""
    search = burnish(
        "tune", model, "--output", "records.json", "--trials", trials, "--json", *flags
    )
    lines = [json.loads(line) for line in Path("records.json").read_text().splitlines()]
    # A CUDA candidate that spills is dropped before it reaches the device.
    spills = sum("spills" in line.get("detail", "") for line in lines)
    tasks = json.loads(search.stdout)["tasks"]
    assert sum(task["failed"] for task in tasks) == spills, [x for x in lines if "failure" in x]
    # Even if the untuned model won its race, it is the tuned one that is under test.
    kept = [line | {"contender": ""} if "model" in line else line for line in lines]
    Path("records.json").write_text("".join(json.dumps(line) + "\n" for line in kept))
    flags = "--tuning-records", "records.json", "--json", *flags
    summary = burnish("compile", model, "--output", "model.so", *flags)
    assert json.loads(summary.stdout)["recorded_kernels"] > 0
    return "model.so"


def run(file, inputs, *flags):
    """The outputs of a library, or of a model."""
    with tempfile.TemporaryDirectory() as folder:
        given, results = Path(folder) / "in.npz", Path(folder) / "out.npz"
        np.savez(given, **inputs)
        burnish("run", file, "--inputs", given, "--outputs", results, *flags)
        with np.load(results) as arrays:
            return [arrays[f"output_{i}"] for i in range(len(arrays))]


def onnx_runtime(model, inputs):
    """Unoptimised, so that it shares no rewrite with us."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return session.run(None, inputs)


def assert_match(actual, expected, labels=None):
    labels = labels or [f"output {i}" for i in range(len(expected))]
    faults = [
        f"{label}: {fault}"
        for label, ours, theirs in zip(labels, actual, expected, strict=True)
        if (fault := mismatch(ours, theirs))
    ]
    assert not faults, "\n".join(faults)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)

"""A model with more than 2 GiB of external weights. It needs 5 GiB of disk."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
from builder import Model
from harness import BURNISH, assert_match, burnish, run
from onnx import TensorProto

WIDTH, LAYERS, ROWS = 4096, 4, 2**17  # 256 MiB of matrices, and a table of 2 GiB.
MOST_PRIVATE_BYTES = 2**29


def add_external(m, name, shape, offset):
    tensor = m.graph.initializer.add(name=name, data_type=TensorProto.FLOAT, dims=shape)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in ("location", "model.data"), ("offset", str(offset)):
        tensor.external_data.add(key=key, value=value)
    return name


def large_model():
    """The model, and its output. The matrices lie beyond 2 GiB in both files."""
    m, rows = Model(), np.array([0, 77_777, ROWS - 1])
    data = np.memmap("model.data", np.float32, "w+", shape=(ROWS + LAYERS * WIDTH, WIDTH))
    data[rows] = expected = m.uniform(len(rows), WIDTH)
    y = m.node("Gather", add_external(m, "table", [ROWS, WIDTH], 0), m.given(rows))
    for first in range(ROWS, len(data), WIDTH):
        data[first : first + WIDTH] = weights = m.uniform(WIDTH, WIDTH) / 30
        expected = np.tanh(expected @ weights)
        w = add_external(m, f"w{first}", [WIDTH, WIDTH], first * WIDTH * 4)
        y = m.node("Tanh", m.node("MatMul", y, w))
    m.output(y)
    return m, expected


def peak_mib(*arguments):
    """Runs the command with too little memory for a copy of the weights. Mapped files are free."""
    limit = (resource.RLIMIT_DATA, (MOST_PRIVATE_BYTES, MOST_PRIVATE_BYTES))
    with subprocess.Popen(
        [BURNISH, *arguments], preexec_fn=lambda: resource.setrlimit(*limit)
    ) as p:
        _, status, usage = os.wait4(p.pid, 0)
    assert status == 0
    return usage.ru_maxrss // 1024


def test_weights_over_2_gib():
    m, expected = large_model()
    compiling = peak_mib("compile", m.save(), "--output", "model.so")
    running = peak_mib("run", "model.so", "--threads", "2")
    print(f"Resident, with mapped files: {compiling} MiB to compile, {running} MiB to run")
    params = Path("model.so.params")
    assert Path("model.so").stat().st_size < 2**20 and params.stat().st_size > 2**31
    assert_match(run("model.so", m.feeds), [expected])

    with params.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"x")
        file.flush()
        assert "another library" in burnish("run", "model.so", status=1).stderr
        file.truncate(2**30)
    assert "truncated" in burnish("run", "model.so", status=1).stderr
    params.unlink()
    assert "missing" in burnish("run", "model.so", status=1).stderr
    assert "GiB" in burnish("inspect", "model.so").stdout

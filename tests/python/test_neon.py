"""Code for AArch64, run under qemu."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import assert_match, compiled, normal, onnx_runtime, shared

TARGET = "llvm -mtriple=aarch64-linux-gnu"


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    for tool in ("aarch64-linux-gnu-gcc", "qemu-aarch64"):
        if not shutil.which(tool):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{tool} is missing")
    program = tmp_path_factory.mktemp("neon") / "runner"
    source = Path(__file__).with_name("neon_runner.c")
    subprocess.run(["aarch64-linux-gnu-gcc", source, "-o", program], check=True)
    return ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program]


@pytest.mark.parametrize(
    ("name", "port", "shape"),
    [("mnist", "Input3", (1, 1, 28, 28)), ("ultraface_rfb_320", "input", (1, 3, 240, 320))],
)
def test_matches_onnx_runtime(runner, name, port, shape):
    model, x = shared(f"models/onnx/{name}.onnx"), normal(*shape)
    expected = onnx_runtime(model, {port: x})[0]
    first = ["--output-names", "scores"] if name.startswith("ultraface") else []
    library = Path(compiled(model, "--target", TARGET, "--dump-code", "asm", *first)).resolve()
    assert "fmla\tv" in next(Path(f"{library}.dump").glob("*.s")).read_text()
    command = [*runner, library, str(x.size), str(expected.size)]
    result = subprocess.run(command, input=x.tobytes(), capture_output=True, check=True)
    assert_match([np.frombuffer(result.stdout, np.float32).reshape(expected.shape)], [expected])

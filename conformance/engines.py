"""Runs one case, through Burnish or ONNX Runtime, and judges the result."""

import ctypes
import subprocess
import tempfile
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from conformance.cases import Array, Case

BFLOAT16 = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
# The onnx package's own runner allows bfloat16 this much: two units in the last place.
BFLOAT16_RTOL = 2**-6
TIME_LIMIT = 300


class Verdict(StrEnum):
    PASS = "pass"
    REFUSED = "refused"
    DISPUTED = "disputed"
    WRONG = "wrong"
    CRASH = "crash"


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    detail: str = ""
    outputs: list[Array] | None = None  # Those that were wrong.


def _loaded(array: Array) -> Array:
    """An .npz file has no name for bfloat16, and calls it two raw bytes."""
    return array.view(BFLOAT16) if array.dtype.kind == "V" else array


def _fault(actual: Array, expected: Array, case: Case) -> str | None:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{list(actual.shape)} is not {expected.dtype}{list(expected.shape)}"
    rtol = case.rtol
    if expected.dtype == BFLOAT16:
        rtol = max(rtol, BFLOAT16_RTOL)
        actual, expected = actual.astype(np.float32), expected.astype(np.float32)
    if expected.dtype.kind == "f":
        with np.errstate(all="ignore"):
            same = np.isclose(actual, expected, rtol, case.atol, equal_nan=True)
    else:
        same = actual == expected
    if same.all():
        return None
    first = np.argmin(same)
    return (
        f"{np.sum(~same)} of {same.size} elements differ; "
        f"element {first} is {actual.flat[first]!s}, not {expected.flat[first]!s}"
    )


def judge(outputs: list[Array], case: Case) -> Result:
    if len(outputs) != len(case.outputs):
        return Result(Verdict.WRONG, f"{len(outputs)} outputs, not {len(case.outputs)}")
    for i, (actual, expected) in enumerate(zip(outputs, case.outputs, strict=True)):
        if fault := _fault(actual, expected, case):
            return Result(Verdict.WRONG, f"output {i}: {fault}", outputs)
    return Result(Verdict.PASS)


def _command(command: Path, folder: Path, *arguments: str) -> Result | None:
    """Why it failed, if it did."""
    try:
        done = subprocess.run(
            [command, *arguments], cwd=folder, capture_output=True, text=True, timeout=TIME_LIMIT
        )
    except subprocess.TimeoutExpired:
        return Result(Verdict.CRASH, f"no end after {TIME_LIMIT} s")
    message = " ".join(done.stderr.split())
    if done.returncode == 1 and message and "a bug in Burnish" not in message:
        return Result(Verdict.REFUSED, message)
    if done.returncode != 0:
        return Result(Verdict.CRASH, f"{arguments[0]} ended with {done.returncode}: {message}")
    return None


def through_burnish(
    case: Case, command: Path, folder: Path | None = None, target: str = "llvm"
) -> Result:
    """The inputs are written only once the library exists. The files stay, in a given folder."""
    if folder is None:
        with tempfile.TemporaryDirectory() as temporary:
            return through_burnish(case, command, Path(temporary), target)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(case.model)
    compile_it = ["compile", "model.onnx", "--output", "model.so", "--target", target]
    if failure := _command(command, folder, *compile_it):
        return failure
    inputs: dict[str, Any] = case.inputs
    np.savez(folder / "in.npz", **inputs)
    run = ["run", "model.so", "--inputs", "in.npz", "--outputs", "out.npz", "--threads", "1"]
    if failure := _command(command, folder, *run):
        return failure
    with np.load(folder / "out.npz") as arrays:
        return judge([_loaded(arrays[f"output_{i}"]) for i in range(len(arrays))], case)


def _to_ort(array: Array) -> Any:
    element = helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array.copy(), element)


def _from_ort(value: Any) -> Array:
    if value.element_type() != onnx.TensorProto.BFLOAT16:
        return np.array(value.numpy())
    stored = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(stored, BFLOAT16).reshape(value.shape())


def through_onnx_runtime(case: Case) -> Result:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(case.model, options, ["CPUExecutionProvider"])
        feeds = {name: _to_ort(array) for name, array in case.inputs.items()}
        outputs = session.run_with_ort_values(None, feeds)
    except Exception as error:  # Its errors have no base class of their own.
        return Result(Verdict.REFUSED, str(error))
    return judge([_from_ort(output) for output in outputs], case)

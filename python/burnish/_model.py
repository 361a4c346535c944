"""Models, before they are compiled."""

import numbers
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from burnish import _checks, _core
from burnish._checks import PathLike
from burnish._errors import Error
from burnish._scratch import Scratch

if TYPE_CHECKING:
    from burnish.operators import Operator

_LARGEST_DIMENSION = 2**24


class Serializable(Protocol):
    """An `onnx.ModelProto`, or TensorFlow's `GraphDef`."""

    def SerializeToString(self) -> bytes: ...


ModelLike = PathLike | bytes | Serializable
Precision = Literal["fp32", "bf16", "fp16", "int8"]


class Port(NamedTuple):
    """An input or an output."""

    name: str
    dtype: str
    """NumPy's name for it, or "bfloat16"."""
    shape: tuple[int | str, ...]
    """A string stands for a size that is known only at run time."""


class Model:
    """A model that `load` has read and checked. Tuning and compiling read its file again."""

    inputs: list[Port]
    outputs: list[Port]

    def __init__(self, source: _core.Source, name: str, scratch: Scratch | None = None) -> None:
        self._source, self._name, self._scratch = source, name, scratch
        inputs, outputs = source.describe()
        self.inputs = [Port(*port) for port in inputs]
        self.outputs = [Port(*port) for port in outputs]

    def __repr__(self) -> str:
        return f"<burnish.Model {self._name}: {signature_of(self.inputs, self.outputs)}>"


def signature_of(inputs: list[Port], outputs: list[Port]) -> str:
    def spelled(ports: list[Port]) -> str:
        return ", ".join(f"{x.name} {x.dtype}[{','.join(map(str, x.shape))}]" for x in ports)

    return f"({spelled(inputs)}) -> ({spelled(outputs)})"


def _shape(name: str, sizes: object) -> list[int]:
    def size(name: str, value: object) -> int:
        return 0 if value is None else _checks.whole(name, value, least=-1, most=2**40)

    return _checks.each(size, name, sizes)


def _typical(name: str, sizes: object) -> list[int]:
    def size(name: str, value: object) -> int:
        return _checks.whole(name, value, most=_LARGEST_DIMENSION)

    checked = _checks.each(size, name, [sizes] if isinstance(sizes, numbers.Number) else sizes)
    if not checked:
        raise ValueError(f"{name} must have a size")
    return checked


def _place(model: Any, scratch: Scratch) -> str:
    """What the driver is to call it."""
    if hasattr(model, "SerializeToString"):
        model = model.SerializeToString()
    if isinstance(model, bytes | bytearray | memoryview):
        (file := scratch.file("given-bytes", "model")).write_bytes(model)
        return str(file)
    if isinstance(model, str) and model.startswith(("zoo:", "op:")):
        return _checks.text("model", model)
    if not isinstance(model, str | os.PathLike):
        kind = type(model).__name__
        raise TypeError(f"model must be a path, bytes or an onnx.ModelProto, not {kind}")
    return str(_checks.path("model", model).absolute())


def _samples_file(samples: object, scratch: Scratch) -> Path:
    if not isinstance(samples, Mapping):
        return _checks.path("calibration_data, if it is no dict,", samples).absolute()
    arrays = _checks.by_name(lambda _, array: np.asarray(array), "calibration_data", samples)
    file = scratch.file("samples.npz", "calibration_data")
    np.savez(file, allow_pickle=False, **arrays)
    return file


def load(
    model: ModelLike,
    *,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    typical: Mapping[str, int | Sequence[int]] | None = None,
    output_names: Sequence[str] = (),
    input_values: Mapping[str, float] | None = None,
    signature: str | None = None,
    format: Literal["onnx", "pb", "tflite"] | None = None,
    precision: Precision = "fp32",
    calibration_data: PathLike | Mapping[str, ArrayLike] | None = None,
    operators: Mapping[str, "Operator"] | None = None,
) -> Model:
    """Reads a model, and raises an `Error` if Burnish cannot compile it.

    Args:
        model: An ONNX, TensorFlow or TFLite file, a SavedModel's folder, "zoo:NAME" or
            "op:KIND,..."; or a file's bytes, or an `onnx.ModelProto`.
        input_shapes: Fixes dimensions, by input. A size of None or -1 stays dynamic.
        typical: The sizes of dynamic dimensions to choose schedules for, as {"seq": 128}.
        output_names: Values to compute in place of the model's outputs.
        input_values: Inputs of a TensorFlow or TFLite model to make constants of.
        signature: The entry point of a SavedModel or a TFLite file.
        format: By default, it is recognised by content.
        precision: Of the products' operands.
        calibration_data: Sample inputs for "int8", by name or in an .npz file.
        operators: Functions that stand for ONNX nodes, as {"com.example.Snake": snake}. Each is
            given a node's inputs and attributes, and returns tensors of `burnish.operators`.
    """
    scratch = Scratch()
    name = _place(model, scratch)
    source = _core.Source(name)
    source.input_shapes = _checks.by_name(_shape, "input_shapes", input_shapes)
    source.typical_sizes = _checks.by_name(_typical, "typical", typical)
    source.output_names = _checks.each(_checks.text, "output_names", output_names)
    source.input_values = _checks.by_name(_checks.number, "input_values", input_values)
    source.signature = _checks.optional(_checks.text, "signature", signature)
    source.format = _checks.optional(_checks.text, "format", format)
    if _checks.text("precision", precision) not in (choices := [x.name for x in _core.Precision]):
        raise ValueError(f"precision must be one of {', '.join(choices)}, not {precision!r}")
    source.precision = _core.Precision[precision]
    if calibration_data is not None:
        source.calibration_data = _samples_file(calibration_data, scratch)
    if operators is not None:
        from burnish.operators import _stand_in  # It imports this module.

        _stand_in(source, operators)
    try:
        return Model(source, name, scratch)
    except Error as error:
        if scratch.holds(error.where):
            cause = "its weights are in other files, which cannot be found from its bytes"
            raise Error("model", cause, "give the path of the model's file") from None
        raise


def as_model(model: Model | ModelLike) -> Model:
    return model if isinstance(model, Model) else load(model)

"""From what a caller has to the arrays that a run reads. Nothing is copied that can be shared."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from burnish import _core
from burnish._errors import InputError
from burnish._model import Port

Array = NDArray[Any]
Inputs = Mapping[str, Any] | Sequence[Any] | Any

_USABLE = 0x0001 | 0x0100  # NumPy's flags for C order and for alignment.
_HOST_DEVICES = 1, 3, 11  # DLPack's CPU, and the memory that CUDA and ROCm pin.


def numpy_type(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes

    bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return bfloat16


def _from_dlpack(tensor: Any, where: str) -> Array:
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    if hasattr(tensor, "resolve_neg"):  # DLPack would drop the sign of PyTorch's lazy negation.
        tensor = tensor.resolve_neg()
    try:
        if tensor.__dlpack_device__()[0] not in _HOST_DEVICES:
            raise InputError(where, "it is not in CPU memory", "copy it there")
        return np.from_dlpack(tensor)
    except InputError:
        raise
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
        if (halves := _core.view_bfloat16(tensor)) is not None:
            return halves.view(numpy_type("bfloat16"))
        raise InputError(where, f"NumPy cannot read it ({error})", "give a dense array") from error


def _from_numbers(value: Any, dtype: np.dtype[Any], where: str) -> Array:
    """Python's numbers have no width, so they take the model's if their kind allows."""
    try:
        array = np.asarray(value)
        fitting_kinds = {"b": "b", "i": "biu", "u": "biu"}.get(dtype.kind, "biuf")
        fits = array.size == 0 or array.dtype.kind in fitting_kinds
        return np.array(array.tolist(), dtype).reshape(array.shape) if fits else array
    except (OverflowError, ValueError) as error:
        raise InputError(where, f"it is no {dtype} array ({error})", "give one") from error


def _converted(value: Any, dtype: np.dtype[Any], name: str) -> Array:
    where = f"input {name!r}"
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
    elif isinstance(value, list | tuple | int | float):
        array = _from_numbers(value, dtype, where)
    elif hasattr(value, "__dlpack__"):
        array = _from_dlpack(value, where)
    elif hasattr(value, "__array__") or isinstance(value, memoryview):
        array = np.asarray(value)
    else:
        raise InputError(where, f"it is a {type(value).__name__}", f"give a {dtype} array")
    if array.dtype != dtype and array.dtype != dtype.newbyteorder():
        cure = f"convert it, as with array.astype('{dtype}')"
        raise InputError(where, f"it is {array.dtype}, but the model takes {dtype}", cure)
    return np.require(array, dtype, ["C", "A"])


class Intake:
    """Puts inputs into the model's order and form."""

    def __init__(self, ports: list[Port]) -> None:
        self._types = {port.name: numpy_type(port.dtype) for port in ports}

    def arrays(self, inputs: Inputs, *, may_lack: bool = False) -> list[Array | None]:
        if type(inputs) is not dict or inputs.keys() != self._types.keys():
            inputs = self._by_name(inputs)
        arrays: list[Array | None] = []
        for name, dtype in self._types.items():
            value = inputs.get(name)
            if value is None:
                if not may_lack:
                    raise InputError(f"input {name!r}", "it has no value", f"give a {dtype} array")
            elif not (
                type(value) is np.ndarray
                and value.dtype is dtype
                and value.flags.num & _USABLE == _USABLE
            ):
                value = _converted(value, dtype, name)
            arrays.append(value)
        return arrays

    def _by_name(self, inputs: Inputs) -> dict[str, Any]:
        if inputs is None:
            return {}
        if isinstance(inputs, Mapping):
            return {self._own_name(name): value for name, value in inputs.items()}
        values = inputs if isinstance(inputs, list | tuple) else [inputs]
        if len(values) != len(self._types):
            cause = f"the number of inputs is {len(values)}, and the model has {len(self._types)}"
            raise InputError("", cause, self._listing())
        return dict(zip(self._types, values, strict=True))

    def _own_name(self, name: object) -> str:
        """TensorFlow's names mean the same with and without ":0"."""
        if isinstance(name, str):
            for spelling in name, f"{name}:0", name.removesuffix(":0"):
                if spelling in self._types:
                    return spelling
        raise InputError("", f"the model has no input called {name!r}", self._listing())

    def _listing(self) -> str:
        return f"it has {', '.join(map(repr, self._types)) or 'none'}"

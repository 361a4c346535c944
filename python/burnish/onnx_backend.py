"""Burnish as an `onnx.backend`. The module itself can be given to `onnx.backend.test`.

import burnish.onnx_backend as backend

outputs = backend.prepare(onnx.load("model.onnx")).run([image])
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from burnish import Error, InferenceSession, load


class BackendRep(base.BackendRep):  # type: ignore[misc]
    """A compiled model."""

    def __init__(self, session: InferenceSession) -> None:
        self._session = session
        self._outputs = base.namedtupledict("Outputs", [x.name for x in session.get_outputs()])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes what `Module.run` does. The outputs can be indexed by position or by name."""
        outputs: tuple[Any, ...] = self._outputs(*self._session.module.run(inputs))
        return outputs


class Backend(base.Backend):  # type: ignore[misc]
    @classmethod
    def supports_device(cls, device: str) -> bool:
        """For another device, give `prepare` a `target`."""
        return device in ("CPU", "CPU:0")

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            load(model)
        except Error:
            return False
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """The keywords are those of `InferenceSession`."""
        if not cls.supports_device(device):
            raise Error(f"device {device!r}", "the backend has only 'CPU'", "give a `target`")
        for tolerance in "rtol", "atol":  # ONNX's test runner passes its own on.
            kwargs.pop(tolerance, None)
        return BackendRep(InferenceSession(model, **kwargs))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, in the `opset_version` that is given or else in ONNX's latest."""
        names = [name for name in node.input if name]
        inputs = [inputs] if isinstance(inputs, np.ndarray) else inputs
        given = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        arrays = {name: np.asarray(value) for name, value in given.items()}
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in arrays.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        opsets = {node.domain: 1, "": kwargs.pop("opset_version", onnx.defs.onnx_opset_version())}
        model = helper.make_model(
            helper.make_graph([node], node.op_type, ports, results),
            opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
        )
        return cls.prepare(model, device, **kwargs).run(arrays)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device

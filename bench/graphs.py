"""Builds ONNX models with seeded random weights."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ValueInfoProto, helper, numpy_helper, save, shape_inference

from bench import subject
from bench.peer import Arrays


class Graph:
    """Values go by their names."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self._graph = helper.make_graph([], "generated", [], [])
        self._inputs: Arrays = {}

    def input(self, *shape: int) -> str:
        name = f"x{len(self._inputs)}"
        self._inputs[name] = np.random.default_rng(len(self._inputs)).standard_normal(shape, "f4")
        element = helper.np_dtype_to_tensor_dtype(self._inputs[name].dtype)
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"w{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def weights(self, *shape: int, terms: int | None = None) -> str:
        """Small ones, or those for which a sum of `terms` products keeps its size past a ReLU."""
        limit = math.sqrt(6 / terms) if terms else 0.1
        return self.constant(self.random.uniform(-limit, limit, shape).astype(np.float32))

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.node_with_outputs(1, op, *inputs, **attributes)[0]

    def node_with_outputs(self, count: int, op: str, *inputs: str, **attributes: Any) -> list[str]:
        name = f"v{len(self._graph.node)}"
        outputs = [f"{name}_{i}" for i in range(count)]
        self._graph.node.append(helper.make_node(op, inputs, outputs, name, **attributes))
        return outputs

    def finish(self, name: str, output: str, scratch: Path) -> subject.Subject:
        self._graph.output.append(ValueInfoProto(name=output))
        opsets = [helper.make_opsetid("", 18)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=10)
        file = scratch / f"{name}.onnx"
        save(shape_inference.infer_shapes(model, strict_mode=True), file)
        return subject.of(name, file, self._inputs, scratch, {})

"""Builds ONNX models. One holds many cases, each with its own outputs, to keep tests quick."""

import numpy as np
import onnx
from harness import assert_match, compiled, onnx_runtime, run
from onnx import helper, numpy_helper


class Model:
    def __init__(self, opset=21):
        self.opset = opset
        self.random = np.random.default_rng(0)
        self.graph = helper.make_graph([], "test", [], [])
        self.feeds = {}
        self.shapes = {}  # Of the inputs with dynamic dimensions.
        self.labels = {}

    def given(self, array):
        """An input that holds these values."""
        name = self._declare(array.dtype, array.shape)
        self.feeds[name] = array
        return name

    def input(self, *shape, low=-2, high=2, dtype=np.float32):
        """An input of random values. A size that is a string is dynamic."""
        if any(isinstance(size, str) for size in shape):
            name = self._declare(np.dtype(np.float32), shape)
            self.shapes[name] = shape
            return name
        return self.given(self.uniform(*shape, low=low, high=high).astype(dtype))

    def uniform(self, *shape, low=-1, high=1):
        return np.asarray(self.random.uniform(low, high, shape), np.float32)

    def constant(self, value):
        """Python's numbers become int64 and float32."""
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        self.labels[name] = str(array.tolist() if array.size <= 8 else array.shape)
        return name

    def node(self, op, *inputs, outputs=1, **attributes):
        """An input is a value's name, a constant, or None to leave it out."""
        names = ["" if x is None else x if isinstance(x, str) else self.constant(x) for x in inputs]
        while names and not names[-1]:
            names.pop()
        name = f"n{len(self.graph.node)}"
        results = [f"{name}_{i}" for i in range(outputs)]
        self.graph.node.append(helper.make_node(op, names, results, name, **attributes))
        arguments = ", ".join(self.labels.get(x, "None")[:60] for x in names)
        self.labels |= dict.fromkeys(results, f"{op}({arguments}) {attributes or ''}")
        return results[0] if outputs == 1 else results

    def output(self, *names):
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)

    def case(self, op, *inputs, outputs=1, **attributes):
        """A node whose results are outputs of the model."""
        results = self.node(op, *inputs, outputs=outputs, **attributes)
        self.output(*([results] if outputs == 1 else results))
        return results

    def proto(self):
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=10)

    def save(self, path="model.onnx", **options):
        onnx.save(self.proto(), path, **options)
        return path

    def inputs(self, **sizes):
        return self.feeds | {
            name: self.uniform(*(sizes.get(size, size) for size in shape))
            for name, shape in self.shapes.items()
        }

    def check(self, *flags, sizes=({},), oracle=onnx_runtime):
        """Compiles once, and compares with the oracle at each of the dynamic `sizes`."""
        path = self.save()
        library = compiled(path, *flags)
        for chosen in sizes:
            inputs = self.inputs(**chosen)
            labels = [f"{self.labels[output.name]} {chosen or ''}" for output in self.graph.output]
            assert_match(run(library, inputs), oracle(path, inputs), labels)

    def _declare(self, dtype, shape):
        name = f"x{len(self.graph.input)}"
        element = helper.np_dtype_to_tensor_dtype(dtype)
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        self.labels[name] = f"{dtype}{list(shape)}"
        return name


def onnx_reference(path, inputs):
    """ONNX's own evaluator, for what ONNX Runtime does not run."""
    from onnx.reference import ReferenceEvaluator

    return [np.asarray(x) for x in ReferenceEvaluator(str(path)).run(None, inputs)]

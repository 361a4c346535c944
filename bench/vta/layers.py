"""ResNet-18's convolutions, each with a model whose integer result is known."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

INPUT_NAME = "x"


class Layer(NamedTuple):
    size: int
    inputs: int
    outputs: int
    kernel: int
    stride: int

    @property
    def name(self) -> str:
        return " ".join(map(str, self))

    @property
    def workload(self) -> str:
        return "op:conv2d,size={},in={},out={},kernel={},stride={}".format(*self)

    @property
    def multiply_adds(self) -> int:
        return (self.size // self.stride * self.kernel) ** 2 * self.inputs * self.outputs


LAYERS = [
    Layer(56, 64, 64, 3, 1),
    Layer(56, 64, 128, 3, 2),
    Layer(56, 64, 128, 1, 2),
    Layer(28, 128, 128, 3, 1),
    Layer(28, 128, 256, 3, 2),
    Layer(28, 128, 256, 1, 2),
    Layer(14, 256, 256, 3, 1),
    Layer(14, 256, 512, 3, 2),
    Layer(14, 256, 512, 1, 2),
    Layer(7, 512, 512, 3, 1),
]


class Known(NamedTuple):
    model: Path  # Its kernel on VTA is the workload's, so the workload's records apply.
    image: NDArray[np.int8]
    result: NDArray[np.int8]


def known(layer: Layer, path: Path) -> Known:
    """The sums are ONNX Runtime's, on the CPU. Every scale is a power of two, so VTA keeps them."""
    random = np.random.default_rng(0)
    image = random.integers(-128, 128, (1, layer.inputs, layer.size, layer.size), np.int8)
    shape = (layer.outputs, layer.inputs, layer.kernel, layer.kernel)
    weights = random.integers(-128, 128, shape, np.int8)
    window = {"pads": [layer.kernel // 2] * 4, "strides": [layer.stride] * 2}

    def model(nodes: list[onnx.NodeProto], **constants: NDArray[np.generic]) -> bytes:
        given = helper.make_tensor_value_info(INPUT_NAME, onnx.TensorProto.INT8, image.shape)
        stored = [numpy_helper.from_array(x, name) for name, x in constants.items()]
        graph = helper.make_graph(nodes, "layer", [given], [onnx.ValueInfoProto(name="y")], stored)
        made = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        serialized: bytes = made.SerializeToString()
        return serialized

    exact = model([helper.make_node("ConvInteger", [INPUT_NAME, "w"], ["y"], **window)], w=weights)
    (sums,) = onnxruntime.InferenceSession(exact).run(None, {INPUT_NAME: image})
    # A few results saturate.
    shift = int(np.log2(min(-sums.min(), sums.max()) / 128))
    inputs = [INPUT_NAME, "one", "zero", "w", "one", "zero", "step", "zero"]
    path.write_bytes(
        model(
            [helper.make_node("QLinearConv", inputs, ["y"], **window)],
            w=weights,
            one=np.array(1, np.float32),
            zero=np.array(0, np.int8),
            step=np.array(2**shift, np.float32),
        )
    )
    result = np.clip((sums + (1 << shift) // 2) >> shift, -128, 127).astype(np.int8)
    return Known(path, image, result)

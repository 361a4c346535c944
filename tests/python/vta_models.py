"""Quantised models that VTA computes exactly as ONNX Runtime does.

Every scale is a power of two, so VTA keeps the model's own integers. Each bias has a quarter of a
step in it, and each average an odd number of terms, so no result lies between two steps.
"""

import numpy as np
from builder import Model
from quantized import whole_range

ZERO = np.int8(0)


class Exact(Model):
    def real(self, *shape, scale=1):
        stored = self.given(whole_range(self, np.int8, *shape))
        return self.node("DequantizeLinear", stored, np.float32(scale), ZERO)

    def rounded(self, x, scale=1):
        stored = self.node("QuantizeLinear", x, np.float32(scale), ZERO)
        return self.node("DequantizeLinear", stored, np.float32(scale), ZERO)

    def result(self, x, scale=1):
        self.case("QuantizeLinear", x, np.float32(scale), ZERO)

    def layer(self, op, x, shape, **attributes):
        """Its results are about as large as its inputs, and each channel has a scale of its own."""
        axis = 1 if op == "MatMul" else 0
        terms = np.prod(shape) / shape[axis]
        shifts = int(np.log2(74 * terms**0.5)) + self.random.integers(0, 3, shape[axis])
        scales = np.float32(2.0**-shifts)
        weights = whole_range(self, np.int8, *shape)
        np.moveaxis(weights, axis, 0)[(slice(None), *[0] * (len(shape) - 1))] = 127
        w = self.node("DequantizeLinear", weights, scales, axis=axis)
        bias = np.float32((self.random.integers(-9999, 9999, shape[axis]) + 0.25) * scales)
        if op == "MatMul":
            return self.node("Add", self.node(op, x, w), bias)
        return self.node(op, x, w, bias, **attributes)


def windows():
    m = Exact()
    x = m.real(3, 20, 13, 11)
    for shape, attributes in [
        ((35, 20, 3, 3), {"pads": [1] * 4}),
        ((16, 20, 3, 2), {"pads": [2, 0, 1, 1], "strides": [2, 1], "dilations": [1, 2]}),
        ((24, 20, 1, 1), {"strides": [2, 3]}),
        ((9, 20, 5, 5), {"strides": [3, 2]}),
        ((24, 20, 13, 11), {}),
        ((17, 20, 1, 1), {"pads": [1] * 4}),  # The host pads.
    ]:
        m.result(m.layer("Conv", x, shape, **attributes))
    m.result(m.layer("Conv", m.real(1, 40, 301), (24, 40, 5), pads=[2, 2], strides=[2]))
    m.result(m.layer("MatMul", m.real(2, 19, 150), (150, 70)))
    m.result(m.node("MaxPool", x, kernel_shape=[2, 3], strides=[2, 1]))
    m.result(m.node("AveragePool", x, kernel_shape=[3, 1]))
    return m


def residual_network(batch=1):
    """All that lies between its input and its outputs can be offloaded."""
    m = Exact()

    def conv(x, shape, **attributes):
        return m.layer("Conv", x, shape, pads=[shape[2] // 2] * 4, **attributes)

    def relu(x):
        return m.rounded(m.node("Relu", x))

    x = relu(conv(m.real(batch, 24, 19, 18), (32, 24, 3, 3)))
    x = m.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    x = relu(m.node("Add", conv(relu(conv(x, (32, 32, 3, 3))), (32, 32, 3, 3)), x))
    shortcut = m.rounded(conv(x, (40, 32, 1, 1), strides=[2, 2]))
    # The branch is clipped before the sum, and not rounded.
    branch = m.node("Clip", conv(x, (40, 32, 3, 3), strides=[2, 2]), -20.0, 70.0)
    a = relu(m.node("Add", shortcut, branch))
    b = m.rounded(conv(a, (40, 40, 1, 1)))
    m.result(b)
    x = m.rounded(m.node("Add", a, b))
    m.result(x)
    x = m.node("Flatten", m.rounded(m.node("GlobalAveragePool", x)))
    m.result(m.layer("Gemm", x, (100, 40), transB=1))
    return m

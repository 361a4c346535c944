"""Models of integer layers, for the tests of each kind of dot product."""

import numpy as np
from builder import Model


def whole_range(m, dtype, *shape):
    limits = np.iinfo(dtype)
    return m.random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def integer_products():
    m = Model()
    u8, i8 = np.uint8, np.int8

    def conv(channels, weights, types=(u8, i8), zeros=(7, 0), **attributes):
        x = m.given(whole_range(m, types[0], 1, channels, 9, 11))
        w = whole_range(m, types[1], *weights)
        m.case("ConvInteger", x, w, types[0](zeros[0]), types[1](zeros[1]), **attributes)

    conv(32, (40, 32, 1, 1))
    conv(24, (35, 24, 3, 3), (i8, i8), (-128, 0), pads=[1, 1, 1, 1])
    conv(19, (16, 19, 3, 2), pads=[2, 0, 1, 1], strides=[2, 1], dilations=[1, 2])
    conv(16, (32, 16, 3, 3), (u8, u8), (200, 131), pads=[1, 1, 1, 1])
    conv(3, (16, 3, 3, 3), pads=[1, 1, 1, 1], strides=[2, 2])
    conv(20, (20, 1, 3, 3), group=20, pads=[1, 1, 1, 1])
    conv(32, (32, 8, 3, 3), group=4)
    conv(18, (32, 9, 1, 1), group=2)
    for rows, depth, columns in (1, 300, 70), (13, 33, 5), (64, 128, 64):
        a = m.given(whole_range(m, u8, rows, depth))
        m.case("MatMulInteger", a, whole_range(m, i8, depth, columns), m.given(np.array(9, u8)))
    a, b = m.given(whole_range(m, i8, 2, 7, 20)), m.given(whole_range(m, u8, 2, 20, 33))
    m.case("MatMulInteger", a, b, i8(-3), u8(77))
    # Each pair of these products overflows an int16.
    m.case("MatMulInteger", m.given(np.full((6, 64), 255, u8)), np.full((64, 32), -128, i8))
    return m


def quantized_layers():
    """Each layer has inputs of its own, so that no rounding reaches another."""
    m = Model()

    def real(dtype, zero, *shape):
        stored = m.given(whole_range(m, dtype, *shape))
        return m.node("DequantizeLinear", stored, np.float32(0.02), dtype(zero))

    def layer(op, x, shape, axis=0, **attributes):
        scales = m.uniform(shape[axis], low=0.001, high=0.002)
        w = m.node("DequantizeLinear", whole_range(m, np.int8, *shape), scales, axis=axis)
        if op == "MatMul":
            return m.node("Add", m.node(op, x, w), m.uniform(shape[axis]))
        bias = m.random.integers(-9999, 9999, shape[axis], np.int32)
        bias = m.node("DequantizeLinear", bias, scales * np.float32(0.02), axis=0)
        return m.node(op, x, w, bias, **attributes)

    def result(y, dtype=np.uint8, zero=100):
        m.case("QuantizeLinear", y, np.float32(0.04), dtype(zero))

    x = real(np.uint8, 120, 1, 32, 14, 14)
    y = layer("Conv", x, (32, 32, 3, 3), pads=[1] * 4)
    result(m.node("Relu", m.node("Add", y, x)))
    result(m.node("Clip", layer("Conv", x, (48, 32, 1, 1), strides=[2, 2]), 0.0, 2.0), np.int8, -9)
    result(layer("Conv", real(np.int8, -5, 1, 24, 9, 9), (24, 1, 3, 3), group=24, pads=[1] * 4))
    narrow = real(np.uint8, 120, 1, 10, 6, 7)
    for mode in "constant", "edge":
        padded = m.node("Pad", narrow, [0, 0, 0, 0, 0, 3, 0, 0], mode=mode)
        result(layer("Conv", padded, (16, 13, 1, 1)))
    result(layer("Gemm", real(np.int8, 3, 5, 64), (40, 64), transB=1))
    result(layer("MatMul", real(np.uint8, 0, 2, 9, 50), (50, 70), axis=1))
    return m


def one_step_apart(actual, expected):
    """Only a result that lies on the edge between two steps may differ."""
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert len(np.unique(theirs)) > 20
        steps = np.abs(np.int32(ours) - theirs)
        assert steps.max() <= 1 and steps.mean() < 0.01, (steps.max(), steps.mean())

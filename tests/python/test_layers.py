"""Convolutions, pools, products, reductions and normalisations against ONNX Runtime."""

from itertools import product

import numpy as np
import pytest
from builder import Model, onnx_reference
from harness import TARGETS

AUTO_PADS = "VALID", "SAME_UPPER", "SAME_LOWER"


@pytest.mark.parametrize("target", TARGETS)
def test_conv(target):
    m = Model()
    x = m.input(2, 6, 11, 14)
    for weights, attributes in [
        ((17, 6, 3, 3), {}),
        ((32, 6, 3, 3), {"pads": [1, 1, 1, 1], "kernel_shape": [3, 3]}),
        ((5, 6, 1, 1), {"strides": [2, 3]}),
        ((5, 6, 1, 1), {"pads": [2, 0, 0, 1]}),
        ((8, 6, 1, 7), {"pads": [0, 3, 0, 3]}),
        ((8, 6, 3, 2), {"dilations": [2, 3], "strides": [2, 1], "pads": [0, 1, 2, 3]}),
        ((9, 2, 3, 3), {"group": 3, "pads": [1, 1, 1, 1]}),
        ((6, 1, 5, 5), {"group": 6, "pads": [2, 2, 2, 2], "strides": [2, 2]}),
        ((12, 1, 3, 3), {"group": 6}),
        ((3, 6, 11, 14), {}),
        *(((4, 6, 4, 3), {"auto_pad": mode, "strides": [1, 2]}) for mode in AUTO_PADS),
        ((4, 6, 1, 2), {"auto_pad": "SAME_UPPER", "strides": [4, 5]}),
    ]:
        m.case("Conv", x, m.uniform(*weights), m.uniform(weights[0]), **attributes)
    m.case("Conv", x, m.input(4, 6, 3, 3), m.input(4), pads=[1, 0, 1, 0])
    m.case("Conv", m.input(1, 4, 19), m.uniform(6, 2, 3), group=2, strides=[2], pads=[1, 2])
    m.case("Conv", m.input(1, 3, 5, 6, 7), m.uniform(4, 3, 2, 3, 3), pads=[0, 1, 1, 1, 1, 0])
    m.check("--target", target)


@pytest.mark.parametrize("target", TARGETS)
def test_conv_with_a_symbolic_height(target):
    m = Model()
    y = m.node("Conv", m.input(1, 16, "h", 20), m.uniform(32, 16, 3, 3), pads=[1, 1, 1, 1])
    m.case("Relu", y)
    m.check("--target", target, sizes=[{"h": h} for h in (1, 2, 7, 16, 33, 224)])


def test_windows_over_dynamic_images():
    m = Model()
    x = m.input("n", 3, "h", "w")
    for mode in AUTO_PADS:
        m.case("Conv", x, m.uniform(5, 3, 3, 2), auto_pad=mode, strides=[2, 2])
    m.case("ConvTranspose", x, m.uniform(3, 2, 4, 3), strides=[2, 2], pads=[1, 1, 1, 0])
    m.case("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
    m.case("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2], auto_pad="SAME_UPPER")
    for counts in 0, 1:
        window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
        m.case("AveragePool", x, count_include_pad=counts, ceil_mode=1, **window)
    m.case("GlobalAveragePool", x)
    m.case("InstanceNormalization", x, m.uniform(3), m.uniform(3))
    m.check(sizes=[{"n": 1, "h": 3, "w": 4}, {"n": 2, "h": 8, "w": 7}, {"n": 1, "h": 13, "w": 34}])


def test_conv_transpose():
    m = Model()
    x = m.input(2, 4, 5, 6)
    for weights, attributes in [
        ((4, 3, 3, 3), {}),
        ((4, 3, 2, 2), {"strides": [2, 2]}),
        ((4, 3, 4, 4), {"strides": [2, 2], "pads": [1, 1, 1, 1]}),
        ((4, 3, 3, 3), {"strides": [2, 3], "pads": [1, 0, 1, 2], "output_padding": [1, 2]}),
        ((4, 3, 1, 2), {"strides": [3, 3]}),
        ((4, 3, 3, 2), {"strides": [1, 2], "dilations": [2, 3]}),
        ((4, 3, 3, 3), {"strides": [2, 2], "group": 2}),
        ((4, 1, 4, 4), {"strides": [2, 2], "group": 4}),
        ((4, 3, 3, 3), {"strides": [2, 2], "output_shape": [10, 11]}),
        ((4, 3, 3, 3), {"strides": [3, 2], "output_shape": [16, 14]}),
        *(((4, 3, 3, 4), {"strides": [2, 2], "auto_pad": mode}) for mode in AUTO_PADS),
    ]:
        bias = m.uniform(weights[1] * attributes.get("group", 1))
        m.case("ConvTranspose", x, m.uniform(*weights), bias, **attributes)
    m.case("ConvTranspose", m.input(1, 2, 9), m.input(2, 3, 5), strides=[4], pads=[2, 1])
    m.case("ConvTranspose", m.input(1, 2, 3, 4, 2), m.uniform(2, 3, 2, 3, 2), strides=[2, 1, 2])
    m.check()


@pytest.mark.parametrize(
    ("op", "extra"),
    [("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1})],
)
def test_pools(op, extra):
    m = Model(22)
    x = m.input(2, 3, 8, 11, low=-3, high=1)
    for attributes, ceil_mode in product(
        [
            {"kernel_shape": [2, 2], "strides": [2, 2]},
            {"kernel_shape": [3, 3], "strides": [2, 2]},
            {"kernel_shape": [3, 3], "strides": [2, 3], "pads": [1, 1, 1, 1]},
            {"kernel_shape": [3, 4], "pads": [2, 0, 1, 3]},
            {"kernel_shape": [2, 2], "strides": [3, 2], "pads": [1, 1, 1, 1]},
            {"kernel_shape": [1, 1], "strides": [2, 4]},
            {"kernel_shape": [2, 3], "strides": [2, 2], "dilations": [3, 2]},
        ],
        (0, 1),
    ):
        m.case(op, x, ceil_mode=ceil_mode, **attributes, **extra)
    for mode in AUTO_PADS:
        m.case(op, x, kernel_shape=[3, 2], strides=[2, 2], auto_pad=mode, **extra)
    m.case(op, m.input(1, 5, 17), kernel_shape=[4], strides=[3], pads=[1, 2], **extra)
    m.case(op, m.input(1, 2, 5, 6, 7), kernel_shape=[2, 3, 2], pads=[1, 1, 0, 0, 1, 1], **extra)
    m.check()


def test_global_and_lp_pools():
    m = Model(18)
    for shape in (2, 19, 7, 7), (1, 3, 5), (1, 2, 3, 4, 5):
        x = m.input(*shape)
        for op in "GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool":
            m.case(op, x)
        m.case("GlobalLpPool", x, p=3)
    for p in 1, 2, 3:
        m.case("LpPool", m.input(1, 3, 7, 8), p=p, kernel_shape=[2, 3], pads=[1, 0, 0, 1])
    m.check()


@pytest.mark.parametrize("target", TARGETS)
def test_products(target):
    m = Model()
    for left, right in [
        ((5, 37), (37, 17)),
        ((1, 64), (64, 33)),
        ((7,), (7, 3)),
        ((2, 3, 7), (7,)),
        ((7,), (7,)),
        ((7,), (2, 7, 3)),
        ((2, 1, 3, 7), (4, 7, 5)),
    ]:
        m.case("MatMul", m.input(*left), m.uniform(*right))
        m.case("MatMul", m.input(*left), m.input(*right))
    m.case("MatMul", m.input(3, 4, low=-9, high=9, dtype=np.int32), np.ones((4, 2), np.int32))
    for flip_a, flip_b in product((0, 1), repeat=2):
        a, b = m.input(*((9, 4) if flip_a else (4, 9))), m.uniform(*((6, 9) if flip_b else (9, 6)))
        m.case("Gemm", a, b, m.uniform(6), transA=flip_a, transB=flip_b)
    for addend in None, m.uniform(), m.uniform(4, 1), m.input(4, 6):
        m.case("Gemm", m.input(4, 9), m.uniform(9, 6), addend, alpha=0.5, beta=-2.0)
    m.check("--target", target)


def test_gemm_of_any_rank():
    m = Model(29)
    m.case("Gemm", m.input(2, 9, 4), m.uniform(9, 6), m.uniform(6), transA=1)
    m.case("Gemm", m.input(9), m.uniform(6, 9), m.uniform(6), transA=1, transB=1)
    m.check(oracle=onnx_reference)


@pytest.mark.parametrize("opset", [11, 18])
def test_reductions(opset):
    m = Model(opset)
    x = m.input(3, 4, 19, low=0.5, high=1.5)
    for kind in "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare".split():  # noqa: SIM905
        for axes, keep in (None, 1), ([1], 0), ([-1, 0], 1):
            if opset >= 18:
                m.case("Reduce" + kind, x, axes, keepdims=keep)
            else:
                m.case("Reduce" + kind, x, axes=axes, keepdims=keep)
    for kind in "Max", "Mean", "Min", "Sum", "L1":
        m.case("Reduce" + kind, m.input(3, 5, low=-50, high=20, dtype=np.int32), keepdims=0)
    m.case("ReduceLogSumExp", m.input(40, low=200, high=300))
    m.check()


def test_any_and_all():
    m = Model(20)
    x = m.given(np.array([[True, True], [True, False], [False, False]]))
    m.case("ReduceMax", x, [1])
    m.case("ReduceMin", x, [1])
    m.check()


def test_reductions_over_nothing():
    m = Model(18)
    x, none = m.input(3, 4), np.zeros(0, np.int64)
    m.case("ReduceSum", x, none)
    m.case("ReduceSum", x, none, noop_with_empty_axes=1)
    m.case("ReduceSumSquare", x, noop_with_empty_axes=1)
    m.check(oracle=onnx_reference)


def test_positions_of_extremes():
    m = Model()
    ties = m.given(np.round(m.uniform(4, 5, 21)))
    for op, axis, last in product(("ArgMax", "ArgMin"), (0, -1), (0, 1)):
        m.case(op, ties, axis=axis, select_last_index=last, keepdims=last)
    m.case("ArgMax", ties)
    m.check()


@pytest.mark.parametrize("opset", [11, 13])
def test_softmax(opset):
    m = Model(opset)
    x = m.input(2, 5, 19, low=90, high=100)
    for op, axis in product(("Softmax", "LogSoftmax"), (None, 0, 1, -1)):
        m.case(op, x, axis=axis)
    m.check()


def test_normalisations():
    m = Model(21)
    x = m.input(2, 6, 5, 7, low=10, high=12)
    for each in x, m.input(3, 6), m.input(2, 6, 9):
        statistics = m.uniform(6), m.uniform(6, low=0.1, high=2)
        m.case("BatchNormalization", each, m.uniform(6), m.uniform(6), *statistics, epsilon=0.1)
    parameters = [m.uniform(6, low=0.5) for _ in range(4)]
    m.output(m.node("BatchNormalization", x, *parameters, outputs=3, training_mode=1)[0])
    m.case("InstanceNormalization", x, m.uniform(6), m.uniform(6), epsilon=0.01)
    for groups in 1, 2, 6:
        m.case("GroupNormalization", x, m.uniform(6), m.uniform(6), num_groups=groups)
    m.case("LayerNormalization", x, m.uniform(7), m.uniform(7), outputs=3)
    m.case("LayerNormalization", x, m.uniform(6, 5, 7), axis=1, epsilon=0.5)
    m.case("LRN", x, size=5)
    m.case("LRN", x, size=3, alpha=0.1, beta=0.6, bias=2.0)
    m.case("LpNormalization", x, axis=1)
    m.case("LpNormalization", m.given(np.array([[0, 0], [3, -1]], np.float32)), p=1)
    m.check()


def test_normalisations_of_older_opsets():
    m = Model(7)
    parameters = [m.uniform(3, 4, 5, low=0.5, high=2) for _ in range(4)]
    m.case("BatchNormalization", m.input(2, 3, 4, 5), *parameters, spatial=0)
    m.check()
    m = Model(18)
    m.case("GroupNormalization", m.input(2, 6, 5, 7), m.uniform(2), m.uniform(2), num_groups=2)
    m.check()

"""Arithmetic, logic and activations against ONNX Runtime."""

import numpy as np
import pytest
from builder import Model, onnx_reference
from harness import TARGETS
from onnx import TensorProto

SPECIAL = np.array([0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, np.inf, -np.inf, np.nan], np.float32)


@pytest.mark.parametrize("target", TARGETS)
def test_functions_of_one_value(target):
    m = Model(22)
    for x in m.input(3, 37, low=-6, high=6), m.input(67, low=-80, high=80):
        for op in "Abs", "Ceil", "Erf", "Exp", "Floor", "Neg", "Round", "Sign", "Identity":
            m.case(op, x)
        for op in "Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "HardSwish", "Mish":
            m.case(op, x)
    positive = m.input(41, low=0.01, high=9)
    for op in "Log", "Sqrt", "Reciprocal":
        m.case(op, positive)
    m.check("--target", target)


def test_activations_with_attributes():
    m = Model(22)
    x = m.input(2, 3, 5, 7, low=-4, high=4)
    for op, attributes in {
        "Celu": {"alpha": 0.5},
        "Elu": {"alpha": 2.0},
        "Gelu": {"approximate": "tanh"},
        "HardSigmoid": {"alpha": 0.4, "beta": 0.3},
        "LeakyRelu": {"alpha": 1.5},
        "Selu": {"alpha": 2.0, "gamma": 3.0},
        "Shrink": {"bias": 0.25, "lambd": 1.0},
        "ThresholdedRelu": {"alpha": -0.5},
    }.items():
        m.case(op, x)
        m.case(op, x, **attributes)
    for shape in (), (7,), (3, 1, 1), (1, 3, 5, 7):
        m.case("PRelu", x, m.uniform(*shape, low=-2, high=2))
    m.check()


def test_swish():
    m = Model(24)
    m.case("Swish", m.input(19))
    m.case("Swish", m.input(19), alpha=1.7)
    m.check(oracle=onnx_reference)


def test_infinities_and_nans():
    m = Model()
    x = m.given(SPECIAL)
    for op in "IsNaN", "IsInf", "Round", "Abs", "Floor", "Exp", "Log", "Sqrt":
        m.case(op, x)
    m.case("IsInf", x, detect_negative=0)
    m.case("IsInf", x, detect_positive=0)
    for op in "Less", "GreaterOrEqual", "Equal", "Min", "Max":
        m.case(op, x, m.given(SPECIAL[::-1].copy()))
    m.check()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_broadcast_arithmetic(dtype):
    m = Model()
    for left, right in ((2, 3, 17), (17,)), ((3, 1), (2, 1, 5)), ((), (4,)), ((), ()):
        a = m.input(*left, low=-9, high=9, dtype=dtype)
        b = m.input(*right, low=1, high=5, dtype=dtype)
        for op in "Add", "Sub", "Mul", "Div", "Min", "Max":
            m.case(op, a, b)
        for op in "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual":
            m.case(op, a, b)
        m.case("Where", m.node("Less", a, b), a, b)
    m.check()


def test_any_number_of_inputs():
    m = Model()
    terms = [m.input(2, 3, 4), m.input(3, 1), m.input(4)]
    for op in "Sum", "Mean", "Min", "Max":
        m.case(op, *terms)
        m.case(op, terms[0])
    m.check()


def test_logic_and_integers():
    m = Model()
    p, q = m.given(m.uniform(3, 9) > 0), m.given(m.uniform(9) > 0)
    a = m.given(np.arange(-9, 10, dtype=np.int32)[:, None])
    b = m.given(np.array([-4, -3, -1, 1, 3, 4], np.int32))
    m.case("Not", p)
    m.case("BitwiseNot", a)
    for op in "And", "Or", "Xor":
        m.case(op, p, q)
        m.case("Bitwise" + op, a, b)
    for op in "Abs", "Neg", "Sign", "Relu":
        m.case(op, a)
    m.case("Div", a, b)
    m.case("Mod", a, b)
    m.case("Mod", a, b, fmod=1)
    m.check()


def test_pow():
    m = Model()
    signed, positive = m.input(23, low=-3, high=-0.5), m.input(23, low=0.5, high=3)
    for exponent in 0.0, 1.0, 2.0, 3.0, 7.0, -1.0, -2.0, 19.0, 2, [[2.0]]:
        m.case("Pow", signed, exponent)
    for exponent in 0.5, -0.5, 1.7, m.input(23), m.input(2, 1, dtype=np.int64):
        m.case("Pow", positive, exponent)
    m.case("Pow", signed, m.input(23, low=-4, high=4, dtype=np.int64))
    whole = m.given(np.array([[-3], [-1], [1], [2], [7]]))
    m.case("Pow", whole, m.given(np.array([-3, -2, 0, 1, 2, 5, 18])))
    m.case("Pow", whole, 3.0)
    m.case("Pow", m.given(np.array([-1, 0, 1])), m.given(np.array([[64], [1001]])))
    m.check()


@pytest.mark.parametrize("opset", [7, 13])
def test_clip(opset):
    m = Model(opset)
    x = m.input(5, 9)
    for low, high in (-1.0, 0.5), (None, 0.5), (0.0, None), (None, None), (1.0, -1.0):
        if opset >= 11:
            m.case("Clip", x, low, high)
        elif (low, high) != (1.0, -1.0):
            m.case("Clip", x, min=low, max=high)
    if opset >= 11:
        m.case("Clip", x, m.input(low=-1, high=0), m.input(low=0, high=1))
        m.case("Clip", m.input(9, low=-9, high=9, dtype=np.int64), -2, 3)
    m.check()


def test_casts():
    m = Model()
    for dtype in np.float32, np.float64, np.int64, np.int8, np.uint8, np.bool_:
        x = m.input(19, low=0, high=100, dtype=dtype)
        for to in "FLOAT", "DOUBLE", "INT32", "INT64", "UINT8", "INT16", "BOOL":
            m.case("Cast", x, to=getattr(TensorProto, to))
    m.case("Cast", m.input(19, low=-9, high=9), to=TensorProto.INT32)
    m.case("CastLike", m.input(19, low=-9, high=9), m.input(2, dtype=np.int64))
    m.check()


def test_dropout_does_nothing():
    m = Model(13)
    m.case("Dropout", m.input(3, 5))
    m.case("Dropout", m.input(3, 5), 0.5, False, outputs=2, seed=1)
    m.check()
    m = Model(7)
    m.output(m.node("Dropout", m.input(3, 5), outputs=2, ratio=0.5)[0])
    m.check()

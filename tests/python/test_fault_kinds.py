"""Kinds of fault that other compilers have shipped, where the operators' own tests miss them."""

from itertools import permutations, product

import numpy as np
from builder import Model, onnx_reference
from harness import compiled, run


def test_a_product_honours_any_transpose_before_it():
    m = Model()
    cube, square = m.input(3, 3, 3), m.input(3, 3)
    for x in [cube, square]:
        for perm in permutations(range(3 if x == cube else 2)):
            turned = m.node("Transpose", x, perm=perm)
            m.case("MatMul", turned, square)
            m.case("MatMul", cube, turned)
            m.case("Transpose", turned, perm=perm)
    m.case("MatMul", square, m.node("Transpose", m.input(3), perm=[0]))
    m.check()


def test_automatic_padding_counts_dilation():
    m = Model()
    x = m.input(1, 2, 9, 8)
    for pad, strides in product(["SAME_UPPER", "SAME_LOWER"], [[1, 1], [2, 3]]):
        m.case("Conv", x, m.uniform(3, 2, 3, 2), auto_pad=pad, dilations=[2, 3], strides=strides)
    m.check(oracle=onnx_reference)


def test_ties_signed_zeros_and_nan():
    x = np.array([0.5, -0.5, 1.5, -2.5, 0.49999997, -0.0, -0.2, 8388609, np.nan], np.float32)
    functions = {"Round": np.rint, "Ceil": np.ceil, "Floor": np.floor, "Neg": np.negative}
    m = Model()
    for op in functions:
        m.case(op, m.given(x))
        m.case(op, x)  # This one is folded while compiling.
    for i, actual in enumerate(run(compiled(m.save()), m.inputs())):
        expected = list(functions.values())[i // 2](x)
        np.testing.assert_array_equal(actual, expected)
        np.testing.assert_array_equal(np.signbit(actual[:-1]), np.signbit(expected[:-1]))

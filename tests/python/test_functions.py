"""Functions that are spelled in others, over the whole range of floats, against NumPy."""

import numpy as np
import pytest
from builder import Model
from harness import compiled, run

FUNCTIONS = {
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atanh": np.arctanh,
    "Cosh": np.cosh,
    "Expm1": np.expm1,
    "Log1p": np.log1p,
    "Sinh": np.sinh,
    "Tan": np.tan,
}


def magnitudes(dtype, count):
    info = np.finfo(dtype)
    return np.exp2(np.linspace(info.minexp + 4, info.maxexp - 0.1, count)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_relative_accuracy(dtype):
    edges = [0, 1, 1 - 2**-24, 1 + 2**-23, 89, 710, np.inf, np.nan]
    x = np.concatenate([magnitudes(dtype, 999), np.linspace(0, 25, 999), edges]).astype(dtype)
    x = np.concatenate([x, -x])
    arguments = dict.fromkeys(FUNCTIONS, x) | {"Tan": x[np.abs(x) < 100]}
    m = Model(opset=29)
    for op, argument in arguments.items():
        m.case(op, m.given(argument))
    for op, actual in zip(FUNCTIONS, run(compiled(m.save()), m.inputs()), strict=True):
        with np.errstate(all="ignore"):
            expected = FUNCTIONS[op](arguments[op].astype(np.float64)).astype(dtype)
        np.testing.assert_allclose(actual, expected, rtol=16 * np.finfo(dtype).eps, err_msg=op)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_remainders_are_exact(dtype):
    x = np.concatenate([magnitudes(dtype, 60), [0, 1, 3, 6, 0.1, np.inf, np.nan]]).astype(dtype)
    x = np.concatenate([x, -x])
    m = Model(opset=29)
    a, b = m.given(x[:, None]), m.given(x)
    m.case("Mod", a, b, fmod=1)
    m.case("Mod", a, b)
    truncated, floored = run(compiled(m.save()), m.inputs())
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(truncated, np.fmod(x[:, None], x))
        np.testing.assert_array_equal(floored, np.mod(x[:, None], x))

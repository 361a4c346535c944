"""The functions that generated code works out for itself, over the whole range of each type."""

import math

import numpy as np
import pytest
from builder import Model
from harness import TARGETS, run

FUNCTIONS = {
    "Exp": np.exp,
    "Log": np.log,
    "Tanh": np.tanh,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Erf": lambda x: np.vectorize(math.erf)(x.astype(np.float64)),
    "Sin": np.sin,
    "Cos": np.cos,
    "Atan": np.arctan,
}
MOST_ULPS = 4


def special_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, 0.5, 1, 2, 3, info.smallest_subnormal, info.tiny, info.max, np.inf, np.nan]
    return np.concatenate([np.array(sizes, dtype), -np.array(sizes, dtype)])


def arguments(dtype):
    random = np.random.default_rng(0)
    any_bits = np.frombuffer(random.bytes(50_000 * np.dtype(dtype).itemsize), dtype)
    everyday = [random.uniform(-limit, limit, 20_000) for limit in (1, 7, 110, 760, 3e6)]
    quarter_turns = np.arange(5000) * (np.pi / 2)
    # The float32 and the float64 that come nearest to a whole number of quarter turns.
    hardest = [16367173 * 2.0**72, 6381956970095103 * 2.0**797]
    rest = np.concatenate([*everyday, quarter_turns, quarter_turns * 2**20, hardest])
    return np.concatenate([special_values(dtype), any_bits, rest.astype(dtype)])


def assert_within_ulps(actual, exact, most, label, *inputs):
    rounded = exact.astype(actual.dtype)
    unit = np.spacing(np.minimum(np.abs(rounded), np.finfo(actual.dtype).max / 2))
    is_same = (actual == rounded) & (np.signbit(actual) == np.signbit(rounded))
    is_same |= np.isnan(actual) & np.isnan(rounded)
    is_near = (np.abs(actual - exact) <= most * unit) & np.isfinite(rounded) & (actual != rounded)
    wrong = np.flatnonzero(~(is_same | is_near))[:5]
    assert not wrong.size, f"{label}{[x[wrong] for x in inputs]}: {actual[wrong]}, {exact[wrong]}"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@np.errstate(all="ignore")
def test_functions(dtype, target):
    m, x = Model(), arguments(dtype)
    name = m.given(x)
    for op in FUNCTIONS:
        m.case(op, name)
    results = run(m.save(), m.feeds, "--target", target)
    for (op, function), actual in zip(FUNCTIONS.items(), results, strict=True):
        exact = function(x.astype(np.longdouble))
        if op == "Sigmoid":  # It gives no subnormal numbers.
            exact[x < math.ceil(math.log(np.finfo(dtype).tiny))] = 0
        assert_within_ulps(actual, exact, MOST_ULPS, op, x)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@np.errstate(all="ignore")
def test_powers_of_floats(dtype):
    random, special = np.random.default_rng(0), special_values(dtype)
    bases = np.abs(arguments(dtype))
    reach = math.log(np.finfo(dtype).max) * random.uniform(-1.1, 1.1, bases.size)
    exponents = np.clip(reach / np.log(bases), -200, 200).astype(dtype)
    small = np.arange(-9, 10, dtype=dtype), np.arange(8, dtype=dtype)
    m, pairs = Model(), [(bases, exponents), np.meshgrid(special, special), np.meshgrid(*small)]
    for x, y in pairs:
        m.case("Pow", m.given(x.ravel()), m.given(y.ravel()))
    for (x, y), actual, most in zip(pairs, run(m.save(), m.feeds), [MOST_ULPS, 1, 0], strict=True):
        exact = x.ravel().astype(np.longdouble) ** y.ravel()
        assert_within_ulps(actual, exact, most, "Pow", x.ravel(), y.ravel())


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_powers_of_integers_wrap(dtype):
    bases, exponents = np.arange(-7, 8, dtype=dtype), np.array([0, 1, 2, 19, 39, 64, 1001], dtype)
    m = Model()
    m.case("Pow", m.given(bases[:, None]), m.given(exponents))
    m.case("Pow", bases[:, None], exponents)
    m.case("Pow", m.given(np.array([-2, -1, 1, 2], dtype)[:, None]), np.array([-1, -2], dtype))
    computed, folded, reciprocals = run(m.save(), m.feeds)
    np.testing.assert_array_equal(computed, bases[:, None] ** exponents)
    np.testing.assert_array_equal(folded, computed)
    assert reciprocals.tolist() == [[0, 0], [-1, 1], [1, 1], [0, 0]]

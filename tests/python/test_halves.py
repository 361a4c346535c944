"""float16 and bfloat16, against NumPy and ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from builder import Model
from harness import TARGETS, compiled, onnx_runtime, run
from onnx import TensorProto, helper

HALVES = [np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16)]
pytestmark = pytest.mark.parametrize("half", HALVES, ids=str)


def cast(m, x, dtype):
    return m.node("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def every_value(half):
    return np.arange(2**16, dtype=np.uint16).view(half)


def assert_same(actual, expected):
    actual = actual.view(expected.dtype) if actual.dtype.kind == "V" else actual
    assert actual.dtype == expected.dtype
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()


def around_every_tie(half, wide):
    """Arguments, and what they round to by the definition."""
    count = int(np.array(np.inf, half).view(np.uint16))
    below, above = every_value(half)[:count], every_value(half)[1 : count + 1]
    low = below.astype(np.float64)
    gaps = np.diff(low)
    ties = (low + np.append(gaps, gaps[-1]) / 2).astype(wide)
    even = np.where(np.arange(count) % 2 == 0, below, above)
    ends = np.array([np.finfo(wide).smallest_subnormal, np.finfo(wide).max, np.inf, np.nan], wide)
    x = [low.astype(wide), np.nextafter(ties, wide(0)), ties, np.nextafter(ties, wide("inf")), ends]
    y = [below, below, even, above, np.array([0, np.inf, np.inf, np.nan], half)]
    return np.concatenate([*x, *(-a for a in x)]), np.concatenate([*y, *(-a for a in y)])


@pytest.mark.parametrize("target", TARGETS)
@np.errstate(all="ignore")
def test_casts(half, target):
    small = np.arange(-3000, 3000)
    cases = [around_every_tie(half, np.float32), around_every_tie(half, np.float64)]
    cases += [(every_value(half), every_value(half).astype(to)) for to in ("f4", "f8", "?")]
    cases += [(x, x.astype(half)) for x in (small * 23, small.astype("i2"), small > 0)]
    cases += [((small / 7).astype(half), (small / 7).astype(half).astype("i4"))]
    cases += [(every_value(x), every_value(x).astype("f4").astype(half)) for x in HALVES]
    m = Model()
    for x, y in cases:
        m.output(cast(m, m.given(x), y.dtype), cast(m, x, y.dtype))  # Compiled, and folded.
    results = run(m.save(), m.feeds, "--target", target)
    for i, actual in enumerate(results):
        assert_same(actual, cases[i // 2][1])


@pytest.mark.parametrize("target", ["llvm -mcpu=x86-64-v2", "llvm -mtriple=aarch64-linux-gnu"])
def test_no_target_needs_a_library(half, target):
    m = Model()
    x = m.input(37, dtype=half)
    m.output(cast(m, m.node("Sin", cast(m, m.node("Tanh", x), np.float64)), half))
    # The linker refuses any symbol that is left undefined.
    assert compiled(m.save(), "--target", target)


def test_moves(half):
    m = Model()
    table, rows = m.uniform(9, 21).astype(half), np.array([8, 0, 3])
    x = m.given(table)
    m.case("Gather", table, m.given(rows))
    m.case("Pad", m.node("Transpose", x), [1, 0, 0, 2], np.array(0.3, half))
    m.case("Concat", x, m.node("Neg", x), axis=1)
    m.case(
        "Constant",
        value=helper.make_tensor("", m.graph.input[0].type.tensor_type.elem_type, [21], table[0]),
    )
    m.output(x)
    padded = np.pad(table.T, [(1, 0), (0, 2)], constant_values=np.array(0.3, half))
    expected = [table[rows], padded, np.hstack([table, -table]), table[0], table]
    for actual, wanted in zip(run(m.save(), m.feeds), expected, strict=True):
        assert_same(actual, wanted)


def network(dtype, half):
    """The same values, in either type."""
    m = Model()

    def values(*shape):
        return m.uniform(*shape).astype(half).astype(dtype)

    y = m.node("Conv", m.given(values(1, 5, 9, 9)), values(18, 5, 3, 3), values(18))
    y = m.node("AveragePool", m.node("Gelu", y), kernel_shape=[3, 3])
    m.case("Softmax", m.node("MatMul", y, values(5, 7)))
    # Neither this count nor this epsilon fits a float16.
    m.case("ReduceMean", m.given(abs(values(70_001))))
    m.case(
        "InstanceNormalization", m.given(values(1, 2, 4) * 0), values(2), values(2), epsilon=1e-9
    )
    return m


def test_arithmetic_is_rounded_once(half):
    wide, narrow = network(np.float32, half), network(half, half)
    results = run(narrow.save(), narrow.feeds)
    for actual, exact in zip(results, onnx_runtime(wide.save(), wide.feeds), strict=True):
        error = np.abs(actual.view(half).astype(np.float32) - exact)
        assert (error <= np.abs(exact) * (float(ml_dtypes.finfo(half).eps) / 2 + 1e-4) + 1e-6).all()


def test_a_cast_in_the_model_rounds(half):
    m = Model()
    x = m.input(50)
    m.case("Cast", m.node("Neg", cast(m, x, half)), to=TensorProto.FLOAT)
    assert_same(run(m.save(), m.feeds)[0], -m.feeds[x].astype(half).astype(np.float32))


def test_loops_and_sequential_operators(half):
    m = Model()
    values = np.array([3, -1.5, 8, 0.25], half)
    x = m.given(values)
    element = helper.np_dtype_to_tensor_dtype(half)
    ports = [("i", TensorProto.INT64, []), ("go", TensorProto.BOOL, []), ("sum", element, [4])]
    ports = [helper.make_tensor_value_info(*port) for port in [*ports, ("next", element, [4])]]
    negated = m.node("Neg", x)
    add = helper.make_node("Add", ["sum", negated], ["next"])
    body = helper.make_graph([add], "body", ports[:3], [ports[1], ports[3]])
    m.case("Loop", m.given(np.array(3)), None, negated, body=body)
    m.case("CumSum", x, 0)
    m.output(m.node("TopK", x, [2], outputs=2)[0])
    m.case("ScatterElements", x, [1], np.array([2], half), reduction="add")
    expected = [[-12, 6, -32, -1], [3, 1.5, 9.5, 9.75], [8, 3], [3, 0.5, 8, 0.25]]
    for actual, wanted in zip(run(m.save(), m.feeds), expected, strict=True):
        assert_same(actual, np.array(wanted, half))

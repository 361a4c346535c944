"""Heavy kernels that run as one, tile by tile. The images are too large for any second cache."""

import json

import numpy as np
import pytest
from builder import Model
from harness import TARGETS, burnish

SIZES = [{"height": 1, "seq": 1}, {"height": 37, "seq": 130}, {"height": 226, "seq": 701}]


def kernels():
    steps = json.loads(burnish("inspect", "model.so", "--json").stdout)["steps"]
    return [step["kernel"] for step in steps]


def conv(m, x, *weights, **attributes):
    pads = [weights[-1] // 2] * 4
    y = m.node("Conv", x, m.uniform(*weights) / 3, m.uniform(weights[0]), pads=pads, **attributes)
    return m.node("Relu", y)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("stride", [1, 2])
def test_an_inverted_residual(target, stride):
    m = Model()
    x = conv(m, conv(m, m.input(1, 3, 226, 151), 16, 3, 3, 3), 96, 16, 1, 1)
    m.output(conv(m, conv(m, x, 96, 1, 3, 3, group=96, strides=[stride] * 2), 20, 96, 1, 1))
    m.check("--target", target)
    assert any(kernel.count("conv") > 1 for kernel in kernels())


@pytest.mark.parametrize("target", TARGETS)
def test_a_convolution_and_its_pool(target):
    m = Model()
    x = conv(m, m.input(1, 3, 301, 226), 64, 3, 3, 3)
    m.case("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    m.check("--target", target)
    assert any("conv" in kernel and "pool" in kernel for kernel in kernels())


def test_squeeze_and_excite_at_any_height():
    m = Model()
    x = conv(m, conv(m, m.input(1, 3, "height", 150), 96, 3, 1, 1), 96, 1, 5, 5, group=96)
    squeezed = conv(m, conv(m, m.node("GlobalAveragePool", x), 4, 96, 1, 1), 96, 4, 1, 1)
    m.output(conv(m, m.node("Mul", x, m.node("Sigmoid", squeezed)), 24, 96, 1, 1))
    m.check("--typical", "height=226", sizes=SIZES)
    assert any(";" in kernel and "conv" in kernel for kernel in kernels())


def test_a_norm_reads_its_rows_from_memory_once():
    m = Model()
    m.case("LayerNormalization", m.input(1, "seq", 1000), m.uniform(1000), m.uniform(1000))
    m.check("--typical", "seq=2048", sizes=SIZES)
    assert len(kernels()) == 1


@pytest.mark.parametrize("typical", [16, 4096])
def test_attention_is_one_kernel_at_any_length(typical):
    m = Model()
    q, kt, v = m.input(2, "seq", 24), m.input(2, 24, "seq"), m.input(2, "seq", 40)
    hidden = m.node("Less", m.input("seq", "seq"), -0.5)
    scores = m.node("Where", hidden, np.finfo(np.float32).min, m.node("MatMul", q, kt))
    m.case("MatMul", m.node("Softmax", scores, axis=-1), v)
    m.check("--typical", f"seq={typical}", sizes=SIZES)
    assert [kernel.count("matmul") for kernel in kernels() if "matmul" in kernel] == [2]


def test_attention_over_no_keys_gives_zeros():
    m = Model()
    kt = m.node("Slice", m.input(2, 8, "seq"), [1], [2**62], [2])
    v = m.node("Slice", m.input(2, "seq", 8), [1], [2**62], [1])
    m.case("MatMul", m.node("Softmax", m.node("MatMul", m.input(2, 4, 8), kt), axis=-1), v)
    m.check(sizes=SIZES)


def test_weights_that_are_sliced_by_a_dynamic_batch():
    m = Model()
    x = m.input("batch", 512, 16)
    weights = m.node("Slice", m.uniform(64, 16, 256), [0], m.node("Shape", x, end=1), [0])
    m.case("MatMul", m.node("Relu", m.node("MatMul", x, weights)), m.uniform(256, 16))
    m.check("--typical", "batch=64", sizes=[{"batch": 1}, {"batch": 5}])


def test_a_vast_typical_size_compiles():
    m = Model()
    m.case("Softmax", m.input("seq", 2), axis=1)
    m.check("--typical", "seq=16000000", sizes=SIZES)

"""A batch norm gives the same wherever it stands, whether or not it can be folded there."""

import pytest
from builder import Model
from harness import TARGETS

SAME = {"pads": [1, 1, 1, 1]}


def norm(m, x, channels):
    # Some scales are negative, and the shifts are large, so that one in the padding would show.
    gamma, beta = m.uniform(channels, low=-1, high=2), m.uniform(channels, low=1, high=3)
    mean, variance = m.uniform(channels), m.uniform(channels, low=0.2, high=2)
    return m.node("BatchNormalization", x, gamma, beta, mean, variance)


def conv(m, x, *weights, bias=False, **attributes):
    return m.node(
        "Conv", x, m.uniform(*weights) / 4, m.uniform(weights[0]) if bias else None, **attributes
    )


@pytest.mark.parametrize("target", TARGETS)
def test_after_a_layer(target):
    m = Model()
    x = m.input(1, 16, 9, 9)
    m.output(norm(m, conv(m, x, 32, 16, 3, 3, **SAME), 32))
    m.output(norm(m, conv(m, x, 7, 16, 1, 1, bias=True), 7))
    m.output(norm(m, conv(m, x, 16, 1, 3, 3, group=16, **SAME), 16))
    m.output(norm(m, norm(m, conv(m, x, 8, 8, 3, 3, group=2), 8), 8))
    m.output(norm(m, m.node("Relu", conv(m, x, 8, 16, 1, 1)), 8))
    m.output(norm(m, m.node("ConvTranspose", x, m.uniform(16, 4, 2, 2), strides=[2, 2]), 4))
    m.output(norm(m, m.node("Gemm", m.input(3, 20), m.uniform(20, 5), m.uniform(5)), 5))
    used_twice = conv(m, x, 16, 16, 1, 1)
    m.output(used_twice, norm(m, used_twice, 16))
    shared_weights = m.constant(m.uniform(8, 16, 1, 1))
    m.output(*(norm(m, m.node("Conv", x, shared_weights), 8) for _ in range(2)))
    m.check("--target", target)


@pytest.mark.parametrize("target", TARGETS)
def test_before_a_layer(target):
    m = Model()
    x = m.input(1, 16, 9, 9)
    m.output(conv(m, norm(m, x, 16), 32, 16, 3, 3))
    m.output(conv(m, norm(m, x, 16), 32, 16, 3, 3, bias=True, **SAME))
    m.output(conv(m, norm(m, x, 16), 8, 4, 1, 1, group=4))
    m.output(conv(m, norm(m, x, 16), 32, 1, 3, 3, group=16, **SAME))
    m.output(conv(m, m.node("Relu", norm(m, x, 16)), 8, 16, 3, 3, **SAME))
    m.case("MaxPool", norm(m, x, 16), kernel_shape=[3, 3], **SAME)
    m.case("Gemm", norm(m, m.input(3, 20), 20), m.uniform(20, 5))
    m.check("--target", target)


@pytest.mark.parametrize("target", TARGETS)
def test_preactivation_blocks(target):
    m = Model()
    x = conv(m, norm(m, m.input(1, 3, 16, 16), 3), 16, 3, 3, 3, **SAME)
    for channels, width, stride in (16, 16, 1), (16, 32, 2), (32, 32, 1):
        strides = [stride, stride]
        active = m.node("Relu", norm(m, x, channels))
        y = conv(m, active, width, channels, 3, 3, strides=strides, **SAME)
        y = conv(m, m.node("Relu", norm(m, y, width)), width, width, 3, 3, **SAME)
        if stride > 1:
            x = conv(m, active, width, channels, 1, 1, strides=strides)
        x = m.node("Add", x, y)
    m.case("GlobalAveragePool", m.case("Relu", norm(m, x, 32)))
    m.check("--target", target)

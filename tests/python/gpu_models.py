"""Small models that between them have a kernel for every family of a GPU."""

import numpy as np
from builder import Model


def block():
    """A residual block with a depthwise window, and a classifier."""
    m = Model()
    x = m.input(1, 16, 14, 14)
    y = m.node("Conv", x, m.uniform(32, 16, 3, 3) / 8, m.uniform(32), pads=[1] * 4)
    y = m.node("Conv", m.node("Relu", y), m.uniform(32, 1, 3, 3), group=32, pads=[1] * 4)
    y = m.node("Add", m.node("Conv", y, m.uniform(16, 32, 1, 1) / 4), x)
    y = m.node("Flatten", m.node("GlobalAveragePool", m.node("Relu", y)))
    m.case("MatMul", y, m.uniform(16, 10))
    return m


def attention(length=40):
    """Two heads, and a layer norm."""
    m = Model()
    x = m.input(2, length, 32)
    scores = m.node(
        "MatMul", m.node("MatMul", x, m.uniform(32, 32) / 8), m.node("Transpose", x, perm=[0, 2, 1])
    )
    y = m.node("MatMul", m.node("Softmax", scores), x)
    m.case("LayerNormalization", m.node("Add", x, y), m.uniform(32), m.uniform(32))
    return m


def selection():
    """A sort, which the host runs, and a result whose size depends on the data."""
    m = Model()
    x = m.node("Sigmoid", m.input(3, 50))
    values, _ = m.case("TopK", x, [5], outputs=2)
    m.case("NonZero", m.node("Greater", values, np.float32(0.86)))
    return m

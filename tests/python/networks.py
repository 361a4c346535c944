"""Whole networks with random weights, as ONNX, so that ONNX Runtime can judge them."""

from builder import Model


def resnet18(size):
    m = Model()

    def conv(x, inputs, outputs, kernel, stride):
        weights = m.uniform(outputs, inputs, kernel, kernel) * (3 / inputs / kernel**2) ** 0.5
        x = m.node("Conv", x, weights, strides=[stride] * 2, pads=[kernel // 2] * 4)
        scale, variance = (m.uniform(outputs, low=0.8, high=1.2) for _ in range(2))
        return m.node(
            "BatchNormalization", x, scale, m.uniform(outputs), m.uniform(outputs), variance
        )

    x, width = m.node("Relu", conv(m.input(1, 3, size, size), 3, 64, 7, 2)), 64
    x = m.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for wider in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = wider // width
        y = conv(m.node("Relu", conv(x, width, wider, 3, stride)), wider, wider, 3, 1)
        x = m.node("Relu", m.node("Add", y, x if stride == 1 else conv(x, width, wider, 1, 2)))
        width = wider
    x = m.node("Flatten", m.node("GlobalAveragePool", x))
    m.case("Gemm", x, m.uniform(1000, 512) / 16, m.uniform(1000), transB=1)
    return m


def small_network(rows=1):
    """Two layers that take [rows, 3, 12, 12]."""
    m = Model()
    x = m.node("Conv", m.input(rows, 3, 12, 12), m.uniform(20, 3, 3, 3), m.uniform(20))
    x = m.node("Flatten", m.node("PRelu", x, m.uniform(20, 1, 1)))
    m.case("Softmax", m.case("MatMul", x, m.uniform(2000, 10) / 32))
    return m

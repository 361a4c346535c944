"""Quantised ONNX models, on every kind of dot product that runs here."""

import json
import re

import numpy as np
import onnx
import pytest
from builder import Model, onnx_reference
from harness import (
    assert_match,
    burnish,
    compiled,
    dumped,
    onnx_runtime,
    run,
    shared,
    tuned,
)
from intel import modelled, on_tiles
from machines import AARCH64, ARMV7, run_there
from onnxruntime import quantization
from quantized import integer_products, one_step_apart, quantized_layers, whole_range


@pytest.mark.parametrize("cpu", ["native", "x86-64-v2", "core-avx2"])
def test_integer_products_are_exact(cpu):
    """The oracle is not ONNX Runtime, whose own kernels saturate on AVX2."""
    target = "llvm" if cpu == "native" else f"llvm -mcpu={cpu}"
    integer_products().check("--target", target, oracle=onnx_reference)


@pytest.mark.parametrize(
    ("machine", "features", "instruction"),
    [(AARCH64, "+neon", "smlal"), (AARCH64, "+dotprod", "sdot"), (ARMV7, "+neon", "vmla.i32")],
    ids=str,
)
def test_integer_products_on_arm(machine, features, instruction):
    m = integer_products()
    target = f"llvm -mtriple={machine.triple} -mattr={features}"
    library = compiled(m.save(), "--target", target, "--dump-code", "asm")
    assert instruction in dumped("library.s")
    assert_match(run_there(machine, library, m.feeds), onnx_reference("model.onnx", m.feeds))


@pytest.mark.parametrize(
    ("cpu", "register"), [("alderlake", "ymm"), ("cascadelake", "zmm")], ids=["avx", "avx512"]
)
def test_integer_products_in_a_model_of_vnni(cpu, register):
    m = integer_products()
    actual, assembly = modelled(m.save(), m.feeds, "--target", f"llvm -mcpu={cpu}")
    assert re.search(f"vpdpbusd.*{register}", assembly)
    assert re.search(f"vpdpwssd.*{register}", assembly)
    assert_match(actual, onnx_reference("model.onnx", m.feeds))


@pytest.mark.parametrize(
    ("image", "window", "attributes", "block", "parts"),
    [
        ((1, 48, 9, 11), (3, 3), {"pads": [1] * 4}, 1, 1),
        ((1, 48, 9, 11), (3, 3), {"pads": [1] * 4}, 2, 2),
        ((1, 64, 13, 11), (3, 3), {"strides": [2, 2]}, 1, 2),
        # These have whole steps of channels, so their windows share the copy of a pixel.
        ((1, 128, 9, 13), (3, 3), {"pads": [1] * 4}, 2, 2),
        ((2, 64, 16, 19), (2, 3), {"dilations": [2, 1]}, 3, 1),
        ((1, 64, 75), (5,), {"pads": [3, 1]}, 2, 1),
    ],
    ids=str,
)
def test_integer_products_in_a_model_of_amx(image, window, attributes, block, parts):
    m = Model()
    x = m.given(whole_range(m, np.uint8, *image))
    weights = whole_range(m, np.int8, 70, image[1], *window)
    m.case("ConvInteger", x, weights, np.uint8(7), **attributes)
    flags = on_tiles(m.save(), {"block": block, "parts": parts})
    actual, assembly = modelled("model.onnx", m.feeds, *flags)
    assert "tdpbusd" in assembly
    assert_match(actual, onnx_reference("model.onnx", m.feeds))


def test_winograd_is_exact_at_the_extremes():
    m = Model()
    signs = m.random.integers(0, 2, (1, 896, 13, 14), np.uint8)
    x, weights = 255 * signs, 255 * m.random.integers(0, 2, (32, 896, 3, 3), np.uint8)
    x[..., :4], weights[:2] = 255, 255
    m.case("ConvInteger", m.given(x), weights, pads=[1] * 4)
    m.case("ConvInteger", m.given(x[:, :64]), weights[:, :64, :1], np.uint8(255), np.uint8(9))
    m.check("--target", "llvm -mcpu=core-avx2", oracle=onnx_reference)
    steps = json.loads(burnish("inspect", "model.so", "--json").stdout)["steps"]
    assert any("winograd" in step["schedule"] for step in steps if "896x3x3" in step["kernel"])


def test_layers_between_quantize_and_dequantize():
    m = quantized_layers()
    library = compiled(m.save(), "--dump-code", "graph")
    one_step_apart(run(library, m.feeds), onnx_runtime("model.onnx", m.feeds))
    assert dumped("choose-layouts.graph").count("in int32") == 6


def test_the_same_layers_on_bytes():
    m = quantized_layers()
    actual, _ = modelled(m.save(), m.feeds, "--target", "llvm -mcpu=cascadelake")
    one_step_apart(actual, onnx_runtime("model.onnx", m.feeds))


def test_every_schedule_gives_the_same_integers():
    m = quantized_layers()
    untuned = run(m.save(), m.feeds)
    assert_match(run(tuned("model.onnx", trials=24), m.feeds), untuned)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16])
def test_quantize_rounds_to_even_and_saturates(dtype):
    m = Model()
    values = np.float32([*np.arange(-9, 9) / 2, 1e4, -1e4, 1e9, -1e9, np.inf, -np.inf])
    x = m.given(values.reshape(2, 3, 4))
    for scale, zero, attributes in [
        (np.float32(1), dtype(3), {}),
        (np.float32([1, 0.25, 3]), dtype([0, 7, 100]), {}),
        (np.float32([1, 2, 4, 8]), dtype([0, 1, 2, 3]), {"axis": -1}),
        (m.uniform(2, 3, 2, low=0.1), np.ones((2, 3, 2), dtype), {"axis": 2, "block_size": 3}),
    ]:
        stored = m.case("QuantizeLinear", x, scale, zero, **attributes)
        m.case("DequantizeLinear", stored, scale, zero, **attributes)
    m.case("QuantizeLinear", m.node("Clip", x, -1.2, 2.6), np.float32(0.5), dtype(9))
    nought = m.node("QuantizeLinear", m.given(np.float32([-0.001])), np.float32(1), dtype(5))
    m.case("Reciprocal", m.node("DequantizeLinear", nought, np.float32(1), dtype(5)))
    m.check()


def small_network():
    m = Model(opset=17)
    x = m.node("Conv", m.input(1, 3, 20, 20), m.uniform(16, 3, 3, 3), m.uniform(16), pads=[1] * 4)
    x = m.node("MaxPool", m.node("Relu", x), kernel_shape=[2, 2], strides=[2, 2])
    y = m.node("Conv", x, m.uniform(16, 1, 3, 3), group=16, pads=[1] * 4)
    y = m.node("Conv", m.node("LeakyRelu", y), m.uniform(16, 16, 1, 1) / 4)
    y = m.node("Add", x, m.node("Mul", y, m.node("Sigmoid", y)))
    y = m.node("AveragePool", m.node("Concat", x, y, axis=1), kernel_shape=[2, 2])
    y = m.node("Flatten", m.node("GlobalAveragePool", y))
    y = m.node("Gemm", y, m.uniform(24, 32) / 16, m.uniform(24), transB=1)
    m.case("Softmax", m.case("MatMul", y, m.uniform(24, 10) / 4))
    return m


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.left = [feeds]

    def get_next(self):
        return self.left.pop() if self.left else None


@pytest.mark.parametrize("form", list(quantization.QuantFormat), ids=str)
def test_what_onnx_runtimes_quantiser_writes(form):
    m = small_network()
    # Seven bits for the weights keep ONNX Runtime's own kernels from saturating.
    options = {"activation_type": quantization.QuantType.QUInt8, "reduce_range": True}
    quantization.quantize_static(
        with_shapes(m), "int8.onnx", Samples(m.feeds), form, per_channel=True, **options
    )
    for ours, theirs in zip(*(f("int8.onnx", m.feeds) for f in (run, onnx_runtime)), strict=True):
        step = (max(theirs.max(), 0) - min(theirs.min(), 0)) / 255
        assert np.abs(ours - theirs).max() <= max(step, 1 / 255) * 1.05


def test_dynamic_quantisation():
    m = Model(opset=17)
    m.case("MatMul", m.input("rows", 70), m.uniform(70, 40))
    m.case("Conv", m.input(1, 12, 9, 9), m.uniform(20, 12, 3, 3), pads=[1] * 4)
    quantization.quantize_dynamic(with_shapes(m), "int8.onnx")
    inputs = m.inputs(rows=13)
    assert_match(run("int8.onnx", inputs), onnx_reference("int8.onnx", inputs))


def with_shapes(m):
    onnx.save(onnx.shape_inference.infer_shapes(m.proto()), "float.onnx")
    return "float.onnx"


def test_a_trained_keyword_spotter():
    """Its averages can tie between two steps, and later layers spread that. So each runs alone."""
    path = shared("models/onnx/micro_kws_m_qdq.onnx")
    model = onnx.shape_inference.infer_shapes(onnx.load(path))
    features = np.random.default_rng(0).uniform(0, 26, (100, 1960)).astype(np.float32)
    inputs = {model.graph.input[0].name: features}
    [ours], [theirs] = run(path, inputs), onnx_runtime(path, inputs)
    assert len(np.unique(theirs)) > 50
    assert np.abs(ours - theirs).mean() < 1 / 255

    layers = onnx.utils.Extractor(model)
    for name in [node.output[0] for node in model.graph.node if node.op_type == "QuantizeLinear"]:
        onnx.save(layers.extract_model(list(inputs), [name]), "layer.onnx")
        [ours], [theirs] = run("layer.onnx", inputs), onnx_runtime("layer.onnx", inputs)
        steps = np.abs(np.int32(ours) - theirs)
        assert steps.max() <= 1 and steps.mean() < 0.01, name
        inputs = {name: theirs}


def test_parameters_that_do_not_fit():
    m = Model()
    m.case("QuantizeLinear", m.input(2, 3), np.float32([1, 2]), np.uint8([0, 0]))
    error = burnish("compile", m.save(), status=1).stderr
    assert "n0" in error and "does not fit axis 1" in error

"""TensorFlow and TFLite files, without TensorFlow. tests/tensorflow has the rest."""

import json
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from harness import assert_match, burnish, compiled, normal, onnx_runtime, refusal, run
from tf_builder import GraphDef, LiteModel, counting_graph, quantized_model

STEM, DEPTHWISE, WIDE = normal(3, 3, 3, 16), normal(3, 3, 16, 1), normal(3, 3, 16, 16) / 12
GATE, HEAD, SHIFT, SCALE = normal(1, 1, 16, 16), normal(32, 5), normal(16), normal(16, seed=1)


def channels_last_network():
    g = GraphDef()

    def conv(x, weights, stride=1, op="Conv2D", padding="SAME"):
        return g.node(op, x, weights, strides=[1, stride, stride, 1], padding=padding)

    x = g.node("Pad", g.input("x0", 1, 16, 16, 3), np.int32([[0, 0], [0, 1], [0, 1], [0, 0]]))
    x = g.node(
        "Relu", g.node("AddV2", g.node("Mul", conv(x, STEM, 2, padding="VALID"), SCALE), SHIFT)
    )
    y = g.node("BiasAdd", conv(x, DEPTHWISE, op="DepthwiseConv2dNative"), SHIFT)
    means = g.node("Reshape", g.node("Mean", y, np.int32([1, 2])), np.int32([1, 1, 1, 16]))
    y = g.node("Mul", y, g.node("Sigmoid", conv(means, GATE)))
    block, pads, crops = np.int32([2, 2]), np.full((2, 2), 2, np.int32), np.zeros((2, 2), np.int32)
    y = conv(g.node("SpaceToBatchND", y, block, pads), WIDE, padding="VALID")
    y = g.node("AddV2", g.node("BatchToSpaceND", y, block, crops), x)
    y = g.node("ConcatV2", y, x, np.int32(-1))
    y = g.node("MaxPool", y, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
    g.node("MatMul", g.node("Mean", y, np.int32([1, 2])), HEAD)
    return g


def channels_first_network():
    m = Model()

    def conv(x, weights, *bias, **attributes):
        return m.node("Conv", x, weights.transpose(3, 2, 0, 1), *bias, **attributes)

    x = conv(m.input(1, 3, 16, 16), STEM, strides=[2, 2], pads=[0, 0, 1, 1])
    x = m.node("Relu", m.node("Add", m.node("Mul", x, SCALE[:, None, None]), SHIFT[:, None, None]))
    y = conv(x, DEPTHWISE.reshape(3, 3, 1, 16), SHIFT, pads=[1] * 4, group=16)
    y = m.node("Mul", y, m.node("Sigmoid", conv(m.node("GlobalAveragePool", y), GATE)))
    y = m.node("Add", conv(y, WIDE, pads=[2] * 4, dilations=[2, 2]), x)
    y = m.node("MaxPool", m.node("Concat", y, x, axis=1), kernel_shape=[2, 2], strides=[2, 2])
    m.case("MatMul", m.node("Flatten", m.node("GlobalAveragePool", y)), HEAD)
    return m


def inspected(model, *flags):
    return json.loads(burnish("inspect", model, "--json", *flags).stdout)


def assert_refused(model, *words, flags=()):
    message = refusal(model, *flags)
    assert all(word in message for word in words), message


def test_channels_last_gives_the_kernels_of_channels_first():
    path, twin = channels_last_network().save(), channels_first_network()
    image = twin.feeds["x0"].transpose(0, 2, 3, 1)
    assert_match(run(path, {"x0:0": image}), onnx_runtime(twin.save(), twin.feeds))
    ours, theirs = ([task["name"] for task in inspected(p)["tasks"]] for p in (path, twin.save()))
    assert ours == theirs


def test_a_loop_and_a_branch():
    library = compiled(counting_graph().save())
    x = normal(3)
    for n, negate in (0, False), (4, True):
        inputs = {"x": x, "n": np.int32(n), "negate": np.bool_(negate)}
        assert_match(run(library, inputs), [x * 2**n * (-1 if negate else 1)])
    assert_match(run("model.pb", {"x": x}, "--input-values", "n=2 negate:0=true"), [x * -4])


def test_sizes_in_int32_stay_symbolic():
    g = GraphDef()
    x = g.input("x", -1, -1, 2)
    sizes = g.node("Unpack", g.node("Shape", x), num=3)
    rows = g.node("FloorDiv", g.node("Mul", sizes, f"{sizes}:1"), np.int32(1))
    g.node("Reshape", x, g.node("Pack", rows, np.int32(2)))
    assert inspected(g.save())["outputs"][0]["type"] == "float32[x_dim0*x_dim1,2]"


def test_a_graph_is_cut_around_what_is_unsupported():
    g = GraphDef()
    x = g.node("Decode\x1b[2J", g.node("Decode\x1b[2J", g.input("file")), name="pixels")
    g.node("Encode", g.node("Relu", x, name="y", T=np.dtype("float32")))
    message = refusal(g.save())
    assert "(2 nodes), Encode (1 node)" in message
    assert "\x1b" not in message
    assert "Encode" in inspected("model.pb")["unsupported"]
    flags = "--input-shapes", "pixels:0:[4]", "--output-names", "y:0"
    assert_match(run("model.pb", {"pixels": normal(4)}, *flags), [np.maximum(normal(4), 0)])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--input-shapes", "xx:[3]"], ["--input-shapes", "no value 'xx'", "'x'"]),
        (["--input-shapes", "x:[3] x:0:[3]"], ["named twice"]),
        (["--output-names", "negat"], ["--output-names", "'negate'"]),
        (["--input-values", "x=1"], ["input 'x'", "not one number"]),
        (["--input-values", "n=0.5"], ["input 'n'", "no int32 value"]),
        (["--signature", "serve"], ["--signature", "SavedModels"]),
        (["--model-format", "tflite"], ["truncated or damaged"]),
    ],
    ids=lambda words: words[-1],
)
def test_flag_that_is_refused(flags, words):
    assert_refused(counting_graph().save(), *words, flags=flags)


BROKEN_GRAPHS = {
    "cycle": lambda g, x: g.node("Neg", g.node("Add", x, "y", name="y")),
    "'ghost', which nothing defines": lambda g, x: g.node("Add", x, "ghost"),
    "two nodes are named 'x'": lambda g, x: g.node("Relu", x, name="x"),
    "lacks its input 2": lambda g, x: g.node("Add", x),
    "attribute 'novel'": lambda g, x: g.node("Relu", x, novel=1),
    "output 3 of Relu": lambda g, x: g.node("Neg", g.node("Relu", x) + ":3"),
    "not frozen": lambda g, x: g.node("Add", x, g.node("VariableV2")),
    "is not frozen": lambda g, x: g.node("Add", x, g.node("Variable")),
    "whole branch or loop": lambda g, x: g.node("Merge", x, x),
    "across the batch": lambda g, x: g.node("MaxPool", x, ksize=[1, 1, 1, 3]),
    "subscripts do not fit": lambda g, x: g.node("StridedSlice", x, *[np.ones(5, np.int32)] * 3),
}


@pytest.mark.parametrize("words", BROKEN_GRAPHS)
def test_graph_that_is_refused(words):
    g = GraphDef()
    BROKEN_GRAPHS[words](g, g.input("x", 1, 4, 4, 3))
    assert_refused(g.save(), "model.pb", words)


def test_tflite_with_small_weights():
    m, x = LiteModel(), normal(2, 8)
    halves, steps = np.float16(normal(4, 8)), np.int8(normal(3, 4) * 30)
    dequantize, fully_connected, relu = 6, 9, (8, {0: 1})
    y = m.tensor("x", x.shape)
    y = m.node(fully_connected, [y, m.node(dequantize, [m.constant(halves)]), -1], relu)
    m.node(fully_connected, [y, m.constant(steps, scale=0.25)])
    expected = np.maximum(x @ np.float32(halves).T, 0) @ np.float32(steps).T / 4
    assert_match(run(m.save(), {"x": x}), [expected])


def test_tflite_in_integers():
    x, weights = (
        np.int8([[-128, 3, 127, 40]]),
        np.int8([[1, 2, 3, 4], [-90, 0, 90, 0], [0, 1, 0, 0]]),
    )
    totals = (np.int32(x) - 1) @ weights.T + 10
    expected = np.clip(np.floor(totals / 2 + 0.5) - 3, -128, 127)
    assert_match(run(quantized_model(weights).save(), {"x": x}), [np.int8(expected)])


def test_unsupported_tflite_operators_are_listed():
    m = LiteModel()
    m.node(999, [m.node(27, [m.tensor("x", [2])])])
    assert_refused(m.save(), "SVDF (1 node), operator 999 (1 node)")


@pytest.mark.parametrize(
    "model", [counting_graph(), quantized_model(np.ones((3, 4), np.int8))], ids=["pb", "tflite"]
)
def test_truncated_file(model):
    path = Path(model.save())
    whole = path.read_bytes()
    for length in 9, len(whole) // 2 + 1, len(whole) - 9:
        path.write_bytes(whole[:length])
        assert_refused(path, path.name, "truncated")

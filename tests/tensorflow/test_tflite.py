"""What only TFLite has: its signatures, its own operators, and smaller numbers."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.schema_py_generated import BuiltinOperator as Op
from ai_edge_litert.schema_py_generated import BuiltinOptions as Options
from cases import normal, uniform, weights
from harness import assert_match, refusal, run
from oracles import (
    as_tflite,
    check_tflite,
    in_litert,
    inspected,
    interpreter,
    lite_inputs,
    traced,
    with_float_weights,
    write_tflite,
)
from tensorflow.compiler.tf2xla.python import xla
from tf_builder import LiteModel

X = normal(1, 8, 9, 16)
SMALLER = {"optimizations": [tf.lite.Optimize.DEFAULT]}


def layers(x):
    y = tf.nn.relu(tf.nn.conv2d(x, weights(3, 3, 16, 128), 1, "SAME") + weights(128))
    y = tf.nn.depthwise_conv2d(y, weights(3, 3, 128, 1), [1] * 4, "VALID")
    return y, tf.reduce_mean(y, [1, 2]) @ weights(128, 10)


def test_float16_weights():
    spec = tf.lite.TargetSpec(supported_types=[tf.float16])
    path = as_tflite(traced(layers, [X]), target_spec=spec, **SMALLER)
    assert "DEQUANTIZE" in inspected(path)["operators"]
    check_tflite(path, [X])


def test_int8_weights():
    """LiteRT would also round the inputs of each layer, so it is given the weights as floats."""
    path = as_tflite(traced(layers, [X]), **SMALLER)
    assert any(tensor["dtype"] == np.int8 for tensor in interpreter(path).get_tensor_details())
    inputs = lite_inputs(path, [X])
    assert_match(run(path, inputs), in_litert(with_float_weights(path), inputs))


def test_int8_embeddings():
    tokens = np.int32([[5, 199, 0]])
    check_tflite(
        as_tflite(traced(lambda x: tf.gather(weights(200, 8), x), [tokens]), **SMALLER), [tokens]
    )


def conv(x, stride=1, **options):
    return tf.nn.conv2d(x, weights(3, 3, 16, 24), stride, "SAME", **options) + weights(24)


# Each with the steps by which it may differ from LiteRT's reference kernels.
INTEGER_LAYERS = {
    "conv": (lambda x: tf.nn.relu6(conv(x, 2)), 0),
    "dilated": (lambda x: conv(x, dilations=2), 0),
    "depthwise": (lambda x: tf.nn.depthwise_conv2d(x, weights(3, 3, 16, 2), [1] * 4, "SAME"), 0),
    "transposed": (lambda x: tf.nn.conv2d_transpose(x, weights(3, 3, 4, 16), [1, 16, 18, 4], 2), 0),
    "dense": (lambda x: tf.nn.relu(tf.reshape(x, [-1, 16]) @ weights(16, 10) + weights(10)), 1),
    "matmul": (lambda x: tf.matmul(x, x, transpose_b=True), 0),
    "add": (lambda x: tf.nn.relu(x + weights(9, 16) * 3), 0),
    "subtract": (lambda x: x - x[:, ::-1], 0),
    "multiply": (lambda x: x * weights(16), 0),
    "average_pool": (lambda x: tf.nn.avg_pool2d(x, 2, 1, "SAME"), 0),
    "max_pool": (lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"), 0),
    "moves": (
        lambda x: tf.pad(tf.transpose(tf.concat([x, x[:, 1:]], 1), [0, 2, 1, 3]), [[0, 1]] * 4),
        0,
    ),
    "mean": (lambda x: tf.reduce_mean(x, [1, 2]), 1),
    "softmax": (tf.nn.softmax, 1),
    "sigmoid": (tf.sigmoid, 1),
    "tanh": (tf.tanh, 1),
    "leaky_relu": (tf.nn.leaky_relu, 1),
    "hard_swish": (lambda x: x * tf.nn.relu6(x + 3) * (1 / 6), 1),
    "resize": (lambda x: tf.image.resize(x, [13, 20]), 1),
}


def in_integers(function, dtype, operators=tf.lite.OpsSet.TFLITE_BUILTINS_INT8):
    return as_tflite(
        traced(function, [X]),
        representative_dataset=lambda: ([x] for x in (X + 0.5, X * 0.5)),
        target_spec=tf.lite.TargetSpec([operators]),
        inference_input_type=dtype,
        inference_output_type=dtype,
        **SMALLER,
    )


def assert_within(steps, path, x):
    inputs = lite_inputs(path, [x])
    [actual], [expected] = run(path, inputs), in_litert(path, inputs, reference=True)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.abs(np.int32(actual) - expected).max() <= steps


@pytest.mark.parametrize("name", INTEGER_LAYERS)
def test_integer_layer(name):
    function, steps = INTEGER_LAYERS[name]
    x = np.random.default_rng(0).integers(-128, 128, X.shape, np.int8)
    assert_within(steps, in_integers(function, tf.int8), x)


def test_integer_model_with_other_ports():
    pixels = np.random.default_rng(0).integers(0, 256, X.shape, np.uint8)
    assert_within(0, in_integers(conv, tf.uint8), pixels)
    path = in_integers(conv, tf.float32)
    inputs = lite_inputs(path, [X])
    assert_match(run(path, inputs), in_litert(path, inputs, reference=True))


def test_int16_activations():
    operators = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
    assert_within(1, in_integers(conv, tf.int16, operators), np.int16(X * 5000))


def test_operators_of_its_own():
    prelu = keras.layers.PReLU(keras.initializers.RandomNormal(seed=0), shared_axes=[1, 2])
    prelu.build(X.shape)

    def function(x, starts):
        return prelu(x), xla.dynamic_update_slice(x, -x[:, :2, :3], starts)

    arrays = X, np.int32([0, 7, 2, 0])
    path = as_tflite(traced(function, arrays))
    assert {"PRELU", "DYNAMIC_UPDATE_SLICE"} <= set(inspected(path)["operators"])
    check_tflite(path, arrays)


def test_operators_that_the_converter_seldom_writes():
    m, table = LiteModel(), normal(5, 3)
    x, flags, rows = (
        m.tensor("x", [5, 3]),
        m.tensor("flags", [5], "bool"),
        m.tensor("rows", [2], "int32"),
    )
    m.node(
        Op.SELECT, [m.node(Op.LOGICAL_NOT, [flags], dtype="bool"), x, m.node(Op.RELU_0_TO_1, [x])]
    )
    m.node(Op.EMBEDDING_LOOKUP, [rows, x])
    m.node(Op.RANK, [x], dtype="int32")
    m.node(Op.RESHAPE, [x], (Options.ReshapeOptions, {0: np.int32([3, -1])}))
    check_tflite(m.save(), [table, table[:, 0] > 0, np.int32([4, 1])])


def test_uint8_as_tensorflow_1_wrote_it():
    m, dice = LiteModel(), np.random.default_rng(0)

    def layer(op, x, shape, channels, options):
        filters = m.constant(dice.integers(0, 256, shape, np.uint8), scale=2**-9, zero_point=131)
        bias = m.constant(dice.integers(-900, 900, channels, np.int32), scale=0.05 * 2**-9)
        return m.node(op, [x, filters, bias], options, **steps)

    steps = {"dtype": "uint8", "scale": 0.05, "zero_point": 100}
    x = m.tensor("x", X.shape, **steps)
    x = layer(Op.CONV_2D, x, (8, 3, 3, 16), 8, (Options.Conv2DOptions, {1: 2, 2: 1, 3: 3}))
    y = layer(
        Op.DEPTHWISE_CONV_2D,
        x,
        (1, 3, 3, 8),
        8,
        (Options.DepthwiseConv2DOptions, {1: 1, 2: 1, 3: 1}),
    )
    y = m.node(Op.ADD, [x, y], (Options.AddOptions, {}), **steps)
    m.node(Op.AVERAGE_POOL_2D, [y], (Options.Pool2DOptions, {1: 1, 2: 1, 3: 2, 4: 3}), **steps)
    assert_within(0, m.save(), dice.integers(0, 256, X.shape, np.uint8))


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("least_score", [0.2, 0.97])
def test_detection(by_class, least_score):
    m, arrays = LiteModel(), [normal(1, 60, 4), uniform(0, 1, 1, 60, 4)]
    options = {"max_detections": 12, "max_classes_per_detection": 1, "num_classes": 3}
    options |= {
        "y_scale": 10.0,
        "x_scale": 8.0,
        "h_scale": 5.0,
        "w_scale": 4,
        "detections_per_class": 5,
    }
    options |= {
        "nms_score_threshold": least_score,
        "nms_iou_threshold": 0.3,
        "use_regular_nms": by_class,
    }
    given = (
        m.tensor("codes", [1, 60, 4]),
        m.tensor("scores", [1, 60, 4]),
        m.constant(uniform(0.2, 0.8, 60, 4)),
    )
    m.node("TFLite_Detection_PostProcess", given, options, outputs=4)
    inputs = lite_inputs(path := m.save(), arrays)
    expected = in_litert(path, inputs)
    for unset in expected[:3]:
        unset[:, int(expected[3][0]) :] = 0
    assert_match(run(path, inputs), expected)


def test_recurrence():
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input([9, 16], batch_size=8), keras.layers.LSTM(5, return_sequences=True)]
    )
    check_tflite(as_tflite(traced(model, [X[0]])), [X[0]])


def test_signatures():
    signatures = {"sum": traced(lambda a, b: a + b, [X, X]), "sine": traced(tf.sin, [X])}
    tf.saved_model.save(tf.Module(), "saved", signatures)
    path = write_tflite(tf.lite.TFLiteConverter.from_saved_model("saved"))
    for name, inputs in ("sum", {"x0": X, "x1": X * X}), ("sine", {"x0": X}):
        expected = interpreter(path).get_signature_runner(name)(**inputs)
        assert_match(run(path, inputs, "--signature", name), list(expected.values()))


def test_unsupported_operators_are_listed():
    kinds = tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS
    function = traced(lambda x: tf.math.erf(tf.linalg.diag(x)), [X])
    message = refusal(as_tflite(function, target_spec=tf.lite.TargetSpec(kinds)))
    assert "FlexErf (1 node), MATRIX_DIAG (1 node)" in message

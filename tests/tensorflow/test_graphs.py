"""GraphDefs as TensorFlow 1 writes them, and the choice of inputs and outputs."""

from contextlib import contextmanager

import numpy as np
import pytest
import tensorflow as tf
from cases import normal, weights
from harness import assert_match, burnish, compiled, refusal, run
from oracles import in_session, inspected, write_graph

v1 = tf.compat.v1
X = normal(2, 6, 7, 4)


@contextmanager
def old_graph():
    """What is built inside it becomes model.pb, with Switch and Merge for its control flow."""
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
        write_graph(graph.as_graph_def())
    finally:
        v1.enable_control_flow_v2()


def placeholder(name, like):
    like = np.asarray(like)
    return v1.placeholder(like.dtype, like.shape, name)


def name_outputs(*tensors):
    return [tf.identity(y, f"y{i}").op.name for i, y in enumerate(tf.nest.flatten(tensors))]


def check_each(outputs, *feeds, flags=()):
    library = compiled("model.pb", *flags)
    for inputs in feeds:
        assert_match(run(library, inputs), in_session("model.pb", inputs, outputs))


def test_branches():
    with old_graph():
        x, n = placeholder("x", X), placeholder("n", np.int32(0))
        flag = n > 1

        def nested():
            return tf.cond(n > 2, lambda: x * 2, lambda: tf.nn.relu(x)[:1]), tf.constant(1)

        a, b = tf.cond(flag, nested, lambda: (-x, n))
        again = tf.cond(flag, lambda: a + 1, lambda: a * tf.cast(b, tf.float32))
        outputs = name_outputs(
            a, b, again, tf.switch_case(n, [lambda: x, lambda: -x, lambda: x * x])
        )
    check_each(outputs, *({"x": X, "n": np.int32(n)} for n in range(4)))


def test_loops_and_arrays():
    with old_graph():
        x, n = v1.placeholder(tf.float32, [None, 6, 7, 4], "x"), placeholder("n", np.int32(0))
        w = tf.constant(weights(4, 4))

        def step(i, y, rows):
            inner = tf.while_loop(lambda j, _: j < i, lambda j, z: (j + 1, tf.tanh(z @ w)), (0, y))[
                1
            ]
            y = tf.cond(i > 1, lambda: inner, lambda: inner + x[0, i])
            return i + 1, y, rows.write(i, y[: i + 1])

        rows = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
        _, y, rows = tf.while_loop(lambda i, *_: i < n, step, (0, x[0, 0], rows))
        in_branch = tf.cond(n > 2, lambda: tf.map_fn(tf.sin, x), lambda: x)
        outputs = name_outputs(y, rows.concat(), rows.size(), in_branch, tf.scan(tf.add, x))
    check_each(outputs, {"x": X, "n": np.int32(4)}, {"x": X[:1], "n": np.int32(1)})


def test_a_function_as_an_operator():
    from tensorflow.python.framework.function import Defun

    with old_graph():
        swish = Defun(tf.float32, func_name="Swish")(lambda x: x * tf.sigmoid(x))
        outputs = name_outputs(swish(placeholder("x", X)))
    check_each(outputs, {"x": X})


def test_the_oldest_batch_norm():
    with old_graph() as graph:
        parameters = [
            tf.constant(p) for p in (weights(2, 4)[0], np.abs(weights(4)), *weights(3, 4)[:2])
        ]
        x = placeholder("x", X)
        for scales in False, True:
            tf.identity_n([x, *parameters], f"y{scales:d}")
        graph_def = graph.as_graph_def()
    graph_def.versions.producer = 8  # Later versions refuse it.
    for scales, node in enumerate(graph_def.node[-2:]):
        node.op = "BatchNormWithGlobalNormalization"
        node.attr["T"].type = tf.float32.as_datatype_enum
        node.attr["variance_epsilon"].f = 0.01
        node.attr["scale_after_normalization"].b = scales
    write_graph(graph_def)
    check_each(["y0", "y1"], {"x": X})


def layers(x, order):
    """TensorFlow runs few of them in NCHW on a CPU, so the NHWC ones are the reference."""

    def listed(rows, columns):
        return [{"N": 1, "H": rows, "W": columns, "C": 1}[axis] for axis in order]

    nn, f = tf.nn, {"data_format": order}
    x = nn.bias_add(nn.conv2d(x, weights(3, 2, 4, 8), listed(1, 2), "SAME", **f), weights(8), **f)
    x = v1.nn.fused_batch_norm(x, *weights(3, 8), np.abs(weights(8)), is_training=False, **f)[0]
    x = nn.depthwise_conv2d(x, weights(3, 3, 8, 1), [1] * 4, "SAME", dilations=[2, 2], **f)
    x = nn.space_to_depth(nn.max_pool2d(x, listed(3, 2), 1, "SAME", **f), 2, **f)
    x = nn.avg_pool2d(nn.depth_to_space(x, 4, **f), 3, listed(2, 1), "SAME", **f)
    shape = [{"N": 2, "H": 12, "W": 8, "C": 5}[axis] for axis in order]
    return nn.conv2d_transpose(x, weights(3, 3, 5, 2), shape, listed(2, 1), "SAME", **f)


def test_channels_first():
    with old_graph():
        name_outputs(layers(placeholder("x", X.transpose(0, 3, 1, 2)), "NCHW"))
    expected = layers(X, "NHWC").numpy().transpose(0, 3, 1, 2)
    assert_match(run("model.pb", {"x": X.transpose(0, 3, 1, 2)}), [expected])


def training_switches(make_flag):
    with old_graph():
        x, flag = placeholder("x", X), make_flag()
        average = v1.Variable(0.0, use_resource=False)

        def training():
            with tf.control_dependencies([v1.assign_add(average, tf.reduce_mean(x))]):
                return x + tf.random.normal(X.shape)

        return name_outputs(tf.cond(flag, training, lambda: x * 2))


@pytest.mark.parametrize(
    "flag", [lambda: tf.constant(False), lambda: v1.placeholder_with_default(False, [])]
)
def test_a_known_training_flag_folds(flag):
    check_each(training_switches(flag), {"x": X})


def test_a_training_flag_can_be_set():
    outputs = training_switches(lambda: v1.placeholder(tf.bool, name="training"))
    message = refusal("model.pb", "--input-shapes", "training:[]")
    assert all(word in message for word in ("AssignAdd", "RandomStandardNormal", "--input-values"))
    expected = in_session("model.pb", {"x": X, "training": False}, outputs)
    assert_match(run("model.pb", {"x": X}, "--input-values", "training:0=false"), expected)


def test_dropout_is_turned_off_by_its_rate():
    with old_graph():
        x, keep = placeholder("x", X), placeholder("keep", np.float32(1))
        noise = tf.random.uniform(tf.shape(x)) * (tf.constant(1.0) - tf.constant(0.0)) + 0.0
        outputs = name_outputs(x / keep * tf.floor(keep + noise), tf.nn.dropout(x, 1 - keep))
    check_each(outputs, {"x": X, "keep": np.float32(1)})
    assert "dropout" in burnish("run", "model.so", "--fill-mode", "zeros", status=1).stderr
    assert_match(run("model.pb", {"x": X}, "--input-values", "keep=1"), [X, X])
    assert "dropout" in refusal("model.pb", "--input-values", "keep=0.5")


def test_a_graph_is_cut_after_its_decoder():
    with old_graph():
        pixels = tf.image.decode_jpeg(v1.placeholder(tf.string, [], "file"), 3, name="decode")
        values, positions = tf.math.top_k(tf.cast(pixels, tf.float32) / 255, 2, name="top")
        outputs = name_outputs(values, tf.cast(positions, tf.float32) + 1)
    assert "DecodeJpeg" in refusal("model.pb")
    image = np.random.default_rng(0).integers(0, 255, (4, 5, 3), np.uint8)
    check_each(outputs, {"decode": image}, flags=["--input-shapes", "decode:0:[4,-1,3]"])
    flags = "--input-shapes", "top:1:[2]", "--output-names", "y1:0"
    assert_match(run("model.pb", {"top:1": np.int32([0, 2])}, *flags), [np.float32([1, 3])])


def test_what_training_and_saving_leave_is_no_output():
    with old_graph():
        y = tf.nn.relu(placeholder("x", X) * v1.Variable(2.0, name="gain"), "y")
        v1.summary.scalar("largest", tf.reduce_max(y * 2))
        tf.identity(y, "out")
        v1.train.Saver()
        v1.global_variables_initializer()
    assert [port["name"] for port in inspected("model.pb")["outputs"]] == ["out"]
    message = refusal("model.pb")
    assert all(word in message for word in ("not frozen", "'gain'", "convert_variables"))


def test_a_checkpoint_is_explained():
    with old_graph(), v1.Session() as session:
        v1.Variable(2.0)
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, "./model")
    for file in "model.meta", "model.index", "checkpoint":
        assert "TensorFlow checkpoint" in refusal(file)


def test_a_tensor_inside_a_loop_is_no_output():
    with old_graph():
        tf.while_loop(
            lambda i: i < 3, lambda i: [tf.add(i, 1, "next")], [placeholder("n", np.int32(0))]
        )
    message = burnish("run", "model.pb", "--output-names", "while/next", status=1).stderr
    assert "inside the loop" in message

"""SavedModels: their variables and their signatures."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from cases import integers, normal, weights
from harness import assert_match, refusal, run
from oracles import as_saved_model, check, inspected, traced

v1 = tf.compat.v1
X = normal(3, 4)


class Layer(tf.Module):
    def __init__(self):
        self.bytes = tf.Variable(np.int8([1, 2, 3]))  # What is saved after it is not aligned.
        self.kernel = tf.Variable(weights(4, 5))
        self.many = [tf.Variable(float(i)) for i in range(40)]

    @tf.function(
        input_signature=[tf.TensorSpec([None, 4], name="image"), tf.TensorSpec([], name="by")]
    )
    def project(self, image, by):
        return {"scores": image @ self.kernel * by, "count": tf.add_n(self.many) * by}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, name="tokens")])
    def embed(self, tokens):
        return (
            tf.gather(self.kernel, tokens),
            tf.shape(self.kernel),
            tf.raw_ops.VariableShape(input=self.bytes.handle),
        )

    @tf.function(input_signature=[tf.TensorSpec([], name="step")])
    def count(self, step):
        self.many[0].assign_add(step)
        return self.many[0] * 2


def save_layer(**options):
    layer = Layer()
    signatures = {name: getattr(layer, name) for name in ("project", "embed", "count")}
    tf.saved_model.save(layer, "saved", signatures, tf.saved_model.SaveOptions(**options))
    return layer


def test_signatures():
    layer = save_layer()
    assert "--signature" in refusal("saved")
    assert "'embed'" in refusal("saved", "--signature", "embedding")

    inputs, flags = {"image": X, "by": np.float32(3)}, ("--signature", "project")
    count, scores = (y.numpy() for _, y in sorted(layer.project(**inputs).items()))
    for model in "saved", "saved/", "saved/saved_model.pb":
        assert_match(run(model, inputs, *flags), [count, scores])
    chosen = "--output-names", "scores", "--input-shapes", "image:[3,4]", "--input-values", "by=3"
    assert_match(run("saved", {"image": X}, *flags, *chosen), [scores])
    assert [port["name"] for port in inspected("saved", *flags)["inputs"]] == ["by", "image"]

    tokens = np.int32([3, 0])
    expected = [y.numpy() for y in layer.embed(tokens)]
    assert_match(run("saved", {"tokens": tokens}, "--signature", "embed"), expected)


class FileForEach(tf.train.experimental.ShardingCallback):
    description = "A file for each tensor."

    def __call__(self, tensors):
        return [{each.checkpoint_key: {each.slice_spec: each.tensor}} for each in tensors]


def test_variables_in_several_files():
    layer = save_layer(experimental_sharding_callback=FileForEach())
    assert len(list(Path("saved/variables").glob("*.data-*"))) > 1
    inputs = {"image": X, "by": np.float32(1)}
    expected = [y.numpy() for _, y in sorted(layer.project(**inputs).items())]
    assert_match(run("saved", inputs, "--signature", "project"), expected)


def test_a_change_to_a_variable_is_refused():
    save_layer()
    assert "AssignAddVariableOp" in refusal("saved", "--signature", "count")


@pytest.mark.parametrize(
    "file",
    ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"],
)
def test_a_damaged_file_is_named(file):
    save_layer()
    path = Path("saved", file)
    path.write_bytes(path.read_bytes()[:90])
    message = refusal("saved", "--signature", "project")
    assert "truncated" in message or "cut short" in message
    path.unlink()
    assert file in refusal("saved", "--signature", "project")


def test_damaged_weights_are_noticed():
    layer = save_layer()
    path = Path("saved/variables/variables.data-00000-of-00001")
    path.write_bytes(path.read_bytes().replace(layer.kernel.numpy().tobytes()[:8], bytes(8)))
    assert "checksum" in refusal("saved", "--signature", "project")


def test_a_function_that_is_not_frozen():
    w = tf.Variable(weights(4, 4))
    graph = traced(lambda x: x @ w, [X]).graph.as_graph_def()
    Path("model.pb").write_bytes(graph.SerializeToString())
    assert "not frozen" in refusal("model.pb")


@pytest.mark.parametrize("use_resource", [False, True])
def test_from_tensorflow_1(use_resource):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4], "x")
        w = v1.get_variable("w", [4, 5], use_resource=use_resource)
        y = tf.nn.softmax(tf.matmul(x, w, name="logits"))
        v1.train.AdamOptimizer().minimize(tf.reduce_sum(y * y))
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, "saved", {"image": x}, {"scores": y})
        expected = session.run([y, "logits:0"], {x: X})
    assert_match(run("saved", {"image": X}), expected[:1])
    flags = "--output-names", "scores,logits", "--input-shapes", "x:0:[3,4]"
    assert_match(run("saved", {"image": X}, *flags), expected)


def test_references_in_branches_and_loops():
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph, v1.Session() as session:
            x, w = (
                v1.placeholder(tf.float32, X.shape),
                v1.Variable(weights(4), use_resource=False)._ref(),
            )
            y = tf.cond(x[0, 0] > 0, lambda: x * tf.raw_ops.RefIdentity(input=w), lambda: x + w)
            y = tf.while_loop(lambda _: True, lambda z: [z * w], [y], maximum_iterations=2)[0]
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(session, "saved", {"x": x}, {"y": y})
            expected = session.run([y], {x: X})
    finally:
        v1.enable_control_flow_v2()
    assert {"RefEnter", "RefIdentity", "RefSwitch"} <= {
        node.type for node in graph.get_operations()
    }
    assert_match(run("saved", {"x": X}), expected)


def test_a_partitioned_variable_is_refused():
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [4, 5])
        y = x * v1.get_variable("w", [4, 5], partitioner=v1.fixed_size_partitioner(2))
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, "saved", {"x": x}, {"y": y})
    assert "partitioned" in refusal("saved")


def test_variables_in_a_loop():
    w = tf.Variable(weights(4, 4))

    def step(y):
        return [
            tf.switch_case(
                tf.cast(y[0, 0] > 0, tf.int32), [lambda: tf.tanh(y @ w), lambda: y - w[0]]
            )
        ]

    repeated = traced(lambda x: tf.while_loop(lambda _: True, step, [x], maximum_iterations=3), [X])
    check(repeated, [X], lambda concrete: as_saved_model(concrete, w))
    assert {"Case", "While"} <= set(inspected("saved")["operators"])


def test_recurrence_and_attention():
    keras.utils.set_random_seed(0)
    layers, tokens = keras.layers, keras.Input([None], dtype="int32", name="tokens")
    x = layers.LSTM(8, return_sequences=True)(layers.Embedding(20, 6, mask_zero=True)(tokens))
    x = layers.Bidirectional(layers.GRU(4, return_sequences=True))(x)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    model = keras.Model(tokens, layers.Dense(3, "gelu")(layers.Dropout(0.1)(x)))
    model.export("saved", verbose=False)
    for given in integers(1, 20, 2, 7), np.int32([[3, 4, 0, 0]]):
        assert_match(run("saved", {"tokens": given}), [model(given).numpy()])


def test_a_keras_file_is_explained():
    model = keras.Sequential([keras.Input([2]), keras.layers.Dense(2)])
    for file in "model.keras", "model.h5":
        model.save(file)
        assert "model.export" in refusal(file)

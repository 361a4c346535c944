"""The ways in which a model can be stored, named and broken."""

import gzip
import pickle
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from builder import Model
from harness import assert_match, burnish, compiled, onnx_runtime, refusal, run
from onnx import TensorProto, helper, numpy_helper


def small_model(*shape):
    m = Model()
    m.case("Relu", m.node("Conv", m.input(*(shape or (1, 3, 8, 8))), m.uniform(4, 3, 3, 3)))
    return m


def assert_refused(model, *words, flags=()):
    message = refusal(model.save() if isinstance(model, Model) else model, *flags)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "git lfs pull"),
        (b"<!DOCTYPE html>\n<title>Not found</title>", "it is text"),
        (pickle.dumps({"weight": [1.0]}, protocol=2), "torch.onnx.export"),
        (gzip.compress(b"model", mtime=0), "gzip"),
        (b'\x40\0\0\0\0\0\0\0{"weight":{}}', "safetensors"),
        (b"\x89HDF\r\n\x1a\n\0\0", "Keras"),
        (bytes(range(255, -1, -1)), "not an ONNX model"),
        (bytes(100), "not an ONNX model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_file(contents, words):
    Path("model.onnx").write_bytes(contents)
    assert_refused("model.onnx", "model.onnx", words)


def test_missing_file_folder_and_checkpoint():
    assert_refused("absent.onnx", "absent.onnx", "no such file")
    Path("saved").mkdir()
    assert_refused("saved", "saved", "folder")
    with zipfile.ZipFile("model.pt", "w") as archive:
        archive.writestr("model/data.pkl", b"")
    assert_refused("model.pt", "PyTorch", "torch.onnx.export")


@pytest.mark.parametrize("command", ["compile", "run", "inspect"])
def test_an_mxnet_pair_and_a_tensorflow_checkpoint(command):
    Path("net-symbol.json").write_text('{"nodes": [{"op": "null"}], "arg_nodes": [0]}')
    Path("net-0000.params").write_bytes(b"\x12\x01" + bytes(30))
    for file in "net-symbol.json", "net-0000.params":
        assert "mxnet.onnx.export_model" in burnish(command, file, status=1).stderr
    Path("saved").mkdir()
    for name in "checkpoint", "model.ckpt.index", "model.ckpt.data-00000-of-00001":
        Path("saved", name).write_bytes(bytes(8))
    for path in "saved", "saved/model.ckpt", "saved/model.ckpt.data-00000-of-00001":
        error = burnish(command, path, status=1).stderr
        assert "TensorFlow checkpoint" in error and "SavedModel" in error


def test_truncated_file():
    whole = Path(small_model().save()).read_bytes()
    without_opset = whole.rindex(b"\x42\x04")
    for length in 1, 2, 50, len(whole) // 2, without_opset, len(whole) - 1:
        Path("cut.onnx").write_bytes(whole[:length])
        assert_refused("cut.onnx", "cut.onnx", "truncated")


def test_a_model_is_known_by_its_contents():
    m = small_model()
    Path("mod èle 模型.bin").write_bytes(Path(m.save()).read_bytes())
    expected = onnx_runtime("model.onnx", m.feeds)
    assert_match(run("mod èle 模型.bin", m.feeds), expected)
    assert_match(run("mod èle 模型.bin", m.feeds, "--model-format", "onnx"), expected)
    assert_refused(m, "--model-format", "paddle", flags=["--model-format", "paddle"])


def test_every_encoding_of_a_tensor():
    m = Model()
    for dtype in "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?":
        values = np.array([[-3, 0, 100], [1, 7, -128]]).astype(dtype)
        element = helper.np_dtype_to_tensor_dtype(values.dtype)
        m.case("Constant", value=helper.make_tensor("", element, values.shape, values.ravel()))
        m.case("Identity", values)
    m.case("Relu", m.input(1))
    m.check()


@pytest.mark.parametrize("places", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_tensors(places):
    m = Model()
    values = numpy_helper.from_array(np.float32([4, 9]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(places)), [2, 3])
    m.graph.sparse_initializer.append(sparse)
    x = m.input(2, 3)
    m.case("Add", x, "w")
    m.case("Add", x, m.node("Constant", sparse_value=sparse))
    m.check()


def test_nodes_out_of_order_and_initializers_as_inputs():
    m = small_model()
    expected = onnx_runtime(m.save(), m.feeds)
    m.graph.node.reverse()
    m.graph.input.append(helper.make_tensor_value_info("c0", TensorProto.FLOAT, [4, 3, 3, 3]))
    assert_match(run(m.save(), m.feeds), expected)


def save_with_external_data():
    Path("folder").mkdir()
    m = small_model()
    m.case("Add", m.input(5), m.uniform(5))
    m.save("folder/m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    return m


def test_external_data():
    m = save_with_external_data()
    expected = onnx_runtime(m.save(), m.feeds)
    assert_match(run("folder/m.onnx", m.feeds), expected)

    # As a download cache lays it out.
    Path("links").mkdir()
    for name in "m.onnx", "m.data":
        Path("links", name).symlink_to(Path("..", "folder", name))
    assert_match(run("links/m.onnx", m.feeds), expected)

    data = Path("folder/m.data")
    data.write_bytes(data.read_bytes()[:-1])
    assert_refused("folder/m.onnx", "m.data", "cut short")
    data.unlink()
    assert_refused("folder/m.onnx", "m.data", "no such file")


@pytest.mark.parametrize("location", ["../m.data", "sub/../../m.data", "link", "{here}/m.data"])
def test_external_data_outside_the_folder(location):
    save_with_external_data()
    Path("folder/m.data").rename("m.data")
    Path("folder/link").symlink_to("../m.data")
    model = onnx.load("folder/m.onnx", load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = location.format(here=Path.cwd())
    Path("folder/m.onnx").write_bytes(model.SerializeToString())
    assert_refused("folder/m.onnx", "outside the model's folder")


def test_all_unsupported_operators_are_listed():
    m = Model()
    x = m.node("Relu", m.input(4))
    m.case("Bent", m.node("Bent", m.node("Whirl\x1b[2J", x, domain="com.example")))
    m.node("Unheard", x)  # Nothing needs it.
    message = refusal(m.save())
    assert "Bent (2 nodes), com.example.Whirl" in message
    assert "\x1b" not in message
    assert "Unheard" not in message
    assert "com.example.Whirl" in burnish("inspect", "model.onnx").stdout

    expected = [np.maximum(m.feeds["x0"], 0), m.feeds["x0"]]
    assert_match(run("model.onnx", m.feeds, "--output-names", f"{x},x0"), expected)
    assert_refused(m, "no value 'n0_O'", "'n0_0'", flags=["--output-names", "n0_O"])


def test_input_shapes():
    m = small_model("n", "c", "h", 8)
    assert_refused(m, "Conv node 'n0'", "channels", "--input-shapes")
    library = compiled(m.save(), "--input-shapes", "x0:[2,3,-1,8]")
    for height in 3, 10:
        inputs = m.inputs(n=2, c=3, h=height)
        assert_match(run(library, inputs), onnx_runtime("model.onnx", inputs))
    for shapes, words in [
        ("x:[1,3,8,8]", ["no input 'x'", "'x0'"]),
        ("x0:[3,8,8]", ["has 4 dimensions"]),
        ("x0:[1,5,8,8]", ["Conv node 'n0'", "channels", "5 and 3"]),
        ("x0:[1,3,2,8]", ["Conv node 'n0'", "does not fit"]),
    ]:
        assert_refused(m, *words, flags=["--input-shapes", shapes])


def test_a_declared_size_can_be_replaced():
    m = small_model()
    result = burnish("compile", m.save(), "-o", "model.so", "--input-shapes", "x0:[2,3,5,9]")
    assert "declared as float32[1,3,8,8]" in result.stderr
    wider = small_model(2, 3, 5, 9)
    wider.graph.initializer[0].CopyFrom(m.graph.initializer[0])
    assert_match(run("model.so", wider.feeds), onnx_runtime(wider.save(), wider.feeds))


def test_unknown_rank():
    m = small_model()
    m.graph.input[0].type.tensor_type.ClearField("shape")
    assert_refused(m, "input 'x0'", "how many dimensions", "--input-shapes")
    m.check("--input-shapes", "x0:[1,3,8,8]")


def test_sizes_that_contradict_each_other_at_run_time():
    m = Model()
    m.case("Add", m.input("a"), m.input("b"))
    library = compiled(m.save())
    np.savez("in.npz", **m.inputs(a=3, b=4))
    assert "n0" in burnish("run", library, "--inputs", "in.npz", status=1).stderr


@pytest.mark.parametrize("opset", [6, 30])
def test_opset_out_of_range(opset):
    m = small_model()
    m.opset = opset
    assert_refused(m, f"opset {opset}", "7 to 29")


def test_broken_graphs():
    for edit, words in [
        (lambda graph: graph.node[0].input.__setitem__(0, "n1_0"), "cycle"),
        (lambda graph: graph.node[0].input.__setitem__(0, "ghost"), "'ghost', which nothing"),
        (lambda graph: graph.node[0].output.append("x0"), "defined twice"),
        (lambda graph: graph.node[0].input.pop(), "lacks its input 2"),
        (lambda graph: graph.output.pop(), "no outputs"),
        (lambda graph: graph.initializer[0].dims.append(2), "needs 216 elements"),
        (lambda graph: graph.initializer[0].dims.append(2**62), "impossible"),
    ]:
        m = small_model()
        edit(m.graph)
        assert_refused(m, words)


REFUSED_NODES = {
    "attribute 'novel'": lambda m, x: m.case("Relu", x, novel=1),
    "its input 2": lambda m, x: m.case("Relu", x, x),
    "wrong type": lambda m, x: m.case("Softmax", x, axis=1.0),
    "no axis 4": lambda m, x: m.case("Softmax", x, axis=4),
    "axis 1 twice": lambda m, x: m.case("ReduceSum", x, [1, -3]),
    "mode 'mirror'": lambda m, x: m.case("Pad", x, [0] * 8, mode="mirror"),
    "'strides' holds 0": lambda m, x: m.case("MaxPool", x, kernel_shape=[2, 2], strides=[0, 1]),
    "output 2 of BatchNormalization": lambda m, x: m.case(
        "BatchNormalization", x, *[m.uniform(3)] * 4, training_mode=1, outputs=3
    ),
    "kernel_shape": lambda m, x: m.case("Conv", x, m.uniform(1, 3, 3, 3), kernel_shape=[2, 2]),
    "each channel": lambda m, x: m.case("Conv", x, m.uniform(2, 3, 1, 1), m.uniform(3)),
    "training mode": lambda m, x: m.case("Dropout", x, 0.5, True),
    "numbers of elements": lambda m, x: m.case("Reshape", x, [5, -1]),
    "known when compiling": lambda m, x: m.case("Squeeze", m.input("n", 3)),
    "outside axis 1": lambda m, x: m.case("Gather", x, [3], axis=1),
    "step is 0": lambda m, x: m.case("Slice", x, [0], [1], [0], [0]),
    "cannot split": lambda m, x: m.case("Split", x, [1, 1], axis=1, outputs=2),
    "float32 and int64": lambda m, x: m.case("Add", x, 1),
    "no tensor can have": lambda m, x: m.case("Tile", x, [2**31] * 4),
}


@pytest.mark.parametrize("words", REFUSED_NODES)
def test_node_that_is_refused(words):
    m = Model()
    REFUSED_NODES[words](m, m.input(1, 3, 4, 4))
    assert_refused(m, "model.onnx", "node 'n0'", words)

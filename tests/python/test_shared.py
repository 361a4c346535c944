"""The cases and trained models that lie beside the checkout."""

import numpy as np
import pytest
from harness import (
    TARGETS,
    assert_match,
    compiled,
    normal,
    onnx_runtime,
    refusal,
    run,
    shared,
    tuned,
)

CASES = [
    "average_pool_ceil",
    "clip_bounds_as_inputs",
    "conv_same_dilated",
    "conv_transpose_output_padding",
    "gather_negative_index",
    "gemm_without_bias_tanh",
    "identity_transpose_matmul",
    "integer_div",
    "pad_with_axes",
    "prelu_channel_slope",
    "reduce_empty_axes",
    "resize_fractional_scale",
    "round_ties",
    "slice_negative_step",
    "softmax_opset_11",
]

# The input's name, and the shapes that one library must take.
MODELS = {
    "mnist": ("Input3", [(1, 1, 28, 28)]),
    "ultraface_rfb_320": ("input", [(1, 3, 240, 320)]),
    "yunet_n_dynamic": ("input", [(1, 3, 96, 128), (2, 3, 32, 32), (1, 3, 160, 64)]),
    "mtcnn_pnet": ("input_1", [(1, 37, 50, 3), (3, 12, 12, 3), (1, 64, 13, 3)]),
    "espcn_x3": ("input", [(1, 1, 224, 224)]),
}
DYNAMIC = [name for name, (_, shapes) in MODELS.items() if len(shapes) > 1]


def load(path):
    with np.load(path) as arrays:
        return dict(arrays)


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    folder = shared(f"cases/{name}")
    actual = run(folder / "model.onnx", load(folder / "inputs.npz"))
    expected = list(load(folder / "expected.npz").values())
    assert_match(actual, expected)
    if name == "round_ties":
        zeros = expected[0] == 0
        assert np.array_equal(np.signbit(actual[0][zeros]), np.signbit(expected[0][zeros]))


def test_a_tuned_case_uses_its_record():
    folder = shared("cases/gemm_without_bias_tanh")
    tuned(folder / "model.onnx", trials=4)
    library = compiled(
        folder / "model.onnx", "--tuning-records", "records.json", "--require-records"
    )
    expected = list(load(folder / "expected.npz").values())
    assert_match(run(library, load(folder / "inputs.npz")), expected)


def check(name, shapes, flags, trials):
    model, port = shared(f"models/onnx/{name}.onnx"), MODELS[name][0]
    library = tuned(model, *flags, trials=trials) if trials else compiled(model, *flags)
    for shape in shapes:
        inputs = {port: normal(*shape)}
        assert_match(run(library, inputs), onnx_runtime(model, inputs))


@pytest.mark.parametrize("trials", [0, 24], ids=["untuned", "tuned"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", MODELS)
def test_model_of_a_fixed_shape(name, target, trials):
    port, (shape, *_) = MODELS[name]
    check(name, [shape], ["--target", target, "--input-shapes", f"{port}:{list(shape)}"], trials)


@pytest.mark.parametrize("trials", [0, 12], ids=["untuned", "tuned"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", DYNAMIC)
def test_model_of_any_shape(name, target, trials):
    check(name, MODELS[name][1], ["--target", target], trials)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("onnx/silero_vad.onnx", ["unsupported operators", "If (25 nodes)", "LSTM"]),
        ("onnx/micro_kws_m_qdq.onnx", ["DequantizeLinear", " QuantizeLinear"]),
        ("tensorflow/fsrcnn_x2.pb", ["a TensorFlow graph", "tf2onnx"]),
        ("tensorflow/mtcnn.pb", ["a TensorFlow graph"]),
        ("tflite/kws_int8.tflite", ["TensorFlow Lite"]),
    ],
)
def test_models_that_are_refused(path, words):
    message = refusal(shared(f"models/{path}"))
    assert all(word in message for word in words), message

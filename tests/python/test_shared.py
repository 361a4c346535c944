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


def stream(library, model, chunks, states):
    """The last outputs are the next states. Each side carries its own."""
    ours = theirs = states
    for chunk in chunks:
        actual, expected = run(library, chunk | ours), onnx_runtime(model, chunk | theirs)
        assert_match(actual, expected)
        ours, theirs = (dict(zip(states, x[1:], strict=True)) for x in (actual, expected))


@pytest.mark.parametrize(
    ("flags", "feeds"),
    [
        ([], [(16000, 1, 576), (8000, 3, 288)]),
        (["--input-shapes", "input:[1,576] state:[2,1,128]"], [(16000, 1, 576)]),
        (["--input-shapes", "input:[2,288] state:[2,2,128]"], [(8000, 2, 288)]),
    ],
)
def test_silero_vad(flags, feeds):
    model = shared("models/onnx/silero_vad.onnx")
    library = compiled(model, *flags)
    for rate, batch, samples in feeds:
        chunks = [{"input": x, "sr": np.array(rate)} for x in normal(3, batch, samples) / 4]
        stream(library, model, chunks, {"state": np.zeros((2, batch, 128), np.float32)})


def test_fastenhancer():
    model = shared("models/onnx/fastenhancer_t_spec.onnx")
    caches = {f"cache_in_{i}": np.zeros((1, 16, 20), np.float32) for i in range(2)}
    stream(compiled(model), model, [{"spec_in": x} for x in normal(3, 1, 257, 1, 2)], caches)


def test_magika():
    model = shared("models/onnx/magika_standard_v3_3.onnx")
    library = compiled(model)
    for batch in (1, 3):
        inputs = {"bytes": np.random.default_rng(0).integers(0, 257, (batch, 2048), np.int32)}
        assert_match(run(library, inputs), onnx_runtime(model, inputs))


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("tensorflow/fsrcnn_x2.pb", ["input 'IteratorGetNext'", "--input-shapes"]),
        ("tensorflow/kws_ds_cnn_s.pb", ["AudioSpectrogram", "DecodeWav", "Mfcc", "--input-shapes"]),
    ],
)
def test_models_that_are_refused(path, words):
    message = refusal(shared(f"models/{path}"))
    assert all(word in message for word in words), message

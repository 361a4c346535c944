"""Whole networks, in each format."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from cases import normal, uniform
from harness import assert_match, compiled, run, shared, tuned
from oracles import (
    as_frozen,
    evaluated,
    in_litert,
    in_session,
    inspected,
    lite_inputs,
    traced,
    write_tflite,
)

from bench.tensorflow import export
from bench.tensorflow.networks import NAMES, images

PORTRAIT = Path("/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg")


@cache
def network(name):
    return export.network(name), images(name, 1)


@pytest.mark.parametrize("form", ["graph_def", "saved_model", "tflite"])
@pytest.mark.parametrize("name", NAMES)
def test_keras(name, form):
    model, image = network(name)
    concrete = traced(model, [image])
    expected = evaluated(concrete, [image])
    assert expected[0].max() > 1.5 * expected[0].min()
    if form == "graph_def":
        path = as_frozen(concrete)
    else:
        model.export(path := "saved", verbose=False)
    if form == "tflite":
        path = write_tflite(tf.lite.TFLiteConverter.from_saved_model(path))
        expected = in_litert(path, lite_inputs(path, [image]))
    [port] = inspected(path)["inputs"]
    inputs = {port["name"]: image}
    assert_match(run(path, inputs), expected)
    if name == "MobileNetV2":
        flags = "--input-shapes", f"{port['name']}:[1,224,224,3]"
        assert_match(run(tuned(path, *flags, trials=60), inputs), expected)


def test_super_resolution():
    path = shared("models/tensorflow/fsrcnn_x2.pb")
    library = compiled(path, "--input-shapes", "IteratorGetNext:[1,-1,-1,1]")
    for size in (32, 48), (5, 3):
        inputs = {"IteratorGetNext": uniform(0, 1, 1, *size, 1)}
        assert_match(run(library, inputs), in_session(path, inputs, ["NCHW_output"]))


@pytest.mark.parametrize("target", ["llvm", "opencl"])
def test_keyword_spotting(target):
    path, inputs = shared("models/tensorflow/kws_ds_cnn_s.pb"), {"Mfcc": normal(1, 49, 10) * 3}
    library = tuned(path, "--input-shapes", "Mfcc:[1,49,10]", "--target", target, trials=16)
    assert_match(run(library, inputs), in_session(path, inputs, ["labels_softmax"]))


def test_face_detection():
    path = shared("models/tensorflow/mtcnn.pb")
    portrait = tf.io.decode_jpeg(PORTRAIT.read_bytes()).numpy()[::2, ::2, ::-1]
    settings = {
        "min_size": np.float32(40),
        "factor": np.float32(0.709),
        "thresholds": np.float32([0.6, 0.7, 0.7]),
    }
    library = compiled(path)
    for image, faces in (
        (portrait, 1),
        (np.hstack([portrait, portrait[:, ::-1]]), 2),
        (portrait[:60, :60], 0),
    ):
        inputs = {"input": np.float32(image), **settings}
        expected = in_session(path, inputs, ["prob", "landmarks", "box"])
        assert len(expected[0]) == faces
        assert_match(run(library, inputs), expected)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("resnet8_float", (3, 32, 32, 3)), ("blazeface_short_range", (1, 128, 128, 3))],
)
def test_float_tflite(name, shape):
    path = shared(f"models/tflite/{name}.tflite")
    inputs = lite_inputs(path, [normal(*shape)])
    assert_match(run(tuned(path, trials=30), inputs), in_litert(path, inputs))


@pytest.mark.parametrize(
    ("name", "shape"), [("kws_int8", (16, 49, 10, 1)), ("vww_96_int8", (16, 96, 96, 3))]
)
def test_integer_tflite(name, shape):
    path = shared(f"models/tflite/{name}.tflite")
    inputs = lite_inputs(path, [np.random.default_rng(0).integers(-128, 128, shape, np.int8)])
    [actual], [expected] = (
        run(tuned(path, trials=30), inputs),
        in_litert(path, inputs, reference=True),
    )
    assert np.abs(np.int32(actual) - expected).max() <= 1

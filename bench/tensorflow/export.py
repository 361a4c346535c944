"""Writes one of Keras's networks as a frozen GraphDef, a TFLite file and an ONNX file.

Usage: python -m bench.tensorflow.export NAME
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from bench.models import INPUT_NAME
from bench.tensorflow.networks import FOLDER, GRAPH_DEF, ONNX, SUFFIXES, TFLITE, images


def network(name: str) -> Any:
    """With random weights. Its batch norms have seen images, or no signal would get through."""
    keras.utils.set_random_seed(0)
    model = getattr(keras.applications, name)(weights=None)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    pair = images(name, 2)
    model(pair, training=True)
    first, second = np.asarray(model(pair))
    if not np.abs(first - second).max() > 1e-2 * first.max():
        raise RuntimeError(f"{name}: the output ignores the input")
    return model


def serialised(model: Any) -> dict[str, bytes]:
    """By form. All come from one frozen function, at batch 1."""
    port = tf.TensorSpec((1, *model.input_shape[1:]), tf.float32, INPUT_NAME)
    function = tf.function(lambda image: model(image), autograph=False)
    frozen = convert_variables_to_constants_v2(function.get_concrete_function(port))
    graph, (image,), (output,) = frozen.graph.as_graph_def(), frozen.inputs, frozen.outputs
    forms = {
        GRAPH_DEF: graph.SerializeToString(),
        TFLITE: tf.lite.TFLiteConverter.from_concrete_functions([frozen]).convert(),
    }
    converted, _ = tf2onnx.convert.from_graph_def(
        graph,
        input_names=[image.name],
        output_names=[output.name],
        inputs_as_nchw=[image.name],
        tensors_to_rename={image.name: INPUT_NAME},
    )
    return forms | {ONNX: converted.SerializeToString()}


def main(name: str) -> None:
    print(f"Exporting {name}", file=sys.stderr)
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        for form, content in serialised(network(name)).items():
            partial = Path(folder) / f"{name}{SUFFIXES[form]}"
            partial.write_bytes(content)
            partial.replace(FOLDER / partial.name)


if __name__ == "__main__":
    main(*sys.argv[1:])

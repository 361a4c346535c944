"""Keras's networks in each form, exported once and kept under build/models/keras."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench import models, subject
from bench.subject import Subject

FOLDER = models.FOLDER / "keras"
NAMES = ("ResNet50", "MobileNetV2", "InceptionV3", "EfficientNetB0")

GRAPH_DEF, TFLITE, ONNX = "from GraphDef", "from TFLite", "from ONNX"
SUFFIXES = {GRAPH_DEF: ".pb", TFLITE: ".tflite", ONNX: ".onnx"}


def images(name: str, count: int) -> NDArray[np.float32]:
    size = 299 if name == "InceptionV3" else 224
    return np.random.default_rng(0).uniform(0, 255, (count, size, size, 3)).astype(np.float32)


def forms(name: str, scratch: Path) -> dict[str, Subject]:
    """Each gets the same image: with its channels first for ONNX, and last for the others."""
    subjects = {}
    for form, suffix in SUFFIXES.items():
        file = models.exported(FOLDER / f"{name}{suffix}", "bench.tensorflow.export", name)
        image = images(name, 1)
        if form == ONNX:
            image = np.ascontiguousarray(image.transpose(0, 3, 1, 2))
        subjects[form] = subject.of(
            f"keras-{file.name}", file, {models.INPUT_NAME: image}, scratch, {}
        )
    return subjects

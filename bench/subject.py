"""A model with the inputs that every engine is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench import models
from bench.peer import Arrays, Sizes


@dataclass(frozen=True)
class Subject:
    name: str
    model: Path
    inputs: Path  # An .npz file.
    shapes: dict[str, list[int]]
    sizes: Sizes
    tuned_as: "Subject | None" = None  # A model of the same layers, whose records it takes.
    flags: tuple[object, ...] = ()  # For tuning and compiling it.

    def shape_flags(self) -> list[object]:
        return ["--input-shapes", " ".join(f"{name}:{x}" for name, x in self.shapes.items())]


def of(name: str, model: Path, inputs: Arrays, scratch: Path, sizes: Sizes) -> Subject:
    file = scratch / f"{name}-inputs.npz"
    arrays: dict[str, Any] = inputs
    np.savez(file, **arrays)
    return Subject(name, model, file, {key: list(x.shape) for key, x in inputs.items()}, sizes)


def network(name: str, scratch: Path, sizes: Sizes = models.SIZES) -> Subject:
    return of(name, models.onnx_file(name), models.inputs(name, sizes), scratch, sizes)

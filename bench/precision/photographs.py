"""Seeded crops of the photographs that come with scikit-image, as ImageNet's networks take them."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

# No photograph is in both.
FOR_CALIBRATION = ("astronaut.png", "coffee.png", "ihc.png", "grass.png")
FOR_TESTING = (
    "chelsea.png",
    "rocket.jpg",
    "motorcycle_left.png",
    "camera.png",
    "coins.png",
    "brick.png",
    "hubble_deep_field.jpg",
    "retina.jpg",
)
SIZE = 224
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def crops(names: Sequence[str], count: int) -> NDArray[np.float32]:
    """Squares of at least 40% of the shorter side, from each in turn. About half are mirrored."""
    from PIL import Image, ImageOps

    photographs = [Image.open(str(files("skimage") / "data" / x)).convert("RGB") for x in names]
    random, squares = np.random.default_rng(0), []
    for index in range(count):
        photograph = photographs[index % len(photographs)]
        side = int(random.uniform(0.4, 1) * min(photograph.size))
        left, top = (int(random.integers(length - side + 1)) for length in photograph.size)
        square = photograph.resize((SIZE, SIZE), box=(left, top, left + side, top + side))
        squares.append(ImageOps.mirror(square) if random.integers(2) else square)
    pixels = (np.stack(squares) / 255 - MEAN) / DEVIATION
    return np.ascontiguousarray(pixels.transpose(0, 3, 1, 2), np.float32)

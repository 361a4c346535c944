"""The one bound that the benchmark and the tests hold outputs to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RELATIVE = 1e-4  # Of the output's largest reference value.
ABSOLUTE = 1e-6


def mismatch(actual: NDArray[Any], expected: NDArray[Any]) -> str | None:
    """Says how `actual` is wrong, if it is. Integers, infinities and NaNs must be exact."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape} instead of {expected.dtype}{expected.shape}"
    rounded = _rounded(expected)
    if not np.array_equal(actual[~rounded], expected[~rounded], equal_nan=True):
        return f"{actual[~rounded]} instead of {expected[~rounded]}"
    error, bound = error_and_bound(actual, expected)
    return None if error <= bound else f"an error of {error:.3g}, where {bound:.3g} is allowed"


def error_and_bound(actual: NDArray[Any], expected: NDArray[Any]) -> tuple[float, float]:
    """The largest error among the values that may be rounded, and the largest that is allowed."""
    rounded = _rounded(expected)
    if not rounded.any():
        return 0.0, ABSOLUTE
    error = np.abs(actual[rounded] - expected[rounded]).max()
    return float(error), float(RELATIVE * np.abs(expected[rounded]).max() + ABSOLUTE)


def _rounded(expected: NDArray[Any]) -> NDArray[np.bool_]:
    rounded: NDArray[np.bool_] = np.isfinite(expected) & (expected.dtype.kind == "f")
    return rounded

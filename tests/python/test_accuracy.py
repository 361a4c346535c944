"""Every other test leans on this comparison, so it must be able to fail."""

import numpy as np
import pytest

from bench.accuracy import mismatch

EXPECTED = np.float32([100, 0, np.inf, np.nan])


def test_the_bound_follows_the_largest_finite_value():
    assert mismatch(np.float32([100, 0.009, np.inf, np.nan]), EXPECTED) is None
    assert "0.011" in mismatch(np.float32([100, 0.011, np.inf, np.nan]), EXPECTED)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (np.float32([100, np.nan, np.inf, np.nan]), EXPECTED),
        (np.float32([100, 0, -np.inf, np.nan]), EXPECTED),
        (np.float32([100, 0, np.inf, 0]), EXPECTED),
        (EXPECTED[None], EXPECTED),
        (EXPECTED.astype(np.float64), EXPECTED),
        (np.array(2**62 + 1), np.array(2**62)),
    ],
)
def test_all_else_must_be_exact(actual, expected):
    assert mismatch(actual, expected)

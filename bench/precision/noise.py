"""Checks outputs that rounding has made noisy.

A network amplifies a rounding that falls one step the other way, so no two engines agree value by
value. The measure is the root of the mean square of the difference.
"""

import numpy as np

from bench import peer
from bench.peer import Arrays
from bench.race import Check
from bench.results import Result


def distance(actual: Arrays, expected: Arrays) -> float:
    """As a share of the size of `expected`, in the worst output. Infinite if they are unlike."""
    shares = []
    for key, y in expected.items():
        x = actual.get(key)
        if x is None or (x.dtype, x.shape) != (y.dtype, y.shape) or not np.isfinite(x).all():
            return np.inf
        shares.append(float(np.linalg.norm(x - y) / np.linalg.norm(y)))
    return max(shares)


def within(bound: float, expected: Arrays) -> Check:
    """A peer's error is only noted: without VNNI, their int8 sums saturate by design."""
    if not 0 < bound < 1:  # Zeros are at a distance of 1.
        raise SystemExit(f"error: a bound of {bound:.3g} cannot tell right outputs from wrong")

    def check(engine: str, actual: Arrays, result: Result) -> None:
        error = distance(actual, expected)
        result.errors[engine] = max(result.errors.get(engine, 0), error / bound)
        if error > bound and engine not in peer.ENGINES:
            result.faults[engine] = f"its distance is {error:.3g}, where {bound:.3g} is allowed"

    return check

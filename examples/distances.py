"""A batched matrix of squared distances: tuned with no template, and then with one.

Usage: distances.py [TRIALS]. It leaves distances.tar, for `burnish run` or the C API.
"""

import sys
from collections.abc import Callable

import burnish
import numpy as np
from burnish import operators as op

BATCH, POINTS, DEPTH = 4, 256, 64

a = op.input("a", (BATCH, POINTS, DEPTH))
b = op.input("b", (BATCH, POINTS, DEPTH))


def distances(schedule: Callable[[op.Schedule], None] | None) -> op.Tensor:
    return op.compute(
        (BATCH, POINTS, POINTS),
        lambda n, i, j: op.sum(DEPTH, lambda k: (a[n, i, k] - b[n, j, k]) ** 2),
        name="distances",
        schedule=schedule,
    )


def register_tile(s: op.Schedule) -> None:
    (n, i, j), (k,) = s.axes, s.reduction_axes
    rows, vectors = s.knob("rows", [4, 2, 6, 8]), s.knob("vectors", [2, 1, 4])
    if rows * vectors > 24:
        return s.skip()  # The totals would not fit in the registers.
    tiles, row = s.split(i, rows)
    columns = s.vectorize(j, vectors)
    s.reorder(tiles, k, row)
    s.unroll(row)
    s.cache(b, s.parallel(n, columns))


def main() -> None:
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 32
    x, y = np.random.default_rng(0).standard_normal((2, BATCH, POINTS, DEPTH), dtype=np.float32)
    expected = ((x[:, :, None] - y[:, None]) ** 2).sum(axis=-1)

    for records, schedule in ("own.json", register_tile), ("automatic.json", None):
        model = op.model([a, b], [distances(schedule)])
        burnish.tune(model, records=records, trials=trials)
        module = burnish.compile(model, records=records)
        [result] = module.run({"a": x, "b": y})
        np.testing.assert_allclose(result, expected, rtol=1e-5)
        print(records, module.benchmark())
    module.save("distances.tar")


if __name__ == "__main__":
    main()

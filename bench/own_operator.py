"""Tunes a user-defined matrix of squared distances, and holds it against the CPU's FMA peak.

A term is three operations: a subtraction, a multiplication and an addition. It prints a Markdown
table. A missed target is only reported.
"""

import argparse
import tempfile
from pathlib import Path

import burnish
import numpy as np
from burnish import operators as op

from bench import machine
from bench.accuracy import mismatch
from bench.report import table

SIZES = [(8, 512, 512, 128), (32, 128, 128, 64), (2, 1000, 1000, 300)]
LEAST_SHARE = 0.5
ROUNDS = 5


def define(batch: int, m: int, n: int, depth: int) -> burnish.Model:
    a, b = op.input("a", (batch, m, depth)), op.input("b", (batch, n, depth))
    distances = op.compute(
        (batch, m, n), lambda s, i, j: op.sum(depth, lambda k: (a[s, i, k] - b[s, j, k]) ** 2)
    )
    return op.model([a, b], distances)


def gflops_of(modules: list[burnish.Module], batch: int, m: int, n: int, depth: int) -> list[float]:
    """Once checked, they take turns. Each counts with its fastest round, as the peak does."""
    random = np.random.default_rng(0)
    a, b = (random.standard_normal((batch, rows, depth), dtype=np.float32) for rows in (m, n))
    x, y = a.astype(np.float64), b.astype(np.float64)
    expected = (
        (x * x).sum(-1)[:, :, None] + (y * y).sum(-1)[:, None] - 2 * np.einsum("sik,sjk->sij", x, y)
    )
    for module in modules:
        if fault := mismatch(module.run({"a": a, "b": b})[0], expected.astype(np.float32)):
            raise SystemExit(f"the distances are wrong: {fault}")
    rounds_ms = [
        [module.benchmark({"a": a, "b": b}, min_repeat_ms=10).median_ms for module in modules]
        for _ in range(ROUNDS)
    ]
    return [3 * batch * m * n * depth / min(ms) / 1e6 for ms in zip(*rounds_ms, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.own_operator", description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], metavar="N")
    parser.add_argument("--seconds", type=float, default=5, help="to tune each; default: 5")
    options = parser.parse_args()
    rows: list[list[str]] = []
    shares = []
    with tempfile.TemporaryDirectory() as folder:
        for threads in options.threads:
            peak = machine.FmaLoop(threads, Path(folder)).peak_gflops()
            for sizes in SIZES:
                model, records = define(*sizes), Path(folder) / f"{len(rows)}.json"
                burnish.tune(
                    model, records, threads=threads, time_budget=options.seconds, quiet=True
                )
                modules = [
                    burnish.compile(model, log, threads=threads, quiet=True)
                    for log in (None, records)
                ]
                untuned, tuned = gflops_of(modules, *sizes)
                shares.append(tuned / peak)
                figures = [f"{gflops:.1f}" for gflops in (untuned, tuned, peak)]
                rows.append(
                    [", ".join(map(str, sizes)), str(threads), *figures, f"{shares[-1]:.0%}"]
                )
    heads = ["batch, m, n, depth", "threads", "untuned, GFLOPS", "tuned", "FMA peak", "share"]
    print(f"{machine.cpu_name()}.\n\n{table(heads, rows)}\n")
    print(f"At least {LEAST_SHARE:.0%} of it: {'met' if min(shares) >= LEAST_SHARE else 'MISSED'}")


if __name__ == "__main__":
    main()

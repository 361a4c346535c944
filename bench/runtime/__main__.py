"""Measures the size of the runtime, and how soon it has ResNet-50 ready. Prints Markdown tables.

It reads the packs that `make runtime runtimes` builds. A missed target is only reported.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

from bench import machine
from bench.compiler import BURNISH
from bench.report import table
from bench.usage import measure

PACKS = Path(__file__).parents[2] / "build/packs"
NATIVE = PACKS / "burnish-runtime"
MOST_KIB, MOST_LOAD_MS = 300, 20
STAGES = ("load_ms", "first_run_ms", "later_run_ms")


def kibibytes(pack: Path, *patterns: str) -> float:
    return next(file for pattern in patterns for file in pack.glob(pattern)).stat().st_size / 1024


def show_sizes() -> None:
    rows = []
    for pack in sorted(path for path in PACKS.iterdir() if path.is_dir()):
        library = kibibytes(pack, "lib/libburnish.so", "bin/burnish.dll")
        rows.append(
            [f"`{pack.name}`", f"{library:,.0f}", f"{kibibytes(pack, 'bin/*-runtime*'):,.0f}"]
        )
    print(f"\n{table(['stripped', 'the library, KiB', 'the command, KiB'], rows)}")
    largest = max(file.stat().st_size for file in PACKS.glob("*/lib/libburnish.so"))
    is_met = largest / 1024 < MOST_KIB
    print(f"\nEach Linux library in under {MOST_KIB} KiB: {'met' if is_met else 'MISSED'}")


def show_loading(scratch: Path, rounds: int) -> None:
    program, source = scratch / "start", Path(__file__).with_name("start.cpp")
    flags = [f"-I{NATIVE}/include", f"-L{NATIVE}/lib", f"-Wl,-rpath,{NATIVE}/lib", "-lburnish"]
    measure([os.environ.get("CXX", "c++"), "-std=c++17", "-O2", source, *flags, "-o", program])
    rows, slowest_ms = [], 0.0
    for name in "resnet50.so", "resnet50.tar":
        measure([BURNISH, "compile", "zoo:resnet50", "--output", scratch / name])
        os.sync()
        runs = [json.loads(measure([program, scratch / name]).output) for _ in range(rounds)]
        medians = [statistics.median(run[stage] for run in runs) for stage in STAGES]
        rows.append([f"`{name}`", *(f"{ms:.1f}" for ms in medians)])
        slowest_ms = max(slowest_ms, medians[0])
    print(f"\n{table(['', 'load, ms', 'first run, ms', 'a later run, ms'], rows)}")
    print(
        f"\nLoading in under {MOST_LOAD_MS} ms: {'met' if slowest_ms < MOST_LOAD_MS else 'MISSED'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.runtime", description=__doc__)
    parser.add_argument("--rounds", type=int, default=21, metavar="N", help="default: 21")
    rounds = parser.parse_args().rounds
    print(f"{machine.cpu_name()}.")
    show_sizes()
    with tempfile.TemporaryDirectory(dir=PACKS.parent) as scratch:
        show_loading(Path(scratch), rounds)


if __name__ == "__main__":
    main()

"""Times ResNet-50 and BERT at batch 1 beside cuDNN and cuBLAS, in fp32 and in fp16.

The peers are PyTorch and, if it has its CUDA provider, ONNX Runtime. TF32 is off. Every call takes
its input from the host and brings its output back. A figure is the faster peer's median time over
ours, from rounds that take turns, and the target is 1.0.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from bench.accuracy import RELATIVE
from bench.gpu import networks, peer

ROOT = Path(__file__).resolve().parents[2]
BURNISH = os.environ.get("BURNISH", str(ROOT / "build/bin/burnish"))
# Of the largest value of the float32 output.
BOUNDS = {"fp32": RELATIVE, "fp16": 2e-2}


def burnish(*words: object) -> Any:
    return json.loads(subprocess.check_output([BURNISH, *map(str, words), "--json"]))


def start_peers(stack: contextlib.ExitStack, *words: str) -> dict[str, "subprocess.Popen[str]"]:
    peers = {}
    for engine in peer.ENGINES:
        command = [sys.executable, "-m", "bench.gpu.peer", engine, *words]
        pipe = subprocess.PIPE
        process = stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT)
        )
        if process.stdout and any(line == "ready\n" for line in process.stdout):
            peers[engine] = process
        elif process.wait() != 0:
            print(f"warning: {engine} failed, and is left out", file=sys.stderr)
    return peers


def ask(process: "subprocess.Popen[str]") -> float:
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline() if process.stdout else "nan")


def race(
    name: str, precision: str, expected: Any, folder: Path, arguments: argparse.Namespace
) -> bool:
    """Prints a row of the table, and says whether our outputs were right."""
    model = folder / f"{name}.onnx", "--target", arguments.target, "--precision", precision
    records = arguments.records / f"{name}-{precision}.json"
    libraries = {"untuned": folder / "untuned.so", "tuned": folder / "tuned.so"}
    burnish("compile", *model, "-o", libraries["untuned"])
    burnish("tune", *model, "-o", records, "--time-budget", arguments.tuning_seconds)
    burnish("compile", *model, "-o", libraries["tuned"], "--tuning-records", records)
    inputs: dict[str, Any] = {networks.INPUT: networks.example(name)}
    np.savez(folder / "in.npz", **inputs)

    is_cuda = arguments.target.startswith("cuda")
    times: dict[str, list[float]] = {}
    outputs = {}
    with contextlib.ExitStack() as stack:
        peers = start_peers(stack, name, precision, str(folder), "cuda" if is_cuda else "cpu")
        for _ in range(arguments.rounds):
            for kind, library in libraries.items():
                flags = "-i", folder / "in.npz", "-o", folder / "out.npz", "--print-time"
                result = burnish(
                    "run", library, *flags, "--repeat", 4 * peer.CALLS if is_cuda else 1
                )
                times.setdefault(kind, []).append(result["median_ms"])
                outputs[kind] = np.load(folder / "out.npz")["output_0"]
            for engine, process in peers.items():
                times.setdefault(engine, []).append(ask(process))
                outputs[engine] = np.load(folder / f"{engine}.npy")

    ms = {engine: statistics.median(samples) for engine, samples in times.items()}
    errors = {
        key: np.abs(y - expected).max() / np.abs(expected).max() for key, y in outputs.items()
    }
    cells = [
        f"{ms[key]:.3f} ({errors[key]:.0e})" if key in ms else "absent"
        for key in (*libraries, *peer.ENGINES)
    ]
    ratio = f"{min(ms[engine] for engine in peers) / ms['tuned']:.2f}x" if peers else "none"
    print(f"| {name} | {precision} | {' | '.join(cells)} | {ratio} |", flush=True)
    return all(errors[kind] <= BOUNDS[precision] for kind in libraries)


def main() -> str | None:
    parser = argparse.ArgumentParser("python -m bench.gpu", description=__doc__)
    add = parser.add_argument
    add("networks", nargs="*", default=["resnet50", "bert"], help="bert, or any of torchvision's")
    add("--target", default="cuda", help="with any other, PyTorch runs on the CPU")
    add("--precisions", nargs="+", default=list(BOUNDS), choices=list(BOUNDS))
    add("--tuning-seconds", type=float, default=45, metavar="S", help="each (default: 45)")
    add("--rounds", type=int, default=3, metavar="N", help="default: 3")
    add("--records", type=Path, default=ROOT / "build/bench-gpu", metavar="DIR", help="resumed")
    arguments = parser.parse_args()
    arguments.records.mkdir(parents=True, exist_ok=True)

    print("Milliseconds, with each engine's largest error as a share of the largest output.\n")
    print(f"| model | precision | untuned | tuned | {' | '.join(peer.ENGINES)} | ratio |")
    print("|---|---|---:|---:|---:|---:|---:|", flush=True)
    are_right = []
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.networks:
            expected = networks.export(name, Path(temporary) / f"{name}.onnx")
            for precision in arguments.precisions:
                are_right.append(race(name, precision, expected, Path(temporary), arguments))
    return None if all(are_right) else "an output of Burnish's is wrong"


if __name__ == "__main__":
    sys.exit(main())

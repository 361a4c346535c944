"""Holds a peer loaded in a process of its own, and times it whenever it is asked to.

Usage: peer.py ENGINE MODEL SIZES_AS_JSON THREADS INPUTS.npz OUTPUTS.npz

It loads the model, writes the outputs of a first call, and prints a line of JSON with the seconds
that this took. Then each line of its input is a number of calls, which it answers with their times,
as `burnish run --print-time --json` does.

A peer is told the sizes of the inputs before it optimises the model, just as Burnish is.
"""

import importlib
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Sizes = dict[str, int]  # By the name of a dynamic dimension.
Engine = Callable[[Arrays], list[NDArray[Any]]]

# A process that was stopped comes back with cold caches and sleeping threads.
WARM_UP_SECONDS = 0.02


def onnx_runtime(model: str, threads: int, sizes: Sizes, _: Arrays) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    for name, size in sizes.items():
        options.add_free_dimension_override_by_name(name, size)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda inputs: list(session.run(None, inputs))


def openvino(model: str, threads: int, _: Sizes, example: Arrays) -> Engine:
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # It would pick bf16 where the CPU has it.
        "INFERENCE_NUM_THREADS": threads,
    }
    core = openvino.Core()
    network = core.read_model(model)
    network.reshape({name: list(array.shape) for name, array in example.items()})
    infer = core.compile_model(network, "CPU", settings).create_infer_request().infer
    return lambda inputs: list(infer(inputs, share_inputs=True, share_outputs=True).values())


def tvm(library: str, _: int, __: Sizes, ___: Arrays) -> Engine:
    """Runs what bench/tuning/metaschedule.py has compiled, for a model with one output."""
    import tvm

    machine = tvm.relax.VirtualMachine(tvm.runtime.load_module(library), tvm.cpu())
    return lambda inputs: [machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()]


# By the names of their packages. The first is also the oracle, whose outputs the others must give.
ORACLE, OPENVINO = PEERS = ("onnxruntime", "openvino")
ENGINES: dict[str, Callable[[str, int, Sizes, Arrays], Engine]] = {
    ORACLE: onnx_runtime,
    OPENVINO: openvino,
    "tvm": tvm,
}


def peak_bytes() -> int:
    """Unlike getrusage's figure, this one does not start at the parent's size."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def time_calls(call: Engine, inputs: Arrays, count: int) -> list[float]:
    warm = time.perf_counter() + WARM_UP_SECONDS
    call(inputs)
    while time.perf_counter() < warm:
        call(inputs)
    times_ms = []
    for _ in range(count):
        start = time.perf_counter()
        call(inputs)
        times_ms.append(1e3 * (time.perf_counter() - start))
    return times_ms


def main(engine: str, model: str, sizes: str, threads: str, inputs: str, outputs: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # An engine's remarks are not answers.

    def answer(**figures: float) -> None:
        print(json.dumps(figures), file=answers, flush=True)

    os.environ["TVM_NUM_THREADS"] = threads
    # Importing its model converter would report usage over the network, and we have no use for it.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    # Before the clock starts, since a program in C++ would not pay for Python's imports.
    importlib.import_module(engine)
    arrays = dict(np.load(inputs))

    start = time.perf_counter()
    call = ENGINES[engine](model, int(threads), json.loads(sizes), arrays)
    named: dict[str, Any] = {f"output_{i}": result for i, result in enumerate(call(arrays))}
    seconds = time.perf_counter() - start
    np.savez(outputs, **named)
    del named
    answer(seconds=seconds)

    for line in sys.stdin:
        times_ms = time_calls(call, arrays, int(line))
        answer(median_ms=statistics.median(times_ms), min_ms=min(times_ms), peak_bytes=peak_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])

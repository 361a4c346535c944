"""Times a peer in a process of its own, as `burnish run --print-time --json` times a library.

Usage: peer.py ENGINE MODEL SIZES_AS_JSON THREADS REPEAT INPUTS.npz OUTPUTS.npz

A peer is told the sizes of the inputs before it optimises the model, just as Burnish is.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Sizes = dict[str, int]  # By the name of a dynamic dimension.
Engine = Callable[[Arrays], list[NDArray[Any]]]

WARM_UP_CALLS = 3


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
    # Importing its model converter would report usage over the network, and we have no use for it.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # It would pick bf16 where the CPU has it.
        "INFERENCE_NUM_THREADS": threads,
    }
    core = openvino.Core()
    network = core.read_model(model)
    network.reshape({name: list(array.shape) for name, array in example.items()})
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    return lambda inputs: list(request.infer(inputs, share_inputs=True).values())


def tvm(library: str, threads: int, _: Sizes, __: Arrays) -> Engine:
    """Runs what bench/tuning/metaschedule.py has compiled, for a model with one output."""
    os.environ["TVM_NUM_THREADS"] = str(threads)
    import tvm

    machine = tvm.relax.VirtualMachine(tvm.runtime.load_module(library), tvm.cpu())
    return lambda inputs: [machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()]


# Those that read the model itself, by the names of their packages.
PEERS = ("onnxruntime", "openvino")
ENGINES: dict[str, Callable[[str, int, Sizes, Arrays], Engine]] = {
    "onnxruntime": onnx_runtime,
    "openvino": openvino,
    "tvm": tvm,
}


def main(
    engine: str, model: str, sizes: str, threads: str, repeat: str, inputs: str, outputs: str
) -> None:
    arrays = dict(np.load(inputs))
    call = ENGINES[engine](model, int(threads), json.loads(sizes), arrays)
    times_ms = []
    for _ in range(WARM_UP_CALLS + int(repeat)):
        start = time.perf_counter()
        results = call(arrays)
        times_ms.append(1e3 * (time.perf_counter() - start))
    named: dict[str, Any] = {f"output_{i}": result for i, result in enumerate(results)}
    np.savez(outputs, **named)
    timed = times_ms[WARM_UP_CALLS:]
    json.dump({"median_ms": statistics.median(timed), "min_ms": min(timed)}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])

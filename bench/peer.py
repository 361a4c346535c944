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
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Sizes = dict[str, int]  # By the name of a dynamic dimension.
Engine = Callable[[Arrays], list[NDArray[Any]]]

# A process that was stopped comes back with cold caches and sleeping threads.
WARM_UP_SECONDS = 0.02


def onnx_runtime(
    model: str, threads: int, sizes: Sizes, _: Arrays, level: str = "ORT_ENABLE_ALL"
) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.intra_op_num_threads = threads
    for name, size in sizes.items():
        options.add_free_dimension_override_by_name(name, size)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda inputs: list(session.run(None, inputs))


def openvino(model: str, threads: int, _: Sizes, example: Arrays, precision: str = "f32") -> Engine:
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": precision,  # It would pick bf16 where the CPU has it.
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


def tensorflow(model: str, threads: int, _: Sizes, __: Arrays) -> Engine:
    """Runs a frozen GraphDef, whose last node is its output, as a `tf.function`."""
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    graph = tf.compat.v1.GraphDef.FromString(Path(model).read_bytes())
    outputs = [f"{graph.node[-1].name}:0"]
    function = tf.function(lambda x: tf.import_graph_def(graph, x, outputs), autograph=False)
    return lambda inputs: [output.numpy() for output in function(inputs)]


def litert(model: str, threads: int, _: Sizes, __: Arrays) -> Engine:
    from ai_edge_litert.interpreter import Interpreter

    lite = Interpreter(model, num_threads=threads)
    lite.allocate_tensors()
    if not any(op["op_name"] == "DELEGATE" for op in lite._get_ops_details()):
        sys.exit("error: LiteRT gave nothing to XNNPACK, its default delegate")
    ports = {port["name"]: port["index"] for port in lite.get_input_details()}
    outputs = [port["index"] for port in lite.get_output_details()]

    def call(inputs: Arrays) -> list[NDArray[Any]]:
        for name, array in inputs.items():
            lite.set_tensor(ports[name], array)
        lite.invoke()
        return [lite.get_tensor(index) for index in outputs]

    return call


# By the names of their packages, with any variation after a colon. The first is also the oracle,
# whose outputs the others must give.
ORACLE, OPENVINO = PEERS = ("onnxruntime", "openvino")
UNOPTIMISED, OPENVINO_BF16 = f"{ORACLE}:unoptimised", f"{OPENVINO}:bf16"
TENSORFLOW, LITERT = "tensorflow", "ai_edge_litert"
ENGINES: dict[str, Callable[[str, int, Sizes, Arrays], Engine]] = {
    ORACLE: onnx_runtime,
    OPENVINO: openvino,
    UNOPTIMISED: partial(onnx_runtime, level="ORT_DISABLE_ALL"),
    OPENVINO_BF16: partial(openvino, precision="bf16"),
    TENSORFLOW: tensorflow,
    LITERT: litert,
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
    importlib.import_module(engine.partition(":")[0])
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

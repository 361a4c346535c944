"""What Python adds to a run, on models so small that the run itself is next to nothing."""

import timeit
from collections.abc import Callable
from functools import partial
from statistics import median

import burnish
import numpy as np
import onnx
from onnx import helper

from bench.report import table

CALLS = 5000
MOST_ADDED_US = 10
SIZE = 64


def small_model(inputs: int, outputs: int, size: int | str) -> onnx.ModelProto:
    names = [f"x{i}" for i in range(inputs)]
    nodes = [helper.make_node(op, names, [op]) for op in ("Sum", "Max", "Min")[:outputs]]
    ports = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [size]) for name in names]
    results = [onnx.ValueInfoProto(name=node.op_type) for node in nodes]
    graph = helper.make_graph(nodes, "small", ports, results)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])


def microseconds(call: Callable[[], object]) -> float:
    return 1e6 * timeit.timeit(call, number=CALLS) / CALLS


def report(rounds: int) -> list[str]:
    """The C call is the session's bare run, with no setting of inputs."""
    cases: dict[str, tuple[int, int, int | str]] = {
        "1 input, 1 output": (1, 1, SIZE),
        "3 inputs, 2 outputs": (3, 2, SIZE),
        "the same, of a dynamic size": (3, 2, "n"),
    }
    rows, added_us = [], []
    for title, shape in cases.items():
        session = burnish.InferenceSession(small_model(*shape), threads=1)
        module = session.module
        inputs = {port.name: np.ones(SIZE, np.float32) for port in module.inputs}
        samples = [
            (
                1e3 * module.benchmark(inputs, number=CALLS, repeat=1).median_ms,
                microseconds(partial(module.run, inputs)),
                microseconds(partial(session.run, None, inputs)),
            )
            for _ in range(rounds)
        ]
        bare, *others = map(median, zip(*samples, strict=True))
        added_us.append(max(others) - bare)
        rows.append([title, *(f"{us:.2f}" for us in (bare, *others, added_us[-1]))])
    header = ["model", "C, µs", "`Module.run`, µs", "`InferenceSession.run`, µs", "added, µs"]
    verdict = "met" if max(added_us) < MOST_ADDED_US else "MISSED"
    return [table(header, rows), f"Under {MOST_ADDED_US} µs over the C call: {verdict}"]

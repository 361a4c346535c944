"""How the time to compile grows with the size of a graph."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from bench import contest

NODES = (2_000, 20_000)
ROWS, WIDTH = 8, 16
NODES_IN_A_BLOCK = 5


def generate(nodes: int, path: Path) -> None:
    """A chain of seeded random blocks, each with its own weights and a skip from an earlier one.

    Every block shrinks differences, so that rounding errors do not grow along the chain.
    """
    from onnx import TensorProto, helper, numpy_helper, save

    random = np.random.default_rng(0)
    graph = helper.make_graph([], "generated", [], [])

    def weights(*shape: int) -> str:
        array = random.uniform(-0.1, 0.1, shape).astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(array, f"w{len(graph.initializer)}"))
        return str(graph.initializer[-1].name)

    def node(op: Any, *inputs: str) -> str:
        name = f"v{len(graph.node)}"
        graph.node.append(helper.make_node(str(op), inputs, [name], name))
        return name

    results = ["data"]
    for _ in range(nodes // NODES_IN_A_BLOCK):
        x = node("MatMul", results[-1], weights(WIDTH, WIDTH))
        x = node(random.choice(["Add", "Sub", "Max"]), x, weights(WIDTH))
        x = node(random.choice(["Relu", "Sigmoid", "Tanh", "Softmax", "Softsign"]), x)
        skip = node("Mul", random.choice(results[-8:]), weights(ROWS, 1))
        results.append(node(random.choice(["Add", "Sub"]), x, skip))
    for ports, name in (graph.input, results[0]), (graph.output, results[-1]):
        ports.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [ROWS, WIDTH]))
    opsets = [helper.make_opsetid("", 18)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)


def hold(nodes: int, scratch: Path) -> contest.Result:
    print(f"A graph of {nodes} nodes", file=sys.stderr)
    result, model = contest.Result(f"a graph of {nodes} nodes", 1), scratch / "generated.onnx"
    generate(nodes, model)
    library = scratch / f"{contest.UNTUNED}.so"
    result.compiles[contest.UNTUNED] = contest.compile_model(model, library, "--threads", 1)
    inputs = {"data": np.random.default_rng(0).standard_normal((ROWS, WIDTH), np.float32)}
    just_check = contest.Settings([], 1, 0, None, reuse_records=False)
    contest.race([contest.UNTUNED], model, inputs, result, just_check, scratch)
    return result

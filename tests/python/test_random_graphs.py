"""Compares random graphs with ONNX Runtime. As a program it takes any range of seeds:

PYTHONPATH=. python tests/python/test_random_graphs.py --count 10000 --keep failures
"""

import argparse
import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
import onnx
import pytest
from random_graphs import SIZES, RandomGraph, model_of

GRAPHS_IN_A_MODEL = 50
# Rounding errors follow the largest value on the way to a result, and the bound follows the result.
MOST_CANCELLATION = 40


def feeds_of(graphs):
    return [{k: v for g in graphs for k, v in g.feeds[i].items()} for i in range(len(SIZES))]


def expected_values(graphs):
    """For each of SIZES, every value by its name."""
    values = [value for g in graphs for value in g.values]
    model = model_of(graphs, values).SerializeToString()
    names = [value.name for value in values]
    return [dict(zip(names, harness.onnx_runtime(model, x), strict=True)) for x in feeds_of(graphs)]


def choose_outputs(graph, expected):
    """Where the graph ends, once it is cut off before any result that is lost to cancellation."""
    sources = {port.name: set() for port in [*graph.inputs, *graph.initializers]}
    for node in graph.nodes:
        sources[node.output[0]] = set(node.input).union(*(sources[x] for x in node.input))

    def is_lost(value, arrays):
        sizes = {
            name: float(np.abs(arrays[name].astype(float)).max())
            for name in {value.name, *sources[value.name]} & arrays.keys()
        }
        return not value.is_exact and max(sizes.values()) > MOST_CANCELLATION * sizes[value.name]

    lost = {x.name for x in graph.values if any(is_lost(x, arrays) for arrays in expected)}
    kept = [x for x in graph.values if not lost & {x.name, *sources[x.name]}]
    read = set().union(*(sources[x.name] for x in kept))
    return [x for x in kept if x.name not in read or x.name in graph.also_output]


def find_faults(graphs, flags, keep=None, expected=None):
    """What is wrong, narrowed down to single graphs where they fail alone too."""
    expected = expected or expected_values(graphs)
    outputs = [value for g in graphs for value in choose_outputs(g, expected)]
    model, names = model_of(graphs, outputs), [value.name for value in outputs]
    try:
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(model, f"{folder}/model.onnx")
            library = harness.compiled(f"{folder}/model.onnx", *flags, output=f"{folder}/model.so")
            for threads, (feeds, arrays) in enumerate(zip(feeds_of(graphs), expected, strict=True)):
                actual = harness.run(library, feeds, "--threads", threads + 1)
                harness.assert_match(actual, [arrays[name] for name in names], names)
        return []
    except AssertionError as error:
        fault = f"seeds {graphs[0].seed} to {graphs[-1].seed}: {str(error)[:1000]}"
    halves = [graphs[: len(graphs) // 2], graphs[len(graphs) // 2 :]] if graphs[1:] else []
    if narrower := [x for half in halves for x in find_faults(half, flags, keep, expected)]:
        return narrower
    if keep:
        keep.mkdir(exist_ok=True)
        onnx.save(model, keep / f"{graphs[0].seed}.onnx")
    return [fault]


@pytest.mark.parametrize("target", harness.TARGETS)
@pytest.mark.parametrize("first", [0, GRAPHS_IN_A_MODEL])
def test_random_graphs(target, first):
    graphs = [RandomGraph(seed) for seed in range(first, first + GRAPHS_IN_A_MODEL)]
    assert not find_faults(graphs, ["--target", target])


def test_a_fault_is_narrowed_down():
    graphs = [RandomGraph(seed) for seed in range(4)]
    expected = expected_values(graphs)
    name = choose_outputs(graphs[2], expected)[0].name
    expected[0][name] = expected[0][name][None]
    (fault,) = find_faults(graphs, [], expected=expected)
    assert fault.startswith(f"seeds 2 to 2: {name}")


def main():
    parser = argparse.ArgumentParser(description="Compares random graphs with ONNX Runtime.")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--target", default="llvm")
    parser.add_argument("--keep", type=Path, help="a folder for the models that fail")
    options = parser.parse_args()

    seeds, failures = range(options.first, options.first + options.count), 0
    for start in range(0, len(seeds), GRAPHS_IN_A_MODEL):
        graphs = [RandomGraph(seed) for seed in seeds[start : start + GRAPHS_IN_A_MODEL]]
        for fault in find_faults(graphs, ["--target", options.target], options.keep):
            failures += 1
            print(fault)
        print(f"{start + len(graphs)} graphs, {failures} wrong", flush=True)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())

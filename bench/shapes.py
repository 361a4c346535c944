"""Small models of the shapes that are awkward for vector code.

Most repeat their layer, so that it outweighs the change of layout at either end and Python's share
of a peer's call.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from bench.contest import Contest
from bench.graphs import Graph
from bench.results import Result

LAYERS = 4
MOST_TUNING_SECONDS = 10  # Each has just a few distinct kernels.


def _conv(
    graph: Graph, x: str, before: int, after: int, size: int, *, stride: int = 1, group: int = 1
) -> str:
    depth = before // group
    weights = graph.weights(after, depth, size, size, terms=depth * size * size)
    options = {"group": group, "pads": [size // 2] * 4, "strides": [stride] * 2}
    return graph.node("Relu", graph.node("Conv", x, weights, graph.weights(after), **options))


def stem(graph: Graph, *, size: int, channels: int) -> str:
    """Pooled, or writing its large output would take most of the time."""
    x = _conv(graph, graph.input(1, 3, 224, 224), 3, channels, size, stride=2)
    return graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)


def odd_channels(graph: Graph) -> str:
    x = graph.input(1, 37, 28, 28)
    for _ in range(LAYERS):
        x = _conv(graph, _conv(graph, x, 37, 58, 3), 58, 37, 1)
    return x


def groups(graph: Graph, *, width: int) -> str:
    x = graph.input(1, 128, 28, 28)
    for _ in range(LAYERS):
        x = _conv(graph, x, 128, 128, 3, group=128 // width)
    return x


def matrix_vector(graph: Graph) -> str:
    x = graph.input(1, 1024)
    for _ in range(LAYERS):
        weights = graph.weights(1024, 1024, terms=1024)
        x = graph.node("Relu", graph.node("Gemm", x, weights, graph.weights(1024), transB=1))
    return x


def recurrent(graph: Graph, *, op: str, gates: int, **attributes: int) -> str:
    steps, features, hidden = 100, 128, 256
    parameters = [graph.weights(1, gates * hidden, size) for size in (features, hidden)]
    parameters.append(graph.weights(1, 2 * gates * hidden))
    x = graph.input(steps, 1, features)
    return graph.node(op, x, *parameters, hidden_size=hidden, **attributes)


def shuffle(graph: Graph) -> str:
    """As in the second stage of ShuffleNet V2."""
    half, side = 58, 28
    x = graph.input(1, 2 * half, side, side)
    for _ in range(LAYERS):
        kept, x = graph.node_with_outputs(2, "Split", x, graph.integers(half, half), axis=1)
        x = _conv(graph, _conv(graph, x, half, half, 1), half, half, 3, group=half)
        x = graph.node("Concat", kept, _conv(graph, x, half, half, 1), axis=1)
        x = graph.node("Reshape", x, graph.integers(1, 2, half, side, side))
        x = graph.node("Transpose", x, perm=[0, 2, 1, 3, 4])
        x = graph.node("Reshape", x, graph.integers(1, 2 * half, side, side))
    return x


def attention(graph: Graph) -> str:
    heads, tokens, depth = 12, 1024, 64
    query, key, value = (graph.input(1, heads, tokens, depth) for _ in range(3))
    scores = graph.node("MatMul", query, graph.node("Transpose", key, perm=[0, 1, 3, 2]))
    scores = graph.node("Mul", scores, graph.constant(np.array(depth**-0.5, np.float32)))
    return graph.node("MatMul", graph.node("Softmax", scores, axis=-1), value)


def layer_norm(graph: Graph) -> str:
    x = graph.input(1, 512, 768)
    for _ in range(LAYERS):
        x = graph.node("LayerNormalization", x, graph.weights(768, terms=2), graph.weights(768))
    return x


# Each adds its nodes to a graph, and returns the output.
SHAPES: dict[str, Callable[[Graph], str]] = {
    "stem-3x3": partial(stem, size=3, channels=32),
    "stem-7x7": partial(stem, size=7, channels=64),
    "odd-channels": odd_channels,
    **{f"groups-of-{width}": partial(groups, width=width) for width in (2, 4, 8)},
    "matrix-vector": matrix_vector,
    "lstm": partial(recurrent, op="LSTM", gates=4),
    "gru": partial(recurrent, op="GRU", gates=3, linear_before_reset=1),  # As PyTorch's is.
    "shuffle": shuffle,
    "attention": attention,
    "layer-norm": layer_norm,
}


def hold(contest: Contest, name: str, threads: int) -> Result:
    if contest.tuning_seconds is not None:
        contest = replace(contest, tuning_seconds=min(contest.tuning_seconds, MOST_TUNING_SECONDS))
    graph = Graph()
    return contest.hold(graph.finish(name, SHAPES[name](graph), contest.scratch), threads)

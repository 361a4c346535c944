"""How the time to compile grows with the size of a graph."""

from collections.abc import Iterator
from dataclasses import replace

from bench.contest import Contest
from bench.graphs import Graph
from bench.race import JUST_CHECK
from bench.results import Result

NAMES = {f"{nodes}-nodes": nodes for nodes in (2_000, 20_000)}
ROWS, WIDTH = 8, 16
NODES_IN_A_BLOCK = 5


def generate(graph: Graph, nodes: int) -> str:
    """A chain of seeded random blocks, each with its own weights and a skip from an earlier one.

    Every block shrinks differences, so that rounding errors do not grow along the chain.
    """

    def one_of(*choices: str) -> str:
        return str(graph.random.choice(choices))

    results = [graph.input(ROWS, WIDTH)]
    for _ in range(nodes // NODES_IN_A_BLOCK):
        x = graph.node("MatMul", results[-1], graph.weights(WIDTH, WIDTH))
        x = graph.node(one_of("Add", "Sub", "Max"), x, graph.weights(WIDTH))
        x = graph.node(one_of("Relu", "Sigmoid", "Tanh", "Softmax", "Softsign"), x)
        skip = graph.node("Mul", one_of(*results[-8:]), graph.weights(ROWS, 1))
        results.append(graph.node(one_of("Add", "Sub"), x, skip))
    return results[-1]


def hold(contest: Contest) -> Iterator[Result]:
    just_check = replace(contest, peers=[], pace=JUST_CHECK, tuning_seconds=None)
    for name, nodes in NAMES.items():
        graph = Graph()
        yield just_check.hold(graph.finish(name, generate(graph, nodes), contest.scratch), 1)

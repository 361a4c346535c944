"""From a graph that Dynamo captured to an ONNX model, by PyTorch's own exporter."""

import contextlib
import hashlib
import importlib.metadata
import logging
import operator
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import fx
from torch.export.graph_signature import OutputKind
from torch.utils._pytree import tree_leaves

# What the code of these does follows from PyTorch's version.
_KNOWN_MODULES = re.compile(
    r"builtins|math|_operator|torch(\.(?!_ops\.).*|\._ops\.(aten|higher_order|prims))?"
)


class Unsupported(Exception):
    """Why a graph stays with PyTorch."""


def value_of(node: fx.Node) -> Any:
    """What Dynamo traced it with: a fake tensor, a symbol, or some of them."""
    return node.meta.get("example_value")


def _tensors(node: fx.Node) -> list[Any]:
    return [x for x in tree_leaves(value_of(node)) if isinstance(x, torch.Tensor)]


def _storages(node: fx.Node) -> set[int]:
    return {tensor.untyped_storage()._cdata for tensor in _tensors(node)}


def _is_view(node: fx.Node) -> bool:
    if node.target is operator.getitem and not isinstance(
        value_of(source := node.args[0]), torch.Tensor
    ):
        return _is_view(source)
    return any(_storages(node) & _storages(operand) for operand in node.all_input_nodes)


def _with_strides(tensor: Any, order: list[int]) -> Any:
    return torch.empty_permuted(tensor.shape, order, dtype=tensor.dtype).copy_(tensor)


def _restore_strides(graph: fx.Graph, node: fx.Node, traced: Any) -> fx.Node:
    """Our outputs are row-major, and a later `view` may count on another order."""
    strides = [x.node.hint if isinstance(x, torch.SymInt) else x for x in traced.stride()]
    long_axes = [i for i, size in enumerate(traced.shape) if not isinstance(size, int) or size > 1]
    if None in strides or long_axes == sorted(long_axes, key=lambda axis: -strides[axis]):
        return node
    order = sorted(range(len(strides)), key=lambda axis: -strides[axis])
    return graph.call_function(_with_strides, (node, order))


def split(whole: fx.GraphModule) -> tuple[fx.GraphModule, fx.GraphModule]:
    """Gives a body, which computes fresh tensors from the inputs, and an ending for PyTorch to run.

    The ending takes the inputs and the body's results. It makes the outputs that a compiled model
    cannot: numbers, and views that must share memory with an input or with each other.
    """
    inputs = whole.graph.find_nodes(op="placeholder")
    [output] = whole.graph.find_nodes(op="output")
    owners = Counter(x for node in {*inputs, *output.all_input_nodes} for x in _storages(node))
    ending, results = fx.Graph(), list[fx.Node]()
    copies = {node: ending.placeholder(node.name) for node in inputs}
    given = ending.placeholder("compiled_results")

    def bring(node: fx.Node) -> fx.Node:
        if node in copies:
            return copies[node]
        if not _tensors(node) or (_is_view(node) and any(owners[x] > 1 for x in _storages(node))):
            if any(tensor._version for tensor in _tensors(node)):
                raise Unsupported("it writes to a tensor that an output shares")
            copies[node] = ending.node_copy(node, bring)
        else:
            result = ending.call_function(operator.getitem, (given, len(results)))
            results.append(node)
            copies[node] = _restore_strides(ending, result, value_of(node))
        return copies[node]

    ending.output(fx.node.map_arg(output.args[0], bring))
    body, twins = fx.Graph(), dict[fx.Node, fx.Node]()
    body.graph_copy(whole.graph, twins)
    body.output(tuple(twins[node] for node in results))
    return fx.GraphModule(whole, body), fx.GraphModule(whole, ending)


def _hash_tensor(digest: Any, tensor: Any) -> None:
    digest.update(repr((tensor.dtype, tensor.shape)).encode())
    digest.update(tensor.detach().resolve_neg().flatten().contiguous().view(torch.uint8).numpy())


def _hash_code(digest: Any, module: Any) -> bool:
    """False if it calls code that may change without our knowing."""
    if not isinstance(module, fx.GraphModule):
        return False
    digest.update(module.code.encode())
    for node in module.graph.nodes:
        if node.op == "call_function":
            if not _KNOWN_MODULES.fullmatch(getattr(node.target, "__module__", None) or ""):
                return False
        elif node.op in ("get_attr", "call_module"):
            if isinstance(member := operator.attrgetter(node.target)(module), torch.Tensor):
                _hash_tensor(digest, member)
            elif not _hash_code(digest, member):
                return False
    return True


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """The exporter remarks on PyTorch's own code."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


class Frozen(torch.nn.Module):  # type: ignore[misc]
    """A body with its weights and numbers fixed, as a function of its other tensors."""

    def __init__(self, body: fx.GraphModule, arguments: Sequence[Any], fed: Sequence[int]) -> None:
        super().__init__()
        self.body = body
        traced = [value_of(node) for node in body.graph.find_nodes(op="placeholder")]
        self.samples = tuple(arguments[position].detach().clone() for position in fed)
        self.dynamic_axes = [
            [
                axis
                for axis, size in enumerate(traced[position].shape)
                if isinstance(size, torch.SymInt)
            ]
            for position in fed
        ]
        self.fed, self.sizes, self.numbers = fed, find_sizes(traced, fed), {}
        for position, argument in enumerate(arguments):
            if not isinstance(argument, torch.Tensor):
                self.numbers[position] = argument
            elif position not in fed:
                self.register_buffer(f"weight{position}", argument.detach())
        self.count = len(arguments)

    def forward(self, *tensors: Any) -> Any:
        known = self.numbers | dict(zip(self.fed, tensors, strict=True))
        known |= {position: known[of].shape[axis] for position, (of, axis) in self.sizes.items()}
        return self.body(
            *(known[i] if i in known else getattr(self, f"weight{i}") for i in range(self.count))
        )

    def content(self) -> str | None:
        """A hash of all that the exported model depends on, if there can be one."""
        ports = [(x.dtype, x.shape) for x in self.samples], self.fed, self.dynamic_axes, self.sizes
        versions = torch.__version__, importlib.metadata.version("onnxscript")
        modes = torch.get_default_dtype(), torch.is_autocast_enabled("cpu")
        facts = ports, self.numbers, versions, modes, torch.get_autocast_dtype("cpu")
        digest = hashlib.sha256(repr(facts).encode())
        for weight in self.buffers(recurse=False):
            _hash_tensor(digest, weight)
        return digest.hexdigest() if _hash_code(digest, self.body) else None

    def export(self, file: Path) -> dict[str, int]:
        """The inputs are x0, x1, ... Returns the samples' size for each dynamic dimension."""
        shapes = tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in self.dynamic_axes)
        try:
            with _hushed():
                program = torch.onnx.export(
                    self.train(False),
                    self.samples,
                    input_names=[f"x{i}" for i in range(len(self.samples))],
                    dynamic_shapes=(shapes,) if any(shapes) else None,
                    dynamo=True,
                    optimize=False,
                    verbose=False,
                )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().splitlines()[0]
            raise Unsupported(f"PyTorch cannot export it ({cause})") from error
        outputs = program.exported_program.graph_signature.output_specs
        if any(output.kind != OutputKind.USER_OUTPUT for output in outputs):
            raise Unsupported("it writes to an input or a buffer")
        program.save(file, external_data=True)
        return {
            dim.value: size
            for port in program.model.graph.inputs
            for dim, size in zip(port.shape, self.samples[int(port.name[1:])].shape, strict=True)
            if not isinstance(dim, int) and dim.value
        }


def find_sizes(traced: Sequence[Any], fed: Sequence[int]) -> dict[int, tuple[int, int]]:
    """The arguments that are only a size of a fed tensor: that tensor's position, and its axis."""
    places = {
        size.node.expr: (position, axis)
        for position in fed
        for axis, size in enumerate(traced[position].shape)
        if isinstance(size, torch.SymInt)
    }
    return {
        position: places[value.node.expr]
        for position, value in enumerate(traced)
        if isinstance(value, torch.SymInt) and value.node.expr in places
    }

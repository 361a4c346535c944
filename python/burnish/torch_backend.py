"""The backend of `torch.compile(model, backend="burnish")`, for inference on CPU tensors.

Dynamo passes a graph its weights as arguments. They become constants of the compiled model, so a
graph is compiled when it is first called, for each set of weights, and again if they change.
"""

import threading
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import fx

from burnish import Error, Model, Module, load, tune
from burnish._cache import compile_cached
from burnish._checks import PathLike
from burnish._model import Precision
from burnish._scratch import Scratch
from burnish._torch_graph import Frozen, Unsupported, find_sizes, split, value_of

_MOST_COMPILATIONS = 8  # For one set of weights. It is Dynamo's own limit for a function.


@dataclass(frozen=True)
class _Options:
    records: PathLike | None = None
    time_budget: float | None = None
    target: str | None = None
    threads: int | None = None
    precision: Precision = "fp32"
    fallback: bool = True

    def give_up(self, reason: Exception) -> None:
        if not self.fallback:
            raise Error("torch.compile", f"Burnish cannot run a graph: {reason}") from reason
        warnings.warn(f"Burnish leaves a graph to PyTorch: {reason}", stacklevel=2)


def _build(frozen: Frozen, options: _Options) -> Module:
    scratch = Scratch()
    threads = options.threads or torch.get_num_threads()

    def export() -> Model:
        typical = frozen.export(file := scratch.path / "graph.onnx")
        return load(file, typical=typical, precision=options.precision)

    def find_content() -> str | None:
        content = frozen.content()
        return content and f"{content} {options.precision}"

    model = None
    if options.records is not None and options.time_budget is not None:
        budget = options.time_budget
        tune(
            model := export(),
            options.records,
            target=options.target,
            threads=threads,
            time_budget=budget,
        )
    return compile_cached(
        find_content(),
        find_content,
        lambda: model or export(),
        options.records,
        options.target,
        threads,
    )


class _Compiled:
    """A body, with one set of weights."""

    def __init__(self, frozen: Frozen, options: _Options) -> None:
        self._module = _build(frozen, options)
        ports = {int(port.name[1:]): port for port in self._module.inputs}
        self._fed = [frozen.fed[number] for number in ports]
        self.takes_any_size = all(
            isinstance(port.shape[axis], str)
            for number, port in ports.items()
            for axis in frozen.dynamic_axes[number]
        )
        [output] = frozen.body.graph.find_nodes(op="output")
        types = [str(value_of(node).dtype).removeprefix("torch.") for node in output.args[0]]
        if types != [port.dtype for port in self._module.outputs]:
            raise Unsupported("exporting it changes the types of its results")

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        tensors = [arguments[position] for position in self._fed]
        arrays = [x if x.dtype is torch.bfloat16 else x.numpy(force=True) for x in tensors]
        return [
            torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
            if x.dtype.kind == "V"
            else torch.from_numpy(x)
            for x in self._module.run(arrays)
        ]


@dataclass
class _Instance:
    """One set of weights, as each of several models of one class has."""

    watches: list[Any]  # They forget it, before a weight's id can be another's.
    stamp: object = None  # It changes when a weight does.
    compiled: dict[object, _Compiled] = field(default_factory=dict)
    compilations: int = 0


def _is_weight(node: fx.Node, example: object) -> bool:
    is_static = node.meta.get("tensor_dict", {}).get("_dynamo_static_input_type")
    return isinstance(example, torch.nn.Parameter) or bool(is_static)


def _require_inference(graph: fx.GraphModule, examples: Sequence[Any]) -> None:
    [output] = graph.graph.find_nodes(op="output")
    if any(getattr(value_of(node), "requires_grad", False) for node in output.all_input_nodes):
        raise Unsupported("it needs gradients; for inference, call it under torch.no_grad()")
    modes = graph.graph.find_nodes(op="call_function", target=torch._C._set_grad_enabled)
    if modes and modes[-1].args[0] != torch.is_grad_enabled():
        raise Unsupported("it switches gradients on or off for the code after it")
    if any(
        type(x) not in (torch.Tensor, torch.nn.Parameter) for x in examples if torch.is_tensor(x)
    ):
        raise Unsupported("it takes a subclass of Tensor")
    for value in map(value_of, graph.graph.nodes):
        if torch.is_tensor(value) and not (value.is_cpu and value.layout == torch.strided):
            raise Unsupported("it has a tensor that is not dense and on the CPU")


class _Graph:
    def __init__(self, whole: fx.GraphModule, examples: Sequence[Any], options: _Options) -> None:
        _require_inference(whole, examples)
        self._whole, self._options = whole, options
        self._body, self._ending = split(whole)
        inputs = whole.graph.find_nodes(op="placeholder")
        tensors = [i for i, example in enumerate(examples) if torch.is_tensor(example)]
        self._weights = [i for i in tensors if _is_weight(inputs[i], examples[i])]
        self._fed = [i for i in tensors if i not in self._weights]
        sizes = find_sizes([value_of(node) for node in inputs], self._fed)
        self._numbers = sorted({*range(len(inputs))} - {*tensors, *sizes})
        self._instances: dict[tuple[int, ...], _Instance] = {}
        self._compiling = threading.Lock()
        self._is_eager = not self._body.graph.find_nodes(op="output")[0].args[0]

    def __call__(self, *arguments: Any) -> Any:
        if not self._is_eager:
            try:
                compiled = self._find(arguments)
            except (Error, Unsupported) as reason:
                self._options.give_up(reason)
                self._is_eager = True
                self._instances.clear()
            else:
                return self._ending.forward(*arguments, compiled(arguments))
        return self._whole(*arguments)

    def _instance(self, weights: list[Any]) -> _Instance:
        key, instances = tuple(map(id, weights)), self._instances
        if key not in instances:
            watches = [
                weakref.ref(weight, lambda _: instances.pop(key, None)) for weight in weights
            ]
            instances[key] = _Instance(watches)
        instance = instances[key]
        stamp = [(x.data_ptr(), 0 if x.is_inference() else x._version) for x in weights]
        if instance.stamp != stamp:
            instance.compiled, instance.stamp = {}, stamp
        return instance

    def _find(self, arguments: Sequence[Any]) -> _Compiled:
        instance = self._instance([arguments[i] for i in self._weights])
        numbers = tuple(arguments[i] for i in self._numbers)
        exact = numbers, tuple(arguments[i].shape for i in self._fed)
        known = instance.compiled
        if compiled := known.get(numbers) or known.get(exact):
            return compiled
        with self._compiling:
            if compiled := known.get(numbers) or known.get(exact):
                return compiled
            if instance.compilations == _MOST_COMPILATIONS:
                raise Unsupported("its weights, sizes or numbers keep changing")
            instance.compilations += 1
            with torch.inference_mode(False), torch.no_grad():
                compiled = _Compiled(Frozen(self._body, arguments, self._fed), self._options)
            known[numbers if compiled.takes_any_size else exact] = compiled
            return compiled


def compile_graph(
    graph: fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Callable[..., Any]:
    """What `backend="burnish"` names. A graph that it cannot run stays with PyTorch.

    Args:
        options: `records`, `target` and `threads` are as for `compile`, and `precision` as for
            `load`. With `time_budget`, each graph is first tuned into `records` for that many
            seconds. With `fallback` False, a graph that Burnish cannot run is an `Error`.
    """
    if mode is not None:
        warnings.warn(f"mode={mode!r} has no effect on Burnish; see its options", stacklevel=2)
    if unknown := sorted((options or {}).keys() - _Options.__annotations__.keys()):
        cure = f"it has {', '.join(_Options.__annotations__)}"
        raise Error("torch.compile", f"Burnish has no option {unknown[0]!r}", cure)
    chosen = _Options(**options or {})
    if chosen.time_budget is not None and chosen.records is None:
        raise Error("torch.compile", "time_budget needs a log to tune into", "add records")
    try:
        return _Graph(graph, example_inputs, chosen)
    except Unsupported as reason:
        chosen.give_up(reason)
        eager: Callable[..., Any] = graph.forward
        return eager

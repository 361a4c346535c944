"""A stand-in for ONNX Runtime's class of the same name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from burnish import _checks
from burnish._arrays import Array
from burnish._cache import compile_cached
from burnish._checks import PathLike
from burnish._compile import Recipe
from burnish._console import notice
from burnish._errors import InputError
from burnish._model import ModelLike, Port, Precision, load
from burnish._module import Module
from burnish.operators import Operator

_PROVIDER = "CPUExecutionProvider"
_ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    """An input or an output, as ONNX Runtime describes it."""

    name: str
    type: str
    """Such as "tensor(float)"."""
    shape: list[int | str | None]
    """A dynamic size is its name in the model, or else None."""


def _node_args(ports: list[Port], inputs: list[Port]) -> list[NodeArg]:
    names = {size for port in inputs for size in port.shape}
    names -= {f"{port.name}_dim{axis}" for port in inputs for axis in range(len(port.shape))}
    return [
        NodeArg(
            name,
            f"tensor({_ONNX_TYPES.get(dtype, dtype)})",
            [size if isinstance(size, int) or size in names else None for size in shape],
        )
        for name, dtype, shape in ports
    ]


class InferenceSession:
    """Compiles a model, or finds it in the cache, and runs it as ONNX Runtime's session would.

    Args:
        path_or_bytes: Anything that `load` takes.
        sess_options: Only its `intra_op_num_threads` has an effect, as `threads`.
        providers: These have none, nor have their options: `target` says where a model runs.

    The other arguments are those of `load` and `compile`.
    """

    module: Module
    """The compiled model."""

    def __init__(
        self,
        path_or_bytes: ModelLike,
        sess_options: Any = None,
        providers: Sequence[str | tuple[str, Any]] | None = None,
        provider_options: Any = None,
        *,
        records: PathLike | None = None,
        target: str | None = None,
        threads: int | None = None,
        input_shapes: Mapping[str, Sequence[int | None]] | None = None,
        typical: Mapping[str, int | Sequence[int]] | None = None,
        precision: Precision = "fp32",
        calibration_data: PathLike | None = None,
        operators: Mapping[str, Operator] | None = None,
    ) -> None:
        for provider in [providers] if isinstance(providers, str) else providers or ():
            if (name := provider[0] if isinstance(provider, tuple) else provider) != _PROVIDER:
                notice(f"{name} has no effect; `target` says where a model runs")
        if threads is None:
            threads = getattr(sess_options, "intra_op_num_threads", 0) or None
        model = load(
            path_or_bytes,
            input_shapes=input_shapes,
            typical=typical,
            precision=precision,
            calibration_data=calibration_data,
            operators=operators,
        )
        content = model._source.fingerprint()
        self.module = compile_cached(
            content, model._source.fingerprint, lambda: model, records, target, threads
        )
        if self.module._compile_to is None:  # It was in the cache.
            self.module._compile_to = Recipe(model, content, records, self.module.target)
        self._inputs, self._outputs = model.inputs, model.outputs
        self._positions = {port.name: i for i, port in enumerate(model.outputs)}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: Any = None,
    ) -> list[Array]:
        """Returns the outputs of these names, or with none all of them. It computes them all."""
        if not output_names:
            return self.module.run(input_feed)
        positions = _checks.each(self._position, "output_names", output_names)
        outputs = self.module.run(input_feed)
        return [outputs[position] for position in positions]

    def _position(self, argument: str, name: str) -> int:
        if _checks.instance(argument, name, str) not in self._positions:
            cure = f"it has {', '.join(map(repr, self._positions))}"
            raise InputError("", f"the model has no output called {name!r}", cure)
        return self._positions[name]

    def get_inputs(self) -> list[NodeArg]:
        return _node_args(self._inputs, self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        return _node_args(self._outputs, self._inputs)

    def get_providers(self) -> list[str]:
        return [_PROVIDER]

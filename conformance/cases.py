"""The node tests that count, as the installed `onnx` package generates them."""

import os
import pickle
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

Array = NDArray[Any]

TYPES = {
    onnx.TensorProto.DataType.Value(name)
    for name in (
        *("BOOL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"),
        *("FLOAT16", "BFLOAT16", "FLOAT", "DOUBLE"),
    )
}
TRAINING_DOMAIN = "ai.onnx.preview.training"
RANDOM = ("Bernoulli", "Multinomial", "Random")


@dataclass(frozen=True)
class Case:
    name: str
    operator: str
    model: bytes
    inputs: dict[str, Array]
    outputs: list[Array]
    rtol: float
    atol: float

    @property
    def is_expanded(self) -> bool:
        """Whether it tests an operator's function body in place of the operator."""
        return "_expanded" in self.name


def _array(value: Any) -> Array:
    return np.asarray(
        numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
    )


def _counts(test: Any, subject: Any) -> bool:
    ports = [*test.model.graph.input, *test.model.graph.output]
    return (
        all(port.type.tensor_type.elem_type in TYPES for port in ports)
        and subject.domain != TRAINING_DOMAIN
        and "_training_" not in test.name
        and not subject.op_type.startswith(RANDOM)
    )


def _generate() -> Iterator[Case]:
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):  # Some cases overflow on purpose.
        tests: dict[str, Any] = {test.name: test for test in collect_testcases(None)}
    for name, test in sorted(tests.items()):
        subject = tests[name.partition("_expanded")[0]].model.graph.node[0]
        if not _counts(test, subject):
            continue
        [(inputs, outputs)] = test.data_sets
        names = [port.name for port in test.model.graph.input]
        yield Case(
            name=name,
            operator=f"{subject.domain}.{subject.op_type}".lstrip("."),
            model=test.model.SerializeToString(),
            inputs=dict(zip(names, map(_array, inputs), strict=True)),
            outputs=[_array(output) for output in outputs],
            rtol=test.rtol,
            atol=test.atol,
        )


def load(folder: Path) -> list[Case]:
    """Generating takes seconds, so the cases are kept in `folder`."""
    cache = folder / f"onnx-{onnx.__version__}.pickle"
    if not cache.exists() or cache.stat().st_mtime < Path(__file__).stat().st_mtime:
        folder.mkdir(parents=True, exist_ok=True)
        draft = cache.with_suffix(f".{os.getpid()}")
        draft.write_bytes(pickle.dumps(list(_generate())))
        draft.replace(cache)
    cases: list[Case] = pickle.loads(cache.read_bytes())
    return cases

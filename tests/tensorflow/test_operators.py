"""Every operator, against TensorFlow and LiteRT."""

import re

import pytest
from cases import CASES
from harness import ROOT
from oracles import (
    as_frozen,
    as_graph_def,
    as_saved_model,
    as_tflite,
    check,
    check_tflite,
    inspected,
    traced,
)


def variants(keep=lambda case: True):
    return [
        pytest.param(case, dynamic, id=f"{name}-{'dynamic' if dynamic else 'fixed'}")
        for name, case in CASES.items()
        for dynamic in sorted({False, case.dynamic})
        if keep(case)
    ]


@pytest.mark.parametrize(("case", "dynamic"), variants())
def test_graph_def(case, dynamic):
    concrete = traced(case.function, case.arrays, dynamic)
    outputs = ",".join(tensor.name for tensor in concrete.outputs)
    check(concrete, case.arrays, as_graph_def, "--output-names", outputs)


@pytest.mark.parametrize("write", [as_frozen, as_saved_model])
@pytest.mark.parametrize(
    "name", ["control", "rarer_control", "lists", "rarer_selection", "rarer_layers"]
)
def test_other_forms(name, write):
    """Freezing rewrites control flow. Saving names outputs, and drops default attributes."""
    case = CASES[name]
    check(traced(case.function, case.arrays), case.arrays, write)


@pytest.mark.parametrize(("case", "dynamic"), variants(lambda case: case.lite))
def test_tflite(case, dynamic):
    check_tflite(as_tflite(traced(case.function, case.arrays, dynamic)), case.arrays)


# These need a graph or a file of their own, which the other modules build.
ELSEWHERE = """
    BatchNormWithGlobalNormalization Case While StatefulPartitionedCall
    Enter Exit LoopCond Merge NextIteration Switch _SwitchN RefEnter RefIdentity RefSwitch
    ReadVariableOp ResourceGather VarHandleOp Variable VariableShape VariableV2
    TensorArrayV3 TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayReadV3
    TensorArrayScatterV3 TensorArraySizeV3 TensorArrayWriteV3
    DEQUANTIZE DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP LOGICAL_NOT PRELU QUANTIZE
    RANK RELU_0_TO_1 SELECT
"""


def operators_in(folder, row):
    table = (ROOT / "src/frontend" / folder / "operators.cpp").read_text()
    return set(re.findall(row, table)) - set(ELSEWHERE.split())


def test_the_cases_have_every_operator():
    used = set()
    for case in CASES.values():
        graph = traced(case.function, case.arrays).graph.as_graph_def()
        used |= {node.op for f in graph.library.function for node in f.node_def}
        used |= {node.op for node in graph.node}
    assert operators_in("tensorflow", r'\{"(\w+)", ') - used == set()


def test_the_cases_have_every_tflite_operator():
    used = set()
    for variant in variants(lambda case: case.lite):
        case, dynamic = variant.values
        used |= set(inspected(as_tflite(traced(case.function, case.arrays, dynamic)))["operators"])
    assert operators_in("tflite", r'\{\d+, "(\w+)", ') - used == set()

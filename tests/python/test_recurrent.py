"""RNN, GRU and LSTM."""

import numpy as np
import pytest
from builder import Model, onnx_reference

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def layer(model, op, x, *, lengths=None, initial=None, bias=True, peepholes=False, **attributes):
    """Of 3 inputs and 5 hidden units."""
    ways, width = 1 + (attributes.get("direction") == "bidirectional"), 5 * GATES[op]
    states = 2 if op == "LSTM" else 1
    inputs = [x, model.uniform(ways, width, 3), model.uniform(ways, width, 5)]
    inputs += [model.uniform(ways, 2 * width) if bias else None, lengths]
    inputs += [model.input(*initial) if initial else None for _ in range(states)]
    inputs += [model.uniform(ways, 15) if peepholes else None]
    model.case(op, *inputs, outputs=1 + states, hidden_size=5, **attributes)


@pytest.mark.parametrize("op", GATES)
def test_directions_and_lengths(op):
    model = Model()
    x, lengths = model.input(4, 3, 3), model.given(np.array([4, 0, 2], np.int32))
    layer(model, op, x, bias=False)
    layer(model, op, x, direction="reverse", initial=(1, 3, 5), clip=0.7)
    layer(model, op, x, direction="bidirectional", initial=(2, 3, 5), lengths=lengths)
    layer(model, op, model.input(1, 2, 3), initial=(1, 2, 5))
    model.check()


def test_variants_at_any_size():
    model = Model()
    x = model.input("time", "batch", 3)
    layer(model, "GRU", x, linear_before_reset=1, initial=(1, "batch", 5))
    layer(model, "LSTM", x, peepholes=True, direction="bidirectional")
    layer(model, "LSTM", x, input_forget=1)
    layer(
        model,
        "LSTM",
        x,
        activations=["HardSigmoid", "Softsign", "ScaledTanh"],
        activation_alpha=[0.3, 1.5],
        activation_beta=[0.4, 0.5],
    )
    layer(model, "RNN", x, direction="bidirectional", activations=["Relu", "Softsign"])
    model.check(sizes=[{"time": 1, "batch": 1}, {"time": 9, "batch": 4}])


def test_batch_first():
    model = Model()
    for op in GATES:
        layer(model, op, model.input(2, 4, 3), layout=1)
    model.check(oracle=onnx_reference)

"""The sizes of dynamic dimensions: which to choose schedules for, and which may be 0."""

import json

import numpy as np
import pytest
from builder import Model
from harness import burnish, compiled, refusal


def product():
    m = Model()
    m.case("MatMul", m.input("batch", "past + 1", 8), m.uniform(8, 16))
    return m


def flops(*flags):
    result = burnish("inspect", product().save(), "--json", *flags)
    return sum(task["flops"] for task in json.loads(result.stdout)["tasks"])


@pytest.mark.parametrize(
    ("typical", "rows"),
    [("past + 1=5", 5), ("batch=3,past + 1=32,7", 96), (" past + 1 = 2, 4  batch=2", 8)],
)
def test_schedules_are_chosen_for_the_largest_sizes(typical, rows):
    assert flops("--typical", typical) == 2 * rows * 8 * 16


def test_other_sizes_still_run():
    sizes = [{"batch": 1, "past + 1": 1}, {"batch": 5, "past + 1": 40}]
    product().check("--typical", "batch=2 past + 1=32", sizes=sizes)
    assert (
        "batch=4, the largest" in burnish("inspect", "model.onnx", "--typical", "batch=2,4").stderr
    )


def test_a_guessed_batch_is_mentioned():
    command = ["compile", product().save(), "-o", "model.so"]
    assert "--typical batch=N" in burnish(*command).stderr
    assert "--typical" not in burnish(*command, "--typical", "batch=1").stderr


def test_a_name_that_is_not_dynamic_is_refused():
    assert "they have 'batch' and 'past + 1'" in refusal(product().save(), "--typical", "seq=4")
    assert "every size is fixed" in refusal("op:softmax,m=2,n=2", "--typical", "batch=4")


@pytest.mark.parametrize("text", ["seq", "=4", "seq=", "seq=0", "seq=x", "seq=4,x", "a=1 a=2"])
def test_malformed_sizes_are_wrong_usage(text):
    result = burnish("inspect", product().save(), "--typical", text, status=2)
    assert "batch=4 seq=32,128" in result.stderr


def test_only_what_is_just_concatenated_may_be_empty():
    m = Model()
    past, fresh = m.input("past", 3), m.input("seq", 3)
    m.case("Softmax", m.node("Concat", past, m.case("Relu", fresh), axis=0), axis=0)
    m.check(sizes=[{"past": 0, "seq": 2}, {"past": 3, "seq": 1}])
    np.savez("in.npz", **m.inputs(past=2, seq=0))
    assert "'seq' is 0" in burnish("run", compiled("model.onnx"), "-i", "in.npz", status=1).stderr

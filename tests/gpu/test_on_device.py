import json
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from gpu_models import attention, block, selection
from harness import assert_match, burnish, compiled, onnx_runtime, run, tuned
from networks import resnet18


def convolution():
    m = Model()
    m.case("Conv", m.input(1, 48, 13, 13), m.uniform(72, 48, 3, 3), pads=[1] * 4)
    return m


@pytest.mark.parametrize("make", [block, attention, selection, lambda: resnet18(224)])
def test_a_model_matches_onnx_runtime(make, target):
    make().check(*target)


def test_one_library_takes_any_length(target):
    attention("n").check(*target, sizes=[{"n": n} for n in (1, 75, 300)])


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_tensor_cores_are_exact_on_small_integers(precision, target):
    m = Model()
    whole = np.random.default_rng(0).integers(-8, 8, (1, 40, 23, 23)).astype(np.float32)
    weights = np.round(m.uniform(72, 40, 3, 3) * 8)
    m.case("Conv", m.given(whole), weights, pads=[1] * 4)
    library = compiled(m.save(), *target, "--precision", precision)
    assert np.array_equal(run(library, m.inputs())[0], onnx_runtime("model.onnx", m.inputs())[0])


# The tuner compares every candidate's outputs with those of the unscheduled kernel on the CPU.
@pytest.mark.parametrize(
    ("make", "precision", "families"),
    [
        (block, "fp32", {"contraction", "stencil", "reduction"}),
        (convolution, "fp32", {"contraction", "winograd"}),
        (convolution, "fp16", {"tensor-cores"}),
        (attention, "fp32", {"contraction", "attention", "rows"}),
        (convolution, "bf16", {"tensor-cores"}),
        (attention, "fp16", {"tensor-attention"}),
    ],
)
def test_random_schedules_all_work(make, precision, families, target):
    flags = "--precision", precision, "--tuner", "random", "--trials", 80
    burnish("tune", make().save(), *target, *flags, "-o", "log.json")
    records = [json.loads(line) for line in Path("log.json").read_text().splitlines()]
    records = [record for record in records if "schedule" in record]
    failures = [record["detail"] for record in records if "failure" in record]
    assert len(failures) <= 1 and all("spills" in detail for detail in failures)
    assert {f"gpu-{name}" for name in families} <= {
        record["schedule"]["family"] for record in records
    }


def test_a_tuned_network_matches_and_is_profiled(target):
    m = resnet18(64)
    library = tuned(m.save(), *target, trials=60)
    assert_match(run(library, m.inputs()), onnx_runtime("model.onnx", m.inputs()))
    steps = json.loads(burnish("run", library, "--profile", "--json").stdout)["profile"]
    assert all(step["median_ms"] > 0 for step in steps)

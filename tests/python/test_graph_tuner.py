"""The graph tuner through the real command, and that any choice of layouts gives right values."""

import json
import random
import shutil
from pathlib import Path

import pytest
from builder import Model
from harness import assert_match, burnish, onnx_runtime, run
from logs import (
    LOG,
    compile_with_log,
    crowned,
    library_with_log,
    lines,
    records,
    rewrite,
    trials,
    tune,
)

FLAGS = "--typical", "height=5", "--threads", 1


def branches():
    """Concats on and off a wide block, a residual, a depthwise layer and a ragged last vector."""
    m = Model()

    def conv(x, inputs, outputs, size=1, group=1):
        weights = m.uniform(outputs, inputs // group, size, size) / size / (inputs // group) ** 0.5
        return m.node("Conv", x, weights, pads=[size // 2] * 4, group=group)

    x = m.node("Relu", conv(m.input(2, 3, "height", 6), 3, 64))
    pooled = m.node("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4)
    x = m.node("Concat", conv(x, 64, 32, 3), conv(pooled, 64, 32), axis=1)
    x = m.node("Add", conv(conv(x, 64, 64, 3, group=64), 64, 64), x)
    for _ in range(3):  # One kernel, with three sets of weights.
        x = conv(x, 64, 64)
    for first in 8, 16:
        joined = m.node("Concat", conv(x, 64, first), conv(x, 64, 21), axis=1)
        m.output(conv(joined, first + 21, 5, 3))
    return m


@pytest.fixture(scope="module")
def tuned_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    model = branches().save(folder / "model.onnx")
    return folder, tune(model, *FLAGS, "--trials", 360, output=folder / LOG)


@pytest.fixture
def tasks(tuned_once):
    shutil.copytree(tuned_once[0], ".", dirs_exist_ok=True)
    return tuned_once[1]


def verdict():
    return [line for line in lines() if "model" in line][-1]


def test_its_choice_is_logged_and_not_made_again(tasks):
    assert sum(task["trials"] for task in tasks) == len(trials()) == 360
    assert not any(task["failed"] for task in tasks)
    assert max(len(line["times"]) for line in lines() if "heat" in line) > 9
    assert set(verdict()["proposals"]) == {"together", "each_alone"}
    before = LOG.read_text()
    tune("model.onnx", *FLAGS, "--trials", 360)
    assert LOG.read_text() == before
    branches().check("--tuning-records", LOG, "--require-records", *FLAGS, sizes=[{"height": 5}])


def crown(sites, reads):
    """Makes these the chosen layouts, with no records of their own."""
    kept = [record for record in records() if "base" not in record]
    rewrite([*kept, verdict() | {"layouts": f"{sites}/{reads}", "contender": ""}])


def test_any_layouts_match_onnx_runtime(tasks):
    m, chance = branches(), random.Random(0)
    sites, reads = verdict()["layouts"].split("/")
    libraries, kernels = set(), set()
    for attempt in range(12):
        # A site that cannot be wide would void the whole choice, so they take turns.
        stored = [chance.choice("nl") for _ in sites]
        stored[attempt % len(sites)] = "w"
        crown("".join(stored), "".join(chance.choice("nwl") for _ in reads))
        kernels.add(json.loads(compile_with_log("model.onnx", *FLAGS).stdout)["kernels"])
        libraries.add(Path("m.so").read_bytes())
        for height in 1, 7:
            inputs = m.inputs(height=height)
            assert_match(run("m.so", inputs), onnx_runtime("model.onnx", inputs))
    assert len(libraries) >= 8
    assert len(kernels) > 1  # Some had conversions.


def test_a_pruned_log_compiles_to_the_same_library(tasks):
    def library(log):
        return library_with_log("model.onnx", *FLAGS, log=log)

    found = library(LOG)
    burnish("records", "best", LOG, "-o", "best.json")
    assert len(lines("best.json")) < len(lines()) / 5
    assert library("best.json") == found

    sites, reads = verdict()["layouts"].split("/")
    crown("l" * len(sites), "w" * len(reads))
    burnish("records", "best", LOG, "-o", "best.json")
    assert library("best.json") == library(LOG) != found


def test_a_model_that_lost_its_race_is_compiled_untuned(tasks):
    burnish("compile", "model.onnx", *FLAGS, "-o", "untuned.so")
    untuned = Path("untuned.so").read_bytes()
    # Tuning need not have gained anything, so give it something to race.
    chosen = next(r for r in records() if not r.get("default") and "base" not in r)
    rewrite([crowned(chosen)])
    tune("model.onnx", *FLAGS, "--trials", 1)
    last = verdict()
    rewrite([*records(), last | {"default": True}])
    assert "default schedules" in compile_with_log("model.onnx", *FLAGS).stderr
    assert Path("m.so").read_bytes() == untuned
    # The verdict was on other schedules than these.
    rewrite([*records(), last | {"default": True, "contender": "other"}])
    assert library_with_log("model.onnx", *FLAGS) != untuned

"""`burnish tune`, and what `compile` makes of its log."""

import json
import platform
import re
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from harness import TARGETS, assert_match, burnish, onnx_runtime, run, shared
from logs import (
    CONV,
    LOG,
    compile_with_log,
    crowned,
    library_with_log,
    main_task,
    records,
    rewrite,
    trials,
    tune,
)


def network(seed=0, prefix="", height=12):
    """Its two middle convolutions are alike."""
    m = Model()
    m.random = np.random.default_rng(seed)
    x = m.input(1, 3, height, 12)
    for channels in 3, 24, 24, 24:
        weights = m.uniform(24, channels, 3, 3) / 8
        x = m.node("Relu", m.node("Conv", x, weights, m.uniform(24), pads=[1, 1, 1, 1]))
    m.case("Conv", x, m.uniform(5, 24, 1, 1))
    for item in *m.graph.node, *m.graph.initializer, *m.graph.input, *m.graph.output:
        item.name = prefix + item.name
    for node in m.graph.node:
        node.input[:] = [prefix + name for name in node.input]
        node.output[:] = [prefix + name for name in node.output]
    return m


@pytest.mark.parametrize("target", TARGETS)
def test_a_tuned_network_matches_onnx_runtime(target):
    m = network()
    tasks = tune(m.save(), "--trials", 40, "--target", target)
    assert sum(task["trials"] for task in tasks) == len(trials()) == 40
    assert [record for record in records() if "failure" in record] == []
    assert all(task["best_gflops"] > 0 for task in tasks)
    verdicts = [record for record in records() if record.get("verdict")]
    assert len({record["key"] for record in verdicts}) == len(tasks)

    result = compile_with_log("model.onnx", "--require-records")
    assert "adopting the records' target" in result.stderr
    summary = json.loads(result.stdout)
    assert summary["target"] == verdicts[0]["target"]
    assert summary["recorded_kernels"] == summary["tunable_kernels"] > len(tasks)
    assert_match(run("m.so", m.inputs()), onnx_runtime("model.onnx", m.inputs()))


def test_records_outlive_weights_and_names():
    tune(network().save(), "--trials", 12)
    compile_with_log(network(seed=1, prefix="v2/").save("retrained.onnx"), "--require-records")
    refusal = compile_with_log(
        network(height=13).save("taller.onnx"), "--require-records", status=1
    )
    assert "--require-records" in refusal.stderr


def test_a_dynamic_model_is_tuned_at_its_typical_size():
    m = network(height="height")
    assert not any(task["failed"] for task in tune(m.save(), "--trials", 20))
    m.check("--tuning-records", LOG, "--require-records", sizes=[{"height": 1}, {"height": 19}])


def test_gemm_without_bias_is_tuned_and_its_record_used():
    case = shared("cases/gemm_without_bias_tanh")
    assert not any(task["failed"] for task in tune(case / "model.onnx", "--trials", 8))
    summary = json.loads(compile_with_log(case / "model.onnx", "--require-records").stdout)
    assert summary["recorded_kernels"] >= 1
    expected = list(np.load(case / "expected.npz").values())
    assert_match(run("m.so", np.load(case / "inputs.npz")), expected)


def test_nans_from_random_inputs_fail_no_trial():
    m = Model()
    m.case("Sqrt", m.node("MatMul", m.input(20, 33), m.uniform(33, 40)))
    tasks = tune(m.save(), "--trials", 6)
    assert [(task["trials"], task["failed"]) for task in tasks] == [(6, 0)]


def test_only_a_verdict_displaces_the_default():
    tune(CONV, "--trials", 3, "--tuner", "gridsearch", "--tasks", main_task())
    default, _, third = [record for record in records() if not record.get("verdict")]
    burnish("compile", CONV, "-o", "untuned.so")
    untuned = Path("untuned.so").read_bytes()

    rewrite([default, third | {"ms": 1e-9}])
    assert library_with_log(CONV) == untuned
    rewrite([crowned(third), default])
    assert library_with_log(CONV) != untuned
    assert_match(*(run(library, {}, "--fill-mode", "ones") for library in ("m.so", "untuned.so")))

    for change in {"version": 0}, {"knobs": {"bogus": 3}}, {"family": "\x1b[31m"}:
        rewrite([default, crowned(third) | {"schedule": third["schedule"] | change}])
        notices = compile_with_log(CONV).stderr
        assert "not applying 1 record" in notices
        assert "\x1b" not in notices
        assert Path("m.so").read_bytes() == untuned


def test_earlier_records_seed_the_search_even_from_other_hardware():
    flags = "--tasks", main_task(), "--tuner", "gridsearch"
    tune(CONV, *flags, "--trials", 6, output="earlier.json")
    last = [record for record in records("earlier.json") if not record.get("verdict")][-1]
    rewrite([crowned(last) | {"key": "other", "hardware": "other"}], "earlier.json")
    tune(CONV, *flags, "--trials", 2, "--tuning-records", "earlier.json")
    assert records()[0]["default"]
    assert records()[1]["schedule"] == last["schedule"]


def test_a_shape_with_no_record_borrows_from_its_neighbour():
    def schedule_of(model):
        summary = json.loads(compile_with_log(model).stdout)
        steps = json.loads(burnish("inspect", "m.so", "--json").stdout)["steps"]
        [schedule] = [step["schedule"] for step in steps if "conv" in step["kernel"]]
        return schedule.split()[0], summary["recorded_kernels"], summary["borrowing_kernels"]

    tune(CONV, "--trials", 40, "--tasks", main_task(), "--tuner=random")
    default = records()[0]["schedule"]["family"]
    other = next(record for record in records() if record["schedule"]["family"] != default)
    rewrite([crowned(other, gain=2)])
    near = CONV.replace("size=14", "size=16")
    assert schedule_of(near) == (other["schedule"]["family"], 0, 1)
    assert_match(*(run(model, {}, "--fill-mode", "ones") for model in ("m.so", near)))
    assert "--require-records" in compile_with_log(near, "--require-records", status=1).stderr
    assert schedule_of(CONV.replace("size=14", "size=112"))[1:] == (0, 0)

    tune(near, "--trials", 1, output="near.json")
    rewrite([*records(), records("near.json")[0] | {"failure": "wrong_values"}])
    assert schedule_of(near)[1:] == (0, 0)
    assert "the results may be wrong" in compile_with_log(near).stderr
    assert "the results may be wrong" not in compile_with_log(CONV).stderr


@pytest.mark.parametrize("tuner", ["xgb", "xgb_rank_itervar", "ga", "random", "gridsearch"])
def test_every_tuner_learns_or_ignores_an_earlier_log_of_another_shape(tuner):
    tune(CONV.replace("size=14", "size=10"), "--trials", 8, output="earlier.json")
    [task] = tune(CONV, "--tuner", tuner, "--trials", 24, "--tuning-records", "earlier.json")
    assert (task["trials"], task["failed"]) == (len(set(trials())), 0) == (24, 0)


def test_the_random_tuner_follows_its_seed():
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        tune(
            CONV,
            "--tuner=random",
            "--seed",
            seed,
            "--trials=4",
            "--tasks",
            main_task(),
            output=name,
        )
    assert trials("a") == trials("b") != trials("c")


def test_tasks_can_be_chosen():
    model = network().save()
    listed = json.loads(burnish("tune", model, "--tasks", "list", "--json").stdout)["tasks"]
    chosen = tune(model, "--tasks", "2,0-0", "--trials", 2)
    assert [task["name"] for task in chosen] == [listed[0]["name"], listed[2]["name"]]
    for selection in "99", "2-1", "-1", "x", ",":
        assert (
            "--tasks" in burnish("tune", model, "-o", "x", f"--tasks={selection}", status=1).stderr
        )
    assert not Path("x").exists()


def test_progress_has_a_line_for_each_task_and_says_why_one_has_no_result():
    result = burnish("tune", network().save(), "-o", LOG, "--tasks", "0-2", "--trials", 2)
    lines = [line for line in result.stderr.splitlines() if line.startswith("[Task")][-3:]
    done = (
        r"\[Task  \d/ 3\]  Current/Best: [ \d]{4}\.\d/[ \d]{4}\.\d GFLOPS \| Progress: \(1/1\) \| "
    )
    assert sum(bool(re.fullmatch(done + r"\d+\.\d s", line)) for line in lines) == 2
    assert sum("No valid result: the budget left no room for it" in line for line in lines) == 1
    assert "2 trials of 3 tasks; failures: none" in result.stdout


def test_early_stopping_and_a_time_budget_end_a_search():
    flags = "--trials", 10**9, "--tasks", main_task()
    tune(CONV, *flags, "--early-stopping", 3)
    winner = [record for record in records() if record.get("verdict")][-1]
    assert trials().index((winner["key"], json.dumps(winner["schedule"]))) + 3 < len(trials())
    assert len(trials()) < 100
    # One sample would outlast the harness's timeout.
    [task] = tune(CONV, *flags, "--time-budget", 2, "--min-repeat-ms", 10**7, output="timed")
    assert (task["trials"], task["best_gflops"]) == (0, None)


def test_records_for_other_hardware_are_reported_and_not_applied():
    tune(CONV, "--trials", 2, "--threads", 1)
    result = compile_with_log(CONV, "--target", "llvm", "--threads", 7)
    assert "for another target" in result.stderr
    assert json.loads(result.stdout)["recorded_kernels"] == 0


def test_a_target_that_cannot_run_here_is_refused_before_any_trial():
    other = "aarch64" if platform.machine() == "x86_64" else "x86_64"
    result = burnish(
        "tune", CONV, "-o", LOG, "--target", f"llvm -mtriple={other}-linux-gnu", status=1
    )
    assert "cannot run it" in result.stderr
    assert not LOG.exists()


def test_files_that_are_not_ours_are_left_alone():
    model = Path(network().save("misnamed.so"))
    before = model.read_bytes()
    assert "not in the format" in burnish("tune", model, "-o", model, status=1).stderr
    assert "would replace" in burnish("compile", model, "-o", model, status=1).stderr
    assert model.read_bytes() == before
    rewrite([{"input": ["llvm", "conv2d_NCHWc.x86", [], {}], "version": 0.2}])
    assert "TVM" in burnish("tune", model, "-o", LOG, status=1).stderr
    assert "TVM" in compile_with_log(model, status=1).stderr


@pytest.mark.parametrize("name", ["", "2x", "a-b", "é", "burnish"])
def test_a_module_name_must_suit_c(name):
    result = burnish("compile", CONV, "-o", "m.so", "--module-name", name, status=1)
    assert "--module-name" in result.stderr

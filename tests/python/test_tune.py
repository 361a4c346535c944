"""`burnish tune`, and what `compile` makes of its log."""

import json
import os
import platform
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from harness import BURNISH, TARGETS, assert_match, burnish, onnx_runtime, run, shared

CONV = "op:conv2d,size=14,in=32,out=48,kernel=3,stride=1"
LOG = Path("records.json")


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


def tune(model, *flags, output=LOG):
    return json.loads(burnish("tune", model, "-o", output, "--json", *flags).stdout)["tasks"]


def compile_with_log(model, *flags, status=0):
    return burnish(
        "compile", model, "-o", "m.so", "--tuning-records", LOG, "--json", *flags, status=status
    )


def records(path=LOG):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def rewrite(new_records, path=LOG):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in new_records))


def trials(path=LOG):
    return [
        (record["key"], json.dumps(record["schedule"]))
        for record in records(path)
        if not record.get("verdict")
    ]


def library_with_log(model):
    compile_with_log(model)
    return Path("m.so").read_bytes()


def crowned(record):
    return record | {"verdict": True, "round": 1000, "default_ms": record["ms"]}


@pytest.mark.parametrize("target", TARGETS)
def test_a_tuned_network_matches_onnx_runtime(target):
    m = network()
    tasks = tune(m.save(), "--trials", 40, "--target", target)
    assert sum(task["trials"] for task in tasks) == len(trials()) == 40
    assert [record for record in records() if "failure" in record] == []
    assert all(task["best_gflops"] > 0 for task in tasks)
    verdicts = [record for record in records() if record.get("verdict")]
    assert len({record["key"] for record in verdicts}) == len(tasks)
    assert all(record["ms"] <= record["default_ms"] for record in verdicts)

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


def main_task():
    """The number of CONV's convolution, which may have layout changes around it."""
    tasks = json.loads(burnish("tune", CONV, "--tasks", "list", "--json").stdout)["tasks"]
    return next(i for i, task in enumerate(tasks) if "conv" in task["name"])


def test_resuming_repeats_no_trial():
    tune(CONV, "--trials", 5)
    first = LOG.read_text()
    tune(CONV, "--trials", 5)
    assert LOG.read_text() == first
    LOG.write_text(first + first[:50])
    assert "cut short" in burnish("tune", CONV, "-o", LOG, "--trials", 12).stderr
    LOG.write_text(LOG.read_text().replace(first[:50] + "\n", ""))
    assert LOG.read_text().startswith(first)
    assert len(trials()) == len(set(trials())) == 12


def test_earlier_records_seed_the_search_even_from_other_hardware():
    flags = "--tasks", main_task(), "--tuner", "gridsearch"
    tune(CONV, *flags, "--trials", 6, output="earlier.json")
    last = [record for record in records("earlier.json") if not record.get("verdict")][-1]
    rewrite([crowned(last) | {"key": "other", "hardware": "other"}], "earlier.json")
    tune(CONV, *flags, "--trials", 2, "--tuning-records", "earlier.json")
    assert records()[0]["default"]
    assert records()[1]["schedule"] == last["schedule"]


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


@contextmanager
def tuning_under_way():
    """A long run that has logged three trials. Its standard error is its worker's too."""
    command = [BURNISH, "tune", CONV, "-o", LOG, "--trials", "1000", "--min-repeat-ms", "20"]
    environment = os.environ | {"TMPDIR": os.getcwd()}
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as tuner:
        try:
            while not LOG.exists() or LOG.read_text().count("\n") < 3:
                assert tuner.poll() is None
                time.sleep(0.01)
            yield tuner
        finally:
            tuner.kill()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_loses_no_trial_and_leaves_no_worker(stop):
    with tuning_under_way() as tuner:
        tuner.send_signal(stop)
        tuner.communicate(timeout=60)  # The pipe closes only when the worker has gone too.
    before = trials()
    assert len(before) >= 2
    tune(CONV, "--trials", len(before) + 2)
    assert trials()[: len(before)] == before
    assert len(set(trials())) == len(trials()) == len(before) + 2


@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc")
def test_tuning_opens_no_socket():
    with tuning_under_way() as tuner:
        tuner.send_signal(signal.SIGSTOP)
        os.waitpid(tuner.pid, os.WUNTRACED)
        files = [os.readlink(link) for link in Path(f"/proc/{tuner.pid}/fd").iterdir()]
        inherited = [os.readlink(f"/proc/{tuner.pid}/fd/{number}") for number in range(3)]
    own = [file for file in files if file not in inherited]
    assert any(file.startswith("pipe:") for file in own)
    assert not any(file.startswith("socket:") for file in own)

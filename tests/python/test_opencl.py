"""GPU targets through the real command, on the first OpenCL device. Usually that is PoCL's CPU."""

import ctypes.util
import json
import os
import shutil
import subprocess
from pathlib import Path

import logs
import numpy as np
import pytest
from builder import Model
from gpu_models import attention, block, selection
from harness import ROOT, assert_match, burnish, compiled, dumped, onnx_runtime, refusal, run, tuned

OPENCL = "--target", "opencl"
MATMUL = "op:matmul,m=16,n=16,k=32"


def trials(log="log.json"):
    lines = map(json.loads, Path(log).read_text().splitlines())
    return [line for line in lines if "schedule" in line and not line.get("verdict")]


def test_a_package_runs_and_is_profiled():
    m = block()
    package = compiled(m.save(), *OPENCL, output="model.tar")
    assert_match(run(package, m.inputs(), "--device", "cl"), onnx_runtime("model.onnx", m.inputs()))
    steps = json.loads(burnish("run", package, "--profile", "--json").stdout)["profile"]
    assert all(step["schedule"].startswith("gpu-") and step["median_ms"] > 0 for step in steps)
    assert "compiled for opencl" in burnish("run", package, "--device", "cpu", status=1).stderr
    assert "no opencl device 99" in burnish("run", package, "--device-id", 99, status=1).stderr


def test_one_library_takes_any_length():
    attention("n").check(*OPENCL, sizes=[{"n": 1}, {"n": 75}])


def test_only_some_threads_may_copy_in_a_loop_of_any_length():
    m = Model()
    keys = m.node("Transpose", m.input("k", 16))
    scores = m.node("MatMul", m.input("q", 16), keys)
    m.case("MatMul", m.node("Softmax", scores), m.input("k", 16))
    flags = "--target", "opencl -emulate=sm_80", "--typical", "q=256 k=256"
    m.check(*flags, sizes=[{"q": 70, "k": 128}])


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_attention_in_halves_is_one_kernel_on_tensor_cores(precision):
    """The operands are eighths, which both kinds of half hold exactly."""
    m = Model()
    q, k, v = (m.given(np.round(m.uniform(2, 40, 24) * 8) / 8) for _ in range(3))
    scores = m.node("MatMul", q, m.node("Transpose", k, perm=[0, 2, 1]))
    m.case("MatMul", m.node("Softmax", scores), v)
    flags = "--target", "opencl -emulate=sm_80", "--precision", precision
    logs.tune(m.save(), *flags, "--trials", 1)
    [default] = [x for x in logs.records() if "attention" in x["schedule"]["family"]][:1]
    knobs = {"queries": 32, "keys": 32, "thread_rows": 2, "sharers": 8}
    logs.impose(default, "gpu-tensor-attention", knobs)
    library = compiled("model.onnx", *flags, "--tuning-records", logs.LOG)
    assert burnish("inspect", library).stdout.count("gpu-tensor-attention") == 1
    assert_match(run(library, m.inputs()), onnx_runtime("model.onnx", m.inputs()))


def test_a_models_own_integers_keep_64_bits():
    m = Model()
    x = m.input("n")
    steps = m.node("Mul", m.node("Range", 0, m.node("Squeeze", m.node("Shape", x)), 1), 1_000_000)
    m.case("Where", m.node("Less", steps, 1_000_000_000), x, 7.0)
    m.case("Gather", m.uniform(7), m.node("Mod", steps, 7))
    m.check(*OPENCL, sizes=[{"n": 5000}])


def test_a_slice_may_end_anywhere_at_run_time():
    m = Model()
    for start, end, step in (1, 2**63 - 1, 2), (2**40, -(2**63), -3), (2, 2**32 + 1, 1):
        starts, ends, axes, steps = (m.given(np.int64([x])) for x in (start, end, 1, step))
        m.case("Slice", m.input(3, 10), starts, ends, axes, steps)
    m.check(*OPENCL)


def test_a_run_beyond_32_bit_indices_is_refused():
    m = Model()
    m.case("Less", m.input("n", 1), m.input(1, "n"))
    np.savez("in.npz", **m.inputs(n=2**15))
    error = burnish("run", m.save(), *OPENCL, "--inputs", "in.npz", status=1).stderr
    assert "32-bit" in error and "--typical" in error


def test_threads_may_have_unequal_numbers_of_copies_under_way():
    """Each thread copies two pieces of the rows, and only half of them one of the columns."""
    m = Model()
    m.case("MatMul", m.input(196, 144), m.uniform(144, 32))
    target = "--target", "opencl -emulate=sm_80"
    logs.tune(m.save(), *target, "--trials", 1)
    [default] = [record for record in logs.records() if record.get("default")][:1]
    knobs = {"rows": 128, "columns": 32, "depth": 8, "stages": 4, "split": 1}
    knobs |= {"thread_rows": 8, "thread_columns": 4}
    logs.impose(default, "gpu-contraction", knobs)
    library = compiled("model.onnx", "--tuning-records", logs.LOG)
    assert "depth=8 rows=128 split=1 stages=4" in burnish("inspect", library).stdout
    assert_match(run(library, m.inputs()), onnx_runtime("model.onnx", m.inputs()))


def test_what_has_no_schedule_runs_on_the_host_with_a_notice():
    m = selection()
    result = burnish("compile", m.save(), *OPENCL, "-o", "model.so")
    assert "on the host" in result.stderr and "'n1'" in result.stderr
    assert_match(run("model.so", m.inputs()), onnx_runtime("model.onnx", m.inputs()))


def test_a_device_without_doubles_leaves_them_to_the_host():
    m = Model()
    m.case("Cast", m.node("Sqrt", m.input(5, 7, low=0, dtype=np.float64)), to=1)
    target = "--target", "opencl -float64=0"
    assert "on the host" in burnish("compile", m.save(), *target, "-o", "model.so").stderr
    m.check(*target)


def test_a_header_offers_only_the_way_through_the_runtime():
    compiled(MATMUL, *OPENCL, "--dump-code", "source", "--header", "model.h")
    assert "model_module" in Path("model.h").read_text()
    assert "model_run" not in Path("model.h").read_text()
    assert "__kernel" in dumped("kernels.cl")


def test_tuning_resumes_and_compile_adopts_its_target():
    m = Model()
    m.case("MatMul", m.input(24, 40), m.uniform(40, 20))
    assert_match(
        run(tuned(m.save(), *OPENCL, trials=2), m.inputs()), onnx_runtime("model.onnx", m.inputs())
    )
    burnish("tune", "model.onnx", *OPENCL, "--trials", 3, "-o", "records.json")
    assert len(trials("records.json")) == 3
    flags = "--tuning-records", "records.json", "--require-records", "--json"
    summary = burnish("compile", "model.onnx", "-o", "model.so", *flags).stdout
    assert json.loads(summary)["target"].startswith("opencl -model=")


def test_a_pool_tunes_and_runs_on_its_gpu(pool):
    pool.server()
    summary = burnish(
        "tune", MATMUL, *OPENCL, "--trials", 2, "-o", "log.json", "--json", *pool.remote()
    )
    assert [(task["trials"], task["failed"]) for task in json.loads(summary.stdout)["tasks"]] == [
        (2, 0)
    ]
    assert_match(run(MATMUL, {}, *OPENCL, *pool.remote()), run(MATMUL, {}))
    [server] = pool.query()["servers"]
    assert "opencl" in [gpu["api"] for gpu in server["machine"]["gpus"]]
    flags = "--target", "cuda -arch=sm_121", "-o", "other.json", *pool.remote()
    assert "cuda device" in burnish("tune", MATMUL, *flags, status=1).stderr


@pytest.mark.parametrize(("mishap", "cause"), [("fault", "crash"), ("hang", "timeout")])
def test_a_mishap_costs_one_trial(mishap, cause, monkeypatch):
    path = subprocess.check_output(
        ["gcc", "-print-file-name=" + ctypes.util.find_library("OpenCL")], text=True
    )
    shutil.copy(path.strip(), "libreal.so")
    subprocess.run(["patchelf", "--set-soname", "libreal.so", "libreal.so"], check=True)
    source = ROOT / "tests/programs/opencl_mishap.c"
    flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", "./libreal.so", "-o", "libOpenCL.so.1"]
    subprocess.run(["gcc", source, *flags], check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd(), prepend=":")
    monkeypatch.setenv("MISHAP", mishap)
    burnish(
        "tune",
        MATMUL,
        *OPENCL,
        "--trials",
        3,
        "--tuner",
        "gridsearch",
        "--timeout",
        5,
        "-o",
        "log.json",
    )
    assert sorted(trial.get("failure", "") for trial in trials()) == ["", "", cause]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("cuda -arch=sm_35", "sm_61"),
        ("cuda -arch=hopper", "-arch=sm_90"),
        ("cuda -mcpu=sm_80", "'-arch'"),
        ("cuda -arch=sm_80 -libs=cudnn", "leave -libs out"),
        ("cuda -arch=sm_75 -max_shared_memory_per_block=999999", "65536"),
        ("opencl -mtriple=thumbv7em-none-eabihf", "operating system"),
        ("vulkan", "'opencl'"),
        ("nvptx", "'cuda'"),
    ],
)
def test_a_bad_target_is_refused(target, words):
    assert words in refusal(MATMUL, "--target", target)

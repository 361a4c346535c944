"""CUDA without a GPU: our kernels under NVRTC and ptxas, and our calls to a stand-in driver."""

import ctypes
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from cuda_toolkit import sample_kernels, toolkit
from gpu_models import attention, block
from harness import BURNISH, ROOT, burnish, compiled, dumped, refusal

H100 = "--target", "cuda -arch=sm_90"
MATMUL = "op:matmul,m=32,n=48,k=64"


def has(library):
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


def gxx(*words):
    include = ["-I", ROOT / "src", "-I", ROOT / "include", "-isystem", toolkit("include")]
    subprocess.run(["g++", "-std=c++20", *include, *words], check=True)


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    library = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    source = ROOT / "tests/programs/cuda_stand_in.cpp"
    gxx("-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", source, "-o", library)
    return library


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    return compiled(MATMUL, *H100, output=tmp_path_factory.mktemp("product") / "model.so")


@pytest.fixture
def driver(stand_in, monkeypatch, tmp_path):
    """Gives the calls so far, as (process, function, size)."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(stand_in.parent), prepend=":")
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "calls"))
    return lambda: [tuple(line.split()) for line in Path("calls").read_text().splitlines()]


def count(calls):
    return Counter(function.removesuffix("_v2") for _, function, _ in calls)


@pytest.mark.parametrize(("arch", "precision"), [("sm_80", "fp16"), ("sm_90", "fp32")])
def test_sampled_kernels_are_within_the_limits(arch, precision):
    kernels = sample_kernels(block().save(), arch, precision, 6)
    kernels += sample_kernels(attention().save(), arch, precision, 3)
    assert sum(not kernel.is_default for kernel in kernels) == 9
    assert [kernel.faults for kernel in kernels if kernel.faults] == []


@pytest.mark.parametrize(("precision", "types"), [("fp16", "f16.f16"), ("bf16", "bf16.bf16")])
def test_halves_go_to_tensor_cores(precision, types):
    flags = "--precision", precision, "--dump-code", "asm,source"
    compiled("op:conv2d,size=28,in=64,out=64,kernel=3,stride=1", *H100, *flags)
    for instruction in f"m16n8k16.row.col.f32.{types}.f32", "ldmatrix.sync", "cp.async.cg":
        assert instruction in dumped(".s")
    assert "__global__" in dumped("kernels.cu")


def test_every_form_of_product_reaches_tensor_cores():
    def families(m, *flags):
        steps = burnish("inspect", compiled(m.save(), *H100, *flags)).stdout
        return [name for name in re.findall(r"gpu-([\w-]+)", steps) if name != "elementwise"]

    m = Model()
    m.case("MatMul", m.uniform(256, 256), m.node("Exp", m.input(256, 256)))
    m.case("MatMul", m.node("Exp", m.input(512, 256)), m.input(256, 256))
    assert families(m, "--precision", "fp16") == ["tensor-cores"] * 2

    m = Model()
    m.case("MatMul", m.input(256, 256, dtype=np.float16), np.float16(m.uniform(256, 256)))
    assert families(m) == ["tensor-cores"]

    for given in Model.input, Model.uniform:
        m = Model()
        scores = m.node("MatMul", m.input(8, 512, 64), given(m, 8, 64, 80))
        m.case("MatMul", m.node("Softmax", scores), given(m, 8, 80, 64))
        assert families(m, "--precision", "fp16") == ["tensor-attention"]


def test_nvrtc_is_found_through_cuda_home_alone(monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(toolkit("")))
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    loader = next(Path("/usr/lib").glob("*-linux-gnu/ld-linux-*.so.*"))
    subprocess.run([loader, "--inhibit-cache", BURNISH, "compile", MATMUL, *H100], check=True)


def test_names_from_the_model_stay_out_of_the_source():
    m = Model()
    m.case("Relu", m.input("n*/ asm(", 4))
    m.graph.node[0].name = '"); evil('
    compiled(m.save(), *H100, "--dump-code", "source")
    assert "evil" not in dumped(".cu") and "n*/" not in dumped(".cu")


@pytest.mark.skipif(has("libnvrtc.so.12"), reason="this machine has NVRTC 12")
def test_an_old_gpu_needs_an_old_compiler():
    assert "NVRTC 12" in refusal(MATMUL, "--target", "cuda -arch=sm_61")


@pytest.mark.skipif(has("libcuda.so.1"), reason="this machine has a driver")
def test_a_missing_driver_is_named(product):
    assert "-arch=sm_90" in refusal(MATMUL, "--target", "cuda")
    for words in ("run", product), ("tune", MATMUL, *H100, "-o", "log.json"):
        assert "no NVIDIA driver" in burnish(*words, status=1).stderr
    assert not Path("log.json").exists()


def test_the_limits_are_asked_of_the_gpu(driver):
    summary = burnish("compile", MATMUL, "--target", "cuda", "-o", "model.so", "--json").stdout
    assert "-arch=sm_90" in summary and "-multiprocessors=114" in summary
    assert "Stand-in" in burnish("doctor").stdout


def test_a_run_is_one_graph_launch_and_weights_go_up_once(driver):
    library = compiled(block().save(), *H100)
    weights = json.loads(burnish("inspect", library, "--json").stdout)["weights_bytes"]
    Path("calls").unlink()
    burnish("run", library, "--print-time", "--repeat", 3)
    calls, runs = count(driver()), 5  # The first, the warm-up, and the three.
    assert calls["cuGraphLaunch"] == calls["cuMemcpyDtoHAsync"] == runs
    assert (calls["cuGraphInstantiateWithFlags"], calls["cuLaunchKernel"]) == (1, 0)
    assert calls["cuMemcpyHtoDAsync"] == runs + 1
    assert sum(call[1:] == ("cuMemcpyHtoDAsync_v2", str(weights)) for call in driver()) == 1
    for made, undone in ("MemAlloc", "MemFree"), ("ModuleLoadData", "ModuleUnload"):
        assert calls["cu" + made] == calls["cu" + undone] > 0


def test_a_profile_reads_the_gpus_clock(driver, product):
    [step] = json.loads(burnish("run", product, "--profile", "--json").stdout)["profile"]
    assert step["median_ms"] == 0.0625


def test_a_newer_gpu_gets_ptx_and_an_older_one_a_message(driver, product, monkeypatch):
    monkeypatch.setenv("STAND_IN_ARCH", "120")
    burnish("run", product)
    assert [size for _, name, size in driver() if name == "cuModuleLoadData"] == ["0", "1"]
    monkeypatch.setenv("STAND_IN_ARCH", "75")
    assert "this GPU's -arch" in burnish("run", product, status=1).stderr


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("cuInit 100", "finds no GPU"),
        ("cuInit 34", "stub"),
        ("cuInit 803", "nvidia-smi"),
        ("cuDevicePrimaryCtxRetain 2", "GPU's memory"),
        ("cuStreamCreate 999", "make a stream"),
        ("cuModuleLoadData 222", "upgrade the driver"),
        ("cuModuleGetFunction 500", "find a kernel"),
        ("cuMemAlloc_v2 2", "GPU's memory"),
        ("cuMemcpyHtoDAsync_v2 1", "copy to the GPU"),
        ("cuGraphAddKernelNode 1", "add to a graph"),
        ("cuGraphInstantiateWithFlags 2", "prepare a graph"),
        ("cuGraphLaunch 701", "launch a graph"),
        ("cuMemcpyDtoHAsync_v2 700", "copy from the GPU"),
        ("cuStreamSynchronize 719", "a kernel failed"),
    ],
)
def test_the_drivers_errors_are_explained(driver, product, monkeypatch, fault, words):
    monkeypatch.setenv("STAND_IN_FAULT", fault)
    message = burnish("run", product, "-o", "out.npz", status=1).stderr
    assert words in message and "a bug in Burnish" not in message
    assert not Path("out.npz").exists()


def test_each_fault_gets_a_new_worker(driver, monkeypatch):
    monkeypatch.setenv("STAND_IN_FAULT", "cuGraphLaunch 700")
    words = "tune", MATMUL, "--target", "cuda", "--trials", 2, "-o", "log.json"
    result = subprocess.run([BURNISH, *map(str, words)], capture_output=True, text=True)
    assert "every trial failed (crash" in result.stdout + result.stderr
    assert len({process for process, name, _ in driver() if name == "cuGraphLaunch"}) == 2


def test_tensors_pass_on_the_gpu(driver, stand_in, product):
    libraries = BURNISH.parents[1] / "lib"
    source = ROOT / "tests/programs/cuda_tensors.cpp"
    gxx(source, stand_in, "-L", libraries, "-lburnish", f"-Wl,-rpath,{libraries}", "-o", "program")
    subprocess.run(["./program", product], check=True)
    calls = count(driver())
    assert calls["cuMemcpyDtoDAsync"] == 2 * calls["cuGraphLaunch"] == 6
    assert (calls["cuMemcpyHtoDAsync"], calls["cuMemcpyDtoHAsync"]) == (1, 0)  # The weights.

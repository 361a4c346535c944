"""Code for Windows, ARM and macOS: under Wine and qemu, and through LLVM's object tools."""

import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import saboteur
from builder import Model
from harness import assert_match, burnish, compiled, dumped, normal, onnx_runtime, shared
from logs import records, tune
from machines import (
    AARCH64,
    ARMV7,
    OTHERS,
    PROGRAMS,
    STRICT,
    WINDOWS,
    faulty_dll,
    feed,
    read_outputs,
    run_there,
    tool,
)
from networks import resnet18, small_network
from random_graphs import RandomGraph, model_of

on_each_machine = pytest.mark.parametrize("machine", OTHERS, ids=str)


def compile_for(machine, model, *flags):
    return compiled(model, *machine.target, "--threads", 2, *flags, output="model" + machine.suffix)


def check_from_c(machine, model, all_inputs):
    library = compile_for(machine, model)
    program = machine.build_with_runtime(PROGRAMS / "loaded.c")
    for inputs in all_inputs:
        assert_match(feed([*program, library, "3"], inputs), onnx_runtime(model, inputs))


@on_each_machine
def test_a_prelu_face_detector(machine):
    pictures = [{"input_1": normal(1, 37, 50, 3)}, {"input_1": normal(3, 12, 12, 3)}]
    check_from_c(machine, shared("models/onnx/mtcnn_pnet.onnx"), pictures)


@on_each_machine
def test_resnet18(machine):
    m = resnet18(224 if machine is WINDOWS else 48)  # qemu's floats are in software.
    check_from_c(machine, m.save(), [m.feeds])


@on_each_machine
def test_a_package_with_branches_and_a_state(machine):
    model = shared("models/onnx/silero_vad.onnx")
    inputs = {"input": normal(2, 576) / 4, "state": normal(2, 2, 128), "sr": np.array(16000)}
    package = compiled(model, *machine.target, output="é 模型.tar")
    assert_match(run_there(machine, package, inputs), onnx_runtime(model, inputs))


@on_each_machine
def test_a_model_with_no_weights(machine):
    m = Model()
    m.case("Tanh", m.input(3, 5))
    actual = run_there(machine, compile_for(machine, m.save()), m.feeds)
    assert_match(actual, onnx_runtime("model.onnx", m.feeds))


@on_each_machine
def test_arithmetic_that_would_call_a_library(machine):
    """ARMv7 has no instruction for most of these."""
    m = Model()
    x = m.given(np.concatenate([m.uniform(29, low=-9, high=9), np.float32([0.5, -1.5, 2.5, 3e9])]))
    for op in "Round", "Floor", "Ceil", "Sin", "Tanh", "Erf", "Sigmoid", "Reciprocal":
        m.case(op, x)
    m.case("Sqrt", m.node("Abs", x))
    m.case("Mod", m.input(33, low=-50, high=50), m.input(33, low=1, high=7), fmod=1)
    for dtype in np.int8, np.int32, np.int64, np.uint32, np.uint64:
        limits = np.iinfo(dtype)
        a = m.given(m.random.integers(limits.min, limits.max, 33, dtype))
        b = m.given((m.random.integers(1, limits.max, 33, dtype) >> dtype(limits.bits // 2)) | 1)
        m.case("Div", a, b)
        m.case("Mod", a, b)
        m.case("Cast", a, to=1)
        m.case("Cast", a, to=11)
    m.case("Cast", x, to=7)
    m.case("Cast", m.node("Cast", m.node("Tanh", x), to=10), to=1)
    wide = m.given(m.random.uniform(-1e12, 1e12, 33))
    m.case("Cast", wide, to=7)
    m.case("Round", wide)
    m.case("Div", wide, m.node("Cast", x, to=11))
    actual = run_there(machine, compile_for(machine, m.save()), m.feeds)
    labels = [m.labels[output.name] for output in m.graph.output]
    assert_match(actual, onnx_runtime("model.onnx", m.feeds), labels)


@pytest.mark.parametrize(
    ("machine", "multiply_add"),
    [(AARCH64, r"fmla\s+v\d+\.4s"), (ARMV7, r"v(mla|mul|fma)\.f32\s+q")],
    ids=str,
)
def test_arm_code_uses_neon(machine, multiply_add):
    library = compile_for(machine, small_network().save(), "--dump-code", "asm")
    assert re.search(multiply_add, dumped(".s", library))


@pytest.mark.parametrize("cpu", ["generic", "cortex-a53"])
def test_dynamic_sizes_call_no_64_bit_division(cpu):
    """With these seeds, LLVM's loop passes would make one out of a narrow one, and linking fail."""
    graphs = [RandomGraph(seed) for seed in range(1040, 1080)]
    onnx.save(model_of(graphs, [graph.values[-1] for graph in graphs]), "model.onnx")
    library = compiled("model.onnx", "--target", f"llvm -mtriple={ARMV7.triple} -mcpu={cpu}")
    assert tool("llvm-nm-22", "--undefined-only", "-D", library) == ""


def test_the_static_runtime_links_from_c_for_windows():
    m = small_network()
    found = tool("pkg-config", "--cflags", "--libs", "--static", *WINDOWS.pack.rglob("burnish.pc"))
    program = WINDOWS.build(PROGRAMS / "loaded.c", "-static", *found.split())
    actual = feed([*program, compile_for(WINDOWS, m.save()), 2], m.feeds)
    assert_match(actual, onnx_runtime("model.onnx", m.feeds))


def test_a_dll_imports_nothing_and_links_by_its_import_library():
    m = small_network()
    compile_for(WINDOWS, m.save())
    assert "Import {" not in tool("llvm-readobj-22", "--coff-imports", "model.dll")
    assert "Name: model_run" in tool("llvm-readobj-22", "--coff-exports", "model.dll")
    program = WINDOWS.build(PROGRAMS / "alone.c", "model.lib")
    assert_match(feed([*program, "0"], m.feeds), onnx_runtime("model.onnx", m.feeds))


def test_a_large_stack_frame_touches_each_page():
    m = Model()
    # Inlined arithmetic that has far more values than there are registers.
    m.case("Sin", m.node("Gelu", m.node("MatMul", m.input(64, 256), m.uniform(256, 256) / 8)))
    library = compile_for(WINDOWS, m.save(), "--dump-code", "asm")
    kernel = re.search(r"^model_contraction_0:.*?retq", dumped(".s", library), re.S | re.M)[0]
    assert int(re.search(r"\$(\d+), %eax.*\n\s+callq\s+___chkstk_ms", kernel)[1]) > 4096
    actual = run_there(WINDOWS, library, m.feeds, "--threads", 3)
    assert_match(actual, onnx_runtime("model.onnx", m.feeds))


def test_tuning_survives_the_windows_workers_crash_and_hang():
    m = small_network()
    worker = [sys.executable, saboteur.__file__, faulty_dll(), "3=crashes", "6=hangs", "--"]
    command = shlex.join([*worker, *WINDOWS.runner, "worker"])
    tasks = tune(m.save(), "--worker", command, "--trials", 16, "--timeout", 3)
    assert sum(task["trials"] for task in tasks) == 16
    assert [record["failure"] for record in records() if "failure" in record] == [
        "crash",
        "timeout",
    ]
    flags = "--tuning-records", "records.json", "--require-records", "--json"
    summary = json.loads(burnish("compile", "model.onnx", "-o", "model.dll", *flags).stdout)
    assert "windows" in summary["target"]
    assert_match(run_there(WINDOWS, "model.dll", m.feeds), onnx_runtime("model.onnx", m.feeds))


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_a_dylib_is_whole(arch):
    target = f"llvm -mtriple={arch}-apple-macos"
    for model in shared("models/onnx/mtcnn_pnet.onnx"), shared("models/onnx/silero_vad.onnx"):
        library = compiled(model, "--target", target, output="faces.dylib")
        exports = tool("llvm-nm-22", "--extern-only", "--defined-only", "-j", library).split()
        assert exports == ["_burnish_module", "_model_arena_bytes", "_model_module", "_model_run"]
        assert tool("llvm-nm-22", "--undefined-only", library) == ""
        headers = tool("llvm-objdump-22", "--macho", "--private-headers", library)
        assert re.search(rf"{arch.upper()} .* DYLIB .* NOUNDEFS", headers)
        assert "@rpath/faces.dylib" in headers
        assert "LC_CODE_SIGNATURE" in headers or arch != "arm64"


@pytest.mark.parametrize(
    ("cpu", "floats", "board"),
    [("cortex-m4", "hard", "mps2-an386"), ("cortex-m7", "softfp", "mps2-an500")],
)
def test_bare_metal(cpu, floats, board):
    m = small_network()
    target = f"llvm -mtriple=thumbv7em-none-eabihf -mcpu={cpu}"
    compiled(m.save(), "--target", target, output="model.a")
    flags = "--target=thumbv7em-none-eabi", f"-mcpu={cpu}", f"-mfloat-abi={floats}", *STRICT
    tool("clang-22", *flags, "-ffreestanding", "-I.", "-c", PROGRAMS / "bare_metal.c")
    Path("board.ld").write_text("SECTIONS { .vectors 0 : { KEEP(*(.vectors)) } .ARM.exidx : {} }")
    tool("ld.lld-22", "-T", "board.ld", "-e", "reset", "bare_metal.o", "model.a", "-o", "firmware")
    Path("input_0").write_bytes(m.feeds["x0"].tobytes())
    tool("qemu-system-arm", "-M", board, "-display", "none", "-semihosting", "-kernel", "firmware")
    assert_match(read_outputs(), onnx_runtime("model.onnx", m.feeds))


@on_each_machine
def test_a_library_for_another_system_is_refused(machine):
    model = small_network().save()
    message = burnish("run", compile_for(machine, model), status=1).stderr
    assert re.search(r"the library is for .*, and this machine is", message)
    there = tool(*machine.runner, "run", compiled(model, output="native.tar"), status=1)
    assert re.search(r"native.tar: model.so: the library is for .* Linux", there)

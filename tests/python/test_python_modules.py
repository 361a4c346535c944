"""`import burnish`: loading, compiling, running and saving."""

import ast
import gc
import multiprocessing
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import ml_dtypes
import numpy as np
import pytest
from builder import Model
from harness import ROOT, assert_match, normal, onnx_runtime
from networks import small_network
from package import burnish, environment, run_script

MATMUL = "op:matmul,m=8,n=64,k=64"
SLOW = "op:conv2d,size=256,in=128,out=128,kernel=3"


@pytest.fixture(scope="module")
def network():
    """Its file's bytes, and its module. The batch is dynamic."""
    contents = small_network("batch").proto().SerializeToString()
    return contents, burnish.compile(contents, threads=2, quiet=True)


@pytest.fixture(scope="module")
def pair():
    """Takes float32[4,6] and int32[3], and gives the first doubled and the second negated."""
    m = Model()
    m.case("Mul", m.input(4, 6), 2.0)
    m.case("Neg", m.input(3, dtype=np.int32))
    return burnish.compile(m.proto(), threads=1)


class OnlyDLPack:
    def __init__(self, array, device=(1, 0)):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, lambda: device


def test_a_model_is_read_from_a_path_bytes_or_a_proto():
    m = small_network("batch")
    for given in m.save(), Path(m.save()), m.proto(), m.proto().SerializeToString():
        model = burnish.load(given)
        assert model.inputs == [("x0", "float32", ("batch", 3, 12, 12))]
        assert [port.shape for port in model.outputs] == [("batch", 10)] * 2
    fixed = burnish.load(m.proto(), input_shapes={"x0": [5, 3, 12, 12]}, output_names=["n0_0"])
    assert fixed.outputs == [("n0_0", "float32", (5, 20, 10, 10))]


def test_outputs_match_at_any_size_and_survive_later_runs(network):
    contents, module = network
    feeds = [{"x0": normal(rows, 3, 12, 12, seed=i)} for i, rows in enumerate([1, 3, 3, 1])]
    results = [module.run(inputs) for inputs in feeds]
    module.benchmark(repeat=1)
    for inputs, outputs in zip(feeds, results, strict=True):
        assert_match(outputs, onnx_runtime(contents, inputs))


def test_outputs_outlive_their_module_and_may_feed_it():
    m = Model()
    x = m.input(2, 3)
    m.case("Add", x, 1.0)
    m.case("NonZero", x)
    module = burnish.compile(m.proto())
    states = [module.run(np.zeros((2, 3), np.float32))]
    for _ in range(3):
        states.append(module.run(states[-1][0]))
    del module
    gc.collect()
    assert [state[0].tolist() for state in states] == [[[i] * 3] * 2 for i in (1, 2, 3, 4)]
    assert [state[1].shape for state in states] == [(2, 0), (2, 6), (2, 6), (2, 6)]
    assert states[0][0].flags.writeable


def test_any_array_of_the_right_type_works(pair):
    x, k = normal(4, 6), np.array([1, -2, 3], np.int32)
    unaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(x.shape)
    unaligned[:] = x
    read_only = np.frombuffer(x.tobytes(), np.float32).reshape(x.shape)
    strided = np.repeat(x[::-1], 2, axis=1)[::-1, ::2]
    forms = [np.asfortranarray(x), strided, unaligned, read_only, x.astype(">f4"), x.tolist()]
    for form in [*forms, memoryview(x), OnlyDLPack(x), OnlyDLPack(strided)]:
        assert_match(pair.run({"x1": k, "x0": form}), [2 * x, -k])
    assert_match(pair.run([np.broadcast_to(np.float32(1), (4, 6)), k.tolist()]), [x * 0 + 2, -k])


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDLPack])
def test_neither_inputs_nor_outputs_are_copied(wrap):
    m = Model()
    m.case("Neg", m.input(1000, 1000))
    module, x = burnish.compile(m.proto()), m.feeds["x0"]
    tracemalloc.start()  # NumPy reports all that it allocates.
    try:
        [y] = module.run(wrap(x))
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < x.nbytes / 10
    assert np.array_equal(np.from_dlpack(y), -x)


def test_every_type_goes_in_and_comes_out():
    m = Model()
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    for dtype in [bool, *integers, np.float16, ml_dtypes.bfloat16, np.float32, np.float64]:
        m.case("Transpose", m.given(np.arange(6).reshape(2, 3).astype(dtype)))
    m.case("Identity", m.given(np.array(7, np.float32)))
    outputs = burnish.compile(m.proto()).run(m.feeds)
    for given, output in zip(m.feeds.values(), outputs, strict=True):
        assert output.dtype == given.dtype
        assert np.array_equal(output, given.T)


X, K = np.zeros((4, 6), np.float32), np.zeros(3, np.int32)


@pytest.mark.parametrize(
    ("inputs", "complaint"),
    [
        ({"x0": X, "x1": K, "x2": K}, "no input called 'x2'; it has 'x0', 'x1'"),
        ({"x0": X, 1: K}, "no input called 1"),
        ({"x0": X}, "input 'x1': it has no value"),
        (None, "input 'x0': it has no value"),
        (X, "the number of inputs is 1, and the model has 2"),
        ([X.astype(float), K], "input 'x0': it is float64, but the model takes float32"),
        ([X.view(np.int32), K], "it is int32, but the model takes float32"),
        ([X.astype(object), K], "it is object, but"),
        ([X.T, K], r"input 'x0': its shape is \[6,4\], but the model takes \[4,6\]"),
        ([X[:0], K], r"its shape is \[0,6\]"),
        ([X, [1.5, 2, 3]], "input 'x1': it is float64, but the model takes int32"),
        ([X, [2**40, 0, 0]], "input 'x1': it is no int32 array"),
        ([X, [[1], [2, 3]]], "input 'x1': it is no int32 array"),
        (["text", K], "input 'x0': it is a str"),
        ([OnlyDLPack(X, device=(2, 0)), K], "it is not in CPU memory"),
    ],
)
def test_wrong_inputs_are_refused(pair, inputs, complaint):
    with pytest.raises(burnish.InputError, match=complaint):
        pair.run(inputs)
    assert_match(pair.run([X + 1, K]), [X + 2, K])


def test_sizes_that_break_the_model_are_refused(network):
    with pytest.raises(ValueError, match="its dimension 'batch' is 0") as refusal:
        network[1].run(normal(0, 3, 12, 12))
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


@pytest.mark.parametrize(
    ("call", "kind", "complaint"),
    [
        (lambda: burnish.load("absent.onnx"), burnish.Error, "absent.onnx: no such file"),
        (lambda: burnish.load(b"\xff" * 64), burnish.Error, "model"),
        (lambda: burnish.load(3), TypeError, "model must be a path"),
        (lambda: burnish.load("a\0b"), ValueError, "model must be a path"),
        (lambda: burnish.load(MATMUL, input_shapes={"x": [1]}), burnish.Error, "`input_shapes`"),
        (lambda: burnish.load(MATMUL, input_shapes={"data": "8"}), TypeError, "must be a list"),
        (lambda: burnish.load(MATMUL, typical={"n": []}), ValueError, "must have a size"),
        (lambda: burnish.load(MATMUL, precision="fp8"), ValueError, "one of fp32"),
        (lambda: burnish.compile(MATMUL, target="llvm -mcpu=abacus"), burnish.Error, "abacus"),
        (lambda: burnish.compile(MATMUL, threads=0), ValueError, "threads must be from 1"),
        (lambda: burnish.compile(MATMUL, records="absent"), burnish.Error, "absent: no such"),
        (lambda: burnish.compile(MATMUL, output="m.txt"), burnish.Error, "ends in .tar"),
        (lambda: burnish.compile(MATMUL, module_name="1 x"), burnish.Error, "`module_name`"),
        (lambda: burnish.load_module("absent.so"), burnish.Error, "^absent.so: no such file"),
        (
            lambda: burnish.load_module(__file__),
            burnish.Error,
            f"^{re.escape(__file__)}: it is not",
        ),
    ],
)
def test_wrong_arguments_are_exceptions(call, kind, complaint):
    with pytest.raises(kind, match=complaint):
        call()


def test_a_saved_module_runs_here_and_in_the_command(network):
    contents, module = network
    inputs = {"x0": normal(2, 3, 12, 12)}
    expected = onnx_runtime(contents, inputs)
    for name in "model.tar", "model.so":
        module.save(name)
        loaded = burnish.load_module(name, threads=1)
        assert (loaded.inputs, loaded.target, loaded.threads) == (module.inputs, module.target, 1)
        assert_match(harness.run(name, inputs), expected)
        whole = Path(name).read_bytes()
        Path(name).write_bytes(whole[: len(whole) // 2])  # In place, which would kill a mapping.
        assert_match(loaded.run(inputs), expected)
        with pytest.raises(burnish.Error, match=f"^{name}"):
            burnish.load_module(name)
        loaded.save(name)
        assert Path(name).read_bytes() == whole
    with pytest.raises(burnish.Error, match="only as the one file that it was"):
        loaded.save("other.tar")


def test_a_module_for_another_machine_is_saved_and_never_run():
    shutil.copy(small_network().save(), "net.onnx")
    module = burnish.compile("net.onnx", target="llvm -mtriple=x86_64-pc-windows-msvc")
    with pytest.raises(burnish.Error, match="it cannot run here"):
        module.benchmark()
    module.save("net.dll")
    assert Path("net.dll").read_bytes().startswith(b"MZ")
    small_network(2).save("net.onnx")
    with pytest.raises(burnish.Error, match="it has changed since"):
        module.save("net.dll")


def test_precision_takes_samples_as_arrays():
    m = small_network()
    samples = {"x0": m.uniform(8, 3, 12, 12, low=-2, high=2)}
    module = burnish.compile(burnish.load(m.proto(), precision="int8", calibration_data=samples))
    np.savez("samples.npz", **samples)
    flags = "--precision", "int8", "--calibration-data", "samples.npz"
    assert_match(module.run(m.feeds), harness.run(m.save(), m.feeds, *flags))
    feeds = [{"x0": x[None]} for x in samples["x0"]]
    actual = np.array([module.run(feed)[0] for feed in feeds])
    expected = np.array([onnx_runtime("model.onnx", feed)[0] for feed in feeds])
    share = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    assert module.summary.rms_errors[module.outputs[0].name] == pytest.approx(share, rel=0.02)


def test_a_workers_copy_of_a_module_goes_when_it_ends(network, monkeypatch):
    network[1].save("model.tar")
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("temporary").absolute()))
    kept = []
    worker = multiprocessing.get_context("fork").Process(
        target=lambda: kept.append(burnish.load_module("model.tar"))
    )
    worker.start()
    worker.join()
    assert (worker.exitcode, list(Path("temporary").iterdir())) == (0, [])


def test_times_are_reported(network):
    module = network[1]
    time = module.benchmark(number=2, repeat=5)
    assert 0 < time.min_ms <= time.median_ms <= time.max_ms
    steps = module.profile(normal(2, 3, 12, 12), repeat=2)
    assert len(steps) == module.summary.kernels
    assert any("conv" in step.kernel and step.median_ms > 0 for step in steps)


def test_threads_share_a_module(network):
    contents, module = network
    feeds = [{"x0": normal(1 + i % 3, 3, 12, 12, seed=i)} for i in range(6)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(module.run, feeds * 40))
    for outputs, expected in zip(
        results, [onnx_runtime(contents, x) for x in feeds] * 40, strict=True
    ):
        assert_match(outputs, expected)


def test_other_threads_go_on_during_a_run():
    module, x = burnish.compile(SLOW, threads=1), normal(1, 128, 256, 256)
    ticks, is_done = [], threading.Event()

    def tick():
        while not is_done.wait(0.001):
            ticks.append(time.perf_counter())

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # So that only a call that lets go of the GIL gives it up.
    (ticker := threading.Thread(target=tick)).start()
    start = time.perf_counter()
    module.run(x)
    end = time.perf_counter()
    sys.setswitchinterval(interval)
    is_done.set()
    ticker.join()
    assert any(start < moment < end for moment in ticks)


def test_a_child_runs_what_its_parent_was_running():
    Path("tmp").mkdir()
    script = f"""
        import os, sys, threading
        import numpy as np
        import burnish

        module, x = burnish.compile({MATMUL!r}, threads=2), np.ones((8, 64), np.float32)
        [expected] = module.run(x)

        def serve():
            while True:
                module.run(x)

        for _ in range(2):
            threading.Thread(target=serve, daemon=True).start()
        for _ in range(8):
            if (child := os.fork()) == 0:
                sys.exit(0 if np.array_equal(module.run(x)[0], expected) else 1)
            assert os.waitpid(child, 0)[1] == 0
        module.save("kept.tar")
    """
    run_script(script, env=environment(TMPDIR="tmp"))
    assert burnish.load_module("kept.tar").inputs[0].name == "data"
    assert list(Path("tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("before", "answer"),
    [
        ("pass", "the child succeeded"),
        ("module.run(x)", "forked"),
        (f"burnish.compile({MATMUL!r}, target='opencl')", "forked"),
    ],
)
def test_a_child_has_the_gpu_unless_its_parent_started_the_driver(before, answer):
    harness.compiled(MATMUL, "--target", "opencl")
    script = f"""
        import os, signal
        import numpy as np
        import burnish

        module, x = burnish.load_module("model.so"), np.ones((8, 64), np.float32)
        {before}
        if (child := os.fork()) == 0:
            signal.alarm(100)
            try:
                module.run(x)
                print("the child succeeded")
            except burnish.Error as error:
                print(error)
            del module
        else:
            assert os.waitpid(child, 0)[1] == 0
    """
    assert answer in run_script(script)


def test_an_error_does_not_name_a_temporary_file():
    with pytest.raises(burnish.Error) as caught:
        burnish.load(b"junk")
    assert caught.value.where == "model"


def test_the_interpreter_ends_cleanly_under_busy_daemon_threads():
    Path("tmp").mkdir()
    script = f"""
        import threading
        import burnish

        module = burnish.compile({MATMUL!r})
        has_tried = threading.Event()
        for work in (
            lambda: module.benchmark(number=10**9),
            lambda: [burnish.compile({MATMUL!r}) for _ in range(10**9)],
            lambda: burnish.tune({MATMUL!r}, "log.json", callbacks=[lambda _: has_tried.set()]),
        ):
            threading.Thread(target=work, daemon=True).start()
        has_tried.wait()
        print("ending")
    """
    assert run_script(script, env=environment(TMPDIR="tmp")) == "ending\n"


@pytest.mark.parametrize("imports", ["burnish, onnx, onnxruntime", "onnxruntime, onnx, burnish"])
def test_the_order_of_imports_makes_no_difference(imports):
    small_network().save()
    script = f"""
        import numpy, {imports}

        model, x = onnx.load("model.onnx"), {{"x0": numpy.ones((1, 3, 12, 12), "f")}}
        ours = burnish.compile(model).run(x)
        theirs = onnxruntime.InferenceSession("model.onnx").run(None, x)
        print(numpy.allclose(ours[0], theirs[0], atol=1e-4))
    """
    assert run_script(script) == "True\n"


def test_the_package_is_the_command_too():
    command = [sys.executable, "-m", "burnish", "--version"]
    printed = subprocess.check_output(command, env=environment(), text=True)
    assert printed == f"burnish {burnish.__version__}\n"


def test_the_stub_names_what_the_extension_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(scope):
        nodes = [x for x in scope.body if not isinstance(x, ast.Import | ast.ImportFrom | ast.Expr)]
        targets = [
            x.targets[0] if isinstance(x, ast.Assign) else getattr(x, "target", x) for x in nodes
        ]
        return public(getattr(x, "name", None) or x.id for x in targets)

    stub = ast.parse((ROOT / "python/burnish/_core.pyi").read_text())
    assert declared(stub) == public(vars(burnish._core))
    for kind in stub.body:
        if isinstance(kind, ast.ClassDef):
            assert declared(kind) == public(vars(getattr(burnish._core, kind.name))), kind.name

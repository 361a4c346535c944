"""The command as a user meets it: flags, files, messages and exit statuses."""

import json
import os
import platform
import resource
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import onnx
import pytest
from harness import BURNISH, burnish
from onnx import TensorProto, helper, numpy_helper

WEIGHTS = np.arange(-20, 20, dtype=np.float32).reshape(5, 8) / 8
X = np.arange(15, dtype=np.float32).reshape(3, 5) - 6
BIAS = np.arange(24, dtype=np.float32).reshape(3, 8) / 32
EXPECTED = X @ WEIGHTS + BIAS  # Exact in float32, in any order of summation.


def save_model(path, nodes, inputs, outputs, constants=()):
    def declare(shapes):
        return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]

    graph = helper.make_graph(nodes, "test", declare(inputs), declare(outputs), constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def save_dense(path, rows):
    return save_model(
        path,
        [
            helper.make_node("MatMul", ["x", "w"], ["product"], name="dense"),
            helper.make_node("Add", ["product", "bias"], ["y"]),
        ],
        {"x": [rows, 5], "bias": [rows, 8]},
        {"y": [rows, 8]},
        [numpy_helper.from_array(WEIGHTS, "w")],
    )


def compiled(model):
    library = model.with_suffix(".so")
    burnish("compile", model, "-o", library)
    return library


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_dense(tmp_path_factory.mktemp("static") / "dense.onnx", 3)


@pytest.fixture(scope="module")
def library(model):
    return compiled(model)


@pytest.fixture(scope="module")
def dynamic_library(tmp_path_factory):
    return compiled(save_dense(tmp_path_factory.mktemp("dynamic") / "dense.onnx", "batch"))


@pytest.fixture(autouse=True)
def leaves_no_temporary_file(tmp_path, monkeypatch):
    scratch = tmp_path / "tmp é"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    yield
    assert [*scratch.iterdir(), *tmp_path.rglob(".burnish*")] == []


def refused(*args, says, status=1):
    result = burnish(*args, status=status)
    assert result.stdout == ""
    assert "bug in Burnish" not in result.stderr
    for part in says:
        assert part in result.stderr


def as_json(*args):
    return json.loads(burnish(*args, "--json").stdout)


def first_output(*args):
    burnish("run", *args, "-o", "out.npz")
    with np.load("out.npz") as outputs:
        return outputs["output_0"]


@pytest.mark.parametrize(
    "command",
    [
        "",
        "tune",
        "compile",
        "run",
        "inspect",
        "records",
        "records best",
        "report",
        "doctor",
        "tracker",
        "server",
        "query",
    ],
)
def test_help_shows_an_example(command):
    assert f"Example:\n  burnish {command}" in burnish(*command.split(), "--help").stdout


def test_version():
    assert burnish("--version").stdout.startswith("burnish 0.")


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("", ["--help"]),
        ("compil m", ["'compil'", "'compile'"]),
        ("compile -o m.so", ["MODEL"]),
        ("compile m -o m.so extra", ["extra"]),
        ("compile m --ouptut m.so", ["'--ouptut'", "--output"]),
        ("compile m -o m.so --target=", ["--target", "no value"]),
        ("compile m -o m.so --dump-code ast", ["--dump-code", "'ast'", "loops"]),
        ("compile m -o m.so --input-shapes data", ["--input-shapes"]),
        ("compile m -o m.so --threads 0", ["--threads", "'0'"]),
        ("tune m", ["--output"]),
        ("tune m -o r.json --trials -3", ["--trials"]),
        ("tune m -o r.json --time-budget nan", ["--time-budget", "'nan'"]),
        ("run m --repeat=1.5", ["--repeat", "'1.5'"]),
        ("run m --fill-mode twos", ["--fill-mode", "zeros"]),
        ("compile m -o m.zip", ["'m.zip'", ".tar"]),
        ("compile m -o m.so --precision int4", ["--precision", "not a choice", "int8"]),
        ("run m --device metal", ["--device", "not a choice", "opencl"]),
        ("tune m -o r.json --rpc-key=board", ["--rpc-key", "--rpc-tracker"]),
        ("run m --rpc-tracker localhost", ["--rpc-tracker", "--rpc-key"]),
        ("run m --rpc-server localhost:x", ["--rpc-server", "HOST:PORT"]),
        ("run m --secret-file s", ["--secret-file", "remote"]),
        ("server --tracker localhost", ["--key"]),
        ("server --tracker localhost --key a:b", ["--key", "'a:b'"]),
        ("tracker --port 65536", ["--port", "65535"]),
        ("compile m -o m.so --target-llvm-mcpu skx", ["--target-llvm-mcpu", "-mcpu="]),
        ("tune m -o r.json --num-cores 2", ["--num-cores", "--threads"]),
    ],
)
def test_wrong_usage(line, says):
    refused(*line.split(), says=says, status=2)


def test_tvmc_flags_with_no_meaning_here_get_a_notice(model):
    flags = ["-O3", "--desired-layout", "NHWC", "--cross-compiler=gcc", "-f", "so"]
    notices = burnish("-v", "compile", *flags, model, "--output=m.so").stderr
    for flag in ["-v", "-O", "--desired-layout", "--cross-compiler"]:
        assert f"note: {flag} has no effect" in notices
    assert as_json("inspect", "m.so")["kind"] == "library"


@pytest.mark.parametrize("command", ["compile -o m.so", "tune -o r.json", "run", "inspect"])
@pytest.mark.parametrize(
    ("target", "says"),
    [
        ("hexagon", ["'hexagon'", "'llvm'"]),
        ("llvm -mtriple=x86_64-linux-gnu -mcpu=skylake-avx51", ["'skylake-avx512'"]),
        ("llvm -libs=mkl", ["-libs"]),
    ],
)
def test_bad_target(model, command, target, says):
    refused(*command.split(), model, "--target", target, says=says)
    assert os.listdir() == ["tmp é"]


@pytest.mark.parametrize(("command", "name"), [("compile", "m.so"), ("tune", "r"), ("run", "o")])
def test_unwritable_output(model, tmp_path, command, name):
    refused(command, model, "-o", f"absent/{name}", says=[f"absent/{name}", "does not exist"])
    refused(command, model, "-o", model / name, says=[str(model / name)])
    (tmp_path / name).mkdir()
    refused(command, model, "-o", name, says=[name, "folder"])


@pytest.mark.parametrize(("command", "name"), [("compile", "m.so"), ("run", "out.npz")])
def test_a_write_that_fails_midway_keeps_the_earlier_file(model, library, tmp_path, command, name):
    (tmp_path / name).write_text("earlier")
    result = subprocess.run(
        [BURNISH, command, model if command == "compile" else library, "-o", name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "too large" in result.stderr
    assert (tmp_path / name).read_text() == "earlier"


def test_outputs_do_not_replace_the_library(library):
    refused("run", library, "-o", library, says=["--outputs", "overwrite"], status=2)


def test_paths_with_spaces_and_other_letters(tmp_path):
    folder = tmp_path / "mes modèles 模型"
    folder.mkdir()
    model = save_dense(folder / "réseau (1).onnx", 3)
    records, library, inputs = folder / "é 1.json", folder / "-é '2'.so", folder / "é 3.npz"
    np.savez(inputs, x=X, bias=BIAS)
    burnish("tune", model, "-o", records, "--trials", "3")
    burnish("compile", model, "--tuning-records", records, "--require-records", "-o", library)
    burnish("run", library, "-i", inputs, "-o", folder / "é 4.npz")
    np.testing.assert_array_equal(np.load(folder / "é 4.npz")["output_0"], EXPECTED)


def test_a_bare_name_is_a_file_in_this_folder(model):
    burnish("compile", model, "-o", "libm.so")
    assert first_output("libm.so").shape == (3, 8)


def save_zip64_version_3(path, **arrays):
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(3, 0))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed, save_zip64_version_3])
def test_inputs_in_every_form_that_numpy_writes(library, save):
    save("in.npz", bias=BIAS.astype(">f4"), x=np.asfortranarray(X))
    output = first_output(library, "-i", "in.npz")
    np.testing.assert_array_equal(output, EXPECTED, strict=True)


def test_names_from_a_model_stay_text(tmp_path):
    name = "entrée/0:\x1b[2J"
    relu = helper.make_node("Relu", [name], ["\x1b[1m"], name="\x1b[0m")
    model = save_model(tmp_path / "m.onnx", [relu], {name: []}, {"\x1b[1m": []})
    np.savez("in.npz", **{name: np.float32(2)})
    assert first_output(model, "-i", "in.npz") == np.float32(2)
    for args in [("inspect", model), ("inspect", compiled(model)), ("run", model, "--profile")]:
        shown = burnish(*args).stdout
        assert "\\x1b[1m" in shown
        assert "\x1b" not in shown
    assert as_json("inspect", model)["inputs"][0]["name"] == name


@pytest.mark.parametrize(
    ("arrays", "says"),
    [
        ({"data": X}, ["in.npz", "'data'", "'x' and 'bias'"]),
        ({"x": X.T}, ["in.npz", "'x'", "[5,3]", "[3,5]"]),
        ({"x": X.astype(np.float64)}, ["in.npz", "'x'", "float64", "float32"]),
        ({"x": np.array([None])}, ["in.npz", "'x'", "Python objects"]),
    ],
)
def test_wrong_inputs(library, arrays, says):
    np.savez("in.npz", **arrays)
    refused("run", library, "-i", "in.npz", "-o", "out.npz", says=says)
    assert not os.path.exists("out.npz")


def test_inputs_that_are_no_archive(library):
    refused("run", library, "-i", "in.npy", says=["in.npy", "no such file"])
    np.save("in.npy", X)
    refused("run", library, "-i", "in.npy", says=["in.npy", "numpy.savez"])


def test_fill_modes(library):
    np.testing.assert_array_equal(first_output(library, "--fill-mode=zeros"), 0)
    ones = first_output(library, "--fill-mode=ones")
    np.testing.assert_array_equal(ones, np.ones_like(X) @ WEIGHTS + 1)
    random = first_output(library)
    assert len(np.unique(random)) == random.size
    np.testing.assert_array_equal(first_output(library, "--threads", "3"), random)


def test_dynamic_dimensions_come_from_the_inputs(dynamic_library):
    assert "'batch', so it is 1" in burnish("run", dynamic_library).stderr
    np.savez("in.npz", x=X)
    output = first_output(dynamic_library, "-i", "in.npz", "--fill-mode", "ones")
    np.testing.assert_array_equal(output, X @ WEIGHTS + 1)
    np.savez("in.npz", x=X, bias=BIAS[:2])
    refused("run", dynamic_library, "-i", "in.npz", says=["'batch' is 2", "'x' makes it 3"])


def test_run_reports(library):
    np.savez("in.npz", x=X, bias=BIAS)
    args = ("run", library, "-i", "in.npz", "--print-time", "--print-top", "3", "--profile")
    result = as_json(*args, "--repeat", "5")
    assert result["min_ms"] <= result["median_ms"] <= result["max_ms"]
    assert result["min_ms"] <= result["mean_ms"] <= result["max_ms"]
    assert result["std_ms"] >= 0
    best = np.argsort(-EXPECTED.ravel(), kind="stable")[:3]
    assert result["top"] == [{"index": i, "value": EXPECTED.flat[i]} for i in best]
    assert "dense" in [step["name"] for step in result["profile"]]
    text = burnish(*args).stdout
    for heading in ["Execution time summary:", "Top 3 of output_0:", "Profile:"]:
        assert heading in text


def test_a_models_flags_are_refused_with_a_library(library):
    refused("run", library, "--target", "llvm", says=["--target", "compiled already"], status=2)


@pytest.mark.parametrize("command", ["run", "inspect"])
def test_a_damaged_or_foreign_library(library, tmp_path, command):
    whole = library.read_bytes()
    with open(np._core._multiarray_umath.__file__, "rb") as foreign:
        cases = [(b"", "empty"), (whole[:-1], "truncated"), (foreign.read(), "not a library")]
    refused(command, "bad.so", says=["bad.so", "no such file"])
    for contents, says in cases:
        (tmp_path / "bad.so").write_bytes(contents)
        refused(command, "bad.so", says=["bad.so", says])


def test_a_library_for_another_architecture(model):
    other = "aarch64" if platform.machine() == "x86_64" else "x86_64"
    burnish("compile", model, "--target", f"llvm -mtriple={other}-linux-gnu", "-o", "m.so")
    refused("run", "m.so", says=["m.so", f"is for {other}"])


def test_a_library_that_needs_a_feature_the_cpu_lacks(library, tmp_path):
    # Some machines have every feature that a target can name, so we rename one in the library.
    features = ",".join(as_json("inspect", library)["features"]).encode()
    patched = library.read_bytes().replace(features + b"\0", features[:-1] + b"?\0")
    (tmp_path / "m.so").write_bytes(patched)
    refused("run", "m.so", says=["m.so", "?', which this CPU lacks"])
    assert as_json("inspect", "m.so")["features"][-1].endswith("?")


def test_inspect_a_model_its_records_and_its_library(model, dynamic_library):
    summary = as_json("inspect", model)
    assert summary["inputs"][0] == {"name": "x", "type": "float32[3,5]"}
    assert summary["operators"] == {"Add": 1, "MatMul": 1}
    assert summary["problem"] is None
    assert summary["tasks"] == as_json("tune", model, "--tasks", "list")["tasks"]

    [task] = as_json("tune", model, "-o", "r.json", "--trials", "2")["tasks"]
    assert (task["name"], task["trials"], task["failed"]) == (summary["tasks"][0]["name"], 2, 0)
    assert task["best_gflops"] > 0
    [recorded] = as_json("inspect", "r.json")["tasks"]
    assert (recorded["name"], recorded["trials"]) == (task["name"], 2)
    assert task["name"] in burnish("inspect", "r.json").stdout
    assert "1 had a record" in burnish("compile", model, "--tuning-records=r.json", "-om.so").stdout

    assert "float32[batch,5]" in burnish("inspect", dynamic_library).stdout


def test_inspect_lists_what_is_unsupported(tmp_path):
    node = helper.make_node("Frobnicate", ["x"], ["y"])
    model = save_model(tmp_path / "m.onnx", [node], {"x": [1]}, {"y": [1]})
    assert as_json("inspect", model)["unsupported"] == ["Frobnicate"]
    assert "cannot be compiled" in burnish("inspect", model).stdout


def test_a_run_needs_its_weights_and_at_most_40_mib():
    if b"__asan_init" in BURNISH.read_bytes():
        pytest.skip("AddressSanitizer has memory of its own")
    weights_bytes = as_json("compile", "zoo:resnet50", "-o", "m.so")["weights_bytes"]
    # A child's peak starts at its parent's, so a small process stands between.
    peak = "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss"
    script = f"import resource, subprocess as s, sys; s.check_output(sys.argv[1:]); print({peak})"
    command = [sys.executable, "-c", script, BURNISH, "run", "m.so", "--threads", "2"]
    peak_bytes = int(subprocess.check_output(command)) * 1024
    assert weights_bytes < peak_bytes <= weights_bytes + 40 * 2**20


def test_doctor_compiles_and_runs():
    assert "compiles and runs" in burnish("doctor").stdout


def test_an_interrupt_keeps_the_records_and_nothing_else(tmp_path):
    records = tmp_path / "r.json"
    with subprocess.Popen(
        [BURNISH, "tune", "op:matmul,m=256,n=256,k=256", "-o", records, "--min-repeat-ms", "200"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
    ) as tuner:
        while tuner.poll() is None and not (records.exists() and records.stat().st_size):
            time.sleep(0.01)
        tuner.send_signal(signal.SIGINT)
        tuner.communicate(timeout=60)  # The pipe closes only when the worker has gone too.
    assert tuner.returncode == 130
    [task] = as_json("inspect", records)["tasks"]
    assert task["trials"] > 0
    assert task["failed"] == 0

"""What `compile` writes, and what becomes of it on its way to a device."""

import io
import json
import os
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from harness import ROOT, assert_match, burnish, compiled, onnx_runtime, run
from machines import ARMV7, NATIVE, PROGRAMS, feed, tool
from networks import small_network

PARTS = ["model.json", "model.so", "model.so.params"]


@pytest.fixture
def network():
    m = small_network()
    m.save()
    return m


def check(file, m):
    assert_match(run(file, m.feeds), onnx_runtime("model.onnx", m.feeds))


def parts_of(package):
    with tarfile.open(package) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def pack(parts, path="other.tar", form=tarfile.PAX_FORMAT):
    with tarfile.open(path, "w", format=form) as archive:
        for name, contents in parts.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return path


def refused(file, *words):
    for command in "run", "inspect":
        message = burnish(command, file, status=1).stderr
        assert all(word in message for word in (file, *words)), message


def test_a_package_is_the_default_and_runs_packed_or_not(network):
    burnish("compile", "model.onnx")
    parts = parts_of("module.tar")
    assert list(parts) == PARTS
    graph = json.loads(parts["model.json"])
    assert graph["burnish_package"] == 1
    assert [port["name"] for port in graph["inputs"]] == ["x0"]
    check("module.tar", network)
    tool("tar", "xf", "module.tar", "--one-top-level=unpacked")
    check("unpacked", network)
    check("unpacked/model.so", network)


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_a_package_may_be_packed_again(network, form):
    parts = parts_of(compiled("model.onnx", output="m.tar"))
    moved = {f"./{'long' * 30}/{name}": parts[name] for name in reversed(PARTS)}
    others = {"README": b"x", f"{'long' * 30}/docs/model.json": b"{}"}
    check(pack(moved | others, form=form), network)
    refused(pack({f"{x}/{name}": parts[name] for x in "ab" for name in PARTS}), "'a/' and 'b/'")


def test_a_damaged_package(network):
    whole = Path(compiled("model.onnx", output="m.tar")).read_bytes()
    parts = parts_of("m.tar")
    for name in PARTS:
        refused(pack({key: parts[key] for key in PARTS if key != name}), f"lacks {name}")
    refused(pack(parts | {"model.so": parts["model.so"][:3000]}), "model.so", "truncated")
    later = parts["model.json"].replace(b'"burnish_package": 1', b'"burnish_package": 2')
    refused(pack(parts | {"model.json": later}), "version 2", "upgrade")
    for size in 100, 600, len(whole) // 2, len(whole) - 1024:
        Path("short.tar").write_bytes(whole[:size])
        refused("short.tar", "truncated")
    another = parts_of(compiled("op:matmul,m=8,n=64,k=64", output="m.tar"))["model.so.params"]
    message = burnish("run", pack(parts | {"model.so.params": another}), status=1).stderr
    assert "other.tar" in message and "weights" in message


def test_members_that_escape_a_package(network, tmp_path):
    parts = parts_of(compiled("model.onnx", output="m.tar"))
    for name in "../escaped", f"{tmp_path}/escaped", "a/../../escaped", "..\\escaped", "C:escaped":
        refused(pack(parts | {name: b"x"}), "escapes")
    with tarfile.open(pack(parts), "a") as archive:
        link = tarfile.TarInfo("model.so")
        link.type, link.linkname = tarfile.SYMTYPE, "elsewhere"
        archive.addfile(link)
    refused("other.tar", "is a link")


def test_what_tvm_built():
    Path("mod.c").write_text("void* __tvm_module_ctx; int __tvm_main__(void) { return 0; }")
    tool("cc", "-shared", "-fPIC", "mod.c", "-o", "mod.so")
    refused("mod.so", "TVM")
    parts = {"mod.so": Path("mod.so").read_bytes(), "mod.json": b"{}", "mod.params": b""}
    refused(pack(parts), "TVM", "burnish compile")


def test_a_newer_abi_is_refused(network):
    library = Path(compiled("model.onnx"))
    [address] = re.findall(r"(\w+) \w model_module", tool("llvm-nm-22", "-D", library))
    segments = re.findall(r"LOAD\s+(\w+) (\w+)", tool("llvm-readelf-22", "-l", library))
    offset, start = max(
        (int(offset, 16), int(start, 16))
        for offset, start in segments
        if int(start, 16) <= int(address, 16)
    )
    contents = bytearray(library.read_bytes())
    contents[offset + int(address, 16) - start] = 3
    library.write_bytes(contents)
    refused("model.so", "ABI version 3", "upgrade")


@pytest.mark.parametrize(
    ("triple", "output", "says"),
    [
        ("x86_64-linux-gnu", "m.dll", "windows"),
        ("x86_64-pc-windows-msvc", "m.so", ".dll"),
        ("arm64-apple-macos", "m.so", ".dylib"),
        ("aarch64-linux-gnu", "m.dylib", "apple"),
        ("thumbv7em-none-eabihf", "m.tar", ".a"),
    ],
)
def test_a_suffix_that_contradicts_the_target(network, triple, output, says):
    flags = "-o", output, "--target", f"llvm -mtriple={triple}"
    assert says in burnish("compile", "model.onnx", *flags, status=1).stderr
    assert os.listdir() == ["model.onnx"]


@pytest.mark.parametrize(
    ("triple", "output"),
    [
        ("x86_64-linux-gnu", "m.tar"),
        ("armv7-linux-gnueabihf", "m.so"),
        ("aarch64-linux-gnu", "m.a"),
        ("x86_64-pc-windows-msvc", "m.dll"),
        ("x86_64-pc-windows-msvc", "m.lib"),
        ("arm64-apple-macos", "m.dylib"),
        ("x86_64-apple-macos", "m.a"),
    ],
)
def test_the_same_inputs_give_the_same_bytes(network, triple, output):
    def files_in(folder):
        Path(folder).mkdir()
        model = shutil.copy("model.onnx", folder)
        compiled(model, "--target", f"llvm -mtriple={triple}", output=f"{folder}/{output}")
        return {file.name: file.read_bytes() for file in Path(folder).iterdir()}

    assert files_in("one") == files_in("and another")


def test_a_header_replaces_none_of_the_users(network):
    Path("model.h").write_text("int mine;")
    assert "--header" in burnish("compile", "model.onnx", "-o", "model.a", status=1).stderr
    assert sorted(os.listdir()) == ["model.h", "model.onnx"]
    for _ in range(2):
        compiled("model.onnx", "--header", "net.h", output="model.a")
    assert Path("model.h").read_text() == "int mine;"
    check("model.a", network)


def test_a_dlls_companions_replace_nothing_of_the_users(network):
    flags = "compile", "model.onnx", "--target", "llvm -mtriple=x86_64-pc-windows-msvc", "-o"
    for header in "M.DLL", "M.lib":
        assert "--header" in burnish(*flags, "M.DLL", "--header", header, status=1).stderr
    burnish(*flags, "M.lib")
    static = Path("M.lib").read_bytes()
    assert "M.lib" in burnish(*flags, "M.DLL", status=1).stderr
    assert Path("M.lib").read_bytes() == static
    os.remove("M.lib")
    for _ in range(2):
        burnish(*flags, "M.DLL")


def test_a_models_names_stay_text_in_its_header():
    m = Model()
    m.case("Relu", m.input("rows\\", 3))
    m.graph.input[0].name = m.graph.node[0].input[0] = '*/\n#error "x"\n??/'
    compiled(m.save(), output="model.a")
    for language in "c", "c++":
        tool("cc", "-x", language, "-fsyntax-only", "-trigraphs", "-Wall", "-Werror", "model.h")


def linked_alone(machine, m):
    compiled(m.save(), *(machine.target if machine.triple else ()), output="model.a")
    return machine.build(PROGRAMS / "alone.c", "model.a")


@pytest.mark.parametrize("machine", [NATIVE, ARMV7], ids=str)
def test_with_no_runtime_at_any_size(machine):
    m = small_network("rows")
    program = linked_alone(machine, m)
    for rows in 1, 5:
        inputs = m.inputs(rows=rows)
        assert_match(feed([*program, 0, rows], inputs), onnx_runtime("model.onnx", inputs))
    tool(*program, -64, 5, status=1)
    tool(*program, 0, -1, status=2)


@pytest.mark.parametrize("machine", [NATIVE, ARMV7], ids=str)
def test_with_no_runtime_where_the_data_gives_the_sizes(machine):
    m = Model()
    x = m.input(300, 7)
    kept = m.node(
        "Compress", x, m.node("Greater", m.node("ReduceSum", x, [1], keepdims=0), 0.0), axis=0
    )
    m.case("MatMul", kept, m.uniform(7, 40))
    program = linked_alone(machine, m)
    assert_match(feed([*program, 1 << 20], m.feeds), onnx_runtime("model.onnx", m.feeds))
    tool(*program, 0, status=1)


def test_what_an_earlier_release_stored():
    """tests/released holds a model, and what each release made of it for baseline x86-64."""
    folder = ROOT / "tests/released"
    model, inputs = folder / "model.onnx", {"x0": np.float32(np.arange(40).reshape(5, 8) / 9)}
    libraries, logs = sorted(folder.glob("*.so")), sorted(folder.glob("*.json"))
    assert libraries and logs
    for library in libraries:
        assert_match(run(library, inputs), onnx_runtime(model, inputs))
    for log in logs:
        result = burnish("compile", model, "--tuning-records", log, "--require-records")
        assert "skipping" not in result.stderr
        assert_match(run("module.tar", inputs), onnx_runtime(model, inputs))

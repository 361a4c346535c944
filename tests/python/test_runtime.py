"""libburnish, as a program that is built against its installation meets it."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from harness import (
    BURNISH,
    ROOT,
    assert_match,
    compiled,
    missing,
    normal,
    onnx_runtime,
    run,
    shared,
)
from machines import NATIVE, PROGRAMS, STRICT, feed, tool
from networks import small_network
from PIL import Image

PHOTOGRAPH = Path("/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    os.chdir(folder)
    tool("cmake", "--install", BURNISH.parents[1], "--prefix", folder / "first")
    if "__asan_init" in tool("nm", "-D", *folder.glob("first/lib*/**/libburnish.so")):
        pytest.skip("only a sanitized program can link to a sanitized library")
    return (folder / "first").rename(folder / "second")


def pkg_config(prefix, *flags):
    [file] = prefix.rglob("burnish.pc")
    found = tool("pkg-config", "--cflags", "--libs", *flags, file).split()
    return [*found, f"-Wl,-rpath,{file.parents[1]}"]


@pytest.mark.parametrize("linking", [[], ["--static"]], ids=["shared", "static"])
def test_pkg_config(prefix, linking):
    flags = pkg_config(prefix, *linking)
    if linking:
        flags[flags.index("-lburnish")] = "-l:libburnish.a"
    m = small_network()
    command = [*NATIVE.build(PROGRAMS / "loaded.c", *flags), compiled(m.save(), output="m.tar"), 2]
    assert_match(feed(command, m.feeds), onnx_runtime("model.onnx", m.feeds))


def test_the_library_exports_its_header_and_no_more(prefix):
    [library] = prefix.rglob("libburnish.so")
    declared = re.findall(
        r"BURNISH_API .*?(burnish_\w+)\(", (ROOT / "include/burnish.h").read_text()
    )
    assert tool("nm", "-D", "--defined-only", "-j", library).split() == sorted(declared)
    needed = re.findall(r"NEEDED\s+lib([a-z+_]+)", tool("objdump", "-p", library))
    assert set(needed) <= {"stdc++", "gcc_s", "m", "c"}


def test_several_models_link_into_one_program(prefix):
    first, second = small_network(), small_network()
    second.case("Tanh", second.graph.output[0].name)
    compiled(first.save("first.onnx"), "--module-name", "first", output="first.a")
    compiled(second.save("second.onnx"), "--module-name", "second", output="second.a")
    program = (PROGRAMS / "loaded.c").read_text()
    choice = "burnish_model_from_module(*argv[1] == 'f' ? &first_module : &second_module, &model)"
    Path("linked.c").write_text(program.replace("burnish_model_load(argv[1], &model)", choice))
    headers = f"-I{PROGRAMS}", "-include", "first.h", "-include", "second.h"
    linked = NATIVE.build("linked.c", *headers, "first.a", "second.a", *pkg_config(prefix))
    for name, m in ("first", first), ("second", second):
        assert_match(feed([*linked, name, 2], m.feeds), onnx_runtime(f"{name}.onnx", m.feeds))


def test_the_examples_find_the_face_that_onnx_runtime_does(prefix):
    model = shared("models/onnx/ultraface_rfb_320.onnx")
    picture = Image.open(PHOTOGRAPH if PHOTOGRAPH.exists() else missing(PHOTOGRAPH))
    # Readers of JPEG differ, so both sides get the same pixels, at twice the detector's size.
    small = picture.resize((320, 240))
    picture = small.resize((640, 480), Image.Resampling.NEAREST)
    picture.save("photo.png")
    pixels = np.float32(small)
    scores, boxes = onnx_runtime(model, {"input": (pixels.transpose(2, 0, 1)[None] - 127) / 128})
    expected = boxes[0, scores[0, :, 1].argmax()] * (picture.size * 2)

    tool("cmake", "-S", ROOT / "examples", "-B", ".", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    tool("cmake", "--build", ".", "--target", "faces_c", "faces_cpp")
    package = compiled(model, output="faces.tar")
    for program in "./faces_c", "./faces_cpp":
        [face] = re.findall(
            r"\((\d+), (\d+)\) to \((\d+), (\d+)\)", tool(program, package, "photo.png")
        )
        np.testing.assert_allclose(np.float32(face), expected, atol=0.51)
        assert tool(program, package, PHOTOGRAPH).count("a face") == 1
        assert "absent.tar" in tool(program, "absent.tar", PHOTOGRAPH, status=1)
        other = compiled(small_network().save())
        assert "not a face detector" in tool(program, other, PHOTOGRAPH, status=1)


def test_the_compilers_example_defines_tunes_and_runs_an_operator(prefix):
    a, b = normal(2, 9, 5), normal(2, 30, 5, seed=1)
    m = Model()
    m.case("Distances", m.given(a), m.given(b), domain="com.example")
    tool("cmake", "-S", ROOT / "examples", "-B", ".", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    tool("cmake", "--build", ".", "--target", "distances")
    printed = tool("./distances", m.save())
    assert re.findall(r"GFLOPS with (\w+)", printed) == ["pairwise", "own"]
    assert printed.count(f"the first distance is {((np.arange(64) - 1) ** 2).sum()}\n") == 2
    assert_match(run("model.so", m.feeds), [((a[:, :, None] - b[:, None]) ** 2).sum(axis=-1)])
    assert "absent.onnx" in tool("./distances", "absent.onnx", status=1)


def test_the_compiler_exports_its_namespace_and_no_more(prefix):
    [library] = prefix.rglob("libburnish_compiler.so")
    exported = tool("nm", "-DCg", "--defined-only", "-j", library).splitlines()
    assert {tuple(name.split("::")[:2]) for name in exported} == {("burnish", "compiler")}


def sessions(*flags):
    tool("c++", "-std=c++17", *STRICT, PROGRAMS / "sessions.cpp", *flags, "-o", "sessions")
    return ["setarch", "-R", "./sessions"]  # Old sanitizers cannot cope with new kernels' layouts.


def test_sessions_run_at_once_with_no_race():
    build = ROOT / "build/runtime-threads"
    tool(
        "cmake",
        "--preset",
        "runtime",
        "-S",
        ROOT,
        "-B",
        build,
        "-DCMAKE_CXX_FLAGS=-fsanitize=thread",
    )
    tool("cmake", "--build", build, "--target", "burnish_static")
    [library] = build.rglob("libburnish.a")
    program = sessions("-fsanitize=thread", f"-I{ROOT}/include", library)
    m = small_network("rows")
    m.case("MatMul", m.graph.output[0].name, m.uniform(10, 200_000))  # For huge pages.
    assert tool(*program, "together", compiled(m.save(), output="m.tar")) == ""


def test_a_thousand_cycles_leak_nothing(prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    program = sessions("-fsanitize=leak", *pkg_config(prefix))
    model = small_network("rows").save()
    for file in "m.so", "m.tar":
        assert tool(*program, "cycles", compiled(model, output=file)) == ""

"""Each package of the last commit, as its user meets it: installed, with no source and no build.

They are built in clones, with the flags of the checkout's own build, so that ccache has most of it.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import BURNISH, ROOT, assert_match, normal, onnx_runtime, shared
from machines import tool

MODEL = "models/onnx/ultraface_rfb_320.onnx"
SYSTEM_LIBRARIES = r"linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so"
SCRIPT = """
import sys, numpy, burnish
model = burnish.load(sys.argv[1])
burnish.tune(model, "python.json", tasks=[0], trials=12)
module = burnish.compile(model, "python.json")
assert module.summary.recorded_kernels > 0
numpy.savez("python.npz", *module.run(dict(numpy.load("in.npz"))))
print(open("/proc/self/maps").read())
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Whatever a build leaves lies in `scrap`."""
    monkeypatch.chdir(tmp_path)
    (scrap := tmp_path / "scrap").mkdir()
    cache = (BURNISH.parents[1] / "CMakeCache.txt").read_text()
    shared_flags = r"CMAKE_(?:COMPILE_WARNING_AS_ERROR|CXX_COMPILER|CXX_COMPILER_LAUNCHER)"
    flags = re.findall(rf"^({shared_flags}):\w+=(.*)", cache, re.MULTILINE)
    monkeypatch.setenv("CMAKE_ARGS", " ".join(f"-D{name}={value}" for name, value in flags))
    monkeypatch.setenv("CCACHE_BASEDIR", str(scrap))
    monkeypatch.setenv("SKBUILD_BUILD_DIR", "build")
    monkeypatch.setenv("TMPDIR", str(scrap))
    for name in "PYTHONPATH", "LD_LIBRARY_PATH":
        monkeypatch.delenv(name, raising=False)


def build(*command, **options):
    return tool(*command, timeout=3600, **options)


def clone():
    tool("git", "clone", "--quiet", ROOT, "scrap/source")
    return Path("scrap/source").absolute()


def clear_away():
    shutil.rmtree("scrap")
    os.mkdir("scrap")


def environment():
    tool(sys.executable, "-m", "venv", "venv")
    return Path("venv/bin/python").absolute()


def check_command(command):
    """Enough trials for XGBoost to propose some. With no PATH, it must find its own linker."""
    model, alone = shared(MODEL), {"env": os.environ | {"PATH": ""}}
    inputs = {"input": normal(1, 3, 240, 320)}
    np.savez("in.npz", **inputs)
    tool(command, "tune", model, "--tasks", 0, "--trials", 24, "-o", "records.json", **alone)
    for library in "model.so", "model.a":
        flags = "--tuning-records", "records.json", "-o", library
        assert re.search(r"[1-9]\d* had a record", tool(command, "compile", model, *flags, **alone))
        tool(command, "run", library, "-i", "in.npz", "-o", "out.npz", **alone)
        assert_match(list(np.load("out.npz").values()), onnx_runtime(model, inputs))


def check_bundle(prefix):
    for program in "bin/burnish", "lib/burnish/ld.lld", "lib/burnish/llvm-ar":
        for line in tool("ldd", prefix / program).splitlines():
            assert str(prefix) in line or re.search(SYSTEM_LIBRARIES, line), line


def check_python(python):
    clear_away()
    [package] = python.parents[1].glob("lib/*/site-packages/burnish")
    check_bundle(package)
    check_command(python.with_name("burnish"))
    maps = tool(python, "-c", SCRIPT, shared(MODEL))
    assert f"{package}/lib/burnish/libLLVM" in maps
    expected = onnx_runtime(shared(MODEL), dict(np.load("in.npz")))
    assert_match(list(np.load("python.npz").values()), expected)
    tool(python, shutil.copy(ROOT / "examples/distances.py", "."), 3)


def test_the_wheel():
    python = environment()
    build(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", clone())
    clear_away()
    tool(python, "-m", "pip", "install", *Path("dist").glob("burnish-*.whl"))
    check_python(python)


def test_a_git_url():
    python = environment()
    build(python, "-m", "pip", "install", f"git+{clone().as_uri()}")
    check_python(python)


def test_the_deb():
    """It is unpacked here, to leave the system as it is. apt says whether it could be installed."""
    source = clone()
    flags = os.environ["CMAKE_ARGS"].split()
    build("cmake", "--preset", "release", "-DBUILD_TESTING=OFF", *flags, cwd=source)
    build("cmake", "--build", source / "build", "--target", "package")
    deb = Path(shutil.copy(*source.glob("build/packages/*.deb"), ".")).absolute()
    clear_away()
    needs = tool("dpkg-deb", "--field", deb, "Depends")
    assert all(name in needs for name in ("libllvm", "lld-", "libxgboost", "libc6"))
    assert "Inst burnish " in tool("apt-get", "install", "--simulate", "--reinstall", deb)
    tool("dpkg-deb", "--extract", deb, "root")
    prefix = Path("root/usr").absolute()
    check_command(prefix / "bin/burnish")

    shutil.copytree(ROOT / "examples", "examples")
    tool("cmake", "-S", "examples", "-B", "programs", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    tool("cmake", "--build", "programs")
    assert "the first distance is" in tool("programs/distances")


def test_the_archive():
    tool(ROOT / "scripts/pack-bundle")
    tool("tar", "--extract", "--file", *ROOT.glob("build/bundle/*.tar.xz"))
    prefix = Path("burnish").rename("moved").absolute()
    check_bundle(prefix)
    check_command(prefix / "bin/burnish")

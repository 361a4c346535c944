"""The other systems, as Wine and qemu stand in for them."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import ROOT, missing

PROGRAMS = ROOT / "tests/programs"
STRICT = ["-O1", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]

os.environ.setdefault("WINEPREFIX", str(ROOT / "build/wine"))
os.environ.setdefault("WINEDEBUG", "-all")
os.environ.setdefault("WINEDLLOVERRIDES", "mscoree,mshtml=")


def tool(*command, status=0, timeout=600, **options):
    """What a program prints. Files take it, since Wine's server would hold a pipe open."""
    if not shutil.which(command[0]):
        missing(command[0])
    with open("tool.log", "w+", encoding="utf-8", errors="replace") as log:
        words = [str(word) for word in command]
        result = subprocess.run(
            words, stdout=log, stderr=log, timeout=timeout, check=False, **options
        )
        log.seek(0)
        printed = log.read()
    os.remove("tool.log")
    assert result.returncode == status, f"{words}\n{printed}"
    return printed


@dataclass(frozen=True)
class Machine:
    name: str
    triple: str
    compiler: str
    emulator: tuple[str, ...]
    suffix: str = ".so"
    program_suffix: str = ""

    def __str__(self):
        return self.name

    @property
    def target(self):
        return "--target", f"llvm -mtriple={self.triple}"

    @property
    def pack(self):
        folder = ROOT / f"build/packs/burnish-runtime-{self.name}"
        return folder if folder.exists() else missing(f"{folder}, which `make runtimes` builds,")

    @property
    def runner(self):
        return [*self.emulator, str(self.pack / f"bin/burnish-runtime{self.program_suffix}")]

    def build(self, source, *flags):
        """The command that runs a C program."""
        program = Path(source).stem + self.program_suffix
        tool(self.compiler, "-std=c99", *STRICT, "-I.", source, *flags, "-o", program)
        return [*self.emulator, f"./{program}"]

    def build_with_runtime(self, source, *flags):
        for library in self.pack.glob("bin/*.dll"):
            shutil.copy(library, ".")
        lib = self.pack / "lib"
        runtime = f"-I{self.pack}/include", f"-L{lib}", "-lburnish", f"-Wl,-rpath,{lib}"
        return self.build(source, *flags, *runtime)


def qemu(arch, triple):
    return f"qemu-{arch}", "-L", f"/usr/{triple}"


NATIVE = Machine("native", "", "cc", ())
WINDOWS = Machine(
    "x86_64-windows",
    "x86_64-pc-windows-msvc",
    "x86_64-w64-mingw32-gcc-posix",
    ("wine",),
    ".dll",
    ".exe",
)
AARCH64 = Machine(
    "aarch64-linux",
    "aarch64-linux-gnu",
    "aarch64-linux-gnu-gcc",
    qemu("aarch64", "aarch64-linux-gnu"),
)
ARMV7 = Machine(
    "armv7-linux",
    "armv7-linux-gnueabihf",
    "arm-linux-gnueabihf-gcc",
    qemu("arm", "arm-linux-gnueabihf"),
)
OTHERS = [WINDOWS, AARCH64, ARMV7]


def faulty_dll():
    """The candidates that misbehave, for Windows."""
    source = ROOT / "tests/device/fixtures/faulty.cpp"
    flags = "-std=c++20", "-O1", "-fno-builtin", "-fno-exceptions", f"-I{ROOT}/src"
    tool(WINDOWS.compiler, *flags, "-c", source, "-o", "faulty.o")
    exports = [f"/export:{name}_module,DATA" for name in ("good", "crashes", "hangs")]
    tool("lld-link-22", "/lldmingw", "/dll", "/noentry", *exports, "faulty.o", "/out:faulty.dll")
    return "faulty.dll"


def run_there(machine, file, inputs, *flags):
    """The outputs that the machine's own burnish-runtime gives."""
    np.savez("in.npz", **inputs)
    tool(*machine.runner, "run", file, "--inputs", "in.npz", "--outputs", "out.npz", *flags)
    with np.load("out.npz") as arrays:
        return [arrays[f"output_{i}"] for i in range(len(arrays))]


def feed(command, inputs):
    """The outputs of a program that reads and writes as tests/programs/arrays.h does."""
    for i, array in enumerate(inputs.values()):
        head = np.array([array.ndim, *array.shape], np.int64)
        Path(f"input_{i}").write_bytes(head.tobytes() + array.tobytes())
    tool(*command)
    return read_outputs()


def read_outputs():
    outputs = []
    while (file := Path(f"output_{len(outputs)}")).exists():
        data = file.read_bytes()
        [rank] = np.frombuffer(data, np.int64, 1)
        shape = np.frombuffer(data, np.int64, rank, 8)
        outputs.append(np.frombuffer(data, np.float32, offset=8 + 8 * rank).reshape(shape))
        file.unlink()
    return outputs

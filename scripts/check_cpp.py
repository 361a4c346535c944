"""Runs clang-tidy on all the C++, and compiles all of src/ for Windows and for macOS.

The flags come from a finished build. Windows' headers are MinGW's, and those of macOS are the
ziglang package's. Nothing is linked. Files that the build joins are checked as one, which takes a
third of the time. With FILEs, only what is joined with those is checked.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE, STDOUT

ROOT = Path(__file__).resolve().parents[1]
COMMON = ["-std=c++20", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]
# libstdc++ 12's own stable_sort calls a deprecated function. The compiler still warns of ours.
COMMON += ["-Wno-deprecated-declarations"]
# The folders of src/support that each system does without.
FOREIGN = {"windows": {"posix", "linux", "macos"}, "macos": {"windows", "linux"}}

Words = list[str]


def search_flags(command: str) -> Words:
    """Those that define macros, or say where headers are."""
    words = shlex.split(command)
    pairs = zip(["", *words], words, strict=False)
    return [word for last, word in pairs if re.match("-[DI]|-isystem", word) or last == "-isystem"]


@dataclass
class Unit:
    """Files that are compiled as one."""

    files: list[Path]
    flags: Words

    def text(self) -> str:
        return "".join(file.read_text() for file in self.files)

    def place_of(self, line: int) -> str:
        for file in self.files:
            if line <= (length := file.read_text().count("\n")):
                break
            line -= length
        return f"{file.relative_to(ROOT)}:{line}"


def find_units(build: Path) -> list[Unit]:
    units: list[Unit] = []
    flags: dict[Path, Words] = defaultdict(lambda: [f"-I{ROOT}/include"])
    left = {
        f
        for top in ("src", "tests", "bench", "examples", "python")
        for f in ROOT.glob(f"{top}/**/*.cpp")
    }

    def add(files: Iterable[Path], own_flags: Words) -> None:
        if new := sorted(left.intersection(files)):
            units.append(Unit(new, [*own_flags, f"-iquote{new[0].parent}"]))
            flags[new[0].parent] = own_flags
            left.difference_update(new)

    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        joined = re.findall(r'#include "(.*)"', file.read_text()) if "Unity" in file.parts else []
        add(map(Path, joined or [file]), search_flags(entry["command"]))
    for system in FOREIGN:
        add((ROOT / "src/support" / system).glob("*.cpp"), flags[ROOT / "src/support"])
    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"
    for file in sorted(left):
        add([file], [f"-I{ROOT}/src", f"-isystem{cuda}", f"-I{ROOT}/include", *flags[file.parent]])
    return units


def system_flags() -> dict[str, Words]:
    def ask(*command: str) -> str:
        result = subprocess.run(command, input="", capture_output=True, text=True, check=True)
        return result.stderr

    mingw = ask("x86_64-w64-mingw32-g++-posix", "-xc++", "-E", "-v", "-")
    zig = ask(
        sys.executable,
        "-m",
        "ziglang",
        "c++",
        "-target",
        "aarch64-macos.13.3",
        "-xc++",
        "-E",
        "-v",
        "-",
    )
    windows = ["--target=x86_64-w64-mingw32", "-nostdinc++", "-DNOMINMAX", "-DWIN32_LEAN_AND_MEAN"]
    windows += [f"-isystem{folder}" for folder in re.findall(r"^ (\S*/c\+\+\S*)$", mingw, re.M)]
    macos = ["--target=arm64-apple-macos13.3", "-nostdinc"]
    macos += [
        f"-isystem{Path(x).resolve()}" for x in re.findall(r"^ (\S*ziglang/lib/\S*)$", zig, re.M)
    ]
    macos += [f"-D{macro}" for macro in re.findall(r'-D"? "?(_LIBCPP[^" ]*)', zig)]
    # The other libraries' headers are the same on every system.
    libraries = ["-idirafter", "/usr/include"]
    return {"windows": windows + libraries, "macos": macos + libraries}


def check(unit: Unit, systems: dict[str, Words]) -> bool:
    folder = unit.files[0].parent
    tidy = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy"]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        print(unit.text(), end="", file=joined, flush=True)
        flags = [*COMMON, *unit.flags]
        commands = {"clang-tidy": [*tidy, joined.name, "--", *flags, *systems.get(folder.name, [])]}
        for system, own in systems.items():
            if folder.is_relative_to(ROOT / "src") and folder.name not in FOREIGN[system]:
                commands[system] = ["clang++-22", "-fsyntax-only", *flags, *own, joined.name]
        passes = True
        for name, command in commands.items():
            result = subprocess.run(command, stdout=PIPE, stderr=STDOUT, text=True)
            if result.returncode != 0:
                place = re.escape(joined.name) + r":(\d+)"
                report = re.sub(place, lambda found: unit.place_of(int(found[1])), result.stdout)
                print(f"{folder.relative_to(ROOT)}, {name}:\n{report}", flush=True)
                passes = False
    return passes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, metavar="BUILD")
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE")
    options = parser.parse_args()
    named = {file.resolve() for file in options.files}
    units = [unit for unit in find_units(options.build) if not named or named & set(unit.files)]
    units.sort(key=lambda unit: -len(unit.text()))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(partial(check, systems=system_flags()), units))
    print(f"{passed} of {len(units)} groups of C++ files passed")
    return int(passed < len(units))


if __name__ == "__main__":
    sys.exit(main())

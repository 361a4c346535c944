"""Runs clang-tidy on each C++ file, and compiles all of src/ for Windows and for macOS.

The flags come from a finished build. Windows' headers are MinGW's, and those of macOS are the
ziglang package's. Nothing is linked. Without FILEs, all are checked.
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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


def flags_by_folder(build: Path) -> dict[Path, Words]:
    found: dict[Path, Words] = defaultdict(lambda: [f"-I{ROOT}/include"])
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        joined = re.findall(r'#include "(.*)"', file.read_text()) if "Unity" in file.parts else []
        for source in map(Path, joined or [file]):
            found[source.parent] = search_flags(entry["command"])
    for system in FOREIGN:
        found[ROOT / "src/support" / system] = found[ROOT / "src/support"]
    return found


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


def commands_for(files: list[Path], build: Path, scratch: Path) -> dict[str, Words]:
    flags, systems = flags_by_folder(build), system_flags()
    commands: dict[str, Words] = {}
    # A folder at a time, as the build does.
    for folder in sorted({file.parent for file in files if file.is_relative_to(ROOT / "src")}):
        joined = scratch / f"{len(commands)}-{folder.name}.cpp"
        joined.write_text("".join(f'#include "{part}"\n' for part in sorted(folder.glob("*.cpp"))))
        for system in (system for system in systems if folder.name not in FOREIGN[system]):
            words = ["clang++-22", "-fsyntax-only", *COMMON, *flags[folder], *systems[system]]
            commands[f"{folder.relative_to(ROOT)} for {system}"] = [*words, str(joined)]
    for file in files:
        own = [*COMMON, *flags[file.parent], *systems.get(file.parent.name, [])]
        commands[str(file.relative_to(ROOT))] = ["clang-tidy-22", "--quiet", str(file), "--", *own]
    return commands


def passes(name: str, command: Words) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(f"{name}:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, metavar="BUILD")
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE")
    options = parser.parse_args()
    every = (
        f for top in ("src", "tests", "bench", "examples") for f in ROOT.glob(f"{top}/**/*.cpp")
    )
    files = sorted(file.resolve() for file in options.files or every)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        commands = commands_for(files, options.build, Path(scratch))
        failures = list(pool.map(passes, commands, commands.values())).count(False)
    print(f"{len(commands) - failures} of {len(commands)} checks of C++ passed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

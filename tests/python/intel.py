"""Runs code for Intel's dot products and tiles on any x86-64 CPU.

Clang compiles a package's LLVM IR again, with calls of tests/programs/intel.c in place of those
instructions. Where this CPU has them, the package itself runs too, and must give the same.
"""

import re
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

from harness import BURNISH, ROOT, assert_match, compiled, dumped, run
from logs import LOG, impose, records, tune
from machines import tool


def modelled(model, inputs, *flags):
    """The outputs, and the assembly code that the package had at first."""
    compiled(model, *flags, "--dump-code", "ll,asm", output="real.tar")
    with tarfile.open("real.tar") as package:
        package.extractall("modelled")
    code = dumped("library.ll", "real.tar")
    code = re.sub(r"^(attributes #\d+ =) .*", r'\1 { nounwind "no-builtins" }', code, flags=re.M)
    code = re.sub(r'(c")((?:amx|avx)[\w,.-]+)', lambda x: x[1] + r"\00" * len(x[2]), code)
    code = code.replace(" immarg", "")

    # Vectors go through memory, which every CPU passes alike.
    vectors = r"^declare (<(\d+) x \w+>) @llvm\.x86\.\w+\.(\w*dp\w+)\.\d+\((.*)\) #\d+"
    code = re.sub(vectors, _call_with_pointers, code, flags=re.M)
    code = re.sub(r"@llvm\.x86\.\w+\.(\w*dp\w+)\.\d+", r"@vector_\1", code)
    code = re.sub(r"@llvm\.x86\.(ldtilecfg|tile\w+|tdp\w+)", r"@\1", code)
    Path("modelled.ll").write_text(code)

    [library] = Path("modelled").glob("*.so")
    sources = "modelled.ll", ROOT / "tests/programs/intel.c"
    alone = "-shared", "-fPIC", "-ffreestanding", "-nostdlib", "-Wl,-Bsymbolic"
    tool("clang-22", "-w", "-O1", "-march=x86-64-v2", *alone, *sources, "-o", library)
    outputs = run("modelled", inputs, "--threads", 1)
    if _runs_here("real.tar"):
        assert_match(run("real.tar", inputs), outputs)
    return outputs, dumped("library.s", "real.tar")


def tune_on_an_impostor(model, features, *flags):
    """Returns the flags that fit its log."""
    flags = "--target", "llvm -mcpu=sapphirerapids", "--threads", 2, *flags
    worker = [sys.executable, Path(__file__).with_name("impostor.py"), features, BURNISH, "worker"]
    tune(model, "--worker", shlex.join(map(str, worker)), "--trials", 12, *flags)
    return flags


def on_tiles(model, knobs, *flags):
    """The flags that compile the model's one product for AMX, which only a record can choose."""
    flags = tune_on_an_impostor(model, "", *flags)
    [default] = [x for x in records() if x.get("default") and " over " in x["task"]][:1]
    impose(default, "amx", knobs)
    return *flags, "--tuning-records", LOG


def _runs_here(package):
    result = subprocess.run([BURNISH, "run", package], capture_output=True, text=True, check=False)
    return not re.search("this CPU lacks|the system withholds", result.stderr)


def _call_with_pointers(declaration):
    result, lanes, name, parameters = declaration.groups()
    types = list(enumerate(parameters.split(", ")))
    stores = "".join(f"%p{i} = alloca {t}\nstore {t} %v{i}, ptr %p{i}\n" for i, t in types)
    return f"""declare void @{name}(ptr, ptr, ptr, i32)
define private {result} @vector_{name}({", ".join(f"{t} %v{i}" for i, t in types)}) noinline {{
{stores}call void @{name}(ptr %p0, ptr %p1, ptr %p2, i32 {lanes})
%sum = load {result}, ptr %p0
ret {result} %sum
}}"""

"""NVIDIA's own tools, as judges of what Burnish compiles. None of them needs a GPU."""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import BURNISH, missing

# From the CUDA programming guide's table of compute capabilities.
SHARED_BYTES = {"sm_80": 163 << 10, "sm_90": 227 << 10}
BLOCK_THREADS, BLOCK_REGISTERS, THREAD_REGISTERS = 1024, 1 << 16, 255


def toolkit(path):
    found = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / path
    return found if found.exists() else missing(f"the CUDA toolkit's {path}")


@dataclass
class Kernel:
    """All the launches of one schedule."""

    is_default: bool
    schedule: str
    ptx: str
    faults: list[str]


def judge(arch, file, launches):
    command = [toolkit("bin/ptxas"), f"-arch={arch}", "-v", file, "-o", os.devnull]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    faults = []
    for _, _, name, threads, shared, _ in launches:
        pattern = rf"properties for {name}\n.*?(\d+) bytes spill stores.*?Used (\d+) registers"
        spilled, registers = map(int, re.search(pattern, report, re.S).groups())
        granted = -(-registers // 8) * 8
        limits = {
            f"spills {spilled} bytes": spilled == 0,
            f"has {threads} threads": int(threads) <= BLOCK_THREADS,
            f"has {shared} shared bytes": int(shared) <= SHARED_BYTES[arch],
            f"has {registers} registers": registers <= THREAD_REGISTERS
            and granted * int(threads) <= BLOCK_REGISTERS,
        }
        faults += [f"{name} {text}" for text, holds in limits.items() if not holds]
    return Kernel(launches[0][1] == "default", launches[0][5], Path(file).read_text(), faults)


def sample_kernels(model, arch, precision, count, *shapes):
    """The defaults and `count` other schedules, each with what ptxas holds against it."""
    with tempfile.TemporaryDirectory() as folder:
        words = [f"cuda -arch={arch}", precision, str(count), folder, model, *shapes]
        lines = subprocess.check_output([BURNISH.parent / "sample-kernels", *words], text=True)
        files = {}
        for fields in (line.split("\t") for line in lines.splitlines()):
            files.setdefault(fields[0], []).append(fields)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda item: judge(arch, *item), files.items()))

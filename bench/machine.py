"""What the machine is, and what it can do at best."""

import os
import platform
import re
from pathlib import Path

from bench.usage import measure


def cpu_name() -> str:
    found = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def fma_peak_gflops(threads: int, folder: Path) -> float:
    source, program = Path(__file__).with_name("fma_peak.cpp"), folder / "fma_peak"
    flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
    measure([os.environ.get("CXX", "c++"), *flags, source, "-o", program])
    return float(measure([program, threads]).output)

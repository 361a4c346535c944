"""What the machine is, and what it can do at best."""

import json
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.runners import Round
from bench.usage import measure

PEAK_CALLS = 7


def cpu_name() -> str:
    return _cpu_info("model name") or platform.machine()


def has_feature(name: str) -> bool:
    """Of x86-64, by Linux's name for it."""
    return name in _cpu_info("flags").split()


def best_is_avx2() -> bool:
    return has_feature("avx2") and not has_feature("avx512f")


def _cpu_info(key: str) -> str:
    found = re.search(rf"^{key}\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


@dataclass(frozen=True)
class FmaLoop:
    """Bare multiply-adds in registers. Each thread does as many, however many threads there are."""

    threads: int
    scratch: Path

    def time(self, calls: int) -> Round:
        times = self._run(calls)
        return Round(times["median_ms"], times["min_ms"], peak_bytes=0)

    def peak_gflops(self) -> float:
        times = self._run(PEAK_CALLS)
        return float(times["flops"] / times["min_ms"] / 1e6)

    def _run(self, calls: int) -> Any:
        source, program = Path(__file__).with_name("fma_peak.cpp"), self.scratch / "fma_peak"
        if not program.exists():
            flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
            measure([os.environ.get("CXX", "c++"), *flags, source, "-o", program])
        return json.loads(measure([program, self.threads, calls]).output)

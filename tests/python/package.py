"""The Python package of the build under test."""

import os
import subprocess
import sys
import textwrap

import pytest
from harness import BURNISH

FOLDER = BURNISH.parents[1] / "python"

if not any(FOLDER.glob("burnish/_core.*.so")):
    reason = f"{FOLDER} has no package; configure with -DBURNISH_PYTHON=ON"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)
sys.path.insert(0, str(FOLDER))

import burnish  # noqa: E402

__all__ = ["burnish", "environment", "run_script", "start_script"]


def environment(**changes):
    return os.environ | {"PYTHONPATH": str(FOLDER)} | changes


def start_script(code, **options):
    """In a fresh interpreter, and with no guard of `__main__`."""
    with open("script.py", "w") as file:
        file.write(textwrap.dedent(code))
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": environment()}
    return subprocess.Popen([sys.executable, "script.py"], text=True, **streams | options)


def run_script(code, **options):
    """What it prints."""
    with start_script(code, **options) as script:
        try:
            printed, messages = script.communicate(timeout=300)
        finally:
            script.kill()
    assert script.returncode == 0, messages
    return printed

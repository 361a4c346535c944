"""Tuning runs for tests, and their logs as lists of dictionaries."""

import json
from pathlib import Path

from harness import burnish

CONV = "op:conv2d,size=14,in=32,out=48,kernel=3,stride=1"
LOG = Path("records.json")


def tune(model, *flags, output=LOG):
    return json.loads(burnish("tune", model, "-o", output, "--json", *flags).stdout)["tasks"]


def compile_with_log(model, *flags, log=LOG, status=0):
    return burnish(
        "compile", model, "-o", "m.so", "--tuning-records", log, "--json", *flags, status=status
    )


def library_with_log(model, *flags, log=LOG):
    compile_with_log(model, *flags, log=log)
    return Path("m.so").read_bytes()


def lines(path=LOG):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def records(path=LOG):
    """Those of kernels."""
    return [line for line in lines(path) if "schedule" in line]


def rewrite(new_lines, path=LOG):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in new_lines))


def trials(path=LOG):
    return [
        (record["key"], json.dumps(record["schedule"]))
        for record in records(path)
        if not record.get("verdict")
    ]


def crowned(record, gain=1):
    return record | {"verdict": True, "round": 1000, "default_ms": gain * record["ms"]}


def impose(default, family, knobs):
    """Leaves a log in which that schedule has beaten the `default` record."""
    schedule = {"family": family, "version": 1, "knobs": knobs}
    rewrite([default, crowned(default | {"schedule": schedule, "default": False}, gain=2)])


def main_task():
    """The number of CONV's convolution, which may have layout changes around it."""
    tasks = json.loads(burnish("tune", CONV, "--tasks", "list", "--json").stdout)["tasks"]
    return next(i for i, task in enumerate(tasks) if "conv" in task["name"])

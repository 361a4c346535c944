"""A worker that claims all of AVX-512 and runs nothing, so that a log for it can be had anywhere.

python impostor.py MORE,FEATURES WORKER...

It has AMX only if those name it, whatever this machine has.
"""

import contextlib
import subprocess
import sys

from saboteur import send, wire

FEATURES = [
    "avx512f",
    "avx512cd",
    "avx512dq",
    "avx512bw",
    "avx512vl",
    "avx512vnni",
    "avx512bf16",
    "avxvnni",
]

with subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
    send(worker.stdin, *wire.receive(sys.stdin.buffer))
    hello, _ = wire.receive(worker.stdout)
cpu = hello["machine"]["cpu"]
cpu["features"] = [feature for feature in cpu["features"] if not feature.startswith("amx")]
cpu["features"] += [*FEATURES, *filter(None, sys.argv[1].split(","))]
send(sys.stdout.buffer, hello, b"")
with contextlib.suppress(EOFError):
    while wire.receive(sys.stdin.buffer):
        send(sys.stdout.buffer, {"sample": {"ms": 1, "is_disturbed": False}}, b"")

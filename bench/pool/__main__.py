"""Measures the device pool with stand-in devices on loopback, and prints Markdown tables.

`tracker` times its grants to a crowd. `devices` times one tuning run on more and more devices. The
exit status is 1 if a device was granted twice. A missed target is only reported.
"""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from bench import machine
from bench.compiler import BURNISH
from bench.pool import wire
from bench.pool.crowd import Crowd
from bench.pool.daemons import Daemon
from bench.pool.stand_in import StandIn
from bench.report import table
from bench.usage import measure

PARTS = ("tracker", "devices")
SERVERS, CLIENTS, HOLD_SECONDS, MOST_GRANT_MS = 500, 100, 0.1, 10
DEVICE_COUNTS, LEAST_GAIN = (1, 2, 4, 8), 7


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def time_grants(tracker: Daemon, device: Any, seconds: float) -> bool:
    crowd = Crowd(tracker.port, device, HOLD_SECONDS)
    asyncio.run(crowd.run(SERVERS, CLIENTS, seconds))
    cuts = statistics.quantiles(crowd.grants_ms, n=100)
    times = [f"{ms:.2f}" for ms in (cuts[49], cuts[98], max(crowd.grants_ms))]
    row = [
        str(SERVERS),
        str(CLIENTS),
        f"{len(crowd.grants_ms):,}",
        *times,
        str(crowd.granted_twice),
    ]
    header = [
        "servers",
        "clients",
        "grants",
        "median, ms",
        "99%, ms",
        "slowest, ms",
        "granted twice",
    ]
    print(f"\n{table(header, [row])}")
    print(f"\n99% of grants in under {MOST_GRANT_MS} ms: {verdict(cuts[98] < MOST_GRANT_MS)}")
    return crowd.granted_twice == 0


def time_tuning(tracker: Daemon, device: Any, options: argparse.Namespace) -> None:
    rates, rows = [], []
    for count in options.devices:
        key, seconds_a_call = f"{count}-devices", options.latency_ms / 1000
        with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
            devices = [
                stack.enter_context(closing(StandIn(tracker.port, key, device, seconds_a_call)))
                for _ in range(count)
            ]
            flags = ["--rpc-tracker", tracker.address, "--rpc-key", key, "--json"]
            # With --tasks there are only trials and their races, and no step of the whole model.
            flags += ["--trials", options.trials, "--tasks", options.tasks]
            log = Path(folder, "records.json")
            result = json.loads(measure([BURNISH, "tune", options.model, "-o", log, *flags]).output)
        trials, seconds = sum(task["trials"] for task in result["tasks"]), result["seconds"]
        rates.append(trials / seconds)
        busy = sum(one.calls for one in devices) * seconds_a_call / count / seconds
        figures = (
            f"{seconds:.1f}",
            f"{rates[-1]:.2f}",
            f"{rates[-1] / rates[0]:.2f}x",
            f"{busy:.0%}",
        )
        rows.append([str(count), str(trials), *figures])
    header = ["devices", "trials", "seconds", "a second", "gain", "time that a device is busy"]
    print(f"\n{table(header, rows)}")
    if (options.devices[0], options.devices[-1]) == (1, 8):
        print(f"\n{LEAST_GAIN}x with 8 devices: {verdict(rates[-1] >= LEAST_GAIN * rates[0])}")


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.pool", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART")
    add("--seconds", type=float, default=20, metavar="S", help="of the crowd (default: 20)")
    add("--devices", nargs="+", type=int, default=DEVICE_COUNTS, metavar="N")
    add("--model", default="zoo:resnet18", help="default: zoo:resnet18")
    add("--tasks", default="0-11", help="default: 0-11")
    add("--trials", type=int, default=480, metavar="N", help="default: 480")
    add("--latency-ms", type=float, default=40, metavar="MS", help="of each call (default: 40)")
    options = parser.parse_args()

    print(f"{machine.cpu_name()}.")
    with Daemon([BURNISH, "server", "--port", 0]) as real:
        device = wire.SessionLine(real.port, "none").machine
    with Daemon([BURNISH, "tracker", "--port", 0]) as tracker:
        is_right = "tracker" not in options.parts or time_grants(tracker, device, options.seconds)
        if "devices" in options.parts:
            time_tuning(tracker, device, options)
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())

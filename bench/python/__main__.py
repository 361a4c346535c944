"""Times a call from Python beside one from C, and torch.compile's backend beside Inductor.

It prints Markdown tables, and fails only if Burnish gives a wrong output. A missed target is only
reported. The package must be importable, as it is with build/python on PYTHONPATH.
"""

import argparse
import sys

from bench import machine
from bench.command import count, positive
from bench.python import calls
from bench.report import section

PARTS = "calls", "torch"


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.python", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    named = "of torchvision, or minilm or bert (default: resnet50 minilm)"
    add("--models", nargs="+", default=["resnet50", "minilm"], metavar="NAME", help=named)
    add("--threads", type=count, metavar="N", help="default: PyTorch's")
    add("--rounds", type=count, default=10, metavar="N", help="for each figure (default: 10)")
    add("--tuning-seconds", type=positive, metavar="S", help="a model's (default: no tuning)")
    arguments = parser.parse_args()

    print(f"{machine.cpu_name()}.")
    if "calls" in arguments.parts:
        section("A call from Python", *calls.report(arguments.rounds))
    if "torch" not in arguments.parts:
        return 0
    from bench.python import backends

    races = [
        backends.race(name, arguments.threads, arguments.rounds, arguments.tuning_seconds)
        for name in arguments.models
    ]
    section("torch.compile", *backends.report(races))
    return int(any(backends.OURS in race.faults for race in races))


if __name__ == "__main__":
    sys.exit(main())

"""Measures Burnish in int8 and bf16, and prints Markdown tables and verdicts.

The parts:
  int8       QDQ files beside ONNX Runtime and OpenVINO, and beside our own fp32
  bf16       --precision bf16 beside OpenVINO's, on a CPU with avx512_bf16
  agreement  how often a trained ResNet-50 keeps its top class under --precision int8

With --models, only the parts that have those models run.

The exit status is 1 if Burnish failed or gave a wrong output. A missed target is only reported.
"""

import argparse
import sys
from pathlib import Path

from bench import command, models, peer
from bench.precision import agreement, bf16, int8
from bench.targets import Targets

PARTS = {"int8": int8.MODELS, "bf16": bf16.MODELS, "agreement": (models.PRETRAINED,)}
NAMES = list(dict.fromkeys(name for names in PARTS.values() for name in names))

METHOD = """\
Times are at batch 1. A ratio is the other's time over ours: the median of the ratios within
alternating rounds."""


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    chosen = {part: [x for x in PARTS[part] if x in arguments.models] for part in arguments.parts}
    if not any(chosen.values()):
        sys.exit("error: these parts have none of these models")
    contest, targets, results = command.contest(arguments, scratch, peer.PEERS), Targets(), []
    all_threads = command.all_threads(arguments, scratch)
    print(METHOD, flush=True)
    for part, show in ("int8", int8.show), ("bf16", bf16.show):
        for threads in all_threads if chosen.get(part) else []:
            results += show(contest, chosen[part], threads, targets)
    if chosen.get("agreement"):
        results.append(agreement.show(max(all_threads), scratch, targets))
    return command.conclude(contest, targets, results)


if __name__ == "__main__":
    parser = command.parser("bench.precision", __doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help="default: all")
    add("--models", nargs="+", choices=NAMES, default=NAMES, metavar="NAME", help=", ".join(NAMES))
    sys.exit(command.in_scratch(run, parser.parse_args()))

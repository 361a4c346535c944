"""Times Burnish beside ONNX Runtime and OpenVINO, and prints Markdown tables and verdicts.

The parts:
  convolutional, transformer  the suites: speed, time to the first result, memory and errors
  avx2     the convolutional suite with Burnish and OpenVINO held to AVX2
  scaling  ResNet-50 from one core to two, beside a bare loop of multiply-adds
  trained  the error of ResNet-50 with trained weights
  unseen   five architectures that a seed draws from timm, and batch 8 of ResNet-50
  shapes   small models of awkward shapes
  lengths  a library for texts of any length, beside ones for a fixed length
  growth   the time to compile large graphs

With --models, only the parts that have those models run by default. Each result is saved, so that
--saved can print the tables and draw the chart of many runs.

The exit status is 1 if Burnish failed or gave a wrong output. A missed target is only reported.
"""

import argparse
import sys
from pathlib import Path

from bench import chart, command, models, peer, report
from bench.results import Store
from bench.selection import NAMES, PARTS, Selection
from bench.summary import Summary
from bench.timing import Timing


def model(text: str) -> str:
    if text not in NAMES and not text.startswith(models.TIMM):
        raise argparse.ArgumentTypeError(f"there is no {text!r}; choose from {', '.join(NAMES)}")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = command.parser("bench", __doc__)
    add = parser.add_argument
    names = f"{', '.join(NAMES)}, or {models.TIMM}NAME for one of timm's"
    add("--parts", nargs="+", choices=PARTS, metavar="PART", help="default: all")
    add("--models", nargs="+", type=model, metavar="NAME", help=names)
    add("--no-openvino", action="store_true", help="time beside ONNX Runtime only")
    add("--seed", type=int, metavar="N", help="of the draw from timm (default: a fresh one)")
    add("--saved", action="store_true", help="time nothing, and print the saved results")
    add("--chart", type=Path, metavar="FILE", help="draw the suites' saved results as SVG")
    return parser.parse_args()


def prepare(
    arguments: argparse.Namespace, selection: Selection, store: Store, scratch: Path
) -> Timing:
    peers = [peer.ORACLE] if arguments.no_openvino else peer.PEERS
    contest = command.contest(arguments, scratch, peers)
    return Timing(contest, selection, command.all_threads(arguments, scratch), store)


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    selection = Selection(arguments.parts, arguments.models, arguments.threads, arguments.seed)
    store = Store(arguments.folder / "results")
    timing = None if arguments.saved else prepare(arguments, selection, store, scratch)
    summary = Summary(selection, store)
    print(report.METHOD, flush=True)
    for part in selection.parts:
        if timing:
            timing.measure(part)
        summary.show(part)
    is_right = summary.conclude()
    if arguments.chart:
        chart.draw(arguments.chart, store)
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(command.in_scratch(run, parse_arguments()))

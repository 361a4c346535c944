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
import math
import sys
import tempfile
from pathlib import Path

from bench import chart, compiler, models, peer, report
from bench.contest import Contest
from bench.race import Pace
from bench.results import Store
from bench.selection import NAMES, PARTS, Selection
from bench.summary import Summary
from bench.timing import Timing


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def model(text: str) -> str:
    if text not in NAMES and not text.startswith(models.TIMM):
        raise argparse.ArgumentTypeError(f"there is no {text!r}; choose from {', '.join(NAMES)}")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    names = f"{', '.join(NAMES)}, or {models.TIMM}NAME for one of timm's"
    add("--parts", nargs="+", choices=PARTS, metavar="PART", help="default: all")
    add("--models", nargs="+", type=model, metavar="NAME", help=names)
    add("--threads", nargs="+", type=count, metavar="N", help="default: 1, and all cores")
    add("--rounds", type=count, default=10, metavar="N", help="for each figure (default: 10)")
    add("--round-seconds", type=positive, default=0.1, metavar="S", help="default: 0.1")
    add("--tuning-seconds", type=positive, default=60, metavar="S", help="a model's (default: 60)")
    add("--no-tuning", action="store_true", help="time untuned code only")
    add("--reuse-records", action="store_true", help="tune only what the folder has no log for")
    add("--no-openvino", action="store_true", help="time beside ONNX Runtime only")
    add("--seed", type=int, metavar="N", help="of the draw from timm (default: a fresh one)")
    add("--saved", action="store_true", help="time nothing, and print the saved results")
    add("--chart", type=Path, metavar="FILE", help="draw the suites' saved results as SVG")
    kept = "for records and results (default: build/bench)"
    add("--folder", type=Path, default=compiler.FOLDER, metavar="DIR", help=kept)
    return parser.parse_args()


def prepare(
    arguments: argparse.Namespace, selection: Selection, store: Store, scratch: Path
) -> Timing:
    if not compiler.BURNISH.exists():
        sys.exit(f"error: {compiler.BURNISH} is missing; run `make`, or name it in $BURNISH")
    contest = Contest(
        compiler.Compiler(arguments.folder, scratch, arguments.reuse_records),
        scratch,
        peers=[peer.ORACLE] if arguments.no_openvino else peer.PEERS,
        pace=Pace(arguments.rounds, arguments.round_seconds),
        tuning_seconds=None if arguments.no_tuning else arguments.tuning_seconds,
    )
    all_threads = sorted(set(arguments.threads or [1, compiler.host(scratch).cores]))
    return Timing(contest, selection, all_threads, store)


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


def main() -> int:
    arguments = parse_arguments()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
            return run(arguments, Path(scratch).resolve())
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

"""Times Burnish beside ONNX Runtime and OpenVINO, and prints Markdown tables.

The exit status is 1 if Burnish gave a wrong output. A missed target is only reported.
"""

import argparse
import math
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from bench import contest, machine, models, peer, report


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    suite = list(models.CONVOLUTIONAL)
    add("--models", nargs="+", choices=suite, default=suite, metavar="NAME", help=", ".join(suite))
    add("--threads", nargs="+", type=count, metavar="N", help="default: 1, and all cores")
    add("--rounds", type=count, default=3, metavar="N", help="for each figure (default: 3)")
    add("--round-seconds", type=positive, default=0.5, metavar="S", help="default: 0.5")
    add("--tuning-seconds", type=positive, default=60, metavar="S", help="a model's (default: 60)")
    add("--no-tuning", action="store_true", help="time untuned code only")
    add("--reuse-records", action="store_true", help="tune only what build/bench has no log for")
    add("--no-openvino", action="store_true", help="time beside ONNX Runtime only")
    return parser.parse_args()


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    settings = contest.Settings(
        peers=[contest.ORACLE] if arguments.no_openvino else list(peer.ENGINES),
        rounds=arguments.rounds,
        round_seconds=arguments.round_seconds,
        tuning_seconds=None if arguments.no_tuning else arguments.tuning_seconds,
        reuse_records=arguments.reuse_records,
    )
    versions = ", ".join(f"{report.TITLES[name]} {version(name)}" for name in settings.peers)
    print(f"{machine.cpu_name()}; {versions}; batch 1, float32.")
    print(f"A ratio is the peer's time over ours: medians of {settings.rounds} alternating rounds.")
    print("Ratios within 2% are a tie. The share of peak counts a direct convolution's work.")

    by_threads: dict[int, list[contest.Result]] = {}
    for threads in sorted(set(arguments.threads or [1, contest.usable_cores(scratch)])):
        peak_gflops = machine.fma_peak_gflops(threads, scratch)
        results = by_threads[threads] = []
        for name in arguments.models:
            print(f"{name}, {report.threads_text(threads)}", file=sys.stderr)
            results.append(contest.hold(name, threads, settings, scratch))
        print(f"\n### {report.threads_text(threads)}, FMA peak {peak_gflops:.0f} GFLOPS\n")
        print(report.speed_table(results, peak_gflops), end="\n\n")
        print(report.cost_table(results), flush=True)

    budgeted = None
    if report.BUDGETED_MODEL in arguments.models:
        model = models.onnx_file(report.BUDGETED_MODEL)
        budgeted = contest.compile_model(model, scratch / "budgeted.so", cpus=report.COMPILE_CPUS)
    print(f"\n### Targets\n\n{report.targets_table(by_threads, budgeted)}\n")
    everything = [result for results in by_threads.values() for result in results]
    print("\n".join(report.faults(everything)) or "Every output matches ONNX Runtime's.")
    return int(any(engine not in peer.ENGINES for r in everything for engine in r.faults))


def main() -> int:
    arguments = parse_arguments()
    if not contest.BURNISH.exists():
        sys.exit(f"error: {contest.BURNISH} is missing; run `make`, or name it in $BURNISH")
    contest.FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=contest.FOLDER) as scratch:
            return run(arguments, Path(scratch))
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

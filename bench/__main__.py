"""Times Burnish beside ONNX Runtime and OpenVINO, and prints Markdown tables.

Its parts are the convolutional and the transformer suite; `lengths`, which times a library for
texts of any length beside ones for a fixed length; and `growth`, which times compiling large
graphs. With --models, only the suites run by default.

The exit status is 1 if Burnish gave a wrong output. A missed target is only reported.
"""

import argparse
import math
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from bench import contest, growth, lengths, machine, models, peer, report


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    parts = [*models.SUITES, "lengths", "growth"]
    names = [name for suite in models.SUITES.values() for name in suite]
    add("--parts", nargs="+", choices=parts, metavar="PART", help=", ".join(parts))
    add("--models", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    add("--threads", nargs="+", type=count, metavar="N", help="default: 1, and all cores")
    add("--rounds", type=count, default=3, metavar="N", help="for each figure (default: 3)")
    add("--round-seconds", type=positive, default=0.5, metavar="S", help="default: 0.5")
    add("--tuning-seconds", type=positive, default=60, metavar="S", help="a model's (default: 60)")
    add("--no-tuning", action="store_true", help="time untuned code only")
    add("--reuse-records", action="store_true", help="tune only what build/bench has no log for")
    add("--no-openvino", action="store_true", help="time beside ONNX Runtime only")
    arguments = parser.parse_args()
    arguments.parts = arguments.parts or (list(models.SUITES) if arguments.models else parts)
    arguments.models = arguments.models or names
    return arguments


def time_suite(
    suite: str,
    names: list[str],
    threads: int,
    settings: contest.Settings,
    scratch: Path,
    targets: report.Targets,
) -> list[contest.Result]:
    peak_gflops, where = machine.fma_peak_gflops(threads, scratch), report.threads_text(threads)
    results = []
    for name in names:
        print(f"{name}, {where}", file=sys.stderr)
        results.append(contest.hold(name, threads, settings, scratch))
    print(f"\n### {suite.capitalize()} suite, {where}, FMA peak {peak_gflops:.0f} GFLOPS\n")
    print(report.speed_table(results, peak_gflops), end="\n\n")
    print(report.cost_table(results), flush=True)
    targets.speed(suite, results)
    return results


def time_lengths(
    threads: int, settings: contest.Settings, scratch: Path, targets: report.Targets
) -> list[contest.Result]:
    results = lengths.hold(threads, settings, scratch)
    state = contest.UNTUNED if settings.tuning_seconds is None else contest.TUNED
    print(f"\n### {lengths.MODEL} at any length, {state}, {report.threads_text(threads)}\n")
    print(f"The dynamic library's schedules are chosen for {lengths.TYPICAL} tokens.\n")
    print(report.lengths_table(results), flush=True)
    targets.lengths(results)
    return results


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    settings = contest.Settings(
        peers=[contest.ORACLE] if arguments.no_openvino else list(peer.PEERS),
        rounds=arguments.rounds,
        round_seconds=arguments.round_seconds,
        tuning_seconds=None if arguments.no_tuning else arguments.tuning_seconds,
        reuse_records=arguments.reuse_records,
    )
    versions = ", ".join(f"{report.TITLES[name]} {version(name)}" for name in settings.peers)
    print(f"{machine.cpu_name()}; {versions}; batch 1, float32.")
    print(f"A ratio is the peer's time over ours: medians of {settings.rounds} alternating rounds.")
    print("Ratios within 2% are a tie. The share of peak counts a direct convolution's work.")

    all_threads = sorted(set(arguments.threads or [1, contest.usable_cores(scratch)]))
    targets = report.Targets()
    everything: list[contest.Result] = []
    for suite, names in models.SUITES.items():
        chosen = [name for name in names if name in arguments.models]
        for threads in all_threads if chosen and suite in arguments.parts else []:
            everything += time_suite(suite, chosen, threads, settings, scratch, targets)
    if budgeted := [result for result in everything if result.model == report.BUDGETED_MODEL]:
        model, library = models.onnx_file(report.BUDGETED_MODEL), scratch / "budgeted.so"
        targets.budgets(contest.compile_model(model, library, cpus=report.COMPILE_CPUS), budgeted)
    for threads in all_threads if "lengths" in arguments.parts else []:
        everything += time_lengths(threads, settings, scratch, targets)
    if "growth" in arguments.parts:
        by_nodes = {nodes: growth.hold(nodes, scratch) for nodes in growth.NODES}
        print(f"\n### Compiling generated graphs\n\n{report.growth_table(by_nodes)}")
        targets.growth(by_nodes)
        everything += by_nodes.values()

    print(f"\n### Targets\n\n{targets.table()}\n")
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

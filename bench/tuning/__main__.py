"""Measures the tuner, and prints Markdown tables. All its parts take about an hour and a half.

`budget` sets three minutes of tuning against thirty. `spaces` counts the trials that each tuner
needs. `layouts` sets the graph tuner against each kernel's own best layouts. `tvm` sets a minute
against half an hour of Apache TVM's MetaSchedule. Finished runs are kept in build/bench/tuning and
are used again: remove that folder to start afresh.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from bench import compiler, machine, models
from bench.report import table
from bench.results import Result
from bench.tuning import plot, runs, spaces
from bench.usage import measure

PARTS = ("budget", "spaces", "layouts", "tvm")
THREADS = 2
SHORT_SECONDS, LONG_SECONDS, UNDER_A_MINUTE = 180, 1800, 55


TIMES = ("median, ms", "against the last", "fastest, ms", "against the last")


def beside(result: Result, engine: str, other: str) -> list[str]:
    """The cells under TIMES."""
    median, fastest = (f"{ratio - 1:+.1%}" for ratio in runs.time_over(result, engine, other))
    return [f"{result.ms(engine):.2f}", median, f"{result.fastest_ms[engine]:.2f}", fastest]


def budget(options: argparse.Namespace, scratch: Path) -> dict[str, float]:
    model, flags = models.onnx_file("resnet50"), ["--threads", THREADS, "--time-budget"]
    made = {
        f"3 minutes, seed {seed}": runs.tune(
            f"resnet50-short-{seed}", model, *flags, SHORT_SECONDS, "--seed", seed
        )
        for seed in range(options.seeds)
    }
    # The long run is the first short one, resumed.
    first = next(iter(made.values()))
    rest = LONG_SECONDS - SHORT_SECONDS
    long = runs.tune("resnet50-long", model, *flags, rest, start=runs.read(first.log))
    made["30 minutes"] = runs.Run(long.log, first.seconds + long.seconds, long.trials, long.failed)

    logs: dict[str, Path | None] = {"untuned": None} | {name: run.log for name, run in made.items()}
    result = runs.race("resnet50", logs, THREADS, options.rounds, scratch)
    rows = []
    for name in logs:
        counts = ["", "", ""]
        if run := made.get(name):
            counts = [f"{run.trials:,}", f"{run.trials / run.seconds:.1f}", str(run.failed)]
        rows.append([name, *counts, *beside(result, name, "30 minutes")])
    header = ["ResNet-50", "trials", "a second", "failed", *TIMES]
    print(f"\n{table(header, rows)}", flush=True)
    return {name: runs.time_over(result, name, "30 minutes")[1] for name in list(logs)[:-1]}


def explore(options: argparse.Namespace) -> list[spaces.Space]:
    numbers = range(len(spaces.WORKLOADS))
    explored = [spaces.explore(number, options.seeds) for number in numbers]
    rows = []
    for space in explored:
        row = [f"`{space.workload}`", f"{space.size:,}", str(space.near)]
        for tuner in "xgb", "ga":
            needed = space.trials_needed(tuner)
            row.append(", ".join("more" if n > spaces.MOST_TRIALS else str(n) for n in needed))
        row += [f"{statistics.mean(space.trials_needed(t)):.0f}" for t in ("random", "gridsearch")]
        rows.append(row)
    header = ["space", "schedules", "within 3%", "xgb, by seed", "ga, by seed"]
    print(f"\n{table([*header, 'random, mean', 'gridsearch'], rows)}", flush=True)
    return explored


def layouts(options: argparse.Namespace, scratch: Path) -> None:
    """Every choice gets the schedules that were found in the default layouts, and no others."""
    name, rows = "inception_v3", []
    for seed in range(options.layout_seeds):
        flags = ["--threads", THREADS, "--early-stopping", 8, "--seed", seed]
        lines = runs.read(runs.tune(f"{name}-{seed}", models.onnx_file(name), *flags).log)
        verdict = [line for line in lines if "model" in line][-1]
        common = [line for line in lines if "model" not in line and "base" not in line]
        logs: dict[str, Path | None] = {"default": runs.write(scratch / "default.json", common)}
        for method, chosen in verdict["proposals"].items():
            crowned = verdict | {"layouts": chosen, "contender": ""}
            logs[method] = runs.write(scratch / f"{method}.json", [*common, crowned])
        result = runs.race(name, logs, THREADS, options.rounds, scratch)
        kept = "kept" if verdict["layouts"] == verdict["proposals"]["together"] else "not kept"
        titles = {"default": "default", "each_alone": "each kernel's own"}
        titles["together"] = f"the graph tuner's ({kept})"
        rows += [
            [f"seed {seed}: {titles[one]}", *beside(result, one, "together")] for one in titles
        ]
    print(f"\n{table(['Inception v3, layouts', *TIMES], rows)}", flush=True)


def tvm(options: argparse.Namespace, scratch: Path) -> None:
    model = models.onnx_file("resnet18")
    library, summary = runs.FOLDER / "metaschedule.so", runs.FOLDER / "metaschedule.json"
    if not summary.exists():
        script = Path(__file__).with_name("metaschedule.py")
        command = [sys.executable, script, model, THREADS, LONG_SECONDS, library]
        summary.write_text(measure(command).output)
    theirs = json.loads(summary.read_text())
    shutil.copy(library, scratch / "tvm.so")

    flags = ["--threads", THREADS, "--time-budget", UNDER_A_MINUTE]
    ours = {
        f"Burnish, seed {seed}": runs.tune(f"resnet18-{seed}", model, *flags, "--seed", seed)
        for seed in range(options.seeds)
    }
    logs: dict[str, Path | None] = {"Burnish, untuned": None}
    logs |= {name: run.log for name, run in ours.items()}
    result = runs.race("resnet18", logs, THREADS, options.rounds, scratch, "tvm")
    efforts = [(name, name, run.seconds, run.trials) for name, run in ours.items()]
    efforts.insert(0, ("Burnish, untuned", "Burnish, untuned", 0, 0))
    efforts.append((f"TVM {version('apache-tvm')}", "tvm", theirs["seconds"], theirs["trials"]))
    rows = [
        [title, f"{seconds:.0f}", f"{trials:,}", *beside(result, engine, "tvm")]
        for title, engine, seconds, trials in efforts
    ]
    print(f"\n{table(['ResNet-18', 'tuning, s', 'trials', *TIMES], rows)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.tuning", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add("--layout-seeds", type=int, default=2, metavar="N", help="default: 2")
    add("--rounds", type=int, default=25, metavar="N", help="of each race (default: 25)")
    options = parser.parse_args()

    runs.FOLDER.mkdir(parents=True, exist_ok=True)
    print(f"{machine.cpu_name()}, {THREADS} threads.")
    with tempfile.TemporaryDirectory(dir=compiler.FOLDER) as folder:
        ratios = budget(options, Path(folder)) if "budget" in options.parts else {}
        explored = explore(options) if "spaces" in options.parts else []
        if ratios and explored:
            plot.draw(runs.FOLDER / "tuning.svg", ratios, explored)
        if "layouts" in options.parts:
            layouts(options, Path(folder))
        if "tvm" in options.parts:
            tvm(options, Path(folder))


if __name__ == "__main__":
    main()

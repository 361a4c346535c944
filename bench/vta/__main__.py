"""Measures the compiler for VTA, and prints Markdown tables and verdicts.

The parts:
  layers   tunes ResNet-18's ten convolutions, and runs them on the fast simulator and on the RTL
  network  tunes a trained ResNet-18 through a tracker, and runs it on photographs

The exit status is 1 if Burnish failed or gave a wrong output. A missed target is only reported.
"""

import argparse
import json
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from bench import command, compiler, models, report
from bench.compiler import BURNISH, compile_model
from bench.pool.daemons import Daemon
from bench.precision import photographs
from bench.targets import Targets
from bench.usage import measure
from bench.vta import layers
from bench.vta.layers import LAYERS, Layer

PARTS = ("layers", "network")
FAST, RTL, NO_HIDING = "vta", "vta -model=tsim", " -virtual-threads=1"
CORES = 2
MULTIPLY_ADDS_A_CYCLE = 256
MOST_TUNING_SECONDS, LEAST_UTILISATION, MOST_DISAGREEMENT, MOST_RUN_SECONDS = 180, 0.88, 0.05, 5
CAT = "chelsea.png"

LAYERS_METHOD = """\
A layer is its size, channels in, channels out, kernel and stride. Utilisation is its multiply-adds
over 256 times the RTL's cycles, requantisation included. Without latency hiding, it is tuned again
with one virtual thread."""


class Run(NamedTuple):
    output: NDArray[Any]
    steps: list[dict[str, Any]]  # Those on the accelerator.
    seconds: float

    @property
    def cycles(self) -> int:
        return sum(step["cycles"] for step in self.steps)


class Tuning(NamedTuple):
    trials: int
    failed: int
    seconds: float


def tune(model: object, target: str, log: Path, *flags: object) -> Tuning:
    words = [BURNISH, "tune", model, "--target", target, "--output", log, "--json", *flags]
    usage = measure(words, CORES)
    tasks = json.loads(usage.output)["tasks"]
    return Tuning(sum(x["trials"] for x in tasks), sum(x["failed"] for x in tasks), usage.seconds)


def run(library: Path, inputs: dict[str, Any]) -> Run:
    given, results = library.with_name("in.npz"), library.with_name("out.npz")
    np.savez(given, **inputs)
    words = [BURNISH, "run", library, "-i", given, "-o", results, "--profile", "--json"]
    usage = measure(words, CORES)
    steps = [step for step in json.loads(usage.output)["profile"] if "cycles" in step]
    with np.load(results) as arrays:
        return Run(arrays["output_0"], steps, usage.seconds)


def show_layers(scratch: Path, targets: Targets) -> bool:
    """Whether every result was right."""
    logs = {"": scratch / "layers.json", NO_HIDING: scratch / "in-turn.json"}
    tunings = {x: [tune(y.workload, FAST + x, logs[x]) for y in LAYERS] for x in logs}

    def utilisation(layer: Layer, cycles: int) -> float:
        return layer.multiply_adds / MULTIPLY_ADDS_A_CYCLE / cycles

    rows, wrong, apart, cycles = [], 0, 0.0, {}
    for layer in LAYERS:
        known, library = layers.known(layer, scratch / "layer.onnx"), scratch / "layer.so"
        for option, log in logs.items():
            for target in FAST, RTL:
                flags = "--target", target + option, "--tuning-records", log, "--require-records"
                compile_model(known.model, library, *flags)
                result = run(library, {layers.INPUT_NAME: known.image})
                wrong += not np.array_equal(result.output, known.result)
                cycles[layer, target + option] = result.cycles
            apart = max(apart, abs(cycles[layer, FAST + option] / cycles[layer, RTL + option] - 1))
        fast, hidden, in_turn = (cycles[layer, x] for x in (FAST, RTL, RTL + NO_HIDING))
        shares = [f"{utilisation(layer, x):.1%}" for x in (hidden, in_turn)]
        rows.append([layer.name, f"{fast:,}", f"{hidden:,}", *shares])

    share, share_in_turn = (
        mean(utilisation(x, cycles[x, target]) for x in LAYERS if x.kernel == 3)
        for target in (RTL, RTL + NO_HIDING)
    )
    rows.append(["**mean of 3x3**", "", "", f"**{share:.1%}**", f"{share_in_turn:.1%}"])
    header = ["layer", "cycles, model", "cycles, RTL", "utilisation", "without latency hiding"]
    report.section("ResNet-18's layers on VTA", report.table(header, rows), LAYERS_METHOD)

    trials, failed, seconds = (sum(column) for column in zip(*tunings[""], strict=True))
    what, target = f"tuning all ten on {CORES} cores", f"under {MOST_TUNING_SECONDS} s"
    targets.check(what, target, f"{seconds:.0f} s", seconds < MOST_TUNING_SECONDS)
    targets.check("invalid trials", "none", f"{failed} of {trials}", failed == 0)
    what, target = "3x3 layers' utilisation on the RTL: mean", f"at least {LEAST_UTILISATION:.0%}"
    targets.check(what, target, f"{share:.1%}", share >= LEAST_UTILISATION)
    what, target = "cycle model against the RTL: worst", f"within {MOST_DISAGREEMENT:.0%}"
    targets.check(what, target, f"{apart:.2%}", apart <= MOST_DISAGREEMENT)
    what = "runs that differ from the CPU's integers"
    targets.check(what, "none", f"{wrong} of {len(cycles)}", wrong == 0)
    return wrong == 0 and failed == 0


def tune_in_pool(model: Path, log: Path, *flags: object) -> Tuning:
    with ExitStack() as pool:
        tracker = pool.enter_context(Daemon([BURNISH, "tracker", "--port", 0]))
        for _ in range(CORES):
            server = [BURNISH, "server", "--port", 0, "--tracker", tracker.address, "--key", "sim"]
            pool.enter_context(Daemon(server)).awaits("registered")
        return tune(model, FAST, log, "--rpc-tracker", tracker.address, "--rpc-key", "sim", *flags)


def show_network(scratch: Path, targets: Targets, crops: int) -> bool:
    model, log = models.onnx_file(models.SMALL_PRETRAINED), scratch / "network.json"
    samples = photographs.crops(photographs.FOR_CALIBRATION, models.CALIBRATION_SAMPLES)
    np.savez(scratch / "samples.npz", samples)
    calibration = "--calibration-data", scratch / "samples.npz"
    tuning = tune_in_pool(model, log, *calibration)
    untuned, tuned = scratch / "untuned.so", scratch / "tuned.so"
    compile_model(model, untuned, "--target", FAST, *calibration)
    compile_model(model, tuned, "--tuning-records", log, "--require-records", *calibration)

    session = onnxruntime.InferenceSession(model)
    images = [*photographs.crops([CAT], 1), *photographs.crops(photographs.FOR_TESTING, crops)]
    feeds = [{models.INPUT_NAME: image[None]} for image in images]
    exact = np.concatenate([session.run(None, feed)[0] for feed in feeds])
    runs, before = [run(tuned, feed) for feed in feeds], run(untuned, feeds[0])
    logits = np.concatenate([each.output for each in runs])
    agrees = logits.argmax(1) == exact.argmax(1)
    distance = np.sqrt(np.mean((logits - exact) ** 2) / np.mean(exact**2))

    rows = [
        ["kernels on the accelerator", str(len(before.steps))],
        ["cycles, untuned", f"{before.cycles:,}"],
        ["cycles, tuned", f"{runs[0].cycles:,}"],
        ["tuning through a tracker", f"{tuning.trials} trials in {tuning.seconds:.0f} s"],
        ["same top class as float", f"{agrees[1:].sum()} of {crops} crops"],
        ["rms distance from float's logits", f"{distance:.1%}"],
    ]
    report.section(f"{models.SMALL_PRETRAINED} on VTA", report.table(["figure", "value"], rows))
    seconds = max(each.seconds for each in runs)
    what, target = "ResNet-18 on the fast simulator: slowest", f"under {MOST_RUN_SECONDS} s"
    targets.check(what, target, f"{seconds:.1f} s", seconds < MOST_RUN_SECONDS)
    what, target = "its top class for a photograph of a cat", f"float's, {exact[0].argmax()}"
    targets.check(what, target, str(logits[0].argmax()), agrees[0])
    targets.check("its invalid trials", "none", str(tuning.failed), tuning.failed == 0)
    return tuning.failed == 0 and np.array_equal(before.output, runs[0].output)


def show(arguments: argparse.Namespace, scratch: Path) -> int:
    targets, are_right = Targets(), []
    if "layers" in arguments.parts:
        are_right.append(show_layers(scratch, targets))
    if "network" in arguments.parts:
        are_right.append(show_network(scratch, targets, arguments.crops))
    report.section("Targets", targets.table())
    return int(not all(are_right))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        "python -m bench.vta",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help="default: all")
    add("--crops", type=command.count, default=64, metavar="N", help="to classify (default: 64)")
    parser.set_defaults(folder=compiler.FOLDER)
    sys.exit(command.in_scratch(show, parser.parse_args()))

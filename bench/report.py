"""The results as Markdown, and whether they meet the project's targets."""

import json
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from bench import models
from bench.contest import ORACLE, TUNED, UNTUNED, Result
from bench.usage import Usage

TITLES = {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}
MIB = 1 << 20

# Against ONNX Runtime.
TUNED_MEAN, TUNED_WORST, UNTUNED_MEAN = 1.0, 0.85, 0.85
# Of this network, untuned.
BUDGETED_MODEL, COMPILE_CPUS = "resnet50", 2
COMPILE_SECONDS, COMPILE_MIB, MIB_BEYOND_WEIGHTS = 10, 1024, 40


def speed_table(results: list[Result], peak_gflops: float) -> str:
    """For results at one number of threads."""
    peers, ours = _engines(results[0])
    pairs = [(variant, peer) for variant in ours for peer in peers]
    header = ["model", "GFLOP"]
    header += [f"{TITLES.get(engine, engine)}, ms" for engine in (*peers, *ours)]
    header += [f"{variant} vs {TITLES[peer]}" for variant, peer in pairs]
    header += [f"{ours[-1]}, share of peak"]
    rows = [
        [
            result.model,
            f"{result.flops / 1e9:.2f}",
            *(f"{result.ms(engine):.2f}" for engine in (*peers, *ours)),
            *(f"{result.ratio(*pair):.2f}x" for pair in pairs),
            f"{result.flops / result.ms(ours[-1]) / 1e6 / peak_gflops:.0%}",
        ]
        for result in results
    ]
    means = [f"**{geometric_mean(r.ratio(*pair) for r in results):.2f}x**" for pair in pairs]
    rows.append(["**geometric mean**", *[""] * (1 + len(peers) + len(ours)), *means, ""])
    return _table(header, rows)


def cost_table(results: list[Result]) -> str:
    peers, ours = _engines(results[0])
    header = ["model", "tuning, s", "compiling, s", "compiling, MiB"]
    header += [f"running {TITLES.get(engine, engine)}, MiB" for engine in (*ours, *peers)]
    untimed = "reused" if TUNED in ours else "none"
    rows = [
        [
            result.model,
            untimed if result.tuning_seconds is None else f"{result.tuning_seconds:.0f}",
            f"{result.compiles[ours[-1]].seconds:.1f}",
            f"{result.compiles[ours[-1]].peak_bytes / MIB:.0f}",
            *(f"{result.peak_bytes[engine] / MIB:.0f}" for engine in (*ours, *peers)),
        ]
        for result in results
    ]
    return _table(header, rows)


def faults(results: Iterable[Result]) -> list[str]:
    return [
        f"- **{TITLES.get(engine, engine)} is wrong** on {result.model} at "
        f"{threads_text(result.threads)}: {fault}."
        for result in results
        for engine, fault in result.faults.items()
    ]


def targets_table(by_threads: dict[int, list[Result]], budgeted_compile: Usage | None) -> str:
    rows = []

    def at_least(what: str, least: float, ratio: float, whole: bool) -> None:
        verdict = _verdict(ratio >= least) + ("" if whole else ", on part of the suite")
        rows.append([what, f"at least {least:.2f}x", f"{ratio:.3f}x", verdict])

    def under(what: str, limit: float, value: float, unit: str) -> None:
        cells = [f"under {limit} {unit}", f"{value:.1f} {unit}", _verdict(value < limit)]
        rows.append([f"{BUDGETED_MODEL}, {what}", *cells])

    for threads, results in by_threads.items():
        whole = {result.model for result in results} == set(models.CONVOLUTIONAL)
        where = f"vs {TITLES[ORACLE]}, {threads_text(threads)}"
        if TUNED in results[0].compiles:
            ratios = [result.ratio(TUNED, ORACLE) for result in results]
            at_least(f"tuned {where}: mean", TUNED_MEAN, geometric_mean(ratios), whole)
            at_least(f"tuned {where}: worst", TUNED_WORST, min(ratios), whole)
        mean = geometric_mean(result.ratio(UNTUNED, ORACLE) for result in results)
        at_least(f"untuned {where}: mean", UNTUNED_MEAN, mean, whole)

    if budgeted_compile:
        what = f"compiling on {COMPILE_CPUS} CPUs"
        under(what, COMPILE_SECONDS, budgeted_compile.seconds, "s")
        under(what, COMPILE_MIB, budgeted_compile.peak_bytes / MIB, "MiB")
        beyond = max(
            result.peak_bytes[UNTUNED]
            - json.loads(result.compiles[UNTUNED].output)["weights_bytes"]
            for results in by_threads.values()
            for result in results
            if result.model == BUDGETED_MODEL
        )
        under("running, beyond its packed weights", MIB_BEYOND_WEIGHTS, beyond / MIB, "MiB")
    return _table(["figure", "target", "measured", "verdict"], rows)


def threads_text(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def _engines(result: Result) -> tuple[list[str], list[str]]:
    return [peer for peer in TITLES if peer in result.rounds_ms], list(result.compiles)


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = [":".ljust(widths[0], "-"), *(":".rjust(width, "-") for width in widths[1:])]
    lines = []
    for first, *rest in (header, rule, *rows):
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)

"""The results as Markdown, and whether they meet the project's targets."""

import json
from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean

from bench import models
from bench.contest import ORACLE, TUNED, UNTUNED, Result
from bench.lengths import DYNAMIC, FIXED
from bench.usage import Usage

TITLES = {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}
MIB = 1 << 20

# Against ONNX Runtime.
LEAST_RATIOS = {
    "convolutional": {(TUNED, "mean"): 1.0, (TUNED, "worst"): 0.85, (UNTUNED, "mean"): 0.85},
    "transformer": {(TUNED, "mean"): 1.0, (UNTUNED, "mean"): 1.0},
}
SUMMARIES: dict[str, Callable[[list[float]], float]] = {"mean": geometric_mean, "worst": min}
DYNAMIC_COST = 1.15
NODE_COST_GROWTH = 1.25  # Linear growth would give 1 at most; the rest allows for noise.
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
    return table(header, rows)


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
    return table(header, rows)


def faults(results: Iterable[Result]) -> list[str]:
    return [
        f"- **{TITLES.get(engine, engine)} is wrong** on {result.model} at "
        f"{threads_text(result.threads)}: {fault}."
        for result in results
        for engine, fault in result.faults.items()
    ]


def lengths_table(results: list[Result]) -> str:
    header = ["tokens", "fixed, ms", "dynamic, ms", "dynamic over fixed"]
    rows = [
        [
            str(result.sizes["seq"]),
            *(f"{result.ms(engine):.2f}" for engine in (FIXED, DYNAMIC)),
            f"{result.ratio(FIXED, DYNAMIC):.2f}x",
        ]
        for result in results
    ]
    return table(header, rows)


def growth_table(by_nodes: dict[int, Result]) -> str:
    header = ["nodes", "compiling, s", "a node, ms", "compiling, MiB"]
    rows = []
    for nodes, result in by_nodes.items():
        _, seconds, peak_bytes = result.compiles[UNTUNED]
        cells = [f"{seconds:.1f}", f"{1e3 * seconds / nodes:.2f}", f"{peak_bytes / MIB:.0f}"]
        rows.append([f"{nodes:,}", *cells])
    return table(header, rows)


class Targets:
    """Collects a verdict on each figure that has a target."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = []

    def speed(self, suite: str, results: list[Result]) -> None:
        """For results at one number of threads."""
        whole = {result.model for result in results} == set(models.SUITES[suite])
        where = f"vs {TITLES[ORACLE]}, {threads_text(results[0].threads)}"
        for (variant, summary), least in LEAST_RATIOS[suite].items():
            if variant in results[0].compiles:
                ratio = SUMMARIES[summary]([result.ratio(variant, ORACLE) for result in results])
                verdict = _verdict(ratio >= least) + ("" if whole else ", on part of the suite")
                what = f"{suite}, {variant} {where}: {summary}"
                self.rows.append([what, f"at least {least:.2f}x", f"{ratio:.3f}x", verdict])

    def budgets(self, compiling: Usage, results: list[Result]) -> None:
        """For BUDGETED_MODEL."""
        what = f"{BUDGETED_MODEL}, compiling on {COMPILE_CPUS} CPUs"
        self._under(what, COMPILE_SECONDS, compiling.seconds, "s")
        self._under(what, COMPILE_MIB, compiling.peak_bytes / MIB, "MiB")
        beyond = max(
            result.peak_bytes[UNTUNED]
            - json.loads(result.compiles[UNTUNED].output)["weights_bytes"]
            for result in results
        )
        what = f"{BUDGETED_MODEL}, running, beyond its packed weights"
        self._under(what, MIB_BEYOND_WEIGHTS, beyond / MIB, "MiB")

    def lengths(self, results: list[Result]) -> None:
        what = f"dynamic over fixed length, {threads_text(results[0].threads)}: worst"
        self._at_most(what, DYNAMIC_COST, max(result.ratio(FIXED, DYNAMIC) for result in results))

    def growth(self, by_nodes: dict[int, Result]) -> None:
        few, many = min(by_nodes), max(by_nodes)
        each = {n: result.compiles[UNTUNED].seconds / n for n, result in by_nodes.items()}
        what = f"compiling, a node's time among {many:,} over that among {few:,}"
        self._at_most(what, NODE_COST_GROWTH, each[many] / each[few])

    def table(self) -> str:
        return table(["figure", "target", "measured", "verdict"], self.rows)

    def _under(self, what: str, limit: float, value: float, unit: str) -> None:
        cells = [f"under {limit} {unit}", f"{value:.1f} {unit}", _verdict(value < limit)]
        self.rows.append([what, *cells])

    def _at_most(self, what: str, most: float, ratio: float) -> None:
        self.rows.append([what, f"at most {most:.2f}x", f"{ratio:.3f}x", _verdict(ratio <= most)])


def threads_text(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def _engines(result: Result) -> tuple[list[str], list[str]]:
    return [peer for peer in TITLES if peer in result.rounds_ms], list(result.compiles)


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = [":".ljust(widths[0], "-"), *(":".rjust(width, "-") for width in widths[1:])]
    lines = []
    for first, *rest in (header, rule, *rows):
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)

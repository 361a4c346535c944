"""The results as Markdown. A table is of results at one number of threads."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import packages_distributions, version
from pathlib import Path
from statistics import geometric_mean, median

from bench import growth, lengths, machine, peer, scaling
from bench.compiler import host
from bench.lengths import DYNAMIC, FIXED
from bench.results import TUNED, UNTUNED, Lead, Result, share_of_peak

TITLES = {
    peer.ORACLE: "ONNX Runtime",
    peer.OPENVINO: "OpenVINO",
    peer.UNOPTIMISED: "ONNX Runtime, unoptimised",
    peer.OPENVINO_BF16: "OpenVINO in bf16",
    peer.TENSORFLOW: "TensorFlow",
    peer.LITERT: "LiteRT",
}
MIB = 1 << 20

METHOD = """\
All is float32, at batch 1 unless its name says otherwise. A ratio is the faster peer's time over
ours: the median of the ratios within alternating rounds. Ratios within 2% are a tie. The share of
peak counts a direct convolution's work.

Burnish's start is the whole life of a `burnish run` that loads the compiled library and makes one
call. A peer's runs from after Python's start and imports, through reading and optimising the ONNX
file, to its first result. Files are in the page cache. A peer's memory includes Python's."""


def speed_table(results: list[Result], *, with_mean: bool = True, with_share: bool = True) -> str:
    peers, ours = _engines(results)
    header = ["model", "GFLOP", *(f"{TITLES.get(engine, engine)}, ms" for engine in peers + ours)]
    header += [f"{variant} vs {rival(results)}" for variant in ours]
    rows = []
    for result in results:
        times = {engine: result.ms(engine) for engine in result.rounds_ms}
        leads = {variant: result.lead(variant) for variant in ours if variant in times}
        row = [result.model, f"{result.flops / 1e9:.2f}" if result.flops else ""]
        for engine in peers + ours:
            lacking = "**failed**" if engine in result.faults else ""
            row.append(_milliseconds(times[engine]) if engine in times else lacking)
        row += [_cell(leads, variant, "{:.2f}x") for variant in ours]
        share = f"{share_of_peak(result, results):.0%}" if result.flops else ""
        rows.append([*row, share])
    if with_mean:
        means = {
            variant: geometric_mean(result.lead(variant) for result in results)
            for variant in ours
            if all(variant in result.rounds_ms for result in results)
        }
        cells = [_cell(means, variant, "**{:.2f}x**") for variant in ours]
        rows.append(["**geometric mean**", *[""] * (1 + len(peers + ours)), *cells, ""])
    if with_share:
        return table([*header, "share of peak"], rows)
    return table(header, [row[:-1] for row in rows])


def forms_table(results: list[Result], engines: Sequence[str], leads: Mapping[str, Lead]) -> str:
    """The time of each engine, and then each lead under its title."""
    rows = []
    for result in results:
        times = {engine: _milliseconds(result.ms(engine)) for engine in result.rounds_ms}
        ratios = [
            f"{result.lead(*lead):.2f}x" if {lead.ours, *lead.among} <= times.keys() else ""
            for lead in leads.values()
        ]
        rows.append([result.model, *(times.get(x, "**failed**") for x in engines), *ratios])
    return table(["model", *(f"{TITLES.get(x, x)}, ms" for x in engines), *leads], rows)


def forms_error_table(results: list[Result], engines: Sequence[str]) -> str:
    rows = [
        [x.model, *(_cell(x.errors, engine, "{:.1%}") or "**failed**" for engine in engines)]
        for x in results
    ]
    return table(["error / bound", *(TITLES.get(engine, engine) for engine in engines)], rows)


def cost_table(results: list[Result]) -> str:
    rows = []
    for result in results:
        tuning = "" if result.tuning_seconds is None else f"{result.tuning_seconds:.0f}"
        compiling = ["", ""]
        if usage := result.compiles.get(result.final):
            compiling = [f"{usage.seconds:.1f}", f"{usage.peak_bytes / MIB:.0f}"]
        rows.append([result.model, tuning, *compiling, _error(result, result.final)])
    return table(["model", "tuning, s", "compiling, s", "compiling, MiB", "error / bound"], rows)


def start_table(results: list[Result]) -> str:
    peers, _ = _engines(results)
    titles = ["Burnish", *(TITLES[name] for name in peers)]
    header = ["model", f"first result, ms: {titles[0]}", *titles[1:]]
    header += [f"peak MiB: {titles[0]}", *titles[1:]]
    rows = []
    for result in results:
        starts_ms = {engine: 1e3 * seconds for engine, seconds in result.start_seconds.items()}
        peaks = {engine: size / MIB for engine, size in result.peak_bytes.items()}
        engines = [result.final, *peers]
        cells = [_cell(each, engine, "{:.0f}") for each in (starts_ms, peaks) for engine in engines]
        rows.append([result.model, *cells])
    return table(header, rows)


def error_table(results: list[Result]) -> str:
    _, ours = _engines(results)
    rows = [[result.model, *(_error(result, variant) for variant in ours)] for result in results]
    return table(["model", *(f"{variant}, error / bound" for variant in ours)], rows)


def scaling_table(result: Result) -> str:
    rows = [
        [name, f"{median(scaling.speed_ups(result, name)):.2f}x"]
        for name in (scaling.MODEL, scaling.LOOP)
    ]
    return table(["what runs", "speed-up"], rows)


def lengths_table(results: list[Result]) -> str:
    header = ["tokens", "fixed, ms", "dynamic, ms", "dynamic over fixed"]
    rows = [
        [
            str(lengths.NAMES[result.model]),
            *(_milliseconds(result.ms(engine)) for engine in (FIXED, DYNAMIC)),
            f"{result.ratio(FIXED, DYNAMIC):.2f}x",
        ]
        for result in results
    ]
    return table(header, rows)


def growth_table(results: list[Result]) -> str:
    header = ["nodes", "compiling, s", "a node, ms", "compiling, MiB"]
    rows = []
    for result in results:
        nodes, (_, seconds, peak_bytes) = growth.NAMES[result.model], result.compiles[UNTUNED]
        cells = [f"{seconds:.1f}", f"{1e3 * seconds / nodes:.2f}", f"{peak_bytes / MIB:.0f}"]
        rows.append([f"{nodes:,}", *cells])
    return table(header, rows)


def faults(results: Iterable[Result]) -> list[str]:
    return [
        f"- **{TITLES.get(engine, f'Burnish ({engine})')} is at fault** on {result.model} at "
        f"{threads_text(result.threads)}: {fault}."
        for result in results
        for engine, fault in result.faults.items()
    ]


def setup(peers: Iterable[str], scratch: Path) -> str:
    """The CPU, and the peers' versions."""
    packages = packages_distributions()
    versions = ", ".join(f"{TITLES[name]} {version(packages[name][0])}" for name in peers)
    return f"{machine.cpu_name()} ({host(scratch).cpu}); {versions}"


def rival(results: list[Result]) -> str:
    peers, _ = _engines(results)
    return TITLES[peers[0]] if len(peers) == 1 else "faster peer"


def threads_text(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = [":".ljust(widths[0], "-"), *(":".rjust(width, "-") for width in widths[1:])]
    lines = []
    for first, *rest in (header, rule, *rows):
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def section(title: str, *paragraphs: str) -> None:
    print(f"\n### {title}", *paragraphs, sep="\n\n", flush=True)


def _engines(results: list[Result]) -> tuple[list[str], list[str]]:
    """The peers, and our libraries."""
    tried = {engine for result in results for engine in (*result.rounds_ms, *result.faults)}
    return [x for x in peer.PEERS if x in tried], [x for x in (UNTUNED, TUNED) if x in tried]


def _cell(figures: Mapping[str, float], engine: str, form: str) -> str:
    return form.format(figures[engine]) if engine in figures else ""


def _milliseconds(ms: float) -> str:
    return f"{ms:.3f}" if ms < 1 else f"{ms:.2f}"


def _error(result: Result, engine: str) -> str:
    return "**failed**" if engine in result.faults else _cell(result.errors, engine, "{:.1%}")

"""The README's chart: each suite model's ratio over the faster peer."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

from bench import figures, models
from bench.report import TITLES, threads_text
from bench.results import Result, Store

# With no background, these have a contrast of 4 or more on white, and on GitHub's dark page.
INK, COLOURS = "#768390", ("#2f7fd8", "#c8651b")
STYLE: dict[str, Any] = {
    **dict.fromkeys(("text.color", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "savefig.transparent": True,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Helvetica", "Arial"],
    "font.size": 10,
}
BAR_HEIGHT = 0.4


def draw(path: Path, store: Store) -> None:
    """At the fewest and the most threads among the saved results."""
    suites = {suite: store.load(suite, names) for suite, names in models.SUITES.items()}
    counts = sorted({threads for by_threads in suites.values() for threads in by_threads})
    if not counts:
        raise SystemExit(f"error: {store.folder} has no results of the suites to draw")
    series = {
        threads: [
            result for by_threads in suites.values() for result in by_threads.get(threads, [])
        ]
        for threads in (counts[0], counts[-1])
    }
    results = [result for each in series.values() for result in each]
    if failed := sorted({result.model for result in results if result.burnish_is_at_fault}):
        raise SystemExit(f"error: there is no chart, as Burnish fails on {', '.join(failed)}")
    if len({(result.setup, result.final) for result in results}) > 1:
        raise SystemExit(
            "error: the saved results differ in their CPU, their peers or their tuning"
        )

    bars = {threads: _bars(each) for threads, each in series.items()}
    rows = [row for row in _rows() if any(row in each for each in bars.values())]
    with figures.svg(path, 1, (7.5, 1.3 + 0.36 * len(rows)), **STYLE) as (axis,):
        for i, (threads, ratios) in enumerate(bars.items()):
            offset = BAR_HEIGHT * (i - (len(bars) - 1) / 2)
            places = [rows.index(row) + offset for row in ratios]
            options = {"color": COLOURS[i], "label": threads_text(threads)}
            drawn = axis.barh(places, list(ratios.values()), BAR_HEIGHT, **options)
            axis.bar_label(drawn, fmt="%.2fx", padding=3, fontsize=8)
        axis.axvline(1, color=INK, linestyle="--", linewidth=1)
        axis.set_yticks(range(len(rows)), rows)
        for label in axis.get_yticklabels():
            label.set_fontweight("bold" if label.get_text() in _MEANS.values() else "normal")
        axis.set(xmargin=0.1, ylim=(len(rows) - 0.4, -0.6))
        axis.xaxis.set_major_formatter("{x:.1f}x")
        axis.figure.suptitle(_title(results[0]), fontsize=11)
        axis.figure.supxlabel(f"{results[0].setup}; batch 1, float32", color=INK, fontsize=8)
        axis.legend(loc="lower right")


_MEANS = {suite: f"{suite}, mean" for suite in models.SUITES}


def _rows() -> list[str]:
    return [row for suite, names in models.SUITES.items() for row in (*names, _MEANS[suite])]


def _bars(results: list[Result]) -> dict[str, float]:
    ratios = {result.model: result.lead(result.final) for result in results}
    for suite, names in models.SUITES.items():
        if all(name in ratios for name in names):
            ratios[_MEANS[suite]] = geometric_mean(ratios[name] for name in names)
    return ratios


def _title(result: Result) -> str:
    peers = " and ".join(TITLES[name] for name in result.peers)
    rival = f"the faster of {peers}" if len(result.peers) > 1 else peers
    return f"Burnish's speed, {result.final}, over that of {rival}"

"""The figure in docs/performance.md."""

from pathlib import Path
from typing import Any

import numpy as np

from bench import figures
from bench.tuning import spaces


def draw(path: Path, budgets: dict[str, float], explored: list[spaces.Space]) -> None:
    """`budgets` has each library's time over that of the longest run."""
    columns = 1 + len(explored)
    with figures.svg(path, columns, (3.1 * columns, 3)) as axes:
        _draw_on(axes, budgets, explored)


def _draw_on(axes: Any, budgets: dict[str, float], explored: list[spaces.Space]) -> None:
    bars = axes[0].barh(list(budgets), [100 * (ratio - 1) for ratio in budgets.values()])
    axes[0].bar_label(bars, fmt="%+.1f")
    axes[0].axvline(100 * (spaces.NEAR - 1), color="black", linestyle=":")
    axes[0].set(
        title="ResNet-50", xlabel="fastest call, % slower than after 30 minutes", xmargin=0.2
    )
    axes[0].invert_yaxis()

    for axis, space in zip(axes[1:], explored, strict=True):
        for tuner, curves in sorted(space.curves.items()):
            excess = 100 * (np.median(curves, axis=0) - 1)
            style = "--" if tuner == "xgb" else "-"  # It may lie on another.
            axis.step(np.arange(1, len(excess) + 1), excess, style, where="post", label=tuner)
        axis.axhline(100 * (spaces.NEAR - 1), color="black", linestyle=":")
        axis.set(
            title=space.workload.split(" ", 1)[1],
            xscale="log",
            xlabel=f"trials, of {space.size}",
            ylim=(-0.5, 20),
        )
    axes[1].set(ylabel="% slower than the best")
    axes[1].legend()

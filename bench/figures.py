"""Matplotlib figures as SVG files whose text stays text, and that depend on their data alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def svg(path: Path, columns: int, inches: tuple[float, float], **style: Any) -> Iterator[Any]:
    """Gives a row of axes to draw on, and then writes them."""
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    common: Any = {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
    with matplotlib.rc_context(common | style):
        figure, axes = pyplot.subplots(
            1, columns, figsize=inches, layout="constrained", squeeze=False
        )
        yield axes[0]
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})
        pyplot.close(figure)

"""One PyTorch model through each backend of torch.compile, in alternating rounds."""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import torch

from bench import models, transformer_models
from bench.accuracy import mismatch
from bench.report import table

EAGER, OURS = "eager", "Burnish"
# Freezing makes constants of the weights, as Burnish does. It is Inductor's best for inference.
INDUCTORS: dict[str, dict[str, Any]] = {"Inductor": {}, "Inductor, freezing": {"freezing": True}}
ROUND_SECONDS = 0.1
SETTLING_SECONDS = 0.05  # For the last engine's threads to stop spinning.


@dataclass
class Race:
    model: str
    rounds_ms: dict[str, list[float]] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def lead(self) -> float:
        """Over the faster Inductor: the median of the ratios within rounds."""
        ours = self.rounds_ms[OURS]
        return min(
            median(x / y for x, y in zip(self.rounds_ms[peer], ours, strict=True))
            for peer in INDUCTORS
        )


def _subject(name: str) -> tuple[Any, Callable[[Any], Any]]:
    """The model, and what calls it or a compiled form of it."""
    inputs = {x: torch.from_numpy(y) for x, y in models.inputs(name, models.SIZES).items()}
    if name not in transformer_models.TRANSFORMERS:
        return models.network(name), lambda model: model(*inputs.values())
    import transformers

    described = transformer_models.find(name)
    network = getattr(transformers, described.loader).from_pretrained(described.repository).eval()
    return network, lambda model: described.call(model, inputs)[0]


def _time_ms(call: Callable[[], Any]) -> float:
    time.sleep(SETTLING_SECONDS)
    call()
    marks = [time.perf_counter()]
    while len(marks) < 4 or marks[-1] - marks[0] < ROUND_SECONDS:
        call()
        marks.append(time.perf_counter())
    return 1e3 * median(end - start for start, end in pairwise(marks))


def race(name: str, threads: int | None, rounds: int, tuning_seconds: float | None) -> Race:
    torch.compiler.reset()
    torch.set_num_threads(threads or torch.get_num_threads())
    network, call = _subject(name)
    result = Race(name)
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {"fallback": False}
        if tuning_seconds:
            options |= {"records": Path(folder) / "records.json", "time_budget": tuning_seconds}
        engines = {EAGER: network, OURS: torch.compile(network, backend="burnish", options=options)}
        engines |= {x: torch.compile(network, options=y) for x, y in INDUCTORS.items()}
        expected = call(network).numpy()
        for engine, wrapped in engines.items():
            print(f"{name}: {engine}", file=sys.stderr)
            if fault := mismatch(call(wrapped).numpy(), expected):
                result.faults[engine] = fault
        order = list(engines)
        for _ in range(rounds):
            for engine in order:
                ms = _time_ms(partial(call, engines[engine]))
                result.rounds_ms.setdefault(engine, []).append(ms)
            order.reverse()  # So that a machine that drifts favours no one.
    return result


def report(races: list[Race]) -> list[str]:
    engines = [EAGER, *INDUCTORS, OURS]
    header = ["model", *(f"{engine}, ms" for engine in engines), "the faster Inductor over Burnish"]
    rows = [
        [x.model, *(f"{median(x.rounds_ms[engine]):.1f}" for engine in engines), f"{x.lead():.2f}x"]
        for x in races
    ]
    verdict = "met" if all(x.lead() >= 1 and OURS not in x.faults for x in races) else "MISSED"
    return [
        f"PyTorch {torch.__version__}, on {torch.get_num_threads()} threads.",
        table(header, rows),
        *(f"{x.model}: {engine} gave {fault}" for x in races for engine, fault in x.faults.items()),
        f"At least as fast as Inductor, with eager PyTorch's outputs: {verdict}",
    ]

"""What was measured of one model, and the folder in which that is kept."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench import peer
from bench.usage import Usage

UNTUNED, TUNED = "untuned", "tuned"


class Lead(NamedTuple):
    """Of one engine over the fastest of some others."""

    ours: str
    among: Sequence[str]


@dataclass
class Result:
    """The dictionaries go by engine: a peer, or a library such as UNTUNED and TUNED."""

    model: str
    threads: int
    setup: str = ""  # The CPU and the peers' versions.
    build: str = ""  # Which build of Burnish.
    is_avx2: bool = False  # Whether the CPU has AVX2 and nothing wider.
    flops: int = 0
    peak_gflops: float = 0
    tuning_seconds: float | None = None
    compiles: dict[str, Usage] = field(default_factory=dict)
    rounds_ms: dict[str, list[float]] = field(default_factory=dict)
    fastest_ms: dict[str, float] = field(default_factory=dict)  # Of all calls.
    start_seconds: dict[str, float] = field(default_factory=dict)
    peak_bytes: dict[str, int] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)  # The worst, as a share of the bound.
    faults: dict[str, str] = field(default_factory=dict)

    @property
    def peers(self) -> list[str]:
        return [name for name in peer.PEERS if name in self.rounds_ms]

    @property
    def final(self) -> str:
        """The library to judge: the tuned one, if tuning was asked for, even if it failed."""
        return TUNED if TUNED in self.compiles or TUNED in self.faults else UNTUNED

    @property
    def burnish_is_at_fault(self) -> bool:
        return any(engine not in peer.ENGINES for engine in self.faults)

    def ms(self, engine: str) -> float:
        return statistics.median(self.rounds_ms[engine])

    def ratios(self, ours: str, theirs: str) -> list[float]:
        """Their time over ours, within each round."""
        return [b / a for a, b in zip(self.rounds_ms[ours], self.rounds_ms[theirs], strict=True)]

    def ratio(self, ours: str, theirs: str) -> float:
        return statistics.median(self.ratios(ours, theirs))

    def lead(self, ours: str, among: Iterable[str] = ()) -> float:
        """The ratio against the fastest of some engines, by default the peers."""
        return min(self.ratio(ours, theirs) for theirs in among or self.peers)


def share_of_peak(result: Result, among: Iterable[Result]) -> float:
    """Of the highest peak that was seen, since a busy machine only ever lowers it."""
    return result.flops / result.ms(result.final) / 1e6 / max(x.peak_gflops for x in among)


@dataclass(frozen=True)
class Store:
    """A JSON file for each part, model and number of threads. A later run replaces just its own."""

    folder: Path

    def save(self, part: str, result: Result) -> None:
        file = self.folder / part / f"{result.model}-{result.threads}-threads.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(asdict(result), indent=1))

    def load(self, part: str, names: Iterable[str]) -> dict[int, list[Result]]:
        """By the number of threads, and then in the order of `names`. Some may be lacking."""
        saved = [_read(file) for file in (self.folder / part).glob("*-threads.json")]
        by_threads: dict[int, list[Result]] = {}
        for result in (result for name in names for result in saved if result.model == name):
            by_threads.setdefault(result.threads, []).append(result)
        return dict(sorted(by_threads.items()))


def _read(file: Path) -> Result:
    result = Result(**json.loads(file.read_text()))
    result.compiles = {engine: Usage(*usage) for engine, usage in result.compiles.items()}
    return result

"""Networks that Burnish was not developed on: a draw from timm, and a batch of ResNet-50."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench import models, subject
from bench.contest import Contest
from bench.results import Result
from bench.runners import PeerFailure

COUNT = 5


@dataclass
class Draw:
    seed: int
    names: list[str] = field(default_factory=list)
    replaced: dict[str, str] = field(default_factory=dict)  # With the reason for each.

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"draw-{self.seed}.json").write_text(json.dumps(asdict(self), indent=1))


def saved_draw(folder: Path, seed: int | None) -> Draw | None:
    """That of the seed, or else the latest."""
    files = folder.glob(f"draw-{'*' if seed is None else seed}.json")
    latest = max(files, key=lambda file: file.stat().st_mtime_ns, default=None)
    return Draw(**json.loads(latest.read_text())) if latest else None


def hold(
    contest: Contest, candidates: Iterable[str], all_threads: Sequence[int], draw: Draw
) -> Iterator[Result]:
    """Times the first COUNT candidates that can be exported and that the peers run.

    Whatever Burnish makes of one, it stays in `draw`.
    """
    for name in candidates:
        try:
            network = subject.network(name, contest.scratch)
            first = contest.hold(network, all_threads[0])
        except models.ExportFailure:
            draw.replaced[name] = "it cannot be exported to ONNX"
        except PeerFailure:
            draw.replaced[name] = "a peer cannot run it"
        else:
            draw.names.append(name)
            yield first
            yield from (contest.hold(network, threads) for threads in all_threads[1:])
            if len(draw.names) == COUNT:
                return
            continue
        print(f"{name} is replaced: {draw.replaced[name]}", file=sys.stderr)

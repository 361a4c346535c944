"""What the commands that race Burnish have in common: flags, a scratch folder, an ending."""

import argparse
import math
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from bench import compiler, report
from bench.contest import Contest
from bench.race import Pace
from bench.results import Result
from bench.targets import Targets


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def parser(package: str, description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        f"python -m {package}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = made.add_argument
    add("--threads", nargs="+", type=count, metavar="N", help="default: 1, and all cores")
    add("--rounds", type=count, default=10, metavar="N", help="for each figure (default: 10)")
    add("--round-seconds", type=positive, default=0.1, metavar="S", help="default: 0.1")
    add("--tuning-seconds", type=positive, default=60, metavar="S", help="a model's (default: 60)")
    add("--no-tuning", action="store_true", help="time untuned code only")
    add("--reuse-records", action="store_true", help="tune only what the folder has no log for")
    kept = "for records and results (default: build/bench)"
    add("--folder", type=Path, default=compiler.FOLDER, metavar="DIR", help=kept)
    return made


def contest(arguments: argparse.Namespace, scratch: Path, peers: Sequence[str]) -> Contest:
    if not compiler.BURNISH.exists():
        sys.exit(f"error: {compiler.BURNISH} is missing; run `make`, or name it in $BURNISH")
    return Contest(
        compiler.Compiler(arguments.folder, scratch, arguments.reuse_records),
        scratch,
        peers,
        pace=Pace(arguments.rounds, arguments.round_seconds),
        tuning_seconds=None if arguments.no_tuning else arguments.tuning_seconds,
    )


def all_threads(arguments: argparse.Namespace, scratch: Path) -> list[int]:
    return sorted(set(arguments.threads or [1, compiler.host(scratch).cores]))


def in_scratch(
    run: Callable[[argparse.Namespace, Path], int], arguments: argparse.Namespace
) -> int:
    """Gives the exit status."""
    arguments.folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
            return run(arguments, Path(scratch).resolve())
    except KeyboardInterrupt:
        return 130


def conclude(contest: Contest, targets: Targets, results: list[Result]) -> int:
    """Prints the verdicts and the faults, and gives the exit status."""
    paragraphs = [f"{report.setup(contest.peers, contest.scratch)}.", targets.table()]
    if faults := report.faults(results):
        paragraphs.append("\n".join(faults))
    report.section("Targets", *paragraphs)
    return int(any(result.burnish_is_at_fault for result in results))

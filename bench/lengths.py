"""What it costs to leave the length of a text dynamic."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from bench import peer, subject
from bench.contest import Contest
from bench.race import race
from bench.results import Result
from bench.runners import Library, Peer

MODEL = "minilm"
LENGTHS = (17, 100, 128, 384)
NAMES = {f"{MODEL}-{length}-tokens": length for length in LENGTHS}
TYPICAL = 128

FIXED, DYNAMIC = "fixed", "dynamic"


def hold(contest: Contest, threads: int) -> Iterator[Result]:
    """Races one library for every length against one that was made for each."""
    variant = contest.variants[-1]
    for name, length in NAMES.items():
        print(f"{name}, --threads {threads}", file=sys.stderr)
        text = subject.network(MODEL, contest.scratch, {"batch": 1, "seq": length})
        typical = ["--typical", f"batch=1 seq={TYPICAL}"]
        any_length = replace(text, name=f"{MODEL}-any-tokens")
        dynamic, _ = contest.build(any_length, threads, variant, typical)
        fixed, seconds = contest.build(replace(text, name=name), threads, variant)
        result = Result(name, threads, tuning_seconds=seconds, compiles={variant: fixed.usage})
        files = {FIXED: fixed.file, DYNAMIC: dynamic.file}
        libraries = {engine: Library(file, text, threads) for engine, file in files.items()}
        with Peer(peer.ORACLE, text, threads) as oracle:
            race(libraries, oracle, contest.pace, result)
        contest.compiler.discard(fixed.file)
        yield result

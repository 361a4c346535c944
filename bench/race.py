"""Times engines in short alternating rounds, and checks their outputs.

A shared machine's speed swings for seconds at a time. Engines that take turns within a second meet
the same conditions, so the median of the ratios within rounds is steadier than any of their times.
"""

import statistics
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bench.accuracy import error_and_bound, mismatch
from bench.peer import Arrays
from bench.results import Result
from bench.runners import Library, Peer, PeerFailure, Runner
from bench.usage import Failure

MOST_CALLS = 2000
# Starts that are within this factor of each other are timed this many times in all.
CLOSE_STARTS, STARTS = 2, 5


class Pace(NamedTuple):
    rounds: int
    round_seconds: float  # Of the oracle's calls. Every engine makes as many, and at least one.


JUST_CHECK = Pace(1, 0)

# Takes an engine's name and its outputs, and notes their error or their fault in the result.
Check = Callable[[str, Arrays, Result], None]


def race(
    runners: Mapping[str, Runner],
    oracle: Peer,
    pace: Pace,
    result: Result,
    check: Check | None = None,
) -> None:
    """A library that fails is left out of the times, and is among the faults.

    Outputs must match the oracle's, unless there is another `check`.
    """
    check = check or matching(oracle.outputs)
    calls = 1
    if pace.round_seconds:
        estimate_ms = oracle.time_unchecked(1).min_ms
        calls = min(max(round(1e3 * pace.round_seconds / estimate_ms), 1), MOST_CALLS)

    order = list(runners)
    for _ in range(pace.rounds):
        for engine in order.copy():
            try:
                ms, fastest_ms, peak_bytes, outputs = runners[engine].time(calls)
            except PeerFailure:
                raise
            except Failure:
                result.faults[engine] = "it failed to run"
                result.rounds_ms.pop(engine, None)
                order.remove(engine)
                continue
            result.rounds_ms.setdefault(engine, []).append(ms)
            result.fastest_ms[engine] = min(result.fastest_ms.get(engine, ms), fastest_ms)
            result.peak_bytes[engine] = max(result.peak_bytes.get(engine, 0), peak_bytes)
            if outputs is not None:
                check(engine, outputs, result)
        order.reverse()  # So that a machine that drifts favours no one.


def race_starts(engine: str, library: Library, peers: Mapping[str, Peer], result: Result) -> None:
    """Loading a peer is slow, so that is done again only if one sample might mislead."""
    samples = {name: [peer.first_start_seconds] for name, peer in peers.items()}
    samples[engine] = [library.start_seconds()]
    ours = samples[engine][0]
    close: dict[str, Library | Peer] = {
        name: peer
        for name, peer in peers.items()
        if 1 / CLOSE_STARTS < peer.first_start_seconds / ours < CLOSE_STARTS
    }
    for _ in range(STARTS - 1 if close else 0):
        for name, runner in (close | {engine: library}).items():
            samples[name].append(runner.start_seconds())
    result.start_seconds = {name: statistics.median(each) for name, each in samples.items()}


def matching(expected: Arrays) -> Check:
    def check(engine: str, actual: Arrays, result: Result) -> None:
        for key, reference in expected.items():
            if fault := mismatch(actual[key], reference) if key in actual else f"no {key}":
                result.faults[engine] = f"it gave {fault}"
            else:
                error, bound = error_and_bound(actual[key], reference)
                result.errors[engine] = max(result.errors.get(engine, 0), error / bound)

    return check

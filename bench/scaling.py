"""What a second core gives ResNet-50, beside what it gives a bare loop of multiply-adds.

Two virtual cores may share one core's units, or a neighbour may hold one. The loop feels that too.
"""

import statistics
import sys

from bench import peer, subject
from bench.contest import BUDGETED_MODEL, Contest
from bench.machine import FmaLoop
from bench.race import Pace, race
from bench.results import Result
from bench.runners import Library, Peer, Runner

MODEL = BUDGETED_MODEL
THREADS = (1, 2)
LOOP = "FMA loop"
# The figure is made of four times, not two, and so needs more rounds.
MORE_ROUNDS, LEAST_ROUND_SECONDS = 2, 0.25


def engine(name: str, threads: int) -> str:
    return f"{name} on {threads}"


def hold(contest: Contest) -> Result:
    print(f"{MODEL}, from one core to two", file=sys.stderr)
    network, result = subject.network(MODEL, contest.scratch), Result(MODEL, max(THREADS))
    variant = contest.variants[-1]
    runners: dict[str, Runner] = {}
    for threads in THREADS:
        (file, result.compiles[variant]), _ = contest.build(network, threads, variant)
        runners[engine(MODEL, threads)] = Library(file, network, threads)
        runners[engine(LOOP, threads)] = FmaLoop(threads, contest.scratch)
    rounds, seconds = contest.pace
    pace = Pace(MORE_ROUNDS * rounds, max(seconds, LEAST_ROUND_SECONDS))
    with Peer(peer.ORACLE, network, min(THREADS)) as oracle:
        race(runners, oracle, pace, result)
    return result


def speed_ups(result: Result, name: str) -> list[float]:
    """In each round, of MODEL or LOOP."""
    one, two = THREADS
    work = two / one if name == LOOP else 1
    return [work * ratio for ratio in result.ratios(engine(name, two), engine(name, one))]


def share_of_loop(result: Result) -> float:
    pairs = zip(speed_ups(result, MODEL), speed_ups(result, LOOP), strict=True)
    return statistics.median(ours / loop for ours, loop in pairs)

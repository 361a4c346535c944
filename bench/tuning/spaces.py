"""How many trials each tuner needs to come near the best of a space that was measured whole."""

import json
import statistics
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench import contest
from bench.tuning import runs
from bench.usage import measure

WORKLOADS = (
    "op:conv2d,size=28,in=64,out=64,kernel=3,stride=1",
    "op:conv2d,size=14,in=512,out=128,kernel=1,stride=1",
    "op:conv2d,size=28,in=64,out=128,kernel=3,stride=2",
)
NEAR = 1.03
# The fastest of thousands is partly the luckiest, so this share of them is timed twice more.
RETIMED_SHARE = 0.05
MOST_TRIALS = 128
SHUFFLES = 1001

Times = NDArray[np.float64]


@dataclass(frozen=True)
class Space:
    workload: str
    size: int
    near: int
    # For each tuner and seed, the best time so far over the best of all, trial by trial.
    curves: dict[str, list[Times]]

    def trials_needed(self, tuner: str) -> list[int]:
        """One more than were made, where a run never came near."""
        return [int(np.sum(curve > NEAR)) + 1 for curve in self.curves[tuner]]


def _name(line: runs.Line) -> str:
    return json.dumps(line["schedule"])


def _true_times(name: str, workload: str, flags: list[object]) -> dict[str, float]:
    """In the analytic order."""
    exhaust = [*flags, "--tuner", "gridsearch", "--trials", 10**9]
    first = runs.trials_in(runs.tune(f"{name}-all", workload, *exhaust).log)
    times = {_name(trial): [trial.get("ms", np.inf)] for trial in first}
    # A run that resumes from the others' trials makes just these again.
    slow = sorted(first, key=lambda trial: trial.get("ms", np.inf))[int(RETIMED_SHARE * len(first)) :]
    for again in 1, 2:
        run = runs.tune(f"{name}-again-{again}", workload, *exhaust, "--repeat", 8, start=slow)
        for trial in runs.trials_in(run.log)[len(slow) :]:
            times[_name(trial)].append(trial.get("ms", np.inf))
    return {schedule: statistics.median(ms) for schedule, ms in times.items()}


def explore(number: int, threads: int, seeds: int) -> Space:
    """The tuners run for real, and each trial is then credited with its time in the whole space."""
    workload, name = WORKLOADS[number], f"space-{number}"
    listing = [contest.BURNISH, "tune", workload, "--tasks", "list", "--threads", threads, "--json"]
    tasks = json.loads(measure(listing).output)["tasks"]
    task = max(range(len(tasks)), key=lambda i: tasks[i]["flops"])
    flags: list[object] = ["--threads", threads, "--tasks", task]
    times = _true_times(name, workload, flags)
    ratios = np.array(list(times.values())) / min(times.values())

    random = np.random.default_rng(0)
    orders = {
        "gridsearch": [ratios],
        "random": [random.permutation(ratios) for _ in range(SHUFFLES)],
    }
    for tuner in "xgb", "ga":
        for seed in range(seeds):
            chosen = ["--tuner", tuner, "--seed", seed, "--trials", MOST_TRIALS]
            log = runs.tune(f"{name}-{tuner}-{seed}", workload, *flags, *chosen).log
            found = np.array([times[_name(trial)] for trial in runs.trials_in(log)])
            orders.setdefault(tuner, []).append(found / min(times.values()))
    curves = {tuner: [np.minimum.accumulate(one) for one in all_] for tuner, all_ in orders.items()}
    return Space(workload, len(ratios), int(np.sum(ratios <= NEAR)), curves)

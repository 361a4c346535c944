"""How many trials each tuner needs to come near the best of a space that was measured whole."""

import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench import compiler
from bench.tuning import runs
from bench.usage import measure

MODEL, THREADS = "zoo:squeezenet1.1", 1
# A 1x1 convolution, and a 3x3 one, for which Winograd's schedules compete with the direct ones.
WORKLOADS = ("conv+add+max 64x13x13 over 512", "conv+add+max 192x13x13 over 48x3x3")
NEAR = 1.03
# The fastest of thousands is partly the luckiest, so these shares get more samples.
RETIMINGS = ((0.1, 15), (0.03, 75))
MOST_TRIALS = 96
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


def _true_times(name: str, flags: list[object]) -> dict[str, float]:
    """In the analytic order, which starts with the default."""
    exhaust = [*flags, "--tuner", "gridsearch", "--trials", 10**9]
    first = runs.trials_in(runs.tune(f"{name}-all", MODEL, *exhaust).log)
    times = {_name(trial): trial.get("ms", np.inf) for trial in first}
    for share, samples in RETIMINGS:
        # A run that resumes from the default and the slow trials makes just the fast ones again.
        ranked = sorted(first[1:], key=lambda trial: times[_name(trial)])
        others = [first[0], *ranked[int(share * len(first)) :]]
        again = runs.tune(f"{name}-{samples}", MODEL, *exhaust, "--repeat", samples, start=others)
        for trial in runs.trials_in(again.log)[len(others) :]:
            times[_name(trial)] = trial.get("ms", np.inf)
    # The others had lost to the finalists, and must not now become the best by luck.
    best = min(times[_name(trial)] for trial in first if trial is first[0] or trial not in others)
    return {schedule: max(ms, best) for schedule, ms in times.items()}


def explore(number: int, seeds: int) -> Space:
    """The tuners run for real, and each trial is then credited with its time in the whole space."""
    workload, name = WORKLOADS[number], f"space-{number}"
    listing = [compiler.BURNISH, "tune", MODEL, "--tasks", "list", "--threads", THREADS, "--json"]
    tasks = json.loads(measure(listing).output)["tasks"]
    task = max(i for i, task in enumerate(tasks) if task["name"] == workload)
    flags: list[object] = ["--threads", THREADS, "--tasks", task]
    times = _true_times(name, flags)
    ratios = np.array(list(times.values())) / min(times.values())

    random = np.random.default_rng(0)
    orders = {
        "gridsearch": [ratios],
        "random": [random.permutation(ratios) for _ in range(SHUFFLES)],
    }
    for tuner in "xgb", "ga":
        for seed in range(seeds):
            chosen = ["--tuner", tuner, "--seed", seed, "--trials", MOST_TRIALS]
            log = runs.tune(f"{name}-{tuner}-{seed}", MODEL, *flags, *chosen).log
            found = np.array([times[_name(trial)] for trial in runs.trials_in(log)])
            orders.setdefault(tuner, []).append(found / min(times.values()))
    curves = {tuner: [np.minimum.accumulate(one) for one in all_] for tuner, all_ in orders.items()}
    return Space(workload, len(ratios), int(np.sum(ratios <= NEAR)), curves)

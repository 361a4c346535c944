"""The project's targets, and whether results meet them."""

import json
from collections.abc import Collection
from statistics import geometric_mean

from bench import growth, models, peer, scaling
from bench.contest import BUDGETED_MODEL, COMPILE_CPUS
from bench.lengths import DYNAMIC, FIXED
from bench.report import MIB, TITLES, rival, table, threads_text
from bench.results import TUNED, UNTUNED, Lead, Result, share_of_peak

# Geometric means against the faster peer.
LEAST_MEANS = {"convolutional": {TUNED: 1.5, UNTUNED: 1.25}, "transformer": {TUNED: 1.15}}
# Where a peer leaves no room for such a mean, this share of the FMA peak will do.
LEAST_SHARES = {"transformer": 0.9}
LEAST_OF_A_MODEL = 1.0
LEAST_AVX2_MEAN = 1.2
LEAST_SCALING = 0.9
MOST_TUNING_SECONDS = 300
DYNAMIC_COST = 1.15
NODE_COST_GROWTH = 1.25  # Linear growth would give 1 at most; the rest allows for noise.
# Of BUDGETED_MODEL, untuned.
COMPILE_SECONDS, COMPILE_MIB, MIB_BEYOND_WEIGHTS = 10, 1024, 40


class Targets:
    """Collects a verdict on each figure that has a target.

    `results` are at one number of threads, except for `overall`. A wrong output misses a target.
    """

    def __init__(self) -> None:
        self.rows: list[list[str]] = []

    def suite(self, suite: str, results: list[Result]) -> None:
        where, whole = threads_text(results[0].threads), len(models.SUITES[suite])
        for variant, least in LEAST_MEANS[suite].items():
            if not (tried := _having_tried(variant, results)):
                continue
            what = f"{suite}, {variant} vs {rival(tried)}, {where}: mean"
            target = f"at least {least:.2f}x"
            if self._has_failed(what, target, tried, variant):
                continue
            mean = geometric_mean(result.lead(variant) for result in tried)
            measured, is_met = f"{mean:.3f}x", mean >= least
            if least_share := LEAST_SHARES.get(suite):
                share = geometric_mean(share_of_peak(result, results) for result in tried)
                target += f", or {least_share:.0%} of peak"
                measured, is_met = f"{measured}, {share:.1%}", is_met or share >= least_share
            self._add(what, target, measured, is_met, _caveat(tried, whole, peer.PEERS))
        self.worst(suite, results, whole)
        self._start(suite, results)

    def worst(self, part: str, results: list[Result], whole: int) -> None:
        """`whole` is the number of models that the target is about."""
        where = threads_text(results[0].threads)
        what = f"{part}, {_state(results)} vs {rival(results)}, {where}: worst"
        target = f"at least {LEAST_OF_A_MODEL:.2f}x"
        if not self._has_failed(what, target, results):
            lead, model = min((result.lead(result.final), result.model) for result in results)
            caveat = _caveat(results, whole, peer.PEERS)
            self._add(what, target, f"{lead:.3f}x, {model}", lead >= LEAST_OF_A_MODEL, caveat)

    def avx2(self, results: list[Result]) -> None:
        state, where = _state(results), threads_text(results[0].threads)
        what = f"convolutional on AVX2, {state} vs {TITLES[peer.OPENVINO]}, {where}: mean"
        target = f"at least {LEAST_AVX2_MEAN:.2f}x"
        if not self._has_failed(what, target, results):
            mean = geometric_mean(result.ratio(result.final, peer.OPENVINO) for result in results)
            caveat = _caveat(results, len(models.CONVOLUTIONAL), [peer.OPENVINO])
            self._add(what, target, f"{mean:.3f}x", mean >= LEAST_AVX2_MEAN, caveat)

    def scaling(self, result: Result) -> None:
        share = scaling.share_of_loop(result)
        what = f"{scaling.MODEL}'s speed-up on two cores, over the {scaling.LOOP}'s"
        self._add(what, f"at least {LEAST_SCALING:.0%}", f"{share:.1%}", share >= LEAST_SCALING)

    def budgets(self, results: list[Result]) -> None:
        """For those of BUDGETED_MODEL, at any numbers of threads."""
        usages = [result.compiles[UNTUNED] for result in results]
        what = f"{BUDGETED_MODEL}, compiling on {COMPILE_CPUS} CPUs"
        self._under(what, COMPILE_SECONDS, max(usage.seconds for usage in usages), "s")
        self._under(what, COMPILE_MIB, max(usage.peak_bytes for usage in usages) / MIB, "MiB")
        beyond = max(
            result.peak_bytes[UNTUNED] - json.loads(usage.output)["weights_bytes"]
            for result, usage in zip(results, usages, strict=True)
        )
        what = f"{BUDGETED_MODEL}, running, beyond its packed weights"
        self._under(what, MIB_BEYOND_WEIGHTS, beyond / MIB, "MiB")

    def lengths(self, results: list[Result]) -> None:
        what = f"dynamic over fixed length, {threads_text(results[0].threads)}: worst"
        self._at_most(what, DYNAMIC_COST, max(result.ratio(FIXED, DYNAMIC) for result in results))

    def growth(self, results: list[Result]) -> None:
        seconds = {growth.NAMES[x.model]: x.compiles[UNTUNED].seconds for x in results}
        few, many = min(seconds), max(seconds)
        what = f"compiling, a node's time among {many:,} over that among {few:,}"
        self._at_most(what, NODE_COST_GROWTH, (seconds[many] / many) / (seconds[few] / few))

    def overall(self, results: list[Result]) -> None:
        if seconds := [result.tuning_seconds for result in results if result.tuning_seconds]:
            target, longest = f"at most {MOST_TUNING_SECONDS} s", max(seconds)
            is_met = round(longest) <= MOST_TUNING_SECONDS
            self._add("tuning a model: longest", target, f"{longest:.0f} s", is_met)
        what, target = "an output's error over the bound: worst", "at most 100%"
        errors = [
            (error, result.model)
            for result in results
            for engine, error in result.errors.items()
            if engine not in peer.ENGINES
        ]
        if failed := [result.model for result in results if result.burnish_is_at_fault]:
            self._add(what, target, f"fails on {', '.join(dict.fromkeys(failed))}", False)
        elif errors:
            self._add(what, target, "{:.1%}, {}".format(*max(errors)), True)

    def mean_lead(
        self, what: str, least: float, lead: Lead, results: list[Result], whole: int
    ) -> None:
        what = f"{what}, {threads_text(results[0].threads)}: mean"
        target = f"at least {least:.2f}x"
        if not self._has_lost(what, target, lead, results):
            mean = geometric_mean(result.lead(*lead) for result in results)
            self._add(what, target, f"{mean:.3f}x", mean >= least, _caveat(results, whole, []))

    def worst_lead(self, what: str, least: float, lead: Lead, results: list[Result]) -> None:
        what = f"{what}, {threads_text(results[0].threads)}: worst"
        target = f"at least {least:.3f}x"
        if not self._has_lost(what, target, lead, results):
            ratio, model = min((result.lead(*lead), result.model) for result in results)
            self._add(what, target, f"{ratio:.3f}x, {model}", ratio >= least)

    def count(self, what: str, least: int, ours: int | None) -> None:
        """None is a failure."""
        is_met = ours is not None and ours >= least
        self._add(what, f"at least {least}", "fails" if ours is None else str(ours), is_met)

    def check(self, what: str, target: str, measured: str, is_met: bool) -> None:
        self._add(what, target, measured, is_met)

    def exempt(self, what: str, least: float, lacking: str) -> None:
        self.rows.append([what, f"at least {least:.2f}x", "", f"does not apply: no {lacking}"])

    def table(self) -> str:
        return table(["figure", "target", "measured", "verdict"], self.rows)

    def _start(self, suite: str, results: list[Result]) -> None:
        if started := [result for result in results if result.start_seconds]:
            ratio, model = max(
                (x.start_seconds[x.final] / min(x.start_seconds[p] for p in x.peers), x.model)
                for x in started
            )
            where = threads_text(results[0].threads)
            what = f"{suite}, time to first result over the sooner peer's, {where}: worst"
            caveat = _caveat(started, len(models.SUITES[suite]), peer.PEERS)
            self._add(what, "under 1.00x", f"{ratio:.3f}x, {model}", ratio < 1, caveat)

    def _has_failed(
        self, what: str, target: str, results: list[Result], variant: str | None = None
    ) -> bool:
        """If so, the target is missed. The variant is by default each result's final one."""
        if failed := [x.model for x in results if (variant or x.final) in x.faults]:
            self._add(what, target, f"fails on {', '.join(failed)}", False)
        return bool(failed)

    def _has_lost(self, what: str, target: str, lead: Lead, results: list[Result]) -> bool:
        """Whether any of our libraries in the lead is at fault."""
        ours = [engine for engine in (lead.ours, *lead.among) if engine not in peer.ENGINES]
        return any(self._has_failed(what, target, results, engine) for engine in ours)

    def _under(self, what: str, limit: float, value: float, unit: str) -> None:
        self._add(what, f"under {limit} {unit}", f"{value:.1f} {unit}", value < limit)

    def _at_most(self, what: str, most: float, ratio: float) -> None:
        self._add(what, f"at most {most:.2f}x", f"{ratio:.3f}x", ratio <= most)

    def _add(self, what: str, target: str, measured: str, is_met: bool, caveat: str = "") -> None:
        self.rows.append([what, target, measured, ("met" if is_met else "**missed**") + caveat])


def _state(results: list[Result]) -> str:
    return " or ".join(sorted({result.final for result in results}))


def _having_tried(variant: str, results: list[Result]) -> list[Result]:
    return [result for result in results if variant in (*result.rounds_ms, *result.faults)]


def _caveat(results: list[Result], whole: int, peers: Collection[str]) -> str:
    """For a verdict that rests on less than the target asks for."""
    caveat = f", on {len(results)} of {whole}" if len(results) < whole else ""
    lacking = [TITLES[name] for name in peers if any(name not in x.peers for x in results)]
    return caveat + "".join(f", without {title}" for title in lacking)

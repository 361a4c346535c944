"""The benchmark's method and verdicts. No test here depends on how fast anything is."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from harness import ROOT

from bench import models, scaling, subject, unseen
from bench.compiler import Compiler
from bench.contest import Contest
from bench.graphs import Graph
from bench.peer import OPENVINO, ORACLE
from bench.race import JUST_CHECK, Pace, race
from bench.results import TUNED, UNTUNED, Result, Store
from bench.runners import Peer, Round
from bench.selection import Selection
from bench.targets import Targets


def bench(*flags):
    command = [sys.executable, "-m", "bench", "--folder", Path.cwd(), *flags]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def one_node(op, name="model"):
    graph = Graph()
    return graph.finish(name, graph.node(op, graph.input(4, 4)), Path.cwd())


def timed(model, ours_ms, **fields):
    rounds_ms = {ORACLE: [20.0], OPENVINO: [12.0], TUNED: [ours_ms]}
    return Result(model, 1, rounds_ms=rounds_ms, compiles={TUNED: None}, peak_gflops=100, **fields)


def verdicts(suite, results):
    targets = Targets()
    targets.suite(suite, results)
    return [row[-1] for row in targets.rows]


def test_saved_results_give_the_same_report():
    flags = ["--models", "groups-of-4", "--threads", "1"]
    report = bench(*flags, "--no-tuning", "--no-openvino", "--rounds", "2")
    assert "| groups-of-4 |" in report and "Every output matches" in report
    assert bench(*flags, "--saved") == report


def test_a_ratio_is_taken_within_rounds_and_against_the_faster_peer():
    rounds_ms = {ORACLE: [30, 30, 60], OPENVINO: [20, 20, 40], TUNED: [10, 20, 20]}
    assert Result("model", 1, rounds_ms=rounds_ms).lead(TUNED) == 2


def test_a_suite_is_judged_by_its_mean_and_by_its_worst_model():
    results = [timed(name, 6) for name in models.CONVOLUTIONAL]
    assert verdicts("convolutional", results) == ["met", "met"]
    results[0].rounds_ms[TUNED] = [13]
    assert verdicts("convolutional", results) == ["met", "**missed**"]
    assert verdicts("convolutional", results[1:]) == ["met, on 6 of 7"] * 2
    results[1].faults[TUNED] = "it gave nonsense"
    assert verdicts("convolutional", results[1:]) == ["**missed**"] * 2


@pytest.mark.parametrize(("flops", "verdict"), [(1.0e9, "met"), (0.9e9, "**missed**")])
def test_transformers_may_meet_their_target_by_the_share_of_peak(flops, verdict):
    results = [timed(name, 11, flops=flops) for name in models.TRANSFORMER]
    assert verdicts("transformer", results)[0] == verdict


def test_scaling_allows_for_a_second_core_that_gives_less():
    times = {(scaling.MODEL, 1): 90, (scaling.MODEL, 2): 60, (scaling.LOOP, 1): 30}
    times[scaling.LOOP, 2] = 40  # For twice the work.
    rounds_ms = {scaling.engine(*key): [ms] for key, ms in times.items()}
    assert scaling.share_of_loop(Result("model", 2, rounds_ms=rounds_ms)) == pytest.approx(1)


def test_a_later_run_replaces_only_its_own_results():
    store = Store(Path("results"))
    for model, threads, flops in ("b", 1, 1), ("a", 1, 2), ("a", 2, 3), ("b", 1, 4):
        store.save("part", Result(model, threads, flops=flops))
    loaded = store.load("part", ["a", "b", "c"])
    assert {threads: [x.flops for x in loaded[threads]] for threads in loaded} == {
        1: [2, 4],
        2: [3],
    }


def test_models_choose_their_parts():
    assert Selection(chosen_models=["lstm", "vit"]).parts == ["transformer", "shapes"]
    batched = Selection(chosen_models=[models.BATCHED])
    assert batched.parts == ["unseen"] and not batched.draws and Selection().draws


def test_a_peer_is_stopped_between_rounds_and_gone_after_them():
    with Peer(ORACLE, one_node("Relu"), 2) as peer:
        assert peer.time(3).median_ms > 0
        status = Path(f"/proc/{peer._process.pid}/status")
        assert "T (stopped)" in status.read_text()
    assert not status.exists()


def test_engines_alternate_and_one_wrong_round_is_a_fault():
    turns, result = [], Result("model", 1)

    class Fake:
        def time(self, _):
            turns.append(self)
            wrong = 1.0 if len(turns) == 3 else 0.0
            return Round(1, 1, 0, {key: x + wrong for key, x in oracle.outputs.items()})

    a, b = Fake(), Fake()
    with Peer(ORACLE, one_node("Relu"), 1) as oracle:
        race({"a": a, "b": b}, oracle, Pace(3, 0), result)
    assert turns == [a, b, b, a, a, b]
    assert list(result.faults) == ["b"] and result.burnish_is_at_fault


def test_a_draw_replaces_what_others_fail_on_but_never_what_burnish_does(monkeypatch):
    def network(name, _):
        if name == "no-export":
            raise models.ExportFailure([name])
        made = one_node("Relu", name)
        if name == "no-peer":
            made.model.write_text("not a model")
        return replace(made, shapes={"absent": [1]}) if name == "no-burnish" else made

    monkeypatch.setattr(subject, "network", network)
    monkeypatch.setattr(unseen, "COUNT", 2)
    here, draw = Path.cwd(), unseen.Draw(0)
    contest = Contest(Compiler(here, here, False), here, [ORACLE], JUST_CHECK, None)
    candidates = ["no-export", "no-burnish", "no-peer", "sound", "spare"]
    failed, sound = unseen.hold(contest, candidates, [1], draw)
    assert draw.names == ["no-burnish", "sound"] and list(draw.replaced) == ["no-export", "no-peer"]
    assert list(failed.faults) == [UNTUNED] and not sound.faults

"""What the benchmarks of precision and of TensorFlow add to the method."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from test_bench import one_node

from bench import report
from bench.compiler import Compiler
from bench.contest import Contest
from bench.peer import OPENVINO, ORACLE, PEERS, UNOPTIMISED
from bench.precision import noise
from bench.race import JUST_CHECK
from bench.results import Lead, Result
from bench.runners import Peer
from bench.targets import Targets

ONES = np.ones(4, np.float32)


def checked(engine, outputs):
    result = Result("model", 1)
    noise.within(0.1, {"y": ONES})(engine, outputs, result)
    return result


def test_noise_is_a_share_of_its_bound():
    result = checked("int8", {"y": ONES + np.float32([0.1, 0, 0, 0])})
    assert result.errors["int8"] == pytest.approx(0.5) and not result.faults


@pytest.mark.parametrize(
    "outputs", [{"y": ONES * 1.2}, {"y": ONES * np.nan}, {"y": ONES[:1]}, {"z": ONES}]
)
def test_too_much_noise_is_our_fault_and_only_noted_of_a_peer(outputs):
    assert checked("int8", outputs).burnish_is_at_fault
    theirs = checked(ORACLE, outputs)
    assert theirs.errors[ORACLE] > 1 and not theirs.faults


@pytest.mark.parametrize("bound", [0, 1, np.inf, np.nan])
def test_a_useless_bound_is_refused(bound):
    with pytest.raises(SystemExit):
        noise.within(bound, {"y": ONES})


def test_each_form_is_built_and_checked_on_its_own():
    here, sound = Path.cwd(), one_node("Relu")
    forms = {
        "sound": sound,
        "wrong": one_node("Neg", "wrong"),
        "refused": replace(sound, name="refused", flags=("--precision", "none")),
    }
    contest = Contest(Compiler(here, here, False), here, [], JUST_CHECK, None)
    with Peer(UNOPTIMISED, sound, 1) as oracle:
        result = contest.hold_forms("model", forms, [oracle])
    assert set(result.faults) == {"wrong", "refused"} and "sound" in result.errors
    table = report.forms_table([result], list(forms), {"lead": Lead("sound", ["refused"])})
    assert table.count("**failed**") == 1


def test_a_lead_is_over_the_fastest_and_is_lost_by_a_fault_on_either_side():
    def verdicts(lead):
        targets = Targets()
        targets.mean_lead("lead", 1.1, lead, results, 2)
        targets.worst_lead("lead", 1.1, lead, results)
        return [row[-1] for row in targets.rows]

    results = [
        Result(model, 1, rounds_ms={ORACLE: [30], OPENVINO: [20], "fp32": [40], "int8": [ms]})
        for model, ms in (("a", 10), ("b", 20))
    ]
    assert verdicts(Lead("int8", PEERS)) == ["met", "**missed**"]
    assert verdicts(Lead("int8", ["fp32"])) == ["met", "met"]
    results[0].faults["fp32"] = "it gave nonsense"
    assert verdicts(Lead("int8", ["fp32"])) == ["**missed**"] * 2

"""`burnish records`."""

import json
from pathlib import Path

import pytest
from harness import burnish
from logs import LOG, lines, rewrite


def record(key, knob, ms, **more):
    return {
        "burnish_record": 1,
        "key": key,
        "task": f"conv {key}",
        "flops": 1000,
        "round": 1,
        "schedule": {"family": "f", "version": 1, "knobs": {"k": knob}},
        "ms": ms,
        "target": "llvm",
        "hardware": "h",
    } | more


MONDAY = [
    record("b", 0, 4.0, default=True),
    record("b", 1, 1.0),
    record("b", 1, 2.0, verdict=True, default_ms=4.0, uses=3),
    record("a", 0, 1.0, default=True),
]
TUESDAY = [
    record("b", 2, 0.5, verdict=True, default_ms=4.0, round=2),
    record("c", 0, 9.0, default=True),
]


@pytest.fixture(autouse=True)
def logs(in_own_folder):
    rewrite(MONDAY, "monday")
    rewrite(TUESDAY, "tuesday")


def test_best_keeps_the_winners_in_order():
    printed = burnish("records", "best", "monday", "tuesday").stdout
    burnish("records", "best", "tuesday", "monday", "-o", LOG)
    assert LOG.read_text() == printed
    assert lines() == [MONDAY[3], *TUESDAY]


def test_merge_does_not_depend_on_order_duplicates_or_editors():
    burnish("records", "merge", "monday", "tuesday", "-o", LOG)
    assert lines() == [MONDAY[3], *MONDAY[:3], *TUESDAY]
    rewrite([*TUESDAY, *reversed(MONDAY), *MONDAY], "mixed")
    text = "\ufeff" + Path("mixed").read_text().replace("\n", "\r\n\r\n") + '{"burnish_rec'
    Path("mixed").write_text(text, newline="")
    burnish("records", "merge", "mixed", "--output", "mixed")
    assert Path("mixed").read_text() == LOG.read_text()


def test_compare_pairs_kernels_even_across_machines():
    for change in {}, {"hardware": "other", "key": "other"}:
        rewrite([TUESDAY[0] | change, TUESDAY[1]], "tuesday")
        result = json.loads(burnish("records", "compare", "monday", "tuesday", "--json").stdout)
        assert (result["first_ms"], result["second_ms"]) == (6, 1.5)
        sides = [(t["name"], bool(t["first"]), bool(t["second"])) for t in result["tasks"]]
        assert sides == [("conv a", True, False), ("conv b", True, True), ("conv c", False, True)]
    assert "(4.00x)" in burnish("records", "compare", "monday", "tuesday").stdout


def test_compare_counts_a_kernel_once_in_whatever_layouts():
    verdict = {"burnish_record": 1, "model": "m", "round": 1, "layouts": "w/w", "proposals": {}}
    verdict |= {"uses": {"b": 1, "wide": 2}, "contender": "", "target": "llvm", "hardware": "h"}
    rewrite([*MONDAY, record("wide", 1, 0.5, verdict=True, base="b"), verdict], "tuesday")
    result = json.loads(burnish("records", "compare", "monday", "tuesday", "--json").stdout)
    assert (result["first_ms"], result["second_ms"]) == pytest.approx((1 + 3 * 2, 1 + 2 + 2 * 0.5))


def test_another_logs_trials_are_not_replaced():
    assert "its trials" in burnish("records", "merge", "tuesday", "-o", "monday", status=1).stderr
    assert lines("monday") == MONDAY
    burnish("records", "best", "monday", "-o", "tuesday")


@pytest.mark.parametrize("other", ["a model", json.dumps(record("z", 0, 1, burnish_record=2))])
def test_nothing_unreadable_is_replaced(other):
    LOG.write_text(Path("monday").read_text() + other)
    before = LOG.read_text()
    for command in "best", "merge":
        assert "would lose" in burnish("records", command, LOG, "-o", LOG, status=1).stderr
    assert "would replace" in burnish("report", "monday", "-o", LOG, status=1).stderr
    assert LOG.read_text() == before


@pytest.mark.parametrize(
    ("words", "status", "says"),
    [
        (["records"], 2, "burnish records --help"),
        (["records", "bets", "monday"], 2, "'best'"),
        (["records", "best", "monday", "--outptu", "x"], 2, "--output"),
        (["records", "compare", "monday"], 2, "RECORDS"),
        (["records", "merge", "monday", "absent", "-o", "x"], 1, "absent: no such file"),
        (["report", "monday"], 2, "--output"),
    ],
)
def test_mistakes_are_named(words, status, says):
    assert says in burnish(*words, status=status).stderr
    assert not Path("x").exists()

"""The runner of ONNX's node tests must be able to fail."""

from dataclasses import replace

import numpy as np
from builder import Model
from harness import BURNISH

from conformance.cases import Case
from conformance.disputes import DISPUTES, review
from conformance.engines import Result, Verdict, judge, through_burnish

X = np.array([1, -2], np.float32)


def case_of(op, expected):
    m = Model()
    m.case(op, m.given(X))
    return Case("test", op, m.proto().SerializeToString(), m.feeds, [expected], 1e-3, 1e-7)


def test_verdicts(tmp_path):
    assert through_burnish(case_of("Neg", -X), BURNISH).verdict == Verdict.PASS
    assert through_burnish(case_of("Abs", -X), BURNISH).verdict == Verdict.WRONG
    assert through_burnish(case_of("Unheard", X), BURNISH).verdict == Verdict.REFUSED
    broken = tmp_path / "broken"
    for script in ["exit 134", "echo this is a bug in Burnish >&2; exit 1"]:
        broken.write_text(f"#!/bin/sh\n{script}\n")
        broken.chmod(0o755)
        assert through_burnish(case_of("Neg", -X), broken).verdict == Verdict.CRASH


def test_types_and_shapes_must_match():
    for outputs in [[X.astype(np.float64)], [X[None]], [X * 1.01], [X, X]]:
        assert judge(outputs, case_of("Identity", X)).verdict == Verdict.WRONG


def test_a_dispute_needs_its_witness():
    other = case_of("Identity", X)
    named = replace(other, name=DISPUTES[0].names)
    ours = judge([X * 2], named)
    assert review(named, ours, ours).verdict == Verdict.DISPUTED
    assert review(other, ours, ours).verdict == Verdict.WRONG
    for theirs in [Result(Verdict.PASS), judge([X * 3], named)]:
        assert review(named, ours, theirs).verdict == Verdict.WRONG

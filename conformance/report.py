"""The totals of a run, and the operator table."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import onnx
import onnxruntime

from conformance.cases import Case
from conformance.disputes import DISPUTES
from conformance.engines import Result, Verdict


@dataclass(frozen=True)
class Outcome:
    case: Case
    ours: Result
    theirs: Result


def _kinds(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    return {
        "operators": [each for each in outcomes if not each.case.is_expanded],
        "expanded": [each for each in outcomes if each.case.is_expanded],
    }


def _passes(outcomes: list[Outcome]) -> tuple[int, int]:
    return (
        sum(each.ours.verdict == Verdict.PASS for each in outcomes),
        sum(each.theirs.verdict == Verdict.PASS for each in outcomes),
    )


def lowest_share(outcomes: list[Outcome]) -> float:
    """Of the tests that pass, among the plain ones or the expanded ones."""
    return min(_passes(kind)[0] / len(kind) for kind in _kinds(outcomes).values() if kind)


def _table(heads: list[str], rows: list[list[object]]) -> str:
    rule = ["---", *["---:"] * (len(heads) - 1)]
    lines: list[Sequence[object]] = [heads, rule, *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def totals(outcomes: list[Outcome]) -> str:
    rows: list[list[object]] = []
    for name, kind in _kinds(outcomes).items():
        if kind:
            ours, theirs = (f"{count} ({count / len(kind):.1%})" for count in _passes(kind))
            verdicts = Counter(each.ours.verdict for each in kind)
            failures = [verdicts[verdict] for verdict in Verdict if verdict != Verdict.PASS]
            rows.append([name, len(kind), ours, *failures, theirs])
    failed = ["refused", "disputed", "wrong", "crashed"]
    return _table(["", "tests", "Burnish passes", *failed, "ONNX Runtime passes"], rows)


def _by_operator(outcomes: list[Outcome]) -> str:
    rows: list[list[object]] = []
    for operator in sorted({each.case.operator for each in outcomes}):
        row: list[object] = [operator]
        for kind in _kinds([each for each in outcomes if each.case.operator == operator]).values():
            row += [len(kind), *_passes(kind)] if kind else ["", "", ""]
        rows.append(row)
    engines = ["Burnish", "ONNX Runtime"]
    return _table(["operator", "tests", *engines, "expanded", *engines], rows)


def _disputes(outcomes: list[Outcome]) -> str:
    lines = []
    for dispute in DISPUTES:
        count = sum(
            each.ours.verdict == Verdict.DISPUTED and dispute.covers(each.case) for each in outcomes
        )
        if count:
            lines.append(f"- `{dispute.names}` ({count}). {dispute.reason}")
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in lines)


def page(outcomes: list[Outcome]) -> str:
    return f"""\
# Operators

`make test-nodes ARGS=--write-table` generates this page. It runs the backend node tests of
onnx {onnx.__version__} through `burnish compile` and `burnish run`, and through the CPU provider
of ONNX Runtime {onnxruntime.__version__}.

- A test counts if its inputs and outputs are tensors of booleans, integers, float16, bfloat16,
  float32 or float64. Training and random operators are left out.
- Each model is compiled before its inputs are written, so shapes, axes and scales that are inputs
  arrive at run time.
- Floats must be within the test's own tolerance. Types, shapes and integers must be exact.
- An expanded test runs an operator's function body in place of the operator.
- ONNX Runtime gets each model as it is, so a test of an opset that it does not read yet fails.

{totals(outcomes)}

## Disputed tests

These do not count as passed. Burnish's result differs from the expected one, and agrees, within
the test's tolerance, with the second source that is named.

{_disputes(outcomes)}

## Tests passed, by operator

{_by_operator(outcomes)}
"""

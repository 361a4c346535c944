"""Runs ONNX's backend node tests through Burnish and ONNX Runtime."""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance import cases, disputes, report
from conformance.engines import Verdict, through_burnish, through_onnx_runtime

ROOT = Path(__file__).resolve().parents[1]
TABLE = Path("docs/operators.md")
LEAST_SHARE = 0.95


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m conformance", description=__doc__)
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="FILTER",
        help="an operator, or a regular expression to find in the names of tests",
    )
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="tests at a time")
    parser.add_argument("--target", default="llvm", help="what to compile for")
    parser.add_argument("--no-expanded", action="store_true", help="skip the expanded tests")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each test's files here")
    parser.add_argument("--write-table", action="store_true", help=f"generate {TABLE}")
    arguments = parser.parse_args()
    if arguments.write_table and (
        arguments.filters or arguments.no_expanded or arguments.target != "llvm"
    ):
        parser.error("--write-table needs a run of every test on the CPU")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def is_chosen(case: cases.Case, arguments: argparse.Namespace) -> bool:
    if arguments.no_expanded and case.is_expanded:
        return False
    return not arguments.filters or any(
        each == case.operator or re.search(each, case.name) for each in arguments.filters
    )


def main() -> str | None:
    arguments = parse_arguments()
    command = Path(os.environ.get("BURNISH", ROOT / "build/bin/burnish")).resolve()
    if not command.exists():
        return f"{command} is missing: run `make`, or name the command in $BURNISH"
    chosen = [case for case in cases.load(ROOT / "build/conformance") if is_chosen(case, arguments)]
    if not chosen:
        return "no test matches"

    def run(case: cases.Case) -> report.Outcome:
        folder = arguments.keep and arguments.keep / case.name
        ours = through_burnish(case, command, folder, arguments.target)
        theirs = through_onnx_runtime(case)
        return report.Outcome(case, disputes.review(case, ours, theirs), theirs)

    outcomes = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for each in pool.map(run, chosen):
            outcomes.append(each)
            if each.ours.verdict != Verdict.PASS:
                print(f"{each.ours.verdict:9}{each.case.name}: {each.ours.detail}", flush=True)
    print(report.totals(outcomes))
    if arguments.write_table:
        (ROOT / TABLE).write_text(report.page(outcomes), encoding="utf-8")

    if any(each.ours.verdict in (Verdict.WRONG, Verdict.CRASH) for each in outcomes):
        return "a test gave a wrong answer or crashed"
    if report.lowest_share(outcomes) < LEAST_SHARE:
        return f"fewer than {LEAST_SHARE:.0%} of the tests pass"
    return None


if __name__ == "__main__":
    sys.exit(main())

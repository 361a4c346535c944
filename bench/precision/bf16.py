"""`--precision bf16` beside OpenVINO's bf16."""

from dataclasses import replace

from bench import machine, report, subject
from bench.contest import Contest
from bench.peer import OPENVINO_BF16, ORACLE
from bench.precision import noise
from bench.results import Lead, Result
from bench.runners import Peer, outputs_of
from bench.targets import Targets

MODELS = ("resnet50", "minilm")
FEATURE = "avx512_bf16"
BF16 = "bf16"
WHAT, LEAD, LEAST_LEAD = "bf16 vs OpenVINO's", Lead(BF16, [OPENVINO_BF16]), 1.0
MOST_ERROR_OVER_OPENVINO = 2

METHOD = f"""\
An error is the rms distance from ONNX Runtime's float32 result, and its bound is
{MOST_ERROR_OVER_OPENVINO} times OpenVINO's."""


def hold(contest: Contest, name: str, threads: int) -> Result:
    floats = subject.network(name, contest.scratch)
    narrowed = replace(floats, name=f"{name}-{BF16}", flags=("--precision", BF16))
    exact = outputs_of(ORACLE, floats)
    with Peer(OPENVINO_BF16, floats, threads) as openvino:
        bound = MOST_ERROR_OVER_OPENVINO * noise.distance(openvino.outputs, exact)
        return contest.hold_forms(name, {BF16: narrowed}, [openvino], noise.within(bound, exact))


def show(contest: Contest, names: list[str], threads: int, targets: Targets) -> list[Result]:
    where, engines = report.threads_text(threads), [OPENVINO_BF16, BF16]
    if not machine.has_feature(FEATURE):
        targets.exempt(f"{WHAT}, {where}", LEAST_LEAD, FEATURE)
        return []
    results = [hold(contest, name, threads) for name in names]
    report.section(
        f"bf16, {contest.variants[-1]}, {where}",
        report.forms_table(results, engines, {WHAT: LEAD}),
        report.forms_error_table(results, engines),
        METHOD,
    )
    targets.worst_lead(WHAT, LEAST_LEAD, LEAD, results)
    return results

"""int8 from a QDQ file, beside the peers on the same file and our own fp32."""

from bench import machine, models, report, subject
from bench.contest import Contest
from bench.peer import OPENVINO, ORACLE, PEERS, UNOPTIMISED, Arrays
from bench.precision import noise
from bench.race import matching
from bench.results import Lead, Result
from bench.runners import Peer, outputs_of
from bench.targets import Targets

MODELS = ("resnet50", "mobilenet_v2")
INT8, FP32 = "int8", "fp32"
OVER_PEERS, LEAST_MEAN = Lead(INT8, PEERS), 1.1
OVER_FP32, LEAST_OVER_FP32, VNNI_MODEL = Lead(INT8, [FP32]), 2, "resnet50"

METHOD = """\
The peers and our int8 read one QDQ file. An int8 error is the rms distance from what ONNX Runtime
makes of that file with no optimisations, and its bound is that result's own distance from the float
network's. Our fp32 is held to the usual bound."""


def hold(contest: Contest, name: str, threads: int) -> tuple[Result, float]:
    """With the bound."""
    floats, quantized = (subject.network(x, contest.scratch) for x in (name, name + models.QDQ))
    exact, literal = outputs_of(ORACLE, floats), outputs_of(UNOPTIMISED, quantized)
    bound = noise.distance(exact, literal)
    is_exact, is_near = matching(exact), noise.within(bound, literal)

    def check(engine: str, outputs: Arrays, result: Result) -> None:
        (is_exact if engine == FP32 else is_near)(engine, outputs, result)

    with Peer(ORACLE, quantized, threads) as first, Peer(OPENVINO, quantized, threads) as second:
        forms = {INT8: quantized, FP32: floats}
        return contest.hold_forms(name, forms, [first, second], check), bound


def show(contest: Contest, names: list[str], threads: int, targets: Targets) -> list[Result]:
    held = [hold(contest, name, threads) for name in names]
    results, engines = [result for result, _ in held], [*PEERS, INT8, FP32]
    leads = {"int8 vs faster peer": OVER_PEERS, "int8 vs fp32": OVER_FP32}
    bounds = ", ".join(f"{bound:.1%} for {result.model}" for result, bound in held)
    report.section(
        f"int8, {contest.variants[-1]}, {report.threads_text(threads)}",
        report.forms_table(results, engines, leads),
        report.forms_error_table(results, engines),
        f"{METHOD} Of the output's rms, the int8 bound is {bounds}.",
    )
    targets.mean_lead("int8 vs faster peer", LEAST_MEAN, OVER_PEERS, results, len(MODELS))
    if judged := [result for result in results if result.model == VNNI_MODEL]:
        what = f"{VNNI_MODEL}, int8 vs fp32"
        if machine.has_feature("avx512_vnni") or machine.has_feature("avx_vnni"):
            targets.worst_lead(what, LEAST_OVER_FP32, OVER_FP32, judged)
        else:
            targets.exempt(f"{what}, {report.threads_text(threads)}", LEAST_OVER_FP32, "VNNI")
    return results

"""Tests whose expected values are at fault. None counts as passed.

Naming a test here does not excuse it: our result must then match a second source instead.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from conformance.cases import Array, Case
from conformance.engines import Result, Verdict, judge


def _onnx_runtime(_: Case, theirs: Result) -> list[Array] | None:
    """What it gave, if it too missed the expected values."""
    return theirs.outputs


def _exact_inverse_dft(case: Case, _: Result) -> list[Array] | None:
    x = case.inputs["x"].astype(np.float64)
    y = np.fft.ifft(x[..., 0] + 1j * x[..., 1], axis=1)
    return [np.stack([y.real, y.imag], axis=-1).astype(np.float32)]


@dataclass(frozen=True)
class Dispute:
    names: str
    witness: Callable[[Case, Result], list[Array] | None]
    reason: str

    def covers(self, case: Case) -> bool:
        return fnmatchcase(case.name, self.names)


DISPUTES = [
    Dispute(
        "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
        _onnx_runtime,
        "Its divisor counts the overhang of `ceil_mode` as padding, though the node declares none. "
        "We match ONNX Runtime.",
    ),
    Dispute(
        "test_dft_inverse*",
        _exact_inverse_dft,
        "It expects the rounding noise of a float32 FFT, 1.9e-7 where the exact value is 0, within "
        "1e-7. We match NumPy's float64 FFT.",
    ),
    Dispute(
        "test_logsoftmax_small_log_probability_*_expanded*",
        _onnx_runtime,
        "The function body before opset 29 takes the logarithm of a sum that rounds to 1, so it "
        "cannot give what the operator does. We match ONNX Runtime.",
    ),
]


def review(case: Case, ours: Result, theirs: Result) -> Result:
    for dispute in DISPUTES:
        if ours.outputs and dispute.covers(case):
            second = dispute.witness(case, theirs)
            if (
                second
                and judge(ours.outputs, replace(case, outputs=second)).verdict == Verdict.PASS
            ):
                return Result(Verdict.DISPUTED, dispute.reason)
    return ours

"""Tunes a model with Apache TVM's MetaSchedule for a fixed time, and compiles what it found.

Usage: metaschedule.py MODEL THREADS SECONDS LIBRARY.so

It follows TVM's own pipeline for tuning static shapes, with weights packed ahead of time. That
pipeline counts trials and has no clock, so a callback ends the search. It prints, as JSON, the
seconds and the trials that the search took, and leaves TVM's logs beside the library.
"""

import json
import os
import sys
import tempfile
import time
from typing import Any

# Half of TVM's default, or two cores would not reach every task in half an hour.
TRIALS_IN_A_ROUND = 32


class OutOfTime(Exception):
    pass


def build(module: Any, target: Any, _params: Any) -> Any:
    """TVM's default also loads every back end's intrinsics, which costs each round 20 seconds."""
    import tvm.s_tir.transform

    unpacked = tvm.s_tir.transform.RemoveWeightLayoutRewriteBlock(skip_tensor_rewrite=True)
    return tvm.build(unpacked(module), target=target)


def search(module: Any, target: Any, seconds: float, folder: str) -> int:
    """Leaves its database in `folder`, and returns the number of trials."""
    from tvm.ir.utils import derived_object
    from tvm.s_tir import meta_schedule

    deadline, trials = time.monotonic() + seconds, 0

    def count(_self: Any, _scheduler: Any, _task: int, candidates: list[Any], *_: Any) -> None:
        nonlocal trials
        trials += len(candidates)
        if time.monotonic() > deadline:
            raise OutOfTime

    callbacks = meta_schedule.measure_callback
    clock = derived_object(type("Clock", (callbacks.PyMeasureCallback,), {"apply": count}))
    try:
        meta_schedule.relax_integration.tune_relax(
            module,
            {},
            target,
            folder,
            max_trials_global=10**6,
            num_trials_per_iter=TRIALS_IN_A_ROUND,
            builder=meta_schedule.builder.LocalBuilder(f_build=build),
            measure_callbacks=[*callbacks.MeasureCallback.create("default"), clock()],
            seed=1,
        )
    except Exception:  # The callback's comes back through C++, under another type.
        if time.monotonic() <= deadline:
            raise
    return trials


def main(model: str, threads: str, seconds: str, library: str) -> None:
    os.environ["TVM_NUM_THREADS"] = threads
    results = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # TVM prints its progress there.
    import onnx
    import tvm
    from tvm import relax
    from tvm.relax.frontend.onnx import from_onnx

    cpu = tvm.target.codegen.llvm_get_system_cpu()
    target = tvm.target.Target({"kind": "llvm", "mcpu": str(cpu), "num-cores": int(threads)})
    passes = relax.transform
    folder = tempfile.mkdtemp(prefix="metaschedule-", dir=os.path.dirname(library))
    with target:
        module = from_onnx(onnx.load(model))
        for step in (
            passes.DecomposeOpsForInference(),
            passes.CanonicalizeBindings(),
            relax.get_pipeline("zero"),
            passes.AttachAttrLayoutFreeBuffers(),
        ):
            module = step(module)
        start = time.monotonic()
        trials = search(module, target, float(seconds), folder)
        searched = time.monotonic() - start
        for step in (
            passes.MetaScheduleApplyDatabase(folder, enable_warning=True),
            passes.SplitLayoutRewritePreproc(),
            passes.FoldConstant(),
        ):
            module = step(module)
        tvm.compile(module, target=target).export_library(library)
    print(json.dumps({"seconds": searched, "trials": trials}), file=results, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

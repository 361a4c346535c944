"""How often a trained network keeps its top class, under our quantiser and ONNX Runtime's."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench import models, peer, qdq, report, subject
from bench.compiler import compile_model
from bench.models import CALIBRATION_SAMPLES, INPUT_NAME
from bench.precision import noise, photographs
from bench.results import Result
from bench.runners import Library
from bench.targets import Targets
from bench.usage import Failure

CROPS = 200
OURS = "int8"
# The first is the one to beat, as it shows the quantiser's work with no kernel's saturation.
THEIRS = {
    peer.UNOPTIMISED: "ONNX Runtime's, run unoptimised",
    peer.ORACLE: "ONNX Runtime's, run optimised",
}

METHOD = f"""\
Both quantisers saw the same {CALIBRATION_SAMPLES} crops of {len(photographs.FOR_CALIBRATION)} \
photographs. The test is {CROPS} crops of {len(photographs.FOR_TESTING)} others.
The distance is the rms of the logits' difference from float, over the rms of the logits."""

Array = NDArray[Any]


def their_logits(engine: str, model: Path, images: Array, threads: int) -> Array:
    call = peer.ENGINES[engine](str(model), threads, {"batch": 1}, {})
    return np.concatenate([call({INPUT_NAME: image[None]})[0] for image in images])


def our_logits(model: Path, samples: Array, images: Array, threads: int, scratch: Path) -> Array:
    """From one call of a library with a dynamic batch."""
    calibration = subject.of("calibration", model, {INPUT_NAME: samples}, scratch, {})
    test, file = subject.of("test", model, {INPUT_NAME: images}, scratch, {}), scratch / "int8.so"
    flags = ["--precision", "int8", "--calibration-data", calibration.inputs]
    compile_model(model, file, "--threads", threads, *flags)
    (logits,) = Library(file, test, threads).call().values()
    return logits


def show(threads: int, scratch: Path, targets: Targets) -> Result:
    print(f"{models.PRETRAINED}, {CROPS} crops", file=sys.stderr)
    model, quantized = models.onnx_file(models.PRETRAINED_ANY_BATCH), scratch / "trained-qdq.onnx"
    samples = photographs.crops(photographs.FOR_CALIBRATION, CALIBRATION_SAMPLES)
    images = photographs.crops(photographs.FOR_TESTING, CROPS)
    qdq.quantize(model, {INPUT_NAME: samples}, quantized)
    exact = their_logits(peer.ORACLE, model, images, threads)
    logits = {engine: their_logits(engine, quantized, images, threads) for engine in THEIRS}
    result = Result(models.PRETRAINED, threads)
    try:
        logits[OURS] = our_logits(model, samples, images, threads, scratch)
    except Failure:
        result.faults[OURS] = "it failed to compile or run"

    agreed, rows = {}, []
    for engine, each in logits.items():
        distance = noise.distance({"logits": each}, {"logits": exact})
        if engine == OURS and distance >= 1:
            result.faults[OURS] = "its logits are no nearer to float's than zeros are"
            continue
        agreed[engine] = int((each.argmax(1) == exact.argmax(1)).sum())
        cells = [f"{agreed[engine]} of {CROPS}", f"{distance:.1%}"]
        rows.append([THEIRS.get(engine, "Burnish's"), *cells])
    table = report.table(["quantiser", "same top class as float", "distance"], rows)
    report.section(f"Agreement of int8 with float, {models.PRETRAINED}", table, METHOD)
    what = "crops that keep their top class, against ONNX Runtime's quantiser"
    targets.count(what, agreed[peer.UNOPTIMISED], agreed.get(OURS))
    return result

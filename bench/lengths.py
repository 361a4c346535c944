"""What it costs to leave the length of a text dynamic."""

import sys
from pathlib import Path

from bench import contest, models

MODEL = "minilm"
LENGTHS = (17, 100, 128, 384)
TYPICAL = 128

FIXED, DYNAMIC = "fixed", "dynamic"


def hold(threads: int, settings: contest.Settings, scratch: Path) -> list[contest.Result]:
    """Races one library for every length against one that was made for each."""
    model = models.onnx_file(MODEL)

    def build(engine: str, label: str, *sizes: object) -> None:
        print(f"{MODEL}, {label} tokens", file=sys.stderr)
        flags = ["--threads", threads, *sizes]
        if settings.tuning_seconds is not None:
            log_name = f"{MODEL}-{label}-tokens-{threads}-threads"
            flags += ["--tuning-records", contest.tune(model, flags, log_name, settings)[0]]
        contest.compile_model(model, scratch / f"{engine}.so", *flags)

    build(DYNAMIC, "any", "--typical", f"batch=1 seq={TYPICAL}")
    results = []
    for length in LENGTHS:
        results.append(contest.Result(MODEL, threads, {"batch": 1, "seq": length}))
        inputs = models.inputs(MODEL, results[-1].sizes)
        build(FIXED, str(length), *contest.shape_flags(inputs))
        contest.race([FIXED, DYNAMIC], model, inputs, results[-1], settings, scratch)
    return results

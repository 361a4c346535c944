"""Times Keras's networks, compiled from a frozen GraphDef, a TFLite file and an ONNX file, beside
TensorFlow and LiteRT. Prints Markdown tables and verdicts.

The exit status is 1 if Burnish failed or gave a wrong output. A missed target is only reported.
"""

import argparse
import sys
from pathlib import Path

from bench import command, report
from bench.contest import Contest
from bench.peer import LITERT, TENSORFLOW
from bench.results import Lead, Result
from bench.runners import Peer
from bench.targets import Targets
from bench.tensorflow import networks
from bench.tensorflow.networks import GRAPH_DEF, NAMES, ONNX, TFLITE

PEERS = (TENSORFLOW, LITERT)
LEAST_LEAD = 1.3
MOST_TIME_OVER_ONNX = 1.05

OVER_PEERS = {f"{form} vs faster peer": Lead(form, PEERS) for form in (GRAPH_DEF, TFLITE)}
OVER_ONNX = {f"{form} vs {ONNX}": Lead(form, [ONNX]) for form in (GRAPH_DEF, TFLITE)}

METHOD = """\
All is float32, at batch 1. TensorFlow runs the frozen GraphDef as a `tf.function`, and LiteRT runs
the TFLite file with XNNPACK, both with their default settings but for the threads. tf2onnx made the
ONNX file from the GraphDef, with an NCHW input. A ratio is the other's time over ours: the median
of the ratios within alternating rounds. Every output is checked against TensorFlow's."""


def hold(contest: Contest, name: str, threads: int) -> Result:
    forms = networks.forms(name, contest.scratch)
    with (
        Peer(TENSORFLOW, forms[GRAPH_DEF], threads) as tensorflow,
        Peer(LITERT, forms[TFLITE], threads) as litert,
    ):
        return contest.hold_forms(name, forms, [tensorflow, litert])


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    contest, targets, shown = command.contest(arguments, scratch, PEERS), Targets(), []
    engines = [*PEERS, GRAPH_DEF, TFLITE, ONNX]
    print(METHOD, flush=True)
    for threads in command.all_threads(arguments, scratch):
        results = [hold(contest, name, threads) for name in arguments.models]
        report.section(
            f"Keras's networks, {contest.variants[-1]}, {report.threads_text(threads)}",
            report.forms_table(results, engines, OVER_PEERS | OVER_ONNX),
            report.forms_error_table(results, engines[1:]),
        )
        for leads, least in (OVER_PEERS, LEAST_LEAD), (OVER_ONNX, 1 / MOST_TIME_OVER_ONNX):
            for what, lead in leads.items():
                targets.worst_lead(what, least, lead, results)
        shown += results
    return command.conclude(contest, targets, shown)


if __name__ == "__main__":
    parser = command.parser("bench.tensorflow", __doc__)
    names = f"{', '.join(NAMES)} (default: the first two)"
    parser.add_argument(
        "--models", nargs="+", choices=NAMES, default=NAMES[:2], metavar="NAME", help=names
    )
    sys.exit(command.in_scratch(run, parser.parse_args()))

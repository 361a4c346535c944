"""Writes the fuzzers' first inputs into FOLDER/messages, FOLDER/npz and FOLDER/model."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from onnx.backend.test.case.node import collect_testcases
from random_graphs import RandomGraph, model_of
from test_tensorflow import channels_last_network
from tf_builder import checkpoint_index, counting_graph, quantized_model

from bench.pool import wire

LARGEST_BYTES = 4096


def write_messages(folder):
    cpu = {"platform": "x86_64-unknown-linux-gnu", "brand": "b", "vendor": "v", "features": ["avx"]}
    cpu |= dict.fromkeys(["family", "model", "l1_bytes", "l2_bytes", "l3_bytes"], 1)
    machine = {"version": 2, "cpu": cpu, "cores": 2}
    server = {"key": "server:k", "addr": [None, 1], "burnish": machine}
    summary = {"server_info": [server], "queue_info": {"k": {"free": 1, "pending": 0}}}
    call = {"library": "a", "module": "m", "weights": "a", "inputs": ["a"], "threads": 1}
    settings = {"inputs_name": "", "fill_mode": 0, "threads": 1, "repeat": 1, "number": 1}
    settings |= {"times": True, "profiles": True}
    questions = {
        "allocate": {"blob": "a", "size_bytes": 2, "is_named_by_content": True},
        "write": {"blob": "a", "offset_bytes": 0},
        "check": {"call": call, "expected": ["a"], "rounds": False},
        "time": {"call": call, "sampling": {"number": 1, "least_ms": 1, "model_weights_bytes": 0}},
        "perform": dict.fromkeys(["name", "library", "params", "inputs"], "a")
        | {"settings": settings},
    }
    step = {"name": "n", "kernel": "k", "schedule": "s", "flops": 1, "median_ms": 0.5}
    result = {"outputs": [{"name": "y", "dtype": 11, "shape": [2, 3]}], "steps": [step]}
    requests = [1], [2, "x"], [3, "k", [1, "t"], "h"], [4, "k", "", 1], [5, server], [6, "k"], [7]
    greeting = wire.numbers(wire.SESSION_MAGIC, 8) + b"burnish:"
    reply = {"machine": machine, "failure": "crash", "detail": "", "output_bytes": [1]}
    by_reader = [
        [b"".join(map(wire.tracker_message, requests))],
        map(wire.tracker_message, [0, ["t"], [0, ["h", 1, "t"]], [0, summary]]),
        [greeting + b"".join(wire.message(dict([one]), b"ab") for one in questions.items())],
        [wire.PULSE + wire.message(reply)],
        [json.dumps(result | {"has_fixed_sizes": True}).encode()],
    ]
    for reader, inputs in enumerate(by_reader):
        for number, contents in enumerate(inputs):
            (folder / f"{reader}-{number}").write_bytes(bytes([reader]) + contents)


def write_arrays(folder):
    for code in "?", "i1", "<u2", ">i4", "i8", "f2", "f4", ">f8", "V2":
        array, stem = np.zeros((2, 3), code), folder / np.dtype(code).name
        np.save(stem, array.T)
        np.savez(stem, data=array, empty=array[:0])
        np.savez_compressed(f"{stem}-compressed", data=array.T, scalar=array[0, 0])


def write_models(folder):
    with warnings.catch_warnings(action="ignore"):
        models = [case.model for case in collect_testcases(None)]
    models += [model_of([g], g.values[-1:]) for g in map(RandomGraph, range(300))]
    for number, model in enumerate(models):
        if model.ByteSize() <= LARGEST_BYTES:
            (folder / f"{number}.onnx").write_bytes(model.SerializeToString())
    (folder / "variables.index").write_bytes(checkpoint_index())
    counting_graph().save(folder / "control.pb")
    channels_last_network().save(folder / "layers.pb")
    quantized_model(np.ones((3, 4), np.int8)).save(folder / "integers.tflite")


if __name__ == "__main__":
    for name, write in ("messages", write_messages), ("npz", write_arrays), ("model", write_models):
        Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
        write(Path(sys.argv[1], name))

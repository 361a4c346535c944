"""Writes the fuzzers' first inputs into FOLDER/npz and FOLDER/onnx."""

import sys
import warnings
from pathlib import Path

import numpy as np
from onnx.backend.test.case.node import collect_testcases
from random_graphs import RandomGraph, model_of

LARGEST_BYTES = 4096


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


if __name__ == "__main__":
    for name, write in ("npz", write_arrays), ("onnx", write_models):
        Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
        write(Path(sys.argv[1], name))

"""Strassen's products add rows and columns that a plain product keeps apart."""

import json
import platform

import numpy as np
import pytest
from builder import Model
from harness import assert_match, burnish, onnx_runtime, run
from logs import compile_with_log, crowned, records, rewrite, tune

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 CPU")

ROWS, DEPTH, COLUMNS = 48, 128, 128
FLAGS = "--target", "llvm -mcpu=core-avx2", "--threads", 1
KNOBS = {"rows": 6, "vectors": 2, "block": 24, "parts": 1, "prefetch": 1}


def ours_and_theirs(m, x, weights):
    m.case("MatMul", m.given(x), weights)
    tune(m.save(), "--trials", 1, *FLAGS)
    default = records()[0]
    schedule = {"family": "strassen", "version": 1, "knobs": KNOBS}
    rewrite([default, crowned(default | {"schedule": schedule, "default": False}, gain=2)])
    compile_with_log("model.onnx", *FLAGS)
    [step] = json.loads(burnish("inspect", "m.so", "--json").stdout)["steps"]
    assert step["schedule"].startswith("strassen")
    return run("m.so", m.feeds)[0], onnx_runtime("model.onnx", m.feeds)[0]


def sizes(m, *shape):
    return 10 ** m.uniform(*shape, low=-8, high=8)


def test_a_small_row_or_column_keeps_its_digits():
    m = Model()
    rows, channels, columns = sizes(m, ROWS, 1), sizes(m, DEPTH), sizes(m, COLUMNS)
    x = m.uniform(ROWS, DEPTH) * rows * channels
    weights = m.uniform(DEPTH, COLUMNS) * columns / channels[:, None]
    x[5], weights[:, 9] = 0, 0
    ours, theirs = ours_and_theirs(m, x, weights)
    assert_match([ours / rows / columns], [theirs / rows / columns])
    assert not ours[5].any()
    assert not ours[:, 9].any()


def test_an_infinity_or_a_nan_stays_in_its_row_or_column():
    m = Model()
    x, weights = m.uniform(ROWS, DEPTH), m.uniform(DEPTH, COLUMNS)
    x[4, 7], x[31, 100], weights[3, 70] = np.inf, np.nan, -np.inf
    ours, theirs = ours_and_theirs(m, x, weights)
    assert_match([ours], [np.where(np.isfinite(theirs), theirs, np.float32(np.nan))])


def test_untuned_a_large_channel_spoils_no_column_that_ignores_it():
    m = Model()
    x, weights = m.uniform(512, 768), m.uniform(768, 3072) / 20
    x[:, 0], weights[0, 1:] = 1e6, 0
    m.case("MatMul", m.given(x), weights)
    [ours], [theirs] = run(m.save(), m.feeds), onnx_runtime("model.onnx", m.feeds)
    assert_match([ours[:, 1:]], [theirs[:, 1:]])

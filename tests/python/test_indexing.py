"""Operators that read or write at positions that are data."""

import numpy as np
from builder import Model, onnx_reference
from harness import compiled, run


def test_gathers_and_scatters():
    m = Model()
    x = m.input(3, "n", 4)
    positions = m.given(np.array([[[0, -1], [2, 1]], [[-3, 2], [1, 0]]]))
    for axis in [0, 1, -1]:
        m.case("GatherElements", x, positions, axis=axis)
        for reduction in ["add", "mul", "min", "max"]:
            m.case(
                "ScatterElements", x, positions, m.input(2, 2, 2), axis=axis, reduction=reduction
            )
    m.case("GatherND", x, positions)
    m.case("GatherND", x, m.given(np.array([[[1]], [[-1]], [[0]]])), batch_dims=1)
    m.case("ScatterND", x, positions, m.input(2, 2, 4), reduction="add")
    m.case("ScatterND", x, m.given(np.array([[2, -1, 3], [0, 0, 0]])), m.input(2))
    m.case("GatherElements", x, m.given(np.zeros((2, 0, 2), np.int32)))
    m.case("ReverseSequence", x, m.given(np.array([1, 3, 2])), batch_axis=0, time_axis=1)
    m.check(sizes=[{"n": 3}, {"n": 7}])


def test_positions_out_of_range_stay_in_the_buffers():
    m = Model()
    x = m.given(np.array([[1, 2], [3, 4]], np.float32))
    positions = m.given(np.array([[2, -3], [2**62, 1]]))
    m.case("GatherElements", x, positions, axis=1)
    m.case("ScatterElements", x, positions, m.given(np.full((2, 2), 9, np.float32)), axis=1)
    m.case("GatherND", x, positions)
    m.case("ScatterND", x, positions, [9.0, 9.0])
    assert [y.tolist() for y in run(compiled(m.save()), m.inputs())] == [
        [[2, 1], [4, 4]],
        [[1, 2], [3, 9]],
        [3, 4],
        [[1, 2], [3, 4]],
    ]


def test_positions_of_peaks():
    m = Model()
    # Zeros tie with each other, and with the padding of an unsigned type.
    for x in [m.input(2, 3, "h", 6), m.input(2, 3, 5, 6, low=0, high=2, dtype=np.uint8)]:
        for order in [0, 1]:
            window = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 1, 1, 0]}
            m.case("MaxPool", x, outputs=2, ceil_mode=1, storage_order=order, **window)
    x, window = m.input(2, 3, 4, 6), {"kernel_shape": [2, 2], "strides": [2, 2]}
    m.case("MaxUnpool", *m.node("MaxPool", x, outputs=2, **window), **window)
    m.case("Col2Im", m.input(2, 12, 12), [5, 5], [2, 3], pads=[0, 1, 0, 1], strides=[1, 2])
    m.check(sizes=[{"h": 4}, {"h": 7}])


def test_running_totals_and_matrices():
    m = Model(opset=29)
    x = m.input(2, "n", "n")
    m.case("CumSum", x, 1, exclusive=1)
    m.case("CumProd", x, -1, reverse=1)
    m.case("LogCumSumExp", m.node("Mul", m.input(3, 11), 80.0), axis=1)
    m.case("Trilu", x, m.given(np.array(-1)), upper=0)
    m.case("Hardmax", x, axis=1)
    m.case("Det", x)
    m.case("Det", m.given(np.array([[[0, 1], [1, 0]], [[0, 0], [0, 2]]], np.float32)))
    m.check(sizes=[{"n": 1}, {"n": 6}], oracle=onnx_reference)


def test_regions_and_ngrams():
    m = Model()
    regions = np.array([[1, 1, 2, 9, 13], [0, -4, 5, 3, 5], [0, 30, 0, 40, 7]], np.float32)
    x = m.input(2, 3, 7, 6)
    m.case("MaxRoiPool", x, m.given(regions), pooled_shape=[2, 3], spatial_scale=0.5)
    pool = {
        "pool_int64s": [0, 2, 0, 1, 2, 2],
        "ngram_counts": [0, 2],
        "ngram_indexes": [3, 0, 2, 1],
    }
    for mode, skips, shape in [("TF", 2, [3, 9]), ("IDF", 0, [9]), ("TFIDF", 1, [2, 5])]:
        words = m.input(*shape, low=0, high=3, dtype=np.int32)
        how = {"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": skips, "mode": mode}
        m.case("TfIdfVectorizer", words, weights=[0.5, 2.0, 3.0, 5.0], **pool, **how)
    m.check()

"""Operators whose results have a size that the data decides."""

import numpy as np
from builder import Model, onnx_reference
from harness import assert_match, compiled, onnx_runtime, run


def check(model, *feeds):
    library = compiled(model.save())
    labels = [model.labels[output.name] for output in model.graph.output]
    for feed in feeds:
        inputs = model.feeds | feed
        for threads in (1, 2):
            actual = run(library, inputs, "--threads", threads)
            assert_match(actual, onnx_runtime("model.onnx", inputs), labels)


def whole_numbers(*shape, below=3):
    return np.random.default_rng(1).integers(0, below, shape).astype(np.float32)


def test_top_k():
    model = Model()
    x, k = model.input("n", 7, 3), model.given(np.array([2]))
    model.case("TopK", x, [3], axis=1, outputs=2)
    model.case("TopK", x, k, axis=0, largest=0, outputs=2)
    model.case("TopK", model.node("Cast", x, to=7), [1], outputs=2)
    sizes = [(1, 1), (5, 0), (1000, 1000)]
    check(model, *({x: whole_numbers(n, 7, 3, below=9), k: np.array([top])} for n, top in sizes))


def test_top_k_of_long_rows():
    model = Model()
    x = model.input(2, "n")
    model.case("TopK", x, [3], outputs=2)
    model.case(
        "TopK", model.given(whole_numbers(5001, below=2000).astype(np.int64) - 3000), [9], outputs=2
    )
    lowest = np.full((2, 7), -np.inf, np.float32)
    check(model, {x: lowest}, {x: whole_numbers(2, 3)}, {x: whole_numbers(2, 1001, below=300)})


def test_nan_is_the_largest_and_one_value():
    model = Model()
    x = np.arange(100, dtype=np.float32)
    x[[3, 50, 70]] = np.nan, np.inf, np.nan
    model.case("TopK", model.given(x), [4], outputs=2)
    model.case("Unique", model.given(x), outputs=4)
    model.check(oracle=onnx_reference)


def test_inputs_without_elements():
    model = Model()
    x, items = model.input(0, 4), model.given(np.zeros(0, np.int64))
    model.case("NonZero", x)
    model.case("Unique", x)
    model.case("TopK", x, [2], outputs=2)
    model.case("Compress", x, model.given(np.zeros(0, bool)), axis=0)
    model.case("RoiAlign", model.input(1, 3, 4, 4), x, items)
    model.case("NonMaxSuppression", model.input(1, 0, 4), model.input(1, 2, 0), [3])
    check(model, {})


def test_a_detector_head_takes_any_number_of_boxes():
    model = Model()
    corners = np.sort(model.uniform(1, 50, 2, 2, low=0, high=9), axis=2).reshape(1, 50, 4)
    boxes, least = model.given(corners), model.given(np.zeros(1, np.float32))
    kept = model.case("NonMaxSuppression", boxes, model.input(1, 1, 50), [20], [0.3], least)
    items, numbers = (model.node("Gather", kept, column, axis=1) for column in (0, 2))
    rois = model.node("Gather", model.node("Squeeze", boxes, [0]), numbers)
    x = model.node(
        "RoiAlign", model.input(1, 3, 9, 9), rois, items, output_height=3, output_width=3
    )
    x = model.node("Conv", x, model.uniform(16, 3, 3, 3), pads=[1, 1, 1, 1])
    model.case("Softmax", model.node("Gemm", model.node("Flatten", x), model.uniform(144, 5) / 9))
    model.case("Unique", numbers, outputs=4)
    check(model, {}, {least: np.array([5], np.float32)})


def test_non_zero_and_compress():
    model = Model()
    x, mask = model.input("n", 2, 3), model.given(np.array([True, False]))
    found = model.case("NonZero", x)
    model.case("ReduceSum", model.node("Cast", found, to=1), [1])
    model.case("Transpose", found)
    model.case("Reshape", found, [-1])
    model.case("NonZero", np.array([[0, 1], [2, 0]]))
    model.case("Compress", x, mask, axis=-1)
    model.case("Compress", x, model.node("Reshape", model.node("Greater", x, 1.0), [-1]))
    nothing = {x: np.zeros((2, 2, 3), np.float32), mask: np.array([False, False])}
    check(model, {x: whole_numbers(1, 2, 3)}, nothing, {x: whole_numbers(500, 2, 3)})


def test_unique():
    model = Model()
    x = model.input("n", 3)
    for ordered in (0, 1):
        model.case("Unique", x, sorted=ordered, outputs=4)
        model.case("Unique", x, sorted=ordered, axis=0, outputs=4)
    model.case("Unique", x, axis=-1, outputs=4)
    check(model, {x: whole_numbers(1, 3)}, {x: whole_numbers(60, 3)})


def test_non_max_suppression():
    model = Model()
    boxes, scores = model.input(2, "n", 4), model.input(2, 3, "n")
    most, least = model.given(np.array([5])), model.given(np.array([0.5], np.float32))
    model.case("NonMaxSuppression", boxes, scores, most, [0.2], least)
    model.case("NonMaxSuppression", boxes, scores, [2**62], [0.4], center_point_box=1)
    model.case("NonMaxSuppression", boxes, scores)
    feeds = [
        {boxes: model.uniform(2, n, 4, low=0), scores: model.uniform(2, 3, n).round(1)}
        for n in (1, 200)
    ]
    nothing = [feeds[1] | {least: np.array([2], np.float32)}, feeds[1] | {most: np.array([0])}]
    check(model, *feeds, *nothing)

"""Operators whose shapes, axes and scales are inputs. One library must serve every value."""

import numpy as np
import pytest
from builder import Model, onnx_reference
from harness import assert_match, burnish, compiled, onnx_runtime, run

END = np.iinfo(np.int64).max


class Varying(Model):
    """A model that is compiled once, and run with each of the values of its parameters."""

    def __init__(self, opset=21):
        super().__init__(opset)
        self.choices = {}

    def each(self, *values, dtype=np.int64):
        arrays = [np.asarray(value, dtype) for value in values]
        name = self.given(arrays[0])
        self.choices[name] = arrays
        return name

    def check_each(self, oracle=onnx_runtime, **sizes):
        path = self.save()
        library = compiled(path)
        for turn in range(max(map(len, self.choices.values()))):
            chosen = {name: arrays[turn % len(arrays)] for name, arrays in self.choices.items()}
            inputs = self.inputs(**sizes) | chosen
            labels = [f"{self.labels[output.name]}, run {turn}" for output in self.graph.output]
            assert_match(run(library, inputs), oracle(path, inputs), labels)


def test_shapes():
    m = Varying()
    x = m.input(2, "n", 4)
    m.case("Reshape", x, m.each([4, 3, 2], [-1, 0, 2], [0, -1, 1], [1, 1, -1]))
    m.case("Reshape", m.input(0, 3), m.each([3, 0], [0, 7]), allowzero=1)
    m.case("Expand", m.input(3, 1), m.each([2, 1, 6], [1, 3, 1], [0, 3, 2]))
    m.case("Expand", x, m.each([2, 1, 1], [1, 3, 4]))
    m.case("Tile", x, m.each([1, 2, 3], [2, 0, 1]))
    m.case("ConstantOfShape", m.each([2, 3], [0, 4], [1, 1]))
    m.case("Split", x, m.each([1, 3], [4, 0]), axis=2, outputs=2)
    m.case("Squeeze", m.input(1, 3, 1, 2, 1), m.each([0, 2], [-1, 0], [4, 2]))
    m.case("Squeeze", m.node("Unsqueeze", m.node("ConstantOfShape", m.each([2, 3], [0, 4])), [1]))
    m.case("Unsqueeze", x, m.each([0, 4], [-1, 1], [2, 1]))
    m.case("Range", m.each(1, 10, 4), m.each(9, -3, 4), m.each(3, -4, 1))
    m.case("Range", *(m.each(*v, dtype=np.float32) for v in [(0, 2), (1, -1), (0.25, -0.75)]))
    m.case("CenterCropPad", x, m.each([5, 2, 1], [1, 6, 7]))
    m.case("OneHot", [[0, -1], [2, 9]], m.each(3, 10), [0.5, 2.0], axis=1)
    m.check_each(n=3)


def test_slices_and_pads():
    m = Varying()
    x = m.input(5, "n", 4)
    starts, ends = m.each([1, 0], [-1, 9], [3, -9]), m.each([END, 2], [-END, 0], [1, -1])
    axes, steps = m.each([0, 1], [-1, 0], [1, 2]), m.each([2, 1], [-1, -2], [1, 3])
    m.case("Slice", x, starts, ends)
    m.case("Slice", x, starts, ends, axes)
    m.case("Slice", x, starts, ends, axes, steps)
    m.case("Slice", x, [1], [3], m.each([0], [2]))
    for mode in ["constant", "edge", "reflect", "wrap"]:
        m.case("Pad", x, m.each([1, 0, 2, 1], [0, 2, 2, 0]), None, axes, mode=mode)
    m.case("Pad", x, m.each([1, -1, 0, -2, 2, 1], [0] * 6), m.each(7, dtype=np.float32))
    m.check_each(n=3)


def test_axes():
    m = Varying()
    x, axes = m.input(3, "n", 4), m.each([0, 1], [-1, 0], [2, 1])
    for op in ["ReduceMean", "ReduceMax", "ReduceL2", "ReduceLogSumExp"]:
        m.case(op, x, axes, keepdims=op < "ReduceM")
    m.case("ReduceSum", m.input(2, 0, 3), axes)
    m.case("CumSum", x, m.each(0, -1, 1), exclusive=1, reverse=1)
    m.check_each(n=5)


def test_a_measured_size_of_one_broadcasts():
    m = Varying()
    x = m.input(3, 4)
    peak = m.node("ReduceMax", x, m.each([0], [1]))
    m.case("Sub", x, peak)
    m.case("Add", peak, m.node("ReduceMin", x, m.each([1], [1], [0], [0])))
    m.case("Where", m.node("Less", peak, 1.5), x, peak)
    m.check_each()


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize(mode):
    m = Varying()
    x = m.input(1, 2, "h", 7)
    scales = m.each([1.7, 0.6], [0.3, 2], [1, 1], dtype=np.float32)
    sizes = m.each([4, 9], [13, 2], [1, 7])
    how = {"mode": mode, "axes": [2, 3]}
    m.case("Resize", x, None, scales, **how)
    m.case("Resize", x, None, [1.35, 0.7], **how)
    m.case("Resize", x, None, None, sizes, keep_aspect_ratio_policy="not_smaller", **how)
    roi = m.each([0.1, 0.2, 0.9, 0.7], [-0.23, 0, 0.55, 1.3], dtype=np.float32)
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    if mode != "nearest":
        m.case("Resize", x, None, None, sizes, antialias=1, **how)
        m.case("Resize", x, roi, None, [5, 6], **crop, **how)
    # The evaluator works in float64, which breaks ties between two pixels the other way.
    m.check_each(onnx_runtime if mode == "nearest" else onnx_reference, h=10)


def test_what_is_known_of_a_list_stays_known():
    m = Varying()
    scales = m.node("Concat", [1.0, 1.0], m.each([2, 1.5], [1, 3], dtype=np.float32), axis=0)
    m.case("Conv", m.node("Resize", m.input(1, 2, 4, 4), None, scales), m.uniform(3, 2, 3, 3))
    m.check_each()


def test_shape_arithmetic_with_no_normal_form():
    m = Model()
    x = m.input("n", 3)
    shape = m.node("Shape", x)
    roots = m.node("Cast", m.node("Sqrt", m.node("Cast", shape, to=1)), to=7)
    m.case("ConstantOfShape", roots)
    m.case("Expand", x, m.node("Where", m.node("Equal", shape, [4, 4]), [1, 1], shape))
    m.check(sizes=[{"n": 1}, {"n": 4}, {"n": 10}])


@pytest.mark.parametrize(
    ("op", "values", "words"),
    [
        ("Reshape", [[5, 1], [-1, -1], [-2, 3], [2**40, 2**24]], "error"),
        ("Expand", [[3, 3], [2, -3], [2**31 - 1, 2**31 - 1]], "error"),
        ("Tile", [[-1, 1], [2**30, 2**30]], "error"),
        ("ReduceSum", [[0, -2], [0, 2]], "distinct"),
        ("Squeeze", [[0]], "is not 1"),
        ("Pad", [[-3, 0, 0, 0], [2**30] * 4], "error"),
    ],
)
def test_bad_values_are_refused(op, values, words):
    m = Varying()
    parameter = m.each(*values)
    m.case(op, m.input(2, 3), parameter)
    library = compiled(m.save())
    for value in m.choices[parameter]:
        np.savez("in.npz", **m.inputs() | {parameter: value})
        message = burnish("run", library, "--inputs", "in.npz", status=1).stderr
        assert words in message and "a bug in Burnish" not in message, value

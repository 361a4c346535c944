"""Shapes, and the operators that only move elements, against ONNX Runtime."""

from itertools import product

import numpy as np
import pytest
from builder import Model, onnx_reference
from onnx import TensorProto, numpy_helper

END = 2**63 - 1


def test_reshapes():
    m = Model(21)
    x = m.input(2, 1, 3, 1, 4)
    for shape in [4, 6], [0, -1], [-1], [0, 0, 2, -1], [1, 24, 1]:
        m.case("Reshape", x, shape)
    m.case("Reshape", m.input(1, 1), np.zeros(0, np.int64))
    for axis in None, 0, 3, 5, -1:
        m.case("Flatten", x, axis=axis)
    for axes in None, [1], [-2, 1]:
        m.case("Squeeze", x, axes)
    for axes in [0], [-1, 2]:
        m.case("Unsqueeze", x, axes)
    m.case("Transpose", x)
    m.case("Transpose", x, perm=[2, 4, 1, 0, 3])
    m.check()


def test_empty_tensors():
    m = Model(21)
    x = m.input(3, 4)
    empty = m.case("Slice", x, [2], [1], [1])
    m.case("Reshape", empty, [0, 5], allowzero=1)
    m.case("Concat", empty, x, empty, axis=1)
    m.case("ReduceSum", empty, [1])
    m.check()


def test_lists_that_were_attributes():
    m = Model(9)
    x = m.input(4, 1, 6)
    m.case("Squeeze", x, axes=[1])
    m.case("Unsqueeze", x, axes=[0, 4])
    m.case("Slice", x, starts=[1, -4], ends=[END, -1], axes=[0, 2])
    m.case("Slice", x, starts=[1], ends=[3])
    m.case("Split", x, outputs=2, axis=2, split=[1, 5])
    m.case("Split", x, outputs=2)
    m.case("Pad", x, pads=[0, 1, 2, 1, 0, 0], value=1.5)
    m.case("Pad", x, pads=[2, 0, 1, 0, 0, 3], mode="reflect")
    m.check()


def test_slices():
    m = Model()
    x = m.input(5, 19)
    for start, end, step in [
        (2, END, 1),
        (-100, 100, 3),
        (-5, -1, 2),
        (END, -END, -1),
        (-2, 3, -4),
        (100, -100, -7),
        (-100, -END, -1),
        (4, 5, END),
    ]:
        m.case("Slice", x, [start], [end], [-1], [step])
    m.case("Slice", x, np.int32([1, 2]), np.int32([4, 9]))
    m.case("Slice", x, [3, 4], [0, 10], None, [-1, 2])
    m.check()


def test_concat_split_and_repeats():
    m = Model(18)
    x = m.input(2, 7, 3)
    m.case("Concat", x, m.input(2, 16, 3), m.uniform(2, 1, 3), x, axis=1)
    m.case("Concat", x, m.input(2, 7, 5), axis=-1)
    m.case("Concat", x, axis=0)
    m.case("Split", x, [2, 4, 1], outputs=3, axis=1)
    m.case("Split", x, outputs=3, axis=-2, num_outputs=3)
    m.case("Tile", x, [2, 1, 3])
    m.case("Tile", x, [1, 1, 1])
    m.case("Expand", m.input(3, 1), [2, 1, 6])
    m.case("Expand", x, [1])
    m.check()


def test_gather():
    m = Model()
    x = m.input(5, 4, 6)
    for axis in 0, 1, -1:
        m.case("Gather", x, -1, axis=axis)
        m.case("Gather", x, [[0, 3], [-4, 1]], axis=axis)
        m.case("Gather", x, m.given(np.int32([3, -2, 0])), axis=axis)
    m.case("Gather", m.uniform(50, 17), m.input(2, 9, low=0, high=50, dtype=np.int64))
    m.check()


def test_pad():
    m = Model(19)
    x = m.input(2, 3, 5, 6)
    for mode in "constant", "reflect", "edge", "wrap":
        m.case("Pad", x, [0, 0, 1, 2, 0, 1, 3, 0], mode=mode)
        m.case("Pad", x, [2, 1, 0, 2], None, [-1, 1], mode=mode)
    for mode in "constant", "edge", "reflect":
        m.case("Pad", x, [0, 0, -1, 2, 0, 0, 2, -2], mode=mode)
    m.case("Pad", x, [1, 0, 0, 1, 0, 0, 1, 1], -2.5)
    m.case("Pad", x, [1, 0, 0, 1, 0, 0, 1, 1], m.input())
    m.case("Pad", m.input(3, dtype=np.int64), [1, 2], END - 1)
    m.case("Pad", m.input(3), [-4, 3], 1.5)
    m.case("Conv", m.node("Pad", x, [0, 0, 1, 1, 0, 0, 1, 1], 3.0), m.uniform(4, 3, 3, 3))
    m.case("MaxPool", m.node("Pad", x, [0, 0, 1, 1, 0, 0, 1, 1]), kernel_shape=[2, 2])
    m.check()


def test_depth_and_space():
    m = Model(13)
    for block, mode in product((1, 2, 3), ("DCR", "CRD")):
        m.case("DepthToSpace", m.input(2, 36, 3, 5), blocksize=block, mode=mode)
    for block in 2, 3:
        m.case("SpaceToDepth", m.input(2, 3, 6, 12), blocksize=block)
    m.check()
    m = Model(28)
    m.case("SpaceToDepth", m.input(2, 3, 6, 12), blocksize=2, mode="CRD")
    m.check(oracle=onnx_reference)


def test_values_from_nothing():
    m = Model()
    x = m.input(2, 3, 4)
    m.case("Size", x)
    for start, end in (None, None), (1, None), (-2, -1), (-9, 9):
        m.case("Shape", x, start=start, end=end)
    m.case("ConstantOfShape", [2, 3])
    m.case("ConstantOfShape", [4], value=numpy_helper.from_array(np.int32([7])))
    for bounds in (3, 9, 2), (10, 4, -3), (0.5, 2.0, 0.4), (0.0, 4.0, 1.0), np.int32([1, 8, 3]):
        m.case("Range", *bounds)
    m.case("Constant", value=numpy_helper.from_array(m.uniform(2, 2)))
    m.case("Constant", value_float=1.5)
    m.case("Constant", value_floats=[1.5, 2.5])
    m.case("Constant", value_int=END)
    m.case("Constant", value_ints=[1, -2])
    m.output(x, m.case("Relu", x))
    m.check()


def test_shape_arithmetic_on_dynamic_sizes():
    m = Model(18)
    x = m.input("n", 6, "h", "w")
    shape = m.case("Shape", x)
    n, c, h, w = (m.node("Gather", shape, i) for i in range(4))

    def vector(*sizes):
        return m.node("Concat", *(m.node("Unsqueeze", size, [0]) for size in sizes), axis=0)

    groups = m.node("Reshape", x, vector(n, 2, m.node("Div", c, 2), h, w))
    m.case("Reshape", m.node("Transpose", groups, perm=[0, 2, 1, 3, 4]), vector(n, -1, h, w))
    m.case("Reshape", m.node("Transpose", x, perm=[0, 2, 3, 1]), [0, -1, 2])
    m.case("Reshape", x, vector(-1, m.node("ReduceProd", vector(h, w), keepdims=0)))
    narrow = m.node("Cast", shape, to=TensorProto.INT32)
    m.case("Expand", m.uniform(6, 1, 1), m.node("Cast", narrow, to=TensorProto.INT64))
    m.case("Flatten", x, axis=2)
    m.case("Size", x)
    m.case("Slice", x, [1, -3], [END, -1], [2, 3])
    m.case("Slice", x, [-1], [-END], [2], [-2])
    m.case("Slice", x, [0], vector(m.node("Div", m.node("Add", w, 1), 2)), [3])
    m.case("Split", x, outputs=2, axis=3, num_outputs=2)
    m.case("Pad", x, vector(0, 0, 0, 0, 0, 0, m.node("Mod", m.node("Neg", h), 4), 1))
    m.case("Concat", x, x, axis=2)
    m.case("Tile", x, vector(1, 1, 2, n))
    m.case("Range", 0, h, 2)
    m.case("Range", 0.0, m.node("Cast", w, to=TensorProto.FLOAT), 1.0)
    m.case("ConstantOfShape", vector(h, w))
    m.check(sizes=[{"n": 1, "h": 2, "w": 2}, {"n": 3, "h": 5, "w": 19}, {"n": 2, "h": 8, "w": 7}])


def test_dynamic_sizes_that_pass_through_floats():
    m = Model(18)
    x = m.input("h", "w")
    real = m.node("Cast", m.node("Shape", x), to=TensorProto.FLOAT)

    def whole(value):
        return m.case("Cast", value, to=TensorProto.INT64)

    # As timm pads its models from TensorFlow.
    covered = m.node("Mul", m.node("Ceil", m.node("Div", real, 4.0)), 4.0)
    missing = m.node("Clip", m.node("Sub", covered, real), 0.0)
    m.case("Pad", x, whole(m.node("Concat", [0.0, 1.0], missing, axis=0)))
    m.case("ConstantOfShape", whole(m.node("Floor", m.node("Mul", real, [1.5, 2.0]))))
    whole(m.node("Add", m.node("Neg", real), 4.5))
    whole(m.node("Mul", real, 0.7))
    m.check(sizes=[{"h": 1, "w": 4}, {"h": 10, "w": 7}])


MODES = "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize(mode):
    m = Model(19)
    x = m.input(1, 2, 5, 8)
    for coordinates in MODES:
        how = {"mode": mode, "coordinate_transformation_mode": coordinates}
        m.case("Resize", x, None, [1.0, 1.0, 2.0, 0.6], **how)
        m.case("Resize", x, None, None, [1, 2, 1, 13], **how)
    m.case("Resize", x, None, [1.3, 3.0], axes=[-1, 2], mode=mode)
    for policy in "not_larger", "not_smaller":
        how = {"mode": mode, "keep_aspect_ratio_policy": policy}
        m.case("Resize", x, None, None, [7, 7], axes=[2, 3], **how)
    how = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    m.case("Resize", x, [0, 0, 0.2, -0.3, 1, 1, 1.3, 0.8], None, [1, 2, 6, 7], mode=mode, **how)
    m.check()


def test_resize_filters_and_rounding():
    m = Model(19)
    x = m.input(1, 2, 6, 9)
    for rounding, coordinates in product(
        ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"), ("half_pixel", "asymmetric")
    ):
        how = {"nearest_mode": rounding, "coordinate_transformation_mode": coordinates}
        m.case("Resize", x, None, [1.0, 1.0, 0.5, 2.0], **how)
    m.case("Resize", x, None, [1.0, 1.0, 1.5, 0.8], mode="cubic", cubic_coeff_a=-0.5)
    m.case("Resize", x, None, [1.0, 1.0, 1.5, 0.8], mode="cubic", exclude_outside=1)
    for mode in "linear", "cubic":
        m.case("Resize", x, None, [1.0, 1.0, 1.5, 0.4], mode=mode, antialias=1)
        m.case("Resize", x, None, None, [1, 2, 4, 9], mode=mode, antialias=1, exclude_outside=1)
    m.case("Resize", m.input(1, 2, 3, 4, 5), None, [1.0, 1.0, 2.0, 1.5, 0.7], mode="linear")
    m.case("Resize", m.input(1, 2, 3, 4, high=99, low=0, dtype=np.uint8), None, [1.0, 1, 2, 3])
    m.check()


@pytest.mark.parametrize("opset", [7, 9, 10, 11])
def test_resize_in_older_opsets(opset):
    m = Model(opset)
    x, nothing = m.input(1, 2, 4, 5), np.zeros(0, np.float32)
    for mode, scales in product(("nearest", "linear"), ([1.0, 1, 2, 3], [1.0, 1, 1.5, 1.7])):
        if opset == 7:
            m.case("Upsample", x, mode=mode, scales=[float(scale) for scale in scales])
        elif opset == 9:
            m.case("Upsample", x, scales, mode=mode)
        elif opset == 10:
            m.case("Resize", x, [1 / scale for scale in scales], mode=mode)
        else:
            how = {"mode": mode, "coordinate_transformation_mode": "tf_half_pixel_for_nn"}
            m.case("Resize", x, nothing, scales, **how)
            m.case("Resize", x, nothing, nothing, [1, 2, 7, 3], mode=mode)
    m.check()


def test_resize_of_dynamic_images():
    m = Model(19)
    x, like = m.input(1, 3, "h", "w"), m.input(1, 3, "rows", "columns")
    floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    m.case("Resize", x, None, [1.0, 1, 2, 2], **floor)
    m.case("Resize", x, None, [1.0, 1, 1.5, 0.5], mode="linear")
    m.case("Resize", x, None, None, m.node("Shape", like), **floor)
    for mode in "linear", "cubic":
        how = {"mode": mode, "coordinate_transformation_mode": "align_corners"}
        m.case("Resize", x, None, None, m.node("Shape", like), **how)
    m.check(
        sizes=[
            {"h": 3, "w": 4, "rows": 6, "columns": 1},
            {"h": 9, "w": 17, "rows": 5, "columns": 40},
        ]
    )

"""What the compiler shares, moves or plans ahead must not change what a model computes."""

import json

import numpy as np
import onnx
import onnx.parser
from harness import assert_match, burnish, normal, onnx_runtime, run


def model(text, **constants):
    parsed = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 18]> g ' + text)
    for name, array in constants.items():
        parsed.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(parsed, "model.onnx")
    return "model.onnx"


def check(path, inputs):
    assert_match(run(path, inputs), onnx_runtime(path, inputs))


def test_kernels_that_differ_in_the_type_of_a_literal_stay_apart():
    path = model(
        """(bool[5] c, bool[5] d) => (float[5] y, float[5] z) {
            u = Where(c, big32, zero32)  uu = Add(u, u)  y = Cast<to=1>(uu)
            v = Where(d, big64, zero64)  vv = Add(v, v)  z = Cast<to=1>(vv) }""",
        big32=np.array(2**30, np.int32),
        zero32=np.array(0, np.int32),
        big64=np.array(2**30, np.int64),
        zero64=np.array(0, np.int64),
    )
    check(path, {"c": np.ones(5, bool), "d": np.ones(5, bool)})


def test_a_large_shift_is_not_folded():
    path = model(
        "(float[1,4,5,5] x) => (float[1,8,3,3] y) { d = Sub(x, mean)  y = Conv(d, w) }",
        mean=np.array(101325, np.float32),
        w=normal(8, 4, 3, 3),
    )
    check(path, {"x": normal(1, 4, 5, 5) + np.float32(101325)})


def test_a_tied_weight_is_stored_once():
    layers = " ".join(f"m{i} = MatMul(x{i}, w)  x{i + 1} = Tanh(m{i})" for i in range(6))
    weight = normal(128, 128) / 16
    path = model(f"(float[4,128] x0) => (float[4,128] x6) {{ {layers} }}", w=weight)
    summary = json.loads(burnish("compile", path, "-o", "model.so", "--json").stdout)
    assert summary["weights_bytes"] < 2 * weight.nbytes
    check(path, {"x0": normal(4, 128)})


def test_a_branch_that_is_not_taken_needs_no_memory():
    path = model(
        """(float[n,1] x, bool c) => (float[n,1] y) { y = If(c) <
            then_branch = a () => (float[n,1] big) {
                t = Transpose(x)  square = MatMul(x, t)  big = MatMul(square, x) },
            else_branch = b () => (float[n,1] small) { small = Neg(x) }> }"""
    )
    check(path, {"x": normal(250_000, 1), "c": np.array(False)})
    check(path, {"x": normal(7, 1), "c": np.array(True)})


def test_long_chains_of_moves_and_of_kernels():
    step = "t{0} = Transpose<perm=[2,0,3,1]>(x{0})  x{1} = Reshape(t{0}, shape)"
    chain = " ".join(step.format(i, i + 1) for i in range(150))
    path = model(
        f"(float[2,3,5,n] x0) => (float[2,3,5,n] x150) {{ {chain} }}",
        shape=np.array([2, 3, 5, -1]),
    )
    check(path, {"x0": normal(2, 3, 5, 7)})

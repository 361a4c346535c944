"""The built-in networks and workloads, through the command. tests/frontend checks their layers."""

import numpy as np
import pytest
from builder import Model
from harness import assert_match, compiled, normal, onnx_runtime, refusal, run


@pytest.mark.parametrize(
    "name", ["resnet18", "resnet50", "vgg16", "mobilenet", "squeezenet1.1", "inception_v3"]
)
def test_scores_are_of_a_sane_size_and_depend_on_the_image(name):
    size = 75 if name == "inception_v3" else 64
    images = normal(2, 3, size, size)
    (scores,) = run(f"zoo:{name}", {"data": images}, "--input-shapes", f"data:[2,3,{size},{size}]")
    assert scores.shape == (2, 1000)
    assert 0.1 < scores.std() < 30
    assert np.abs(scores[0] - scores[1]).max() > 1e-2 * scores.std()


def test_a_dynamic_network_agrees_with_a_fixed_one():
    library = compiled("zoo:squeezenet1.1", "--input-shapes", "data:[-1,3,-1,-1]")
    inputs = {"data": normal(2, 3, 45, 64)}
    fixed = run("zoo:squeezenet1.1", inputs, "--input-shapes", "data:[2,3,45,64]")
    assert_match(run(library, inputs), fixed)


def test_conv2d_is_a_convolution():
    settings = "size=9,in=4,out=6,kernel=3,stride=2,pad=2,dilation=2,groups=2"
    # Without a stride, one bright pixel in a channel shows that channel's weights, reversed.
    impulses = np.zeros((2, 4, 3, 3), np.float32)
    impulses[0, 0::2, 1, 1] = impulses[1, 1::2, 1, 1] = 1
    (shown,) = run("op:conv2d,size=3,in=4,out=6,kernel=3,groups=2,batch=2", {"data": impulses})
    m = Model()
    how = {"strides": [2, 2], "pads": [2] * 4, "dilations": [2, 2], "group": 2}
    m.case("Conv", m.input(1, 4, 9, 9), shown.swapaxes(0, 1)[..., ::-1, ::-1], **how)
    assert shown.std() > 0.1
    actual = run(f"op:conv2d,{settings}", {"data": m.feeds["x0"]})
    assert_match(actual, onnx_runtime(m.save(), m.feeds))


def test_matmul_is_a_product():
    (weights,) = run("op:matmul,m=19,n=33,k=19", {"data": np.eye(19, dtype=np.float32)})
    assert weights.std() > 0.1
    rows = normal(5, 19)
    assert_match(run("op:matmul,m=5,n=33,k=19", {"data": rows}), [rows @ weights])


@pytest.mark.parametrize(
    ("workload", "op", "shape", "attributes"),
    [
        ("maxpool2d,size=8,in=3,kernel=2", "MaxPool", (1, 3, 8, 8), {"strides": [2, 2]}),
        (
            "avgpool2d,size=8,in=3,kernel=2,stride=1,pad=1,batch=2",
            "AveragePool",
            (2, 3, 8, 8),
            {"pads": [1] * 4, "count_include_pad": 1},
        ),
        ("softmax,m=3,n=21", "Softmax", (3, 21), {}),
    ],
)
def test_workloads_without_weights(workload, op, shape, attributes):
    m = Model()
    m.case(op, m.input(*shape), kernel_shape=[2, 2] if attributes else None, **attributes)
    assert_match(run(f"op:{workload}", {"data": m.feeds["x0"]}), onnx_runtime(m.save(), m.feeds))


def test_an_unknown_network_lists_the_known():
    assert "'squeezenet1.1'" in refusal("zoo:squeezenet")

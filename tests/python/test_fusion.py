"""Moves that become addressing, and attention in each way that exporters spell it."""

import re

import numpy as np
import pytest
from builder import Model, onnx_reference
from harness import TARGETS, dumped

HEADS, WIDTH = 4, 8
FEATURES = HEADS * WIDTH
SYMBOLIC = [{"batch": 1, "seq": 1}, {"batch": 3, "seq": 19}, {"batch": 2, "seq": 70}]
SHAPES = [
    pytest.param((2, 21), [{}], id="fixed"),
    pytest.param(("batch", "seq"), SYMBOLIC, id="symbolic"),
]
HIDDEN = np.float32(-np.inf)


def linear(m, x, depth=FEATURES, width=FEATURES, bias=True):
    y = m.node("MatMul", x, m.uniform(depth, width) / 3)
    return m.node("Add", m.uniform(width), y) if bias else y


def heads(m, x, order=(0, 2, 1, 3)):
    return m.node("Transpose", m.node("Reshape", x, [0, 0, -1, WIDTH]), perm=order)


def join_heads(m, x):
    return m.node("Reshape", m.node("Transpose", x, perm=[0, 2, 1, 3]), [0, 0, -1])


def shape_like(m, x, *dims):
    """Each of `dims` is a number, or in a list the axis of `x` that has the size."""
    parts = [m.node("Gather", m.node("Shape", x), d) if isinstance(d, list) else [d] for d in dims]
    return m.node("Concat", *parts, axis=0)


class Layer:
    """The pieces of attention. A spelling goes from q, kt and v to the heads' results."""

    def __init__(self, m, batch, seq):
        self.m = m
        self.x = m.input(batch, seq, FEATURES)
        self.bias = m.input(batch, 1, seq, seq)
        self.seen = m.node("Greater", m.input(batch, 1, seq, 1), -0.5)  # Whole rows are not.
        self.visible = m.node("And", self.seen, m.node("Greater", self.bias, -0.7))

    def project(self):
        m, x = self.m, self.x
        q, v = heads(m, linear(m, x)), heads(m, linear(m, x))
        return q, heads(m, linear(m, x, bias=False), (0, 2, 3, 1)), v

    def softmax(self, s):
        return self.m.node("Softmax", s, axis=-1)

    def powers(self, s):
        m = self.m
        p = m.node("Exp", m.node("Sub", s, m.node("ReduceMax", s, [-1])))
        return p, m.node("ReduceSum", p, [-1])

    def blind_scores(self, q, kt):
        return self.m.node("Where", self.visible, self.m.node("MatMul", q, kt), HIDDEN)

    def flat(self, x):
        return self.m.node("Reshape", x, shape_like(self.m, x, -1, [2], [3]))

    def apart(self, x):
        return self.m.node("Reshape", x, shape_like(self.m, x, -1, HEADS, [1], [2]))


def divided_scores(m, a, q, kt, v):
    s = m.node("Add", m.node("Div", m.node("MatMul", q, kt), 8**0.5), a.bias)
    return m.node("MatMul", m.node("Dropout", m.node("Cast", a.softmax(s), to=1)), v)


def scaled_operands(m, a, q, kt, v):
    s = m.node("MatMul", m.node("Mul", 0.6, q), m.node("Div", kt, [-1.7]))
    return m.node("MatMul", a.softmax(s), v)


def capped_with_a_bias_for_each_head(m, a, q, kt, v):
    s = m.node("Mul", m.node("Tanh", m.node("Div", m.node("MatMul", q, kt), 3.0)), 3.0)
    s = m.node("Add", m.node("Mul", a.bias, m.uniform(HEADS, 1, 1)), s)
    return m.node("MatMul", a.softmax(s), v)


def lowest_mask(m, a, q, kt, v):
    s = m.node("Where", a.visible, m.node("MatMul", q, kt), np.finfo(np.float32).min)
    return m.node("MatMul", a.softmax(s), v)


def written_out(m, a, q, kt, v):
    return m.node("MatMul", m.node("Div", *a.powers(m.node("MatMul", q, kt))), v)


def reciprocal(m, a, q, kt, v):
    p, total = a.powers(m.node("MatMul", q, kt))
    return m.node("MatMul", m.node("Mul", m.node("Reciprocal", total), p), v)


def blind_rows_are_nan(m, a, q, kt, v):
    return m.node("MatMul", m.node("Div", *a.powers(a.blind_scores(q, kt))), v)


def nans_are_dropped(m, a, q, kt, v):
    p = m.node("Div", *a.powers(a.blind_scores(q, kt)))
    return m.node("MatMul", m.node("Where", m.node("IsNaN", p), 0.0, p), v)


def rows_are_cleared(m, a, q, kt, v):
    p = m.node("Div", *a.powers(a.blind_scores(q, kt)))
    return m.node("MatMul", m.node("Where", a.seen, p, 0.0), v)


def heads_in_the_batch(m, a, q, kt, v):
    s = m.node("MatMul", a.flat(m.node("Mul", q, 0.3)), a.flat(kt))
    p = a.softmax(a.flat(m.node("Add", a.apart(s), a.bias)))
    return a.apart(m.node("MatMul", p, a.flat(v)))


def repeated_heads(m, a, q, kt, v):
    def repeat(x):
        some = m.node("Unsqueeze", m.node("Slice", x, [1], [3], [1]), [2])
        copies = m.node("Expand", some, [1, 1, HEADS // 2, 1, 1])
        return m.node("Reshape", copies, m.node("Shape", x))

    return m.node("MatMul", a.softmax(m.node("MatMul", q, repeat(kt))), repeat(v))


def weights_are_an_output(m, a, q, kt, v):
    return m.node("MatMul", m.case("Softmax", m.node("MatMul", q, kt), axis=-1), v)


def scores_are_an_output(m, a, q, kt, v):
    return m.node("MatMul", a.softmax(m.case("MatMul", q, kt)), v)


def softmax_over_queries(m, a, q, kt, v):
    return m.node("MatMul", m.node("Softmax", m.node("MatMul", q, kt), axis=2), v)


def single_weights_are_cleared(m, a, q, kt, v):
    return m.node("MatMul", m.node("Where", a.visible, a.softmax(m.node("MatMul", q, kt)), 0.0), v)


def rows_are_filled(m, a, q, kt, v):
    return m.node("MatMul", m.node("Where", a.seen, a.softmax(m.node("MatMul", q, kt)), 0.1), v)


def one_head_serves_all(m, a, q, kt, v):
    s = m.node("MatMul", *(m.node("Slice", x, [0], [1], [1]) for x in (q, kt)))
    return m.node("MatMul", a.softmax(m.node("Add", s, m.uniform(HEADS, 1, 1))), v)


ATTENTIONS = [
    divided_scores,
    scaled_operands,
    capped_with_a_bias_for_each_head,
    lowest_mask,
    written_out,
    reciprocal,
    blind_rows_are_nan,
    nans_are_dropped,
    rows_are_cleared,
    heads_in_the_batch,
    repeated_heads,
]
LOOKALIKES = [
    weights_are_an_output,
    scores_are_an_output,
    softmax_over_queries,
    single_weights_are_cleared,
    rows_are_filled,
    one_head_serves_all,
]


def count_attentions():
    """The products that read the softmax's powers before they are divided."""
    text = dumped("respell-attention.graph")
    powers = set(re.findall(r"(%\d+)[^=\n]* = exp\b", text))
    return sum(x in powers for x in re.findall(r"= matmul\W*?(%\d+)", text))


@pytest.mark.parametrize(("shape", "sizes"), SHAPES)
@pytest.mark.parametrize("spell", ATTENTIONS + LOOKALIKES)
def test_attention(spell, shape, sizes):
    m = Model()
    layer = Layer(m, *shape)
    m.output(linear(m, join_heads(m, spell(m, layer, *layer.project()))))
    m.check("--dump-code", "graph", sizes=sizes)
    assert count_attentions() == (spell in ATTENTIONS)


@pytest.mark.parametrize(("shape", "sizes"), SHAPES)
def test_the_attention_operator(shape, sizes):
    m = Model(opset=23)
    layer = Layer(m, *shape)
    for shared in HEADS, 2, 1:
        q, k, v = (linear(m, layer.x, width=WIDTH * count) for count in (HEADS, shared, shared))
        counts = {"q_num_heads": HEADS, "kv_num_heads": shared}
        m.case("Attention", q, k, v, layer.bias, softcap=2.0 * (shared == 2), **counts)
    m.check("--dump-code", "graph", sizes=sizes)
    assert count_attentions() == 3


def test_a_mask_that_names_the_length_of_a_cache_in_its_own_way():
    m = Model(opset=23)
    q, k, v = (m.input("batch", "seq", width) for width in (32, 16, 16))
    past = m.input("batch", 2, "past", 8), m.input("batch", 2, "past", 8)
    visible = m.node("Greater", m.input("batch", 1, "seq", "total"), 0.5)
    m.case("Attention", q, k, v, visible, *past, outputs=3, q_num_heads=4, kv_num_heads=2)
    steps = [{"batch": 2, "seq": 9, "past": past, "total": 9 + past} for past in (0, 30)]
    m.check("--dump-code", "graph", sizes=steps, oracle=onnx_reference)
    assert count_attentions() == 1


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("shape", "sizes"), SHAPES)
def test_moves_around_products(target, shape, sizes):
    m = Model()
    x = m.input(*shape, FEATURES)
    rows = m.node("Gemm", m.node("Reshape", x, [-1, FEATURES]), m.uniform(FEATURES, FEATURES))
    back = m.node("Reshape", rows, m.node("Shape", x))
    m.case("Transpose", m.case("Add", m.node("Gelu", back), x), perm=[1, 0, 2])
    turned = m.node("Transpose", linear(m, x), perm=[1, 0, 2])
    m.case("Add", turned, m.node("ReduceMax", m.node("Transpose", x, perm=[1, 0, 2]), [2]))
    m.case("MatMul", x, m.node("Transpose", x, perm=[0, 2, 1]))
    m.case("MatMul", m.node("Transpose", x, perm=[0, 2, 1]), x)
    m.output(linear(m, m.node("Slice", x, [-1], [-1000], [1], [-2])))
    m.output(linear(m, m.node("Slice", x, [3], [20], [2]), depth=17))
    m.output(linear(m, m.node("Expand", m.node("Unsqueeze", x, [2]), [1, 1, 3, 1])))
    packed = m.node("Reshape", linear(m, x, width=3 * FEATURES), [0, 0, 3, HEADS, WIDTH])
    packed = m.node("Transpose", packed, perm=[2, 0, 3, 1, 4])
    q, k, v = (m.node("Gather", packed, i) for i in (0, 1, -1))
    m.case("MatMul", m.node("MatMul", q, m.node("Transpose", k, perm=[0, 1, 3, 2])), v)
    m.check("--target", target, sizes=sizes)


def conv(m, x, *weights, **attributes):
    pads = [weights[-1] // 2] * 4
    return m.node("Conv", x, m.uniform(*weights) / 6, pads=pads, **attributes)


def shuffle(m, x, groups, channels):
    grouped = m.node("Reshape", x, shape_like(m, x, [0], groups, channels // groups, [2], [3]))
    return m.node("Reshape", m.node("Transpose", grouped, perm=[0, 2, 1, 3, 4]), m.node("Shape", x))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("shape", "sizes"), SHAPES)
def test_moves_around_convolutions(target, shape, sizes):
    m = Model()
    image = m.input(shape[0], 16, shape[1], 6)

    def channels(x, start, end):
        return m.node("Slice", x, [start], [end], [1])

    x = conv(m, image, 64, 16, 3, 3)
    m.output(conv(m, channels(x, 16, 37), 8, 21, 3, 3), conv(m, channels(x, 5, 21), 8, 16, 1, 1))
    m.output(conv(m, channels(x, 32, 64), 32, 1, 5, 5, group=32))
    m.case("MaxPool", channels(x, 48, 64), kernel_shape=[3, 3], pads=[1] * 4)
    m.output(conv(m, m.node("Slice", x, [0], [1], [0]), 8, 64, 3, 3))
    both = m.node("Concat", conv(m, image, 32, 16, 1, 1), conv(m, image, 32, 16, 1, 1), axis=1)
    m.output(conv(m, channels(both, 16, 48), 8, 32, 3, 3))

    mixed = shuffle(m, conv(m, image, 24, 16, 1, 1), 3, 24)
    m.output(conv(m, mixed, 8, 24, 1, 1), conv(m, mixed, 8, 24, 3, 3))
    m.output(conv(m, shuffle(m, conv(m, image, 24, 16, 1, 1), 2, 24), 8, 12, 1, 1, group=2))
    halves = m.node("Split", shuffle(m, x, 2, 64), axis=1, num_outputs=2, outputs=2)
    m.case("Concat", halves[0], conv(m, halves[1], 32, 32, 3, 3), axis=1)

    y = conv(m, image, 20, 16, 1, 1)
    last = m.node("Transpose", conv(m, y, 20, 1, 3, 3, group=20), perm=[0, 2, 3, 1])
    first = m.node("Transpose", linear(m, last, 20, 20), perm=[0, 3, 1, 2])
    m.output(conv(m, m.node("Add", first, y), 8, 20, 3, 3))
    m.case("Transpose", conv(m, image, 20, 16, 3, 3), perm=[0, 3, 2, 1])
    m.check("--target", target, sizes=sizes)

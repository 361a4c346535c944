"""Branches, loops, local functions and sequences."""

import numpy as np
import onnx
import pytest
from builder import Model
from harness import assert_match, burnish, compiled, normal, onnx_runtime, refusal, run
from onnx import helper, parser

HEADER = '<ir_version: 10, opset_import: ["": {}, "local": 1]>'
FUNCTION = '<domain: "local", opset_import: ["": {}, "local": 1]>'


def saved(text, opset=21):
    onnx.save(parser.parse_model(HEADER.format(opset) + text), "model.onnx")
    return "model.onnx"


def check(text, *feeds, opset=21):
    """One library gives ONNX Runtime's results for all the feeds, on one thread and on two."""
    library = compiled(saved(text, opset))
    for feed in feeds:
        inputs = {name: np.asarray(value) for name, value in feed.items()}
        expected = onnx_runtime("model.onnx", inputs)
        for threads in (1, 2):
            assert_match(run(library, inputs, "--threads", threads), expected)
    return library


def refused_run(library, **inputs):
    np.savez("in.npz", **inputs)
    return burnish("run", library, "--inputs", "in.npz", "--threads", 2, status=1).stderr


def test_branches_see_outer_values_and_may_differ_in_size():
    text = """g (float[n,4] x, bool a, bool b) => (float[?,4] y, float[?,?] z, float[?,4] known)
        <float[4] w = {1, 2, 3, 4}, bool no = {0}> {
        size = Shape(x)
        doubled = Add(x, x)
        y, z = If(a) <
            then_branch = t () => (float[?,4] p, float[?,?] q) {
                p = If(b) <
                    then_branch = tt () => (float[?,4] r) { r = Concat<axis=0>(x, doubled) },
                    else_branch = te () => (float[?,4] r) { r = Mul(doubled, w) }>
                q = Expand(w, size)
            },
            else_branch = e () => (float[?,4] p, float[?,?] q) {
                p = Identity(x)
                q = Transpose(doubled)
            }>
        known = If(no) <
            then_branch = k () => (float[?,4] r) { r = Neg(y) },
            else_branch = l () => (float[?,4] r) { r = Relu(y) }>
    }"""
    choices = [(3, True, True), (1, True, False), (5, False, True)]
    check(text, *({"x": normal(n, 4), "a": a, "b": b} for n, a, b in choices))


def test_a_branch_that_the_shapes_rule_out_refuses_only_the_runs_that_take_it():
    text = """g (float[2,3] x, bool a) => (float[?,?] y) {
        y = If(a) <then_branch = t () => (float[?,?] r) { r = MatMul(x, x) },
                   else_branch = e () => (float[?,?] r) { r = Neg(x) }>
    }"""
    library, x = compiled(saved(text)), normal(2, 3)
    assert_match(run(library, {"x": x, "a": False}), [-x])
    assert "choose the then branch, which cannot run: MatMul" in refused_run(library, x=x, a=True)


@pytest.mark.parametrize(("order", "good", "bad"), [("[0]", 1, 2), ("[1, 0]", 2, 1)])
def test_of_two_ranks_the_one_that_fits_is_compiled(order, good, bad):
    text = """g (float[n,3] x) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}> {
        size = Shape<end=1>(x)
        single = Equal(size, one)
        z = If(single) <then_branch = t () => (float[] r) { r = Squeeze(x, zero) },
                        else_branch = e () => (float[] r) { r = Identity(x) }>
        y = Transpose<perm=ORDER>(z)
    }""".replace("ORDER", order)
    library, x = compiled(saved(text)), normal(good, 3)
    assert_match(run(library, {"x": x}), [x.squeeze().T])
    assert "node" in refused_run(library, x=normal(bad, 3))


def test_loops():
    text = """g (float[n,3] x, int64 count, bool starts, float limit)
        => (float[] a, float[] b, float[] sums, float[] total, float[] totals, float[] grown,
            float[] nested)
        <bool yes = {1}, int64 three = {3}, float one = {1}> {
        y = Neg(x)
        a, b, sums = Loop(count, yes, x, y) <body = swaps (int64 i, bool c, float[] p, float[] q)
            => (bool c2, float[] p2, float[] q2, float[] s) {
            c2 = Identity(c)
            p2 = Identity(q)
            q2 = Identity(p)
            f = Cast<to=1>(i)
            s = Mul(p, f)
        }>
        total, totals = Loop("", starts, one) <body = doubles (int64 i, bool c, float t)
            => (bool c2, float t2, float s) {
            t2 = Add(t, t)
            s = Identity(t)
            c2 = Less(t2, limit)
        }>
        grown = Loop(count, "", x) <body = grows (int64 i, bool c, float[?,3] p)
            => (bool c2, float[?,3] p2) {
            c2 = Identity(c)
            t = Tanh(p)
            p2 = Concat<axis=0>(y, t)
        }>
        nested = Loop(three, yes, x) <body = outer (int64 i, bool c, float[] p)
            => (bool c2, float[] p2) {
            c2 = Identity(c)
            p2 = Loop(i, c, p) <body = inner (int64 j, bool d, float[] q) => (bool d2, float[] q2) {
                d2 = Identity(d)
                q2 = Mul(q, y)
            }>
        }>
    }"""
    feeds = [
        {"x": normal(n, 3), "count": count, "starts": True, "limit": np.float32(limit)}
        for n, count, limit in [(2, 3, 100), (1, 1, 0), (700, 12, 1e6)]
    ]
    library = check(text, *feeds)
    # ONNX Runtime cannot tell the shape of a stack of nothing.
    x = normal(2, 3)
    a, b, sums, total, totals, grown, _ = run(
        library, feeds[0] | {"x": x, "count": -1, "starts": False}
    )
    assert_match([a, b, total, grown], [x, -x, np.array(1, np.float32), x])
    assert (sums.shape, totals.shape) == ((0, 2, 3), (0,))


def test_what_a_loop_stacks_must_keep_its_shape():
    text = """g (float[3,4] x) => (float[] found) <int64 three = {3}> {
        found = Loop(three, "") <body = b (int64 i, bool c) => (bool c2, int64[] s) {
            c2 = Identity(c)
            row = Gather(x, i)
            s = NonZero(row)
        }>
    }""".replace("float[] found", "int64[] found")
    library = check(text, {"x": np.eye(3, 4, dtype=np.float32)})
    assert "same shape in every iteration" in refused_run(library, x=np.tri(3, 4, dtype=np.float32))


def test_a_loop_without_an_end_is_refused():
    text = """g (float x) => (float y) {
        y = Loop("", "", x) <body = b (int64 i, bool c, float p) => (bool c, float p) {}>
    }"""
    assert "never ends" in refusal(saved(text))


SCAN_BODY = """body = b (float[] s, float[] p, float[] q) => (float[] t, float[] u, float[] v) {
    m = Mul(s, p)
    t = Add(m, q)
    u = Identity(t)
    v = Sub(p, q)
}"""


def test_scan():
    text = f"""g (float[2,3] first, float[2,n,3] x, float[2,3,n] y)
        => (float[] last, float[] a, float[] b) {{
        last, a, b = Scan(first, x, y) <num_scan_inputs=2, scan_input_axes=[1, -1],
            scan_input_directions=[0, 1], scan_output_axes=[-1, 0], scan_output_directions=[0, 1],
            {SCAN_BODY}>
    }}"""
    feeds = [{"first": normal(2, 3), "x": normal(2, n, 3), "y": normal(2, 3, n)} for n in (1, 5)]
    check(text, *feeds)


def test_scan_of_opset_8():
    text = f"""g (int64[2] lengths, float[2,3] first, float[2,4,3] x, float[2,4,3] y)
        => (float[] last, float[] a, float[] b) {{
        last, a, b = Scan(lengths, first, x, y) <num_scan_inputs=2, directions=[0, 1], {SCAN_BODY}>
    }}"""
    feed = {"first": normal(2, 3), "x": normal(2, 4, 3), "y": normal(2, 4, 3, seed=1)}
    check(text, feed | {"lengths": [4, 4]}, feed | {"lengths": [2, 3]}, opset=8)


def test_functions_take_attributes_and_optional_inputs():
    text = f"""g (float[2,3] x, bool c) => (float[] a, float[] b) <float top = {{0.5}}> {{
            a = local.Outer<steep=0.3>(x, c, top)
            b = local.Outer(x, c)
        }}
        {FUNCTION.format(21)} Outer <steep> (x, c, top) => (y) {{
            leaky = local.Inner<slope: float = @steep>(x, c)
            y = Clip(leaky, "", top)
        }}
        {FUNCTION.format(21)} Inner <slope: float = 2.0> (x, c) => (y) {{
            y = If(c) <
                then_branch = t () => (float[] r) {{ r = LeakyRelu<alpha: float = @slope>(x) }},
                else_branch = e () => (float[] r) {{ r = Identity(x) }}>
        }}"""
    x = normal(2, 3)
    expected = [np.minimum(np.where(x < 0, 0.3 * x, x), 0.5), np.where(x < 0, 2 * x, x)]
    assert_match(run(saved(text), {"x": x, "c": True}), expected)


def test_a_function_has_its_own_opset():
    text = f"""g (float[1,3] x) => (float[3] y) {{ y = local.Old(x) }}
        {FUNCTION.format(11)} Old (x) => (y) {{ y = Squeeze<axes=[0]>(x) }}"""
    assert_match(run(saved(text), {"x": normal(1, 3)}), [normal(1, 3)[0]])


def chain_of_functions(length, body, last):
    bodies = [body.replace("Next", f"local.F{i + 1}") for i in range(length)] + [last]
    functions = (f"{FUNCTION.format(21)} F{i} (x) => (y) {{ {b} }}" for i, b in enumerate(bodies))
    return saved("g (float x) => (float y) { y = local.F0(x) }" + "".join(functions))


@pytest.mark.parametrize(
    ("length", "body", "last", "words"),
    [
        (2, "y = Next(x)", "y = local.F1(x)", "'local.F1' calls itself"),
        (32, "y = Next(x)", "y = Neg(x)", "nest more than 32 deep"),
        (30, "t = Next(x) y = Next(t)", "y = Neg(x)", "more than 1000000 nodes"),
        (2, "y = Next(x)", "y = Odd(x)", "unsupported operator: Odd (1 node)"),
        (2, "y = Next(x)", "y = Neg(z)", "reads 'z', which nothing defines"),
    ],
)
def test_functions_that_are_refused(length, body, last, words):
    assert words in refusal(chain_of_functions(length, body, last))


def nested_branches(depth, innermost):
    """As bytes, since protobuf itself refuses to nest messages so deeply."""

    def field(number, payload):
        size, prefix = len(payload), bytearray([number << 3 | 2])
        while size > 127:
            prefix.append(size & 127 | 128)
            size >>= 7
        return bytes([*prefix, size]) + payload

    outline = onnx.GraphProto(output=[onnx.ValueInfoProto(name="y")]).SerializeToString()

    def arm(name, node):
        attribute = onnx.AttributeProto(name=name, type=onnx.AttributeProto.GRAPH)
        return field(5, attribute.SerializeToString() + field(6, outline + field(1, node)))

    def plain(op, source):
        return helper.make_node(op, [source], ["y"]).SerializeToString()

    node = plain(innermost, "x0")
    for _ in range(depth):
        node = plain("If", "x1") + arm("then_branch", node) + arm("else_branch", plain("Abs", "x0"))
    model = Model()
    model.input(2)
    model.given(np.array(True))
    model.output("y")
    with open("model.onnx", "wb") as file:
        file.write(model.proto().SerializeToString() + field(7, field(1, node)))
    return "model.onnx"


def test_nesting_has_a_limit():
    x = normal(2)
    assert_match(run(nested_branches(32, "Neg"), {"x0": x, "x1": True}), [-x])
    assert "nest more than 32 deep" in refusal(nested_branches(33, "Neg"))
    assert "nest more than 32 deep" in refusal(nested_branches(2000, "Neg"))
    assert "unsupported operator: Odd (1 node)" in refusal(nested_branches(3, "Odd"))


def test_sequences():
    text = """g (float[n,5] x, int64 at) => (float[] a, float[] b, float[] c, int64 size, float[] d)
        <int64 two = {2}, int64 last = {-1}, int64[2] sizes = {1, 4}> {
        columns = SplitToSequence<axis=1, keepdims=0>(x)
        pairs = SplitToSequence<axis=-1>(x, two)
        uneven = SplitToSequence<axis=1>(x, sizes)
        a = SequenceAt(columns, at)
        b = SequenceAt(uneven, last)
        shorter = SequenceErase(pairs, last)
        longer = SequenceInsert(shorter, b, last)
        c = ConcatFromSequence<axis=1>(longer)
        size = SequenceLength(columns)
        start = SequenceConstruct(a)
        all = Loop(size, "", start) <body = b (int64 i, bool go, seq(float[]) s)
            => (bool on, seq(float[]) t) {
            on = Identity(go)
            column = SequenceAt(columns, i)
            scaled = Mul(column, a)
            t = SequenceInsert(s, scaled)
        }>
        d = ConcatFromSequence<axis=-1, new_axis=1>(all)
    }"""
    check(text, {"x": normal(3, 5), "at": 1}, {"x": normal(1, 5), "at": -2})


def test_a_sequence_is_no_output():
    text = "g (float[2] x) => (seq(float[2]) y) { y = SequenceConstruct(x, x) }"
    assert "output 'y': a sequence" in refusal(saved(text))

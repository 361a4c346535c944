"""Attention and its kin, with dynamic sizes. The onnx package's node tests have only fixed ones."""

import numpy as np
import pytest
from builder import Model, onnx_reference
from harness import assert_match, compiled, onnx_runtime, refusal, run

STEPS = [
    {"batch": 1, "seq": 5, "past": 0, "total": 5},
    {"batch": 2, "seq": 1, "past": 5, "total": 6},
    {"batch": 3, "seq": 17, "past": 2, "total": 19},
]


def test_attention_with_a_cache_that_starts_empty():
    m = Model(opset=25)
    q, k, v = (m.input("batch", "seq", width) for width in (32, 16, 12))
    past = m.input("batch", 2, "past", 8), m.input("batch", 2, "past", 6)
    bias = m.input("batch", 1, "seq", "total")
    heads = {"q_num_heads": 4, "kv_num_heads": 2}
    m.case("Attention", q, k, v, bias, *past, outputs=3, is_causal=1, **heads)
    m.case("Attention", q, k, v, m.node("Greater", bias, 0.5), *past, softcap=0.5, **heads)
    m.case("Attention", q, k, v, None, *past, left_window_size=2, right_window_size=1, **heads)
    m.check(sizes=STEPS, oracle=onnx_reference)


def test_rotary_embedding_and_rms_norm():
    m = Model(opset=23)
    x = m.input("batch", 2, "seq", 8)
    for interleaved in 0, 1:
        for pairs in 3, 4:
            angles = m.input("batch", "seq", pairs), m.input("batch", "seq", pairs)
            turned = {"interleaved": interleaved, "rotary_embedding_dim": 2 * pairs}
            m.case("RotaryEmbedding", x, *angles, **turned)
    m.case("RMSNormalization", x, m.uniform(8))
    m.case("LayerNormalization", x, m.uniform(8), m.uniform(8), outputs=3)
    m.check(sizes=STEPS)


def test_layers_with_a_state():
    m = Model(opset=29)
    q, k, v, decay, rate = (m.input("batch", "seq", width) for width in (16, 8, 6, 2, 1))
    k, state = m.node("Mul", k, 0.5), m.input("batch", 2, 4, 3)
    heads = {"q_num_heads": 4, "kv_num_heads": 2}
    m.case("LinearAttention", q, k, v, state, decay, rate, outputs=3, **heads)
    x, past = m.input("batch", 3, "seq"), m.input("batch", 3, 4)
    m.case("CausalConvWithState", x, m.uniform(3, 1, 3), None, past, outputs=2, dilation=2)
    m.check(sizes=STEPS, oracle=onnx_reference)


EQUATIONS = {
    "bhqd,bhkd->bhqk": [("n", 2, "m", 4), ("n", 2, 5, 4)],
    "bqhd,hde->bqe": [("n", "m", 2, 4), (2, 4, 3)],
    "ab,cbd->dca": [("n", 3), (2, 3, "m")],
    "ij,jk,kl": [("n", 3), (3, "m"), ("m", 2)],
    "i,j->ji": [("n",), ("m",)],
    "i,i": [("n",), ("n",)],
    "ij,ij->i": [("n", "m"), ("n", "m")],
    "ij,kl->li": [("n", 3), (2, "m")],
    "ij,ij->j": [(1, "m"), ("n", 1)],
    "ij, jk -> ik": [(2, 1), (3, 4)],
    "bA": [("n", "m")],
    "ii": [("m", "m")],
    "iji->ji": [("m", 2, "m")],
    "iii,ij->j": [(3, 3, 3), (3, "n")],
    "...ij,...jk->...ik": [("n", 1, 2, 3), (4, 3, "m")],
    "i...,...->...i": [(2, "n", 3), (3,)],
    ",i->i": [(), ("n",)],
}


def test_einsum():
    m = Model()
    for equation, shapes in EQUATIONS.items():
        m.case("Einsum", *(m.input(*shape) for shape in shapes), equation=equation)
    whole = [m.input(3, 3, low=-9, high=9, dtype=np.int64) for _ in range(2)]
    m.case("Einsum", *whole, equation="ij,kj")
    m.check(sizes=[{"n": 1, "m": 1}, {"n": 3, "m": 17}], oracle=onnx_reference)


@pytest.mark.parametrize(
    ("equation", "cause"),
    [
        ("ij", "does not label 2 operands"),
        ("i,jk", "does not label float32"),
        ("i1,jk", "is not letters"),
        ("......,jk", "at most one ellipsis"),
        ("ij,jk->iz", "no operand has"),
        ("ij,jk->ii", "repeats a label"),
        ("ii,jk", "two sizes"),
        ("ji,jk", "two sizes"),
    ],
)
def test_a_bad_equation_is_refused(equation, cause):
    m = Model()
    m.case("Einsum", m.input(2, 3), m.input(3, 4), equation=equation)
    assert cause in refusal(m.save())


class Fused(Model):
    """Its cases are operators of the domain com.microsoft."""

    def case(self, *arguments, **options):
        return super().case(*arguments, domain="com.microsoft", **options)

    def proto(self):
        model = super().proto()
        model.opset_import.add(domain="com.microsoft", version=1)
        return model

    def integers(self, values):
        return self.given(np.asarray(values, np.int32))


def test_fused_layers():
    m = Fused()
    x, skip, vector = m.input("batch", "seq", 8), m.input("batch", "seq", 8), lambda: m.uniform(8)
    m.case("Gelu", x)
    m.case("BiasGelu", x, vector())
    m.case("FastGelu", x)
    m.case("FastGelu", x, vector())
    m.case("QuickGelu", x)
    m.case("SkipLayerNormalization", x, m.input("seq", 8), vector())
    for op, parameters in ("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2):
        vectors = [vector() for _ in range(parameters)]
        y, _, _, total = m.node(op, x, skip, *vectors, outputs=4, domain="com.microsoft")
        m.output(y, total)
    m.output(*m.node("SimplifiedLayerNormalization", x, vector(), outputs=2, epsilon=0.1))

    a, b = m.input(4, 4, 4, 4), m.input(4, 4, 4, 4)
    for flags in ["transA"], ["transB", "transBatchA"], ["transB", "transBatchB"]:
        m.case("FusedMatMul", a, b, alpha=0.5, **dict.fromkeys(flags, 1))
    gemm = m.input(3, 8), m.uniform(5, 8), m.uniform(5)
    conv = m.input(1, 3, 6, 6), m.uniform(4, 3, 3, 3), m.uniform(4)
    for name, values in {
        "Relu": [],
        "Tanh": [],
        "LeakyRelu": [0.2],
        "HardSigmoid": [0.3, 0.4],
    }.items():
        named = dict(zip(["activation_alpha", "activation_beta"], values, strict=False))
        m.case("FusedGemm", *gemm, transB=1, activation=name, **named)
        m.case("FusedConv", *conv, activation=name, activation_params=values or None)
    m.case("FusedConv", *conv, m.input(1, 4, 4, 4), activation="Clip", activation_params=[0.0, 1.0])

    ids = m.integers([[3, 1, 4], [1, 5, 2]]), m.integers([[0, 0, 1], [0, 1, 1]])
    tables = m.uniform(6, 8), m.uniform(5, 8), m.uniform(2, 8), vector(), vector()
    m.case("EmbedLayerNormalization", *ids, *tables, m.integers([[1, 1, 1], [1, 1, 0]]), outputs=3)
    m.case("EmbedLayerNormalization", *ids, *tables, None, m.integers([[4, 0, 2]]), outputs=2)
    m.check(sizes=STEPS[1:])


def test_fused_attention():
    m = Fused()
    x, weights, bias = m.input(2, 3, 8), m.uniform(8, 24), m.uniform(24)
    k, v, scores = m.input(2, 3, 8), m.input(2, 3, 8), m.input(1, 2, 3, 3)
    masks = [None, [3, 2], [[1, 1, 0], [0, 0, 0]], m.random.integers(2, size=(2, 3, 3))]
    for mask in [mask if mask is None else m.integers(mask) for mask in masks]:
        options = {"num_heads": 2, "mask_filter_value": -3.0}
        m.case("Attention", x, weights, bias, mask, **options)
        m.case("MultiHeadAttention", x, k, v, bias, mask, scores, unidirectional=1, **options)
    m.case("Attention", x, weights, bias, m.integers([3, 2, 1, 0]), None, scores, num_heads=2)
    m.case("Attention", x, weights, bias, num_heads=2, qkv_hidden_sizes=[6, 6, 12], scale=0.3)
    causal = {"outputs": 2, "num_heads": 2, "unidirectional": 1}
    m.case("Attention", x, weights, bias, None, m.input(2, 2, 2, "past", 4), **causal)
    past = m.input(2, 2, "past", 4), m.input(2, 2, "past", 4)
    m.case("MultiHeadAttention", x, k, v, None, None, None, *past, **causal | {"outputs": 3})
    m.case("MultiHeadAttention", x, m.input(2, 2, 5, 4), m.input(2, 2, 5, 4), num_heads=2)

    cos, sin, positions = m.uniform(9, 2), m.uniform(9, 2), np.array([[0, 5, 2], [8, 1, 1]])
    m.case("RotaryEmbedding", x, positions, cos, sin)
    m.case("RotaryEmbedding", m.input(2, 2, 3, 4), m.given(np.array([4])), cos, sin, interleaved=1)
    m.case("RotaryEmbedding", x, positions, cos, sin, num_heads=1, rotary_embedding_dim=4)
    m.check(sizes=STEPS[:2])


def test_group_query_attention():
    m = Fused()
    q, k, v, packed = (m.input("batch", "seq", width) for width in (64, 32, 32, 128))
    past = m.input("batch", 2, "past", 16), m.input("batch", 2, "past", 16)
    last, total = m.integers([0]), m.integers(0)
    m.graph.input[-2].type.tensor_type.shape.dim[0].dim_param = "batch"
    state, angles = (*past, last, total), (m.uniform(32, 8), m.uniform(32, 8))

    def case(*inputs, **options):
        m.case("GroupQueryAttention", *inputs, outputs=3, num_heads=4, kv_num_heads=2, **options)

    case(q, k, v, *state, softcap=2.0, smooth_softmax=1)
    case(q, k, v, *state, *angles, do_rotary=1, local_window_size=3)
    case(packed, None, None, *state, *angles, do_rotary=1, rotary_interleaved=1, scale=0.1)
    case(q, k, v, *state, None, None, None, m.input(1, 4, "seq", "total"), m.uniform(4))
    library = compiled(m.save())
    # A prompt; a token for two texts of different lengths; and a further prompt.
    for sizes, lasts in zip(STEPS, [[4], [5, 3], [18]], strict=True):
        inputs = m.inputs(**sizes | {"batch": len(lasts)})
        inputs |= {last: np.array(lasts, np.int32), total: np.array(sizes["total"], np.int32)}
        assert_match(run(library, inputs), onnx_runtime("model.onnx", inputs))


@pytest.mark.parametrize("flag", ["do_rotary", "past_present_share_buffer"])
def test_a_form_of_fused_attention_that_we_lack_is_refused(flag):
    m = Fused()
    m.case("Attention", m.input(1, 3, 8), m.uniform(8, 24), m.uniform(24), num_heads=2, **{flag: 1})
    assert f"{flag} is not supported" in refusal(m.save())

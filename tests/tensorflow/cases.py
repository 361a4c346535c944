"""Functions that between them use every operator, each with the inputs to try it on."""

from dataclasses import dataclass
from itertools import count, product
from typing import Any

import numpy as np
import tensorflow as tf

raw = tf.raw_ops
seeds = count()


@dataclass
class Case:
    function: Any
    arrays: tuple
    dynamic: bool  # It also takes inputs of other sizes.
    lite: bool  # TFLite has its operators.


CASES = {}


def case(*arrays, dynamic=True, lite=True):
    def register(function):
        CASES[function.__name__] = Case(function, tuple(map(np.asarray, arrays)), dynamic, lite)

    return register


def normal(*shape):
    return np.random.default_rng(next(seeds)).standard_normal(shape, dtype=np.float32)


def uniform(low, high, *shape):
    return np.float32(np.random.default_rng(next(seeds)).uniform(low, high, shape))


def integers(low, high, *shape, dtype=np.int32):
    return np.random.default_rng(next(seeds)).integers(low, high, shape, dtype)


def weights(*shape):
    """The same in every trace."""
    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)


def boxes(*shape):
    return np.concatenate(
        [corner := uniform(-0.1, 0.6, *shape, 2), corner + uniform(0.2, 0.6, *shape, 2)], -1
    )


@case(normal(3, 7) * 4, uniform(0.1, 3, 3, 7))
def functions(x, positive):
    of_any = (
        *(tf.abs, tf.math.ceil, tf.cos, tf.exp, tf.floor, tf.negative, tf.round, tf.sigmoid),
        *(tf.sign, tf.sin, tf.square, tf.tanh, tf.nn.elu, tf.nn.relu, tf.nn.relu6),
        *(tf.nn.leaky_relu, tf.nn.softmax, tf.nn.log_softmax, tf.nn.softplus, tf.nn.silu),
    )
    return [
        [f(x) for f in of_any],
        [f(positive) for f in (tf.math.log, tf.math.rsqrt, tf.sqrt, tf.math.reciprocal)],
        tf.nn.gelu(x, approximate=True),
        tf.nn.leaky_relu(x, 0.03),
        tf.maximum(tf.minimum(x, 1.0), -1.0),
        tf.maximum(tf.minimum(x, 1.0), 0.0),
        x * tf.nn.relu6(x + 3) * (1 / 6),
        tf.math.l2_normalize(x, -1),
    ]


@case(
    normal(3, 7) * 2,
    uniform(-0.9, 0.9, 3, 7),
    np.float32([0, -1, np.inf, -np.inf, np.nan]),
    lite=False,
)
def rarer_functions(x, small, special):
    m = tf.math
    of_any = m.asinh, m.atan, m.cosh, m.erf, m.erfc, m.expm1, m.rint, m.sinh, tf.nn.selu
    return [
        [f(x) for f in (*of_any, tf.nn.gelu, tf.nn.softsign, tf.zeros_like, tf.ones_like)],
        [f(small) for f in (m.acos, m.asin, m.atanh, m.log1p, m.tan)],
        [f(special) for f in (m.is_finite, m.is_inf, m.is_nan)],
        m.acosh(tf.abs(x) + 1),
        [f(x=x) for f in (raw.Inv, raw.OnesLike, raw.ZerosLike)],
        raw.ClipByValue(t=x, clip_value_min=-0.5, clip_value_max=1.0),
    ]


@case(normal(2, 3, 5) * 3, normal(3, 5), uniform(0.5, 2, 5))
def arithmetic(a, b, positive):
    m = tf.math
    pairs = (
        *(m.add, m.subtract, m.multiply, m.divide, m.maximum, m.minimum, m.squared_difference),
        *(m.less, m.less_equal, m.greater, m.greater_equal, m.floordiv, m.floormod),
    )
    low, high = a < 0, b > 0
    return [
        [f(a, b) for f in pairs],
        [f(tf.round(a), tf.round(b)) for f in (m.equal, m.not_equal)],
        [low & high, low | high, ~low],
        [positive**b, a**2, positive**-1.5, m.atan2(a, a * positive - 1), tf.add_n([a, a * a, -a])],
        [tf.where(high, a, b), tf.nn.relu(a + b), tf.nn.relu6(a * b)],
        [tf.cast(a, dtype) for dtype in (tf.int32, tf.int64, tf.bool)],
        tf.cast(low, tf.float32),
    ]


@case(integers(-50, 50, 4, 6), np.int32([3, -7, 1, 11, -2, 5]), integers(0, 9, 6))
def integer_arithmetic(a, b, places):
    return [
        [a + b, a * b, a // b, a % b, tf.abs(a), tf.maximum(a, b), tf.cast(a, tf.float32)],
        [tf.bitwise.bitwise_xor(a, b), tf.bitwise.right_shift(a, places), tf.bitcast(a, tf.uint32)],
    ]


@case(integers(-50, 50, 4, 6), np.int32([3, -7, 1, 11, -2, 5]), normal(4, 6) * 5, lite=False)
def rarer_arithmetic(a, b, x):
    bits, y = tf.bitwise, tf.cast(b // 4, tf.float32)
    return [
        [f(a, b) for f in (bits.bitwise_and, bits.bitwise_or)],
        [f(x=a, y=b) for f in (raw.Add, raw.Div, raw.Mod, raw.TruncateDiv, raw.TruncateMod)],
        [f(x=x, y=y + 0.5) for f in (raw.Mod, raw.TruncateDiv)],
        [bits.invert(a), bits.left_shift(a, tf.abs(b)), a ** tf.abs(b // 3), raw.Round(x=a)],
        [tf.math.divide_no_nan(x, y), tf.math.multiply_no_nan(x / y, y), tf.math.atan2(y * 0, y)],
        [raw.Select(condition=c, x=x, y=-x) for c in (x > 0, x[:, 0] > 0, x[0, 0] > 0)],
        [tf.cast(x, tf.float16), tf.cast(x, tf.float64) * np.float64([0.1])],
    ]


@case(normal(4, 3) * 3, lite=False)
def fake_quantization(x):
    q = tf.quantization
    return [
        q.fake_quant_with_min_max_args(x),
        q.fake_quant_with_min_max_args(x, -1.3, 2.1, num_bits=4, narrow_range=True),
        q.fake_quant_with_min_max_vars(x, 0.3, 4.0),
        q.fake_quant_with_min_max_vars_per_channel(x, [-1.0, -3.0, -2.0], [2.0, 0.5, -1.0]),
    ]


@case(normal(2, 3), lite=False)
def identities(x):
    with tf.control_dependencies([tf.debugging.Assert(tf.size(x) > 0, ["empty", x]), tf.no_op()]):
        return [
            [
                f(input=x)
                for f in (raw.Identity, raw.StopGradient, raw.PreventGradient, raw.Snapshot)
            ],
            [
                tf.identity_n([x, -x]),
                tf.debugging.check_numerics(x, "x"),
                tf.ensure_shape(x, [None, 3]),
            ],
            x * raw.PlaceholderWithDefault(input=2.0, shape=[]),
        ]


@case(normal(2), dynamic=False, lite=False)
def constants(x):
    kinds = "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"
    return [
        -x,
        [tf.constant(np.array([[3, 0, 100], [1, 7, 9]], kind)) for kind in kinds],
        [tf.constant(1, kind, [2, 3]) for kind in map(np.dtype, kinds[1:])],
        [tf.constant(True, shape=[3]), tf.constant(-3, tf.int8), tf.zeros([0, 2])],
        tf.cast(tf.constant(1.5, tf.bfloat16, [3]), tf.float32),
    ]


@case(normal(2, 3, 4), np.int32(3), np.int32([2, 3]))
def shapes(x, n, sizes):
    s = tf.shape(x)
    return [
        [s, tf.shape(x, tf.int64), raw.Rank(input=x), tf.size(x), tf.zeros_like(x)],
        [tf.reshape(x, [s[0] * s[1], -1]), tf.reshape(x, [-1, n]), tf.reshape(x, [-1])],
        [
            tf.expand_dims(x, -2),
            tf.squeeze(x[:1, :, :1], [0, -1]),
            tf.squeeze(tf.reshape(x, [1, 24, 1])),
        ],
        [tf.fill(sizes, x[0, 0, 0]), tf.fill([s[1] // 2 + 1, 2], 7)],
        [tf.range(s[1]), tf.range(1, n * 3, 2), tf.range(0.5, tf.cast(n, tf.float32), 0.75)],
        [tf.broadcast_to(x, [n, s[0], s[1], 4]), tf.broadcast_dynamic_shape(sizes, [n, 1, 1])],
    ]


@case(normal(2, 3, 4), np.int32(5), lite=False)
def rarer_shapes(x, n):
    return [
        [raw.ShapeN(input=[x, x[0]]), raw.Size(input=x, out_type=tf.int64)],
        [raw.LinSpace(start=x[0, 0, 0], stop=2.0, num=num) for num in (1, 4, n)],
        raw.Concat(concat_dim=1, values=[x, -x]),
        [tf.roll(x, [1, -5], [1, 2]), tf.roll(x, n, 1)],
    ]


@case(normal(2, 5, 6), np.int32(2))
def movement(x, n):
    pads = [[0, 1], [2, 0], [1, 3]]
    return [
        [tf.concat([x, -x, x[:, :2]], -2), tf.stack([x, -x], 1), tf.unstack(x, axis=-1)],
        [tf.split(x, 3, -1), tf.split(x, [1, -1, 2], 1)],
        [
            tf.pad(x, pads),
            tf.pad(x, pads, constant_values=1.5),
            tf.pad(x, [[0, 0], [n, 1], [0, n]]),
        ],
        [tf.pad(x, pads, mode) for mode in ("REFLECT", "SYMMETRIC")],
        [tf.slice(x, [0, 1, 2], [1, -1, 3]), tf.slice(x, [0, n, 0], [-1, n, n - 3])],
        [tf.reverse(x, [1]), tf.reverse_sequence(x, [n, 5], seq_axis=1, batch_axis=0)],
        [tf.tile(x, [2, 1, 3]), tf.tile(x, [1, n, 1]), tf.transpose(x, [2, 0, 1])],
    ]


@case(normal(3, 5, 4, 6), np.int32(2))
def subscripts(x, n):
    return [
        [x[1], x[-1, 2], x[:, 1:4], x[..., ::2], x[::-1, ..., -2], x[1:, ..., 1, :3], x[..., 1:99]],
        [x[:, 4:0:-2, ::-3], x[-99:2, -2:]],
        [x[n], x[-n, :n], x[:, n : n + 2, ..., -n:], x[..., ::n], x[..., ::-n]],
    ]


@case(normal(3, 5), lite=False)
def rarer_subscripts(x):
    return [x[0, ..., None], x[None, :, None, 1], x[:, 3:1], x[-9::-1], x[:, :-9:-1], x[:, 9::-2]]


@case(normal(2, 4, 6, 8))
def blocks(x):
    batched = tf.space_to_batch(x, [2, 3], [[1, 1], [0, 3]])
    return [
        [tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x, 2), batched],
        [
            tf.batch_to_space(batched * batched, [2, 3], [[0, 1], [2, 1]]),
            tf.space_to_batch(x[:, 0], [4], [[2, 0]]),
        ],
    ]


@case(normal(3, 4, 5), integers(0, 3, 3, 2), np.int32([[0, 1], [2, 3], [0, 1]]))
def indexing(x, positions, tuples):
    return [
        [tf.gather(x, positions), tf.gather(x, positions, axis=-1), tf.gather(x, 2, axis=1)],
        [tf.gather(x, positions, axis=axis, batch_dims=1) for axis in (1, 2)],
        [tf.gather_nd(x, tuples), tf.scatter_nd(tuples, x[:, 0], [3, 4, 5])],
        [tf.one_hot(positions - 1, 4), tf.one_hot(positions, 3, 2.0, -1.0, axis=1)],
        tf.math.unsorted_segment_sum(x, positions[:, 0] - 1, 3),
    ]


@case(normal(3, 4, 5), np.int32([[0, 1], [2, 3]]), normal(2, 5), lite=False)
def rarer_indexing(x, tuples, updates):
    scatters = (
        *(tf.tensor_scatter_nd_update, tf.tensor_scatter_nd_add, tf.tensor_scatter_nd_sub),
        *(tf.tensor_scatter_nd_min, tf.tensor_scatter_nd_max),
    )
    return [
        [f(x, tuples, updates) for f in scatters],
        [tf.linalg.band_part(x, *widths) for widths in ((-1, 0), (0, -1), (1, 2))],
        raw.Gather(params=x, indices=tuples[0]),
    ]


@case(normal(3, 4, 5))
def reductions(x):
    folds = tf.reduce_sum, tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min
    return [
        [[f(x), f(x, [0, -1]), f(x, 1, keepdims=True)] for f in folds],
        [tf.reduce_any(x > 1, 1), tf.reduce_all(x > -1, -1)],
        [tf.argmax(x, 1), tf.argmin(x, -1, tf.int32)],
        [tf.cumsum(x, 1, *flags) for flags in product((False, True), repeat=2)],
    ]


@case(normal(3, 4, 5), lite=False)
def rarer_reductions(x):
    whole = tf.cast(x * 9, tf.int32)
    return [
        [tf.math.reduce_euclidean_norm(x, 1), tf.math.cumprod(x, -1, exclusive=True)],
        [
            raw.Sum(input=x, axis=tf.zeros([0], tf.int32)),
            tf.reduce_mean(whole, 1),
            tf.argmax(x > 0, 1),
        ],
    ]


@case(normal(3, 40), integers(0, 6, 12), boxes(30), uniform(0, 1, 30))
def selection(x, numbers, corners, scores):
    limits = {"boxes": corners, "scores": scores, "iou_threshold": 0.3, "score_threshold": 0.2}
    fourth = raw.NonMaxSuppressionV4(**limits, max_output_size=25, pad_to_max_output_size=True)
    return [
        [
            tf.math.top_k(x, 4),
            tf.math.top_k(x, numbers[0] + 1),
            tf.unique(numbers),
            tf.where(x > 1),
        ],
        [tf.boolean_mask(corners, scores > 0.5), fourth],
        raw.NonMaxSuppressionV5(
            **limits, max_output_size=4, soft_nms_sigma=0.0, pad_to_max_output_size=True
        ),
    ]


@case(boxes(30), uniform(0, 1, 30), boxes(2, 20, 3), uniform(0, 1, 2, 20, 3), lite=False)
def rarer_selection(corners, scores, by_class, class_scores):
    given = {"boxes": corners, "scores": scores, "max_output_size": 20}
    combined = tf.image.combined_non_max_suppression
    return [
        [raw.NonMaxSuppression(**given), raw.NonMaxSuppressionV2(**given, iou_threshold=0.1)],
        tf.image.non_max_suppression(corners[:, ::-1], scores, 5, 0.3, 0.5),
        tf.image.non_max_suppression(corners, scores, 5, score_threshold=2.0),
        tf.image.non_max_suppression_with_scores(corners, scores, 20),
        tf.unique_with_counts(tf.cast(scores * 5, tf.int64), tf.int64),
        combined(by_class, class_scores, 4, 9, 0.3, 0.6),
        combined(by_class[:, :, :1], class_scores, 30, 70, 0.4, 0.1, clip_boxes=False),
        combined(by_class, class_scores, 2, 9, pad_per_class=True),
    ]


@case(normal(2, 9, 10, 4))
def convolutions(x):
    w, shape = weights(3, 2, 4, 6), tf.shape(x)
    slides = list(product((1, 2, [1, 3, 2, 1]), ("SAME", "VALID")))
    return [
        [tf.nn.conv2d(x, w, *slide) for slide in slides],
        tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(x, w, 1, "SAME", dilations=[2, 3]), weights(6))),
        tf.nn.conv2d(x, weights(3, 3, 2, 6), 1, "SAME"),
        [tf.nn.depthwise_conv2d(x, weights(3, 3, 4, m), [1, m, m, 1], "SAME") for m in (1, 2)],
        tf.nn.conv1d(x[:, 0], weights(3, 4, 5), 2, "SAME"),
        [
            tf.nn.conv2d_transpose(x, weights(k, k, 3, 4), [shape[0], rows, columns, 3], 2, padding)
            for k, rows, columns, padding in (
                (3, 18, 19, "SAME"),
                (4, 21, 22, "VALID"),
                (1, 18, 20, "SAME"),
            )
        ],
    ]


@case(normal(2, 9, 10, 4))
def dilations_as_batches(x):
    return [
        [tf.nn.atrous_conv2d(x, weights(3, 3, 4, 5), 2, padding) for padding in ("SAME", "VALID")],
        tf.nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1] * 4, "SAME", dilations=[3, 2]),
        tf.compat.v1.nn.convolution(x[:, 0], weights(3, 4, 5), "SAME", dilation_rate=[4]),
        tf.nn.pool(x, [2, 2], "MAX", padding="VALID", dilations=[2, 2]),
    ]


@case(normal(2, 6, 8, 4), lite=False)
def square_blocks(x):
    batched = raw.SpaceToBatch(input=x, paddings=[[2, 2], [1, 3]], block_size=2)
    convolved = tf.nn.conv2d(batched, weights(3, 3, 4, 5), 1, "VALID")
    return [
        raw.BatchToSpace(input=y, crops=[[0, 1], [3, 0]], block_size=2)
        for y in (batched, convolved)
    ]


@case(normal(1, 8, 8, 4))
def between_layers(x):
    y = tf.nn.conv2d(x, weights(3, 3, 4, 6), 1, "SAME")
    between = [
        [
            y + x[..., :1],
            y * weights(8, 1),
            tf.where(y > 0, y, tf.reduce_max(x, [1, 2], True)[..., :1]),
        ],
        [
            tf.repeat(tf.repeat(y, 2, 1), 2, 2),
            tf.reshape(y, [-1, 4, 16, 6]),
            tf.gather(y, [5, 0, 2], axis=2),
        ],
        [
            y[:, 1::2, :, ::-1],
            tf.concat([y, y * y], 1),
            tf.pad(y, [[0, 0], [1, 0], [0, 2], [0, 0]], "REFLECT"),
        ],
        [tf.nn.softmax(y), tf.reduce_sum(y, 1)[:, :, None], tf.concat([x[..., :2], y[..., 2:]], 3)],
    ]
    return (
        between,
        [tf.nn.conv2d(z, weights(1, 1, 6, 3), 1, "SAME") for z in tf.nest.flatten(between)],
        tf.argmax(y, 3),
    )


@case(normal(1, 5, 6, 7, 3))
def volumes(x):
    return [
        tf.nn.conv3d(x, weights(2, 3, 3, 3, 4), [1, 1, 2, 3, 1], "SAME"),
        tf.nn.conv3d_transpose(x, weights(2, 3, 3, 4, 3), [1, 10, 6, 14, 4], [2, 1, 2], "SAME"),
    ]


@case(normal(2, 9, 10, 4))
def pools(x):
    windows = product((2, [3, 2]), (1, 2), ("SAME", "VALID"))
    return [
        [[tf.nn.max_pool2d(x, *window), tf.nn.avg_pool2d(x, *window)] for window in windows],
        tf.nn.lrn(x, 1, 2.0, 0.1, 0.75),
    ]


@case(normal(2, 9, 10, 4), normal(1, 5, 6, 7, 3), lite=False)
def rarer_layers(x, volume):
    pads, ones = [[0, 0], [1, 2], [0, 1], [0, 0]], [1] * 4
    gamma, beta, mean, variance = *weights(3, 4), np.abs(weights(4))
    statistics = {"x": x, "scale": gamma, "offset": beta, "mean": mean, "variance": variance}
    norms = raw.FusedBatchNorm, raw.FusedBatchNormV2, raw.FusedBatchNormV3
    return [
        [tf.nn.conv2d(x, weights(3, 3, 4, 5), 2, pads), tf.nn.max_pool2d(x, 3, 2, pads)],
        raw.Conv(input=x, filter=weights(2, 2, 4, 3), strides=ones, padding="SAME"),
        raw.MaxPoolV2(input=x, ksize=[1, 3, 2, 1], strides=[1, 2, 2, 1], padding="SAME"),
        [tf.nn.max_pool3d(volume, 2, 2, "SAME"), tf.nn.avg_pool3d(volume, 3, 2, "SAME")],
        [f(**statistics, is_training=mode).y for f in norms for mode in (False, True)],
        tf.nn.lrn(x),
        tf.image.extract_patches(x, [1, 3, 2, 1], [1, 2, 3, 1], [1, 2, 1, 1], "SAME"),
        tf.image.extract_patches(x, [1, 3, 3, 1], [1, 3, 3, 1], ones, "VALID"),
    ]


@case(normal(5, 6), normal(2, 3, 5, 6), integers(0, 9, 4))
def products(a, batch, tokens):
    return [
        [tf.matmul(a, a, transpose_a=True), tf.matmul(a, a, transpose_b=True)],
        [tf.nn.relu(a @ weights(6, 7) + weights(7)), batch @ weights(6, 4)],
        [tf.matmul(batch, batch, adjoint_a=True), tf.matmul(batch, a, adjoint_b=True)],
        [tf.einsum("bhqd,bhkd->bhqk", batch, batch), tf.nn.embedding_lookup(weights(9, 5), tokens)],
    ]


@case(normal(2, 5, 6), lite=False)
def rarer_products(x):
    small = tf.cast(x * 20, tf.int8)
    return [
        raw.BatchMatMul(x=x, y=x, adj_y=True),
        raw.BatchMatMulV3(x=small, y=small, Tout=tf.int32, adj_x=True),
    ]


def resized(operator, x, size):
    modes = {}, {"align_corners": True}, {"half_pixel_centers": True}
    return [operator(images=x, size=size, **mode) for mode in modes]


@case(normal(2, 6, 7, 3), np.int32([11, 5]))
def resizing(x, size):
    sizes = [12, 21], [4, 10], [1, 7], size, tf.shape(x)[1:3] * 2
    return [
        resized(f, x, s) for f in (raw.ResizeBilinear, raw.ResizeNearestNeighbor) for s in sizes
    ]


@case(
    normal(2, 6, 7, 3),
    integers(0, 255, 1, 5, 5, 2, dtype=np.uint8),
    boxes(5),
    integers(0, 2, 5),
    lite=False,
)
def rarer_resizing(x, pixels, corners, items):
    whole = np.float32([[0, 0, 1, 1], [1, 1, 0, 0]])
    return [
        [resized(raw.ResizeBicubic, x, size) for size in ([13, 9], [4, 3])],
        [resized(f, pixels, [7, 8]) for f in (raw.ResizeBilinear, raw.ResizeNearestNeighbor)],
        [
            tf.image.crop_and_resize(x, corners, items, [4, 5], method, -2)
            for method in ("bilinear", "nearest")
        ],
        [
            tf.image.crop_and_resize(x, corners, items, [1, 3]),
            tf.image.crop_and_resize(x, whole, [0, 1], [7, 10]),
        ],
    ]


@case(normal(3, 4), np.int32(3))
def control(x, n):
    def step(i, y):
        return i + 1, tf.cond(i % 2 == 0, lambda: tf.tanh(y @ weights(4, 4)), lambda: y + x)

    return [
        [tf.cond(n > k, lambda: (x * 2, n), lambda: (-x, n + 1)) for k in (0, 5)],
        [tf.while_loop(lambda i, _, k=k: i < n - k, step, (0, x)) for k in (0, 5)],
    ]


@case(normal(3, 4), np.int32(3), lite=False)
def rarer_control(x, n):
    def nested(i, y):
        return i + 1, tf.while_loop(lambda j, _: j <= i, lambda j, z: (j + 1, z * 0.5 + x), (0, y))[
            1
        ]

    arms = [lambda: x, lambda: x[:1] * 2, lambda: -x[1:]]
    free = tf.TensorShape([None, 4])
    return [
        [tf.switch_case(n - k, arms) for k in (0, 2, 3, 4)],
        tf.function(lambda y: (tf.function(tf.sin)(y), y * y))(x),
        tf.while_loop(lambda i, _: i < n, nested, (0, x)),
        tf.while_loop(
            lambda y: tf.shape(y)[0] < 20, lambda y: [tf.concat([y, y + 1], 0)], [x], [free]
        ),
        tf.cond(
            n > 1, lambda: tf.while_loop(lambda y: y < 50, lambda y: [y * n], [n])[0], lambda: n
        ),
    ]


@case(normal(5, 3, 4), np.int32(3), lite=False)
def lists(x, n):
    def append(i, ragged):
        return i + 1, ragged.write(i, x[i, : i + 1])

    growing = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
    ragged = tf.while_loop(lambda i, _: i < n, append, (0, growing))[1]
    array = tf.TensorArray(tf.float32, 6, element_shape=[4]).scatter([4, 1], x[0, :2])
    empty = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, element_dtype=tf.float32)
    pushed = raw.TensorListPushBack(input_handle=empty, tensor=x[0])
    pushed = raw.TensorListPushBack(input_handle=pushed, tensor=x[1])
    longer = raw.TensorListResize(input_handle=pushed, size=n + 1)
    blank = tf.TensorArray(tf.float32, 2)
    return [
        [tf.map_fn(tf.nn.softmax, x), tf.scan(lambda total, row: total * 0.5 + row, x)],
        [ragged.concat(), ragged.size(), ragged.read(1)],
        [array.stack(), array.gather([1, n + 1]), array.write(n, x[1, 0]).stack()],
        raw.TensorListPopBack(
            input_handle=pushed, element_shape=-1, element_dtype=tf.float32
        ).tensor,
        raw.TensorListStack(input_handle=longer, element_shape=-1, element_dtype=tf.float32),
        tf.cond(n > 0, lambda: blank.write(1, x[0]), lambda: blank).read(1),
    ]

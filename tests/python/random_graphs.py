"""Seeded random graphs: each seed gives one small graph, and inputs for it at several sizes.

No step is ill-conditioned by construction. A step that jumps, such as a comparison, reads only
values that every engine computes exactly, and a divisor or a logarithm's argument is kept from 0.
"""

import math
import random
from dataclasses import dataclass

import numpy as np
from onnx import helper, numpy_helper

# A dimension is a number, one of these names, or a name with a "?" that no input can have.
SIZES = [{"n": 1, "m": 6}, {"n": 3, "m": 17}]
EXTENTS = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 24, 33]
MOST_ELEMENTS = 20_000

F16, F32, F64, I32, I64, U8, BOOL = map(np.dtype, ["f2", "f4", "f8", "i4", "i8", "u1", "?"])
FLOATS = (F32, F64)
NUMBERS = (F32, F64, I32, I64)
ALL = (*NUMBERS, F16, U8, BOOL)


@dataclass(frozen=True)
class Value:
    name: str
    dtype: np.dtype
    shape: tuple
    is_exact: bool = True

    @property
    def rank(self):
        return len(self.shape)


def is_fixed(*dims):
    return all(isinstance(dim, int) for dim in dims)


def replaced(shape, axis, *dims):
    return (*shape[:axis], *dims, *shape[axis + 1 :])


def most_elements(shape):
    return math.prod(dim if is_fixed(dim) else SIZES[-1].get(dim, 20) for dim in shape)


class RandomGraph:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.inputs, self.initializers, self.nodes = [], [], []
        self.feeds = [{} for _ in SIZES]
        self.count = 0

        shape = [self.pick(EXTENTS) for _ in range(self.pick([0, 1, 2, 2, 3, 3, 4, 4, 4, 4, 5]))]
        while most_elements(shape) > MOST_ELEMENTS // 8:
            shape[self.below(len(shape))] = self.between(1, 4)
        if shape and self.chance(0.3):
            for name in self.random.sample("nm", self.between(1, 2)):
                shape[self.below(len(shape))] = name
        self.values = [self.input(self.pick([F32] * 14 + list(ALL)), tuple(shape))]
        steps = self.between(2, 9)
        while len(self.values) <= steps:
            x = self.values[-1] if self.chance(0.75) else self.pick(self.values)
            step, dtypes, least_rank = self.pick(STEPS)
            if x.dtype in dtypes and x.rank >= least_rank:
                y = step(self, x)
                if y and most_elements(y.shape) <= MOST_ELEMENTS and y.rank <= 5:
                    self.values.append(y)
        # Besides what nothing reads. One of these may be an input.
        self.also_output = {value.name for value in self.values if self.chance(0.15)}

    def pick(self, choices):
        return self.random.choice(choices)

    def below(self, count):
        return self.random.randrange(count)

    def between(self, low, high):
        return self.random.randint(low, high)

    def chance(self, probability):
        return self.random.random() < probability

    def name(self):
        self.count += 1
        return f"g{self.seed}_{self.count}"

    def unknown(self):
        return self.name() + "?"

    def draw(self, dtype, shape, scale=2.0):
        if dtype.kind == "f":
            return np.asarray(self.numbers.uniform(-scale, scale, shape), dtype)
        low, high = {"b": (0, 2), "u": (0, 100), "i": (-4, 5)}[dtype.kind]
        return np.asarray(self.numbers.integers(low, high, shape), dtype)

    def input(self, dtype, shape, scale=2.0):
        name, element = self.name(), helper.np_dtype_to_tensor_dtype(dtype)
        self.inputs.append(helper.make_tensor_value_info(name, element, shape))
        for feeds, sizes in zip(self.feeds, SIZES, strict=True):
            feeds[name] = self.draw(dtype, [sizes.get(dim, dim) for dim in shape], scale)
        return Value(name, dtype, shape)

    def constant(self, array, dtype=I64):
        array = np.asarray(array, dtype)
        self.initializers.append(numpy_helper.from_array(array, self.name()))
        return Value(self.initializers[-1].name, array.dtype, array.shape)

    def fresh(self, dtype, shape, scale=2.0):
        """A new constant or input."""
        if is_fixed(*shape) and self.chance(0.7):
            return self.constant(self.draw(dtype, shape, scale), dtype)
        return self.input(dtype, tuple(shape), scale)

    def node(self, op, *inputs, shape=None, dtype=None, rounds=False, **attributes):
        """The result is like the first input, unless told otherwise."""
        name, dtype = self.name(), dtype or inputs[0].dtype
        self.nodes.append(helper.make_node(op, [x.name for x in inputs], [name], **attributes))
        is_exact = all(x.is_exact for x in inputs) and not (rounds and dtype.kind == "f")
        return Value(name, dtype, inputs[0].shape if shape is None else tuple(shape), is_exact)

    def partner(self, x, dtype=None, is_exact=False):
        """A value that broadcasts with `x`, old or new, and the shape of the two together."""
        dtype = dtype or x.dtype
        old = [
            (y, shape)
            for y in self.values
            if y.dtype == dtype and (y.is_exact or not is_exact)
            if (shape := broadcast(x.shape, y.shape)) is not None
        ]
        if old and self.chance(0.5):
            return self.pick(old)
        shape = [
            1 if str(dim).endswith("?") or self.chance(0.4) else 3 if dim == 1 else dim
            for dim in x.shape[self.pick([0, 0, self.between(0, x.rank)]) :]
        ]
        return self.fresh(dtype, shape), broadcast(x.shape, tuple(shape))

    def away_from_zero(self, x):
        return self.node("Add", self.node("Abs", x), self.constant(1, x.dtype), rounds=True)


def broadcast(a, b):
    rank = max(len(a), len(b))
    pairs = list(zip((1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b, strict=True))
    fits = all(p == q or 1 in (p, q) for p, q in pairs)
    return tuple(q if p == 1 else p for p, q in pairs) if fits else None


STEPS = []


def step(dtypes, least_rank=0, weight=1):
    """Lists a function that adds to a graph what follows `x`, or gives None if it cannot."""
    return lambda function: STEPS.extend([(function, dtypes, least_rank)] * weight)


@step((F32,), weight=3)
def activation(g, x):
    op = g.pick(["Relu", "Relu", "Erf", "Elu", "Gelu", "HardSwish", "LeakyRelu", "Softsign"])
    return g.node(op, x, rounds=op != "Relu")


@step(FLOATS, weight=2)
def function(g, x):
    op = g.pick(["Sigmoid", "Tanh", "Exp", "Log", "Sqrt", "Reciprocal", "Pow"])
    if op == "Exp":
        x = g.node("Clip", x, g.constant(-3, x.dtype), g.constant(2, x.dtype))
    elif op not in ("Sigmoid", "Tanh"):
        x = g.away_from_zero(x)
    exponent = [g.constant(g.pick([-1.5, 0.3, 2]), x.dtype)] if op == "Pow" else []
    return g.node(op, x, *exponent, rounds=True)


@step(NUMBERS)
def sign_or_whole(g, x):
    jumps = ["Sign", *(["Floor", "Ceil", "Round"] if x.dtype == F32 else [])]
    return g.node(g.pick(["Neg", "Abs", *(jumps if x.is_exact else [])]), x)


@step(NUMBERS, weight=6)
def arithmetic(g, x):
    op = g.pick(["Add", "Add", "Sub", "Mul", "Mul", "Div", "Min", "Max", "Mod"])
    if op == "Mod" and x.dtype.kind == "f":
        return None
    y, shape = g.partner(x)
    x, y = g.random.sample([x, y], 2)
    y = g.away_from_zero(y) if op in ("Div", "Mod") else y
    return g.node(op, x, y, shape=shape, rounds=op not in ("Min", "Max"))


@step(NUMBERS)
def compare(g, x):
    if not x.is_exact:
        return None
    y, shape = g.partner(x, is_exact=True)
    op = g.pick(["Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual"])
    return g.node(op, x, y, shape=shape, dtype=BOOL)


@step((BOOL, U8, I32, I64))
def logic(g, x):
    y, shape = g.partner(x)
    prefix = "" if x.dtype == BOOL else "Bitwise"
    return g.node(prefix + g.pick(["And", "Or", "Xor"]), x, y, shape=shape)


@step(NUMBERS)
def where(g, x):
    condition, shape = g.partner(x, BOOL)
    y, shape = g.partner(Value("", x.dtype, shape))
    return g.node("Where", condition, *g.random.sample([x, y], 2), shape=shape, dtype=x.dtype)


@step(ALL, weight=2)
def cast(g, x):
    dtype = g.pick([F32, F32, F32, F64, *([F16, I32, I64, BOOL] if x.is_exact else [])])
    y = g.node("Cast", x, dtype=dtype, to=helper.np_dtype_to_tensor_dtype(dtype))
    # ONNX Runtime drops a cast to float16 that another one follows, and its rounding with it.
    return g.node("Identity", y) if dtype == F16 else y


@step(NUMBERS, least_rank=1, weight=2)
def reduce(g, x):
    op = g.pick(["Sum", "Max", "Min", *(["Mean", "L2"] if x.dtype == F32 else [])])
    axes, keeps = g.random.sample(range(x.rank), g.between(1, min(x.rank, 3))), g.below(2)
    shape = [1 if i in axes else dim for i, dim in enumerate(x.shape) if keeps or i not in axes]
    rounds = op not in ("Max", "Min")
    return g.node("Reduce" + op, x, g.constant(axes), shape=shape, rounds=rounds, keepdims=keeps)


@step((F32, I32), least_rank=1)
def position(g, x):
    if not x.is_exact:
        return None
    op, axis, last = g.pick(["ArgMax", "ArgMin"]), g.below(x.rank), g.below(2)
    shape = replaced(x.shape, axis, 1)
    return g.node(op, x, shape=shape, dtype=I64, axis=axis, select_last_index=last)


@step(FLOATS, least_rank=1)
def softmax(g, x):
    return g.node(g.pick(["Softmax", "LogSoftmax"]), x, rounds=True, axis=g.below(x.rank))


@step((F32,), least_rank=2, weight=2)
def normalize(g, x):
    op = g.pick(["Batch", "Batch", "Layer", *(["Instance"] if x.rank > 2 else [])])
    size = x.shape[-1 if op == "Layer" else 1]
    if not is_fixed(size):
        return None
    weights = [g.fresh(F32, [size]) for _ in range(3 if op == "Batch" else 2)]
    variance = [g.constant(abs(g.draw(F32, size)), F32)] if op == "Batch" else []
    return g.node(op + "Normalization", x, *weights, *variance, rounds=True, epsilon=0.25)


@step(NUMBERS, least_rank=1, weight=4)
def product(g, x):
    depth, columns = x.shape[-1], g.pick([*EXTENTS, 48, 70])
    if x.rank >= 2 and g.chance(0.2):
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        y = g.node("Transpose", x, shape=[x.shape[i] for i in order], perm=order)
        return g.node("MatMul", x, y, shape=(*x.shape[:-1], x.shape[-2]), rounds=True)
    if str(depth).endswith("?"):
        return None
    shape, scale = (*x.shape[:-1], columns), 2 / math.sqrt(most_elements([depth]))
    if x.rank == 2 and x.dtype == F32 and g.chance(0.5):
        w, bias = g.fresh(F32, [columns, depth], scale), g.fresh(F32, [columns])
        return g.node("Gemm", x, w, bias, shape=shape, rounds=True, transB=1, alpha=0.5)
    batch = [dim if is_fixed(dim) and g.chance(0.5) else 1 for dim in x.shape[:-2]]
    w = g.fresh(x.dtype, [*g.pick([[], batch]), depth, columns], scale)
    return g.node("MatMul", x, w, shape=shape, rounds=True)


def window(g, dims, dilates):
    """The attributes of a window that fits, and the sizes of its result."""
    attributes = {"kernel_shape": [], "strides": [], "dilations": []}
    before, after, sizes = [], [], []
    common = g.pick([None, (1, 1, 1), (3, 1, 1), (3, 2, 1)])
    for dim in dims:
        while True:
            choice = common or (g.between(1, 4), g.between(1, 3), g.pick([1, 1, 1 + dilates]))
            kernel, stride, dilation = choice
            pads = [kernel // 2 if common else g.below(kernel) for _ in range(2)]
            room = (dim if is_fixed(dim) else 1) + sum(pads) - (kernel - 1) * dilation - 1
            if room >= 0:
                break
        for values, value in zip(attributes.values(), choice, strict=True):
            values.append(value)
        before.append(pads[0])
        after.append(pads[1])
        is_same = stride == 1 and room == 0
        sizes.append(room // stride + 1 if is_fixed(dim) else dim if is_same else g.unknown())
    return attributes | {"pads": before + after}, sizes


@step((F32,), least_rank=3, weight=8)
def convolve(g, x):
    channels = x.shape[1]
    if not is_fixed(channels):
        return None
    groups = g.pick([1, 1, channels, g.pick([n for n in (1, 2, 3, 4) if channels % n == 0])])
    count = groups * (g.pick([*EXTENTS, 32]) if groups < channels else g.pick([1, 1, 2]))
    attributes, sizes = window(g, x.shape[2:], dilates=True)
    taps = [channels // groups, *attributes["kernel_shape"]]
    w = g.fresh(F32, [count, *taps], 2 / math.sqrt(math.prod(taps)))
    bias = [g.fresh(F32, [count])] * g.below(2)
    shape = (x.shape[0], count, *sizes)
    return g.node("Conv", x, w, *bias, shape=shape, rounds=True, group=groups, **attributes)


@step((F32,), least_rank=3)
def convolve_transposed(g, x):
    if not is_fixed(x.shape[1]):
        return None
    count, kernel, stride = g.pick(EXTENTS), g.between(1, 3), g.between(1, 2)
    w = g.fresh(F32, [x.shape[1], count, *[kernel] * (x.rank - 2)], 1 / math.sqrt(x.shape[1]))
    sizes = [(dim - 1) * stride + kernel if is_fixed(dim) else g.unknown() for dim in x.shape[2:]]
    shape, strides = (x.shape[0], count, *sizes), [stride] * len(sizes)
    return g.node("ConvTranspose", x, w, shape=shape, rounds=True, strides=strides)


@step((F32,), least_rank=3, weight=3)
def pool(g, x):
    op = g.pick(["MaxPool", "AveragePool"])
    rounds = op == "AveragePool"
    if g.chance(0.15):
        return g.node("Global" + op, x, shape=x.shape[:2] + (1,) * (x.rank - 2), rounds=rounds)
    attributes, sizes = window(g, x.shape[2:], dilates=False)
    attributes |= {"count_include_pad": g.below(2)} if rounds else {}
    return g.node(op, x, shape=(*x.shape[:2], *sizes), rounds=rounds, **attributes)


@step((*NUMBERS, U8), least_rank=1, weight=2)
def pad(g, x):
    mode = g.pick(["constant", "constant", "edge", "reflect"])
    limits = [
        2 if mode != "reflect" else min(dim - 1, 2) if is_fixed(dim) else 0 for dim in x.shape
    ]
    pads = [g.between(0, limit) * g.below(2) for limit in limits * 2]
    shape = [
        dim + more if is_fixed(dim) else g.unknown() if more else dim
        for dim, more in zip(x.shape, np.add(pads[: x.rank], pads[x.rank :]).tolist(), strict=True)
    ]
    fill = g.constant(g.pick([0, 0, 2]), x.dtype)
    return g.node("Pad", x, g.constant(pads), fill, shape=shape, mode=mode)


@step(ALL, least_rank=1, weight=3)
def concat(g, x):
    axis = g.pick([g.below(x.rank), min(1, x.rank - 1)])
    rest = replaced(x.shape, axis, None)
    alike = [y for y in g.values if (y.dtype, y.rank) == (x.dtype, x.rank)]
    others = [y for y in alike if replaced(y.shape, axis, None) == rest]
    parts = [x, *(g.pick(others) for _ in range(g.between(1, 2)))]
    if g.chance(0.4) and not any(str(dim).endswith("?") for dim in rest):
        parts[-1] = g.fresh(x.dtype, replaced(x.shape, axis, g.pick(EXTENTS)))
    g.random.shuffle(parts)
    dims = [part.shape[axis] for part in parts]
    shape = replaced(x.shape, axis, sum(dims) if is_fixed(*dims) else g.unknown())
    return g.node("Concat", *parts, shape=shape, axis=axis)


@step(ALL, least_rank=1, weight=2)
def cut(g, x):
    axis, stride = g.below(x.rank), g.pick([1, 1, 1, 2, 3, -1, -2])
    dim, far = x.shape[axis], 2**40 * stride
    if is_fixed(dim):
        start = g.below(dim)
        end = g.between(start + 1, dim + 1) if stride > 0 else far
        size = len(range(dim)[start:end:stride])
    else:
        start, end, size = g.pick([0, -1, -2]) if stride > 0 else -1, far, g.unknown()
    bounds = [g.constant([number]) for number in (start, end, axis, stride)]
    return g.node("Slice", x, *bounds, shape=replaced(x.shape, axis, size))


@step(ALL, least_rank=2, weight=2)
def transpose(g, x):
    order = g.random.sample(range(x.rank), x.rank)
    return g.node("Transpose", x, shape=[x.shape[i] for i in order], perm=order)


@step(ALL, weight=2)
def reshape(g, x):
    kept = g.between(0, x.rank)
    head, tail = x.shape[:kept], x.shape[kept:]
    if not is_fixed(*tail):
        return g.node("Reshape", x, g.constant([0] * kept + [-1]), shape=(*head, g.unknown()))
    dims = [math.prod(tail)]
    for _ in range(g.below(3)):
        factor = g.pick([n for n in range(1, 34) if dims[-1] % n == 0])
        dims[-1:] = [factor, dims[-1] // factor]
    return g.node("Reshape", x, g.constant([0] * kept + dims), shape=(*head, *dims))


@step(ALL, least_rank=1)
def gather(g, x):
    axis = g.below(x.rank)
    dim = x.shape[axis] if is_fixed(x.shape[axis]) else 1
    shape = [g.between(1, 5) for _ in range(g.below(3))]
    if dim >= 5 and g.chance(0.5):
        indices = g.input(I64, tuple(shape))
    else:
        indices = g.constant(g.numbers.integers(-dim, dim, shape))
    return g.node("Gather", x, indices, shape=replaced(x.shape, axis, *shape), axis=axis)


@step((*NUMBERS, BOOL), least_rank=1)
def repeat(g, x):
    if g.chance(0.5):
        y, shape = g.partner(x)
        return g.node("Expand", x, g.node("Shape", y, dtype=I64, shape=[y.rank]), shape=shape)
    axis = g.below(x.rank)
    shape = replaced(x.shape, axis, x.shape[axis] * 2 if is_fixed(x.shape[axis]) else g.unknown())
    return g.node("Tile", x, g.constant(replaced([1] * x.rank, axis, 2)), shape=shape)


def model_of(graphs, outputs):
    """One model that holds all the graphs side by side."""
    graph = helper.make_graph(
        [node for g in graphs for node in g.nodes],
        "random",
        [port for g in graphs for port in g.inputs],
        [
            helper.make_tensor_value_info(x.name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
            for x in outputs
        ],
        [tensor for g in graphs for tensor in g.initializers],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)

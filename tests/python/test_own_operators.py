"""Operators that the user defines, against NumPy and ONNX Runtime."""

import math
import random
import runpy
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from builder import Model
from harness import ROOT, TARGETS, assert_match, normal, onnx_runtime, run
from manual import examples
from package import burnish, run_script

op = burnish.operators


class Cases:
    """Many tensors in one model, to keep the tests quick."""

    def __init__(self):
        self.inputs, self.feeds, self.outputs, self.expected, self.labels = [], {}, [], [], []

    def given(self, array, shape=None):
        name = f"x{len(self.inputs)}"
        self.feeds[name] = array
        self.inputs.append(op.input(name, shape or array.shape, array.dtype))
        return self.inputs[-1]

    def add(self, tensor, expected, label=""):
        self.outputs.append(tensor)
        self.expected.append(np.asarray(expected))
        self.labels.append(f"case {len(self.labels)} {label}")

    def check(self, **options):
        module = burnish.compile(op.model(self.inputs, self.outputs), quiet=True, **options)
        assert_match(module.run(self.feeds), self.expected, self.labels)


def distances(a, b, schedule=None):
    (batch, m, depth), n = a.shape, b.shape[1]
    return op.compute(
        (batch, m, n),
        lambda s, i, j: op.sum(depth, lambda k: (a[s, i, k] - b[s, j, k]) ** 2),
        name="distances",
        schedule=schedule,
    )


def numpy_distances(x, y):
    return ((x[:, :, None] - y[:, None]) ** 2).sum(axis=-1)


def test_arithmetic_is_numpys():
    c = Cases()
    x, y = normal(37) * 3, normal(37, seed=1)
    p, q = np.int32(x * 9), np.int32(np.where(np.int32(y * 4) == 0, 3, y * 4))
    u, h = np.uint8(np.abs(p) * 3), np.float16(x)
    a, b, m, n, v, half = map(c.given, (x, y, p, q, u, h))
    at = np.arange(37)
    for formula, expected in [
        (lambda i: 2 - a[i] * b[i] / 3 + np.float32(1) * -a[i], 2 - x * y / 3 - x),
        (lambda i: a[i] // 2 + a[i] % -1.5, x // 2 + x % -1.5),
        (lambda i: m[i] // n[i], p // q),
        (lambda i: m[i] % n[i], p % q),
        (lambda i: m[i] / n[i], np.float32(p / q)),
        (lambda i: (m[i] & 12) | (n[i] ^ 5) & ~m[i], (p & 12) | (q ^ 5) & ~p),
        (lambda i: v[i] + 200, u + 200),
        (lambda i: v[i] * m[i], u * p),
        (lambda i: m[i] * 0.5, np.float32(p * 0.5)),
        (lambda i: (i - 20) // 3 + (i - 20) % 7, (at - 20) // 3 + (at - 20) % 7),
        (
            lambda i: abs(a[i]) ** 1.5 + 2 ** b[i] + m[i] ** 2,
            np.float32(abs(x) ** 1.5 + 2**y + p**2),
        ),
        (lambda i: (a[i] > b[i]) & (m[i] != 0) | (a[i] <= -2), (x > y) & (p != 0) | (x <= -2)),
        (lambda i: op.where(a[i] >= 0, 1, -0.5), np.float32(np.where(x >= 0, 1, -0.5))),
        (lambda i: op.maximum(op.minimum(a[i], 1), b[i]), np.maximum(np.minimum(x, 1), y)),
        (lambda i: op.floor(a[i]) + 10 * op.ceil(b[i]), np.floor(x) + 10 * np.ceil(y)),
        (lambda i: op.round(a[i]).astype("int8"), np.int8(np.round(x))),
        (lambda i: op.sqrt(i) + op.log(op.abs(a[i])), np.float32(at**0.5 + np.log(abs(x)))),
        (lambda i: op.sin(a[i]) + 2 * op.cos(b[i]), np.sin(x) + 2 * np.cos(y)),
        (lambda i: op.tanh(a[i]) + 2 * op.atan(b[i]), np.tanh(x) + 2 * np.arctan(y)),
        (lambda i: op.sigmoid(a[i]) + op.exp(b[i]), 1 / (1 + np.exp(-x)) + np.exp(y)),
        (lambda i: op.erf(b[i]), np.float32([math.erf(one) for one in y])),
        (lambda i: half[i] * 2, h * 2),
        (lambda i: half[i] * 2 + a[i], h * 2 + x),
        (lambda i: (half[i] * 3).astype("float32"), np.float32(h) * 3),
        (lambda i: half[36 - i].astype("float64"), np.float64(h[::-1])),
        (lambda i: a[i].astype(np.float16), h),
        (lambda i: a[m[i]], x[np.clip(p, 0, 36)]),
        (lambda i: 7, np.full(37, 7)),
    ]:
        c.add(op.compute(37, formula), expected)
    c.check()


def test_no_digit_is_lost():
    def scramble(i):
        for _ in range(5):
            i = (i * 1103515245 + 12345) % 2**31
        return i

    x, y, at = np.float32(np.arange(-500, 500) * 999.7), np.float64(normal(1000)), np.arange(1000)
    a, b = op.input("a", 1000), op.input("b", 1000, "float64")
    cases = [
        (lambda i: a[i] % 0.1, x % 0.1),
        (lambda i: a[i] % -6.2831853, x % -6.2831853),
        (lambda i: a[i] // 0.1, x // 0.1),
        (lambda i: b[i] * op.sqrt(2), y * math.sqrt(2)),
        (lambda i: b[i] * op.where(b[i] > 0, 1, 0.1), y * np.where(y > 0, 1, 0.1)),
        (scramble, scramble(at)),
        (lambda i: a[scramble(i) % 1000], x[scramble(at) % 1000]),
    ]
    model = op.model([a, b], [op.compute(1000, formula) for formula, _ in cases])
    for actual, (_, expected) in zip(burnish.compile(model).run([x, y]), cases, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("target", TARGETS)
def test_reductions_and_windows(target):
    c = Cases()
    x, y, w = normal(19, 33), normal(33, 21, seed=1), normal(3, 3, seed=2)
    a, b, taps = c.given(x), c.given(y), op.constant(w)
    reducers = {op.sum: np.sum, op.prod: np.prod, op.min: np.min, op.max: np.max}
    for ours, theirs in (reducers | {op.argmin: np.argmin, op.argmax: np.argmax}).items():
        c.add(op.compute(19, lambda i, f=ours: f(33, lambda k: a[i, k])), theirs(x, axis=1))
        c.add(op.compute((), lambda f=ours: f((19, 33), lambda i, k: a[i, k])), theirs(x))
        c.add(op.compute(19, lambda i, f=ours: f(1, lambda k: a[i, k])), theirs(x[:, :1], axis=1))
    c.add(op.compute(19, lambda i: op.sum(33, lambda k: a[i, k] > 0)), (x > 0).sum(axis=1))
    c.add(op.compute((19, 21), lambda i, j: op.sum(33, lambda k: a[i, k] * b[k, j])), x @ y)
    shortest = op.compute((19, 21), lambda i, j: op.min(33, lambda k: a[i, k] + b[k, j]))
    c.add(shortest, (x[:, :, None] + y).min(axis=1))
    scale = op.constant(np.abs(y[:, 0]))
    weighted = op.compute(
        (19, 21), lambda i, j: op.sum(33, lambda k: scale[k] * abs(a[i, k] - b[k, j]))
    )
    c.add(weighted, (np.abs(y[:, :1]) * np.abs(x[:, :, None] - y)).sum(axis=1))

    def padded(i, j):
        return op.where((i >= 0) & (i < 19) & ~((j < 0) | (j > 32)), a[i, j], 0)

    def nearest(i, j):
        return a[op.minimum(op.maximum(i, 0), 18), op.minimum(op.maximum(j, 0), 32)]

    for read, mode in (padded, "constant"), (nearest, "edge"):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1, mode), (3, 3))
        blurred = op.compute(
            (19, 33),
            lambda i, j, at=read: op.sum(
                (3, 3), lambda r, s: at(i + r - 1, j + s - 1) * taps[r, s]
            ),
        )
        c.add(blurred, np.einsum("ijrs,rs->ij", windows, w), mode)
    c.add(op.compute((33, 38), lambda j, i: a[i // 2, 32 - j]), x.repeat(2, axis=0).T[::-1])
    c.add(op.compute(52, lambda i: op.where(i < 19, a[i, 0], b[i - 19, 0])), [*x[:, 0], *y[:, 0]])

    top = op.compute(19, lambda i: op.max(33, lambda k: a[i, k]))
    powers = op.compute((19, 33), lambda i, k: op.exp(a[i, k] - top[i]))
    total = op.compute(19, lambda i: op.sum(33, lambda k: powers[i, k]))
    softmax = op.compute((19, 33), lambda i, k: powers[i, k] / total[i])
    c.add(softmax, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))
    c.check(target=target)


def test_dynamic_sizes_are_checked_on_each_run():
    a = op.input("a", (2, op.dimension("m", 32), op.dimension("depth", 16)))
    b = op.input("b", (2, op.dimension("n", 32), op.dimension("width", 16)))
    mean = op.compute(
        a.shape[:2], lambda s, i: op.sum(a.shape[2], lambda k: a[s, i, k]) / a.shape[2]
    )
    module = burnish.compile(op.model([a, b], [distances(a, b), mean]))
    for m, n, depth in (1, 1, 1), (7, 45, 3), (33, 16, 70):
        x, y = normal(2, m, depth), normal(2, n, depth, seed=1)
        assert_match(module.run({"a": x, "b": y}), [numpy_distances(x, y), x.mean(axis=2)])
    with pytest.raises(burnish.Error, match="may leave axis 2 of 'b'"):
        module.run({"a": normal(2, 4, 9), "b": normal(2, 4, 8)})


def test_a_test_of_indices_that_a_tile_of_a_chain_decides():
    a = op.input("a", (op.dimension("m", 1), 7))
    steps = op.compute(
        a.shape, lambda i, j: op.where(i > 0, a[i - 1, j], 1) - op.where(j < 6, a[i, j + 1], 0)
    )
    pooled = op.compute((a.shape[0], 3), lambda i, j: op.max(2, lambda d: steps[i, 2 * j + d]))
    x = normal(5, 7)
    expected = np.pad(x[:-1], [(1, 0), (0, 0)], constant_values=1)[:, :6] - x[:, 1:]
    module = burnish.compile(op.model(a, pooled))
    assert_match(module.run({"a": x}), [expected.reshape(5, 3, 2).max(axis=2)])


@pytest.mark.parametrize("is_constant", [False, True], ids=["input", "constant"])
def test_distances_tune_with_no_template(is_constant):
    x, y = normal(2, 45, 70), normal(2, 53, 70, seed=1)
    a = op.input("a", x.shape)
    b = op.constant(y) if is_constant else op.input("b", y.shape)
    model = op.model([a] if is_constant else [a, b], distances(a, b))
    [task] = burnish.extract_tasks(model)
    assert task.space[0].family == "pairwise"
    [report] = burnish.tune(model, "records.json", trials=8, tuner="random").tasks
    assert (report.trials, report.failed) == (8, 0)
    burnish.compile(model, "records.json", require_records=True).save("model.so")
    feeds = {"a": x} if is_constant else {"a": x, "b": y}
    assert_match(run("model.so", feeds), [numpy_distances(x, y)])


def random_schedule(seed, operands, log):
    def schedule(s):
        choose = random.Random(seed)
        loops = dict.fromkeys(s.axes, "space") | dict.fromkeys(s.reduction_axes, "sum")
        names = {loop: f"L{i}" for i, loop in enumerate(loops)}

        def do(directive, *arguments):
            log.append(f"{directive}{tuple(names.get(one, one) for one in arguments)}")
            result = getattr(s, directive)(*arguments)
            for made in result if isinstance(result, tuple) else [result]:
                names.setdefault(made, f"L{len(names)}")
            return result

        for _ in range(choose.randrange(4)):
            kind = loops.pop(loop := choose.choice(list(loops)))
            others = [other for other in loops if loops[other] == kind]
            if others and choose.random() < 0.25:
                del loops[other := choose.choice(others)]
                loops[do("fuse", loop, other)] = kind
            else:
                loops |= dict.fromkeys(do("split", loop, choose.choice([1, 2, 3, 4, 7, 64])), kind)
        if choose.random() < 0.8:
            kind = loops.pop(loop := choose.choice(list(loops)))
            loops[do("vectorize", loop, choose.choice([1, 2, 3]))] = kind
        homes = []
        if choose.random() < 0.7:
            shared = choose.sample(list(loops), len(loops))[: choose.choice([1, 2])]
            homes = [do("parallel", *shared)]
            loops = {loop: kind for loop, kind in loops.items() if loop not in shared}
        do("reorder", *choose.sample(list(loops), len(loops)))
        for loop in loops:
            if choose.random() < 0.2:
                do("unroll", loop)
        for operand in operands:
            if choose.random() < 0.3:
                do("cache", operand, choose.choice([*homes, *loops]))

    return schedule


def check_random_schedules(first_seed, count, **options):
    """Most are refused. Every other one must be right."""
    c = Cases()
    x, y = normal(3, 11, 21), normal(3, 19, 21, seed=1)
    a, b, packed = c.given(x), c.given(y), op.constant(y)
    dynamic = c.given(x, (3, op.dimension("m", 16), op.dimension("depth", 16)))
    expected = numpy_distances(x, y)

    def nearest(a, b, schedule):
        def element(s, i, j):
            return op.argmin(21, lambda k: abs(a[s, i, k] - b[s, j, k]))

        return op.compute((3, 11, 19), element, schedule=schedule)

    def outer(a, b, schedule):
        return op.compute((3, 11, 19), lambda s, i, j: a[s, i, 0] * b[s, j, 1], schedule=schedule)

    subjects = [
        (distances, a, b, expected),
        (distances, a, packed, expected),
        (distances, dynamic, b, expected),
        (nearest, a, b, np.abs(x[:, :, None] - y[:, None]).argmin(axis=-1)),
        (outer, a, b, x[:, :, None, 0] * y[:, None, :, 1]),
    ]
    seed = first_seed
    while len(c.outputs) < count:
        define, left, right, result = subjects[len(c.outputs) % len(subjects)]
        log, seed = [], seed + 1
        try:
            tensor = define(left, right, random_schedule(seed, [left, right], log))
        except burnish.Error as error:
            assert not isinstance(error, burnish.InternalError), log
            assert seed < first_seed + 200 * count, "hardly any schedule is accepted"
        else:
            c.add(tensor, result, f"{define.__name__} seed {seed}: {log}")
    c.check(**options)


@pytest.mark.parametrize("target", TARGETS)
def test_no_schedule_changes_the_result(target):
    check_random_schedules(len(target) * 10_000, 25, target=target)


def test_knobs_are_the_space_and_an_edit_retires_their_records():
    def model(unrolls):
        def schedule(s):
            (batch, i, j), (k,) = s.axes, s.reduction_axes
            rows = s.knob("rows", [4, 1, 2])
            vectors = s.knob("vectors", [2, 1]) if rows > 1 else 4
            if (rows, vectors) == (2, 1):
                return s.skip()
            tiles, row = s.split(i, rows)
            s.reorder(tiles, s.vectorize(j, vectors), k, row)
            s.parallel(batch)
            if unrolls:
                s.unroll(row)

        a, b = op.input("a", (2, 20, 16)), op.input("b", (2, 40, 16))
        return op.model([a, b], distances(a, b, schedule))

    [task] = burnish.extract_tasks(model(True))
    settings = [{"rows": 4, "vectors": 2}, {"rows": 4, "vectors": 1}, {"rows": 1}]
    assert [config.knobs for config in task.space] == [*settings, {"rows": 2, "vectors": 2}]
    [report] = burnish.tune(model(True), "records.json").tasks
    assert (report.trials, report.failed) == (4, 0)
    burnish.compile(model(True), "records.json", require_records=True)
    with pytest.raises(burnish.Error, match="no record"):
        burnish.compile(model(False), "records.json", require_records=True)


def network(is_custom):
    """Convolutions around two operators that are either custom or spelled in ONNX's own."""
    m = Model()
    x = m.node("Conv", m.input("batch", 3, 12, 12), m.uniform(16, 3, 3, 3), pads=[1] * 4)
    if is_custom:
        x = m.node("Snake", x, alpha=0.5, domain="com.example")
        left, right = m.node("Halves", x, outputs=2, axes=[3], mode="odd", domain="com.example")
    else:
        wave = m.node("Sin", m.node("Mul", x, 0.5))
        x = m.node("Add", x, m.node("Div", m.node("Mul", wave, wave), 0.5))
        left, right = (m.node("Slice", x, [start], [12], [3], [2]) for start in (1, 0))
    m.case("Conv", m.node("Sub", left, right), m.uniform(8, 16, 3, 3))
    proto = m.proto()
    proto.opset_import.append(onnx.helper.make_opsetid("com.example", 1))
    return m, proto


def snake(x, alpha):
    return op.compute(x.shape, lambda *at: x[at] + op.sin(alpha * x[at]) ** 2 / alpha, name="snake")


def halves(x, axes, mode):
    assert (axes, mode) == ([3], "odd")
    shape = (*x.shape[:3], x.shape[3] // 2)
    return [op.compute(shape, lambda n, c, h, w, o=o: x[n, c, h, 2 * w + o]) for o in (1, 0)]


OPERATORS = {"com.example.Snake": snake, "com.example.Halves": halves}


def test_operators_stand_for_onnx_nodes():
    (m, standard), (_, custom) = network(False), network(True)
    model = burnish.load(custom, operators=OPERATORS)
    assert any(task.name.startswith("conv+snake") for task in burnish.extract_tasks(model))
    module = burnish.compile(model)
    for batch in 1, 3:
        feeds = m.inputs(batch=batch)
        assert_match(module.run(feeds), onnx_runtime(standard.SerializeToString(), feeds))


def test_an_operator_goes_before_our_own():
    m = Model()
    m.case("Relu", m.input(5, 7))
    model = burnish.load(m.proto(), operators={"Relu": lambda x: snake(x, 1.0)})
    [x] = m.feeds.values()
    assert_match(burnish.compile(model).run(m.feeds), [x + np.sin(x) ** 2])


def test_an_operator_keeps_a_model_in_float16():
    m = Model()
    x = m.input(5, 7, dtype=np.float16)
    m.case("Add", m.node("Relu", x), x)
    session = burnish.InferenceSession(m.proto(), operators={"Relu": lambda x: snake(x, 1.0)})
    [x] = m.feeds.values()
    [y] = session.run(None, m.feeds)
    assert y.dtype == np.float16
    np.testing.assert_allclose(y, 2 * np.float32(x) + np.sin(np.float32(x)) ** 2, atol=2**-9)


def test_a_module_is_not_saved_with_an_operator_that_has_changed():
    m = Model()
    m.case("Relu", m.input(5, 7))
    alpha = [1.0]
    module = burnish.compile(
        burnish.load(m.proto(), operators={"Relu": lambda x: snake(x, *alpha)})
    )
    module.save("same.so")
    alpha[0] = 1.0000001
    with pytest.raises(burnish.Error, match="has changed since"):
        module.save("other.so")


def test_faults_of_an_onnx_operator_are_named():
    _, proto = network(True)

    def load(**changed):
        burnish.load(
            proto, operators=OPERATORS | {f"com.example.{k}": v for k, v in changed.items()}
        )

    with pytest.raises(burnish.Error, match=r"com\.example\.Halves"):
        burnish.load(proto, operators={"com.example.Snake": snake})
    with pytest.raises(burnish.Error, match=r"a 'Snake'.*the nearest is"):
        burnish.load(proto, operators=OPERATORS | {"Snake": snake})
    with pytest.raises(TypeError, match="alpha") as raised:
        load(Snake=lambda x: x)
    assert raised.value.__notes__ == ["in your operator for 'com.example.Snake'"]
    with pytest.raises(burnish.Error, match="has 2 outputs, and your operator returns 1 tensor"):
        load(Halves=lambda x, **_: x)
    with pytest.raises(burnish.Error, match="'stray', which is not among the inputs"):
        load(Snake=lambda x, alpha: op.input("stray", 3))
    with pytest.raises(TypeError, match="must be a function"):
        load(Snake=3)
    with pytest.raises(burnish.Error, match="only to ONNX models"):
        burnish.load("zoo:squeezenet1.1", operators=OPERATORS)


def test_a_thread_either_has_the_stack_for_the_largest_model_or_is_refused():
    printed = run_script("""
        import threading
        import burnish
        from burnish import operators as op

        def define():
            x = y = op.input("x", 8)
            for _ in range(998):
                y = op.compute(8, lambda i: y[i] / 2 + 1)
            return op.model(x, op.compute(8, lambda i: sum(y[i] * j for j in range(490))))

        def attempt(make):
            try:
                print(burnish.compile(make()).outputs[0].shape)
            except burnish.Error as error:
                print(error.cure)

        model = define()
        for kib, make in (128, define), (512, lambda: model), (1024, define):
            threading.stack_size(kib * 1024)
            thread = threading.Thread(target=attempt, args=[make])
            thread.start()
            thread.join()
    """)
    assert printed.splitlines() == ["give it 1 MiB or more"] * 2 + ["(8,)"]


A, B, BYTES = op.input("a", (8, 5)), op.input("b", (5, 8)), op.input("u", 8, "uint8")


def deep(i):
    total = A[i, 0]
    for _ in range(10_000):
        total = total + 1
    return total


def doubling(i):
    value = A[i, 0]
    for step in range(60):
        value = op.where(i % 7 < step % 5 + 1, value, value + 1)
    return value


def escaped():
    kept = []
    op.compute(8, lambda i: kept.append(i) or 0)
    return op.compute(8, lambda i: A[kept[0], 0])


def long_chain():
    x = BYTES
    for _ in range(2000):
        x = op.compute(8, lambda i, x=x: x[i] + 1)


def scheduled(schedule, shape=(8, 8)):
    def element(i, j):
        return op.sum(5, lambda k: A[i % 8, k] * B[k, j % 8])

    return op.compute(shape, element, schedule=lambda s: schedule(s, *s.axes, *s.reduction_axes))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: op.compute(9, lambda i: A[i, 0], name="y"), "tensor 'y'.*may leave axis 0 of 'a'"),
        (lambda: op.compute(8, lambda i: A[i, -1]), "may leave axis 1"),
        (lambda: op.compute(8, lambda i: op.where(i > 0, A[i - 2, 0], 0)), "may leave"),
        (lambda: op.compute(8, lambda i: op.where(i > 0, 0, A[i - 1, 0])), "may leave"),
        (lambda: op.compute(9, lambda i: op.where((i < 8) | (A[0, 0] > 0), A[i, 0], 0)), "leave"),
        (
            lambda: op.compute(9, lambda i: op.where(i < 8, op.sum(5, lambda k: A[i, k]), 0)),
            "leave",
        ),
        (lambda: op.compute(8, lambda i: A[i]), "is read with 1 index"),
        (lambda: op.compute(8, lambda i: A[i / 2, 0]), "an index of 'a' is float32"),
        (lambda: op.compute(8, lambda i: A[i * 2**35 * 2**35, 0]), "too large numbers"),
        (lambda: op.compute(8, lambda i: op.sum(i, lambda k: 1)), "is not a size"),
        (
            lambda: op.compute((), lambda: op.sum(8, lambda i: op.max(5, lambda k: A[i, k]))),
            "one red",
        ),
        (lambda: op.compute(8, lambda i: op.where(A[i, 0], 1, 0)), "its condition is float32"),
        (lambda: op.compute(8, lambda i: BYTES[i] + 256), "256 does not fit in uint8"),
        (lambda: op.compute(8, lambda i: BYTES[i] + BYTES[i].astype("int8")), "no common type"),
        (lambda: op.compute(8, lambda i: A[i, 0] & 1), "float32"),
        (lambda: op.compute(8, lambda i: (A[i, 0] > 0) + (i > 2)), "bool; cast its operands"),
        (lambda: op.compute(0, lambda i: 0), "is not a size"),
        (lambda: op.compute((2**30, 2**30), lambda i, j: 0), "too large"),
        (lambda: op.compute(8, lambda i: 0, name="a\nb"), "cannot be a name"),
        (lambda: op.compute(8, deep), "nested over"),
        (lambda: op.compute(8, doubling), "too large"),
        (escaped, "an index of another tensor"),
        (long_chain, "a chain of over"),
        (lambda: op.input("x", op.dimension("n", 4) + 1), "neither a number nor a dimension"),
        (lambda: op.model([], A), "'a', which is not among the inputs"),
        (lambda: op.model([A, A], A), "the second of its name"),
        (lambda: op.model(A, []), "no outputs"),
        (lambda: op.model(A, op.compute(op.dimension("n", 4), lambda i: 0)), "the dimension 'n'"),
        (
            lambda: scheduled(lambda s, i, j, k: s.split(i, s.knob("n", [2, 0]))),
            "(?s)split by 0.*n=0",
        ),
        (lambda: scheduled(lambda s, i, j, k: [s.split(i, 2), s.unroll(i)]), "already split"),
        (lambda: scheduled(lambda s, i, j, k: s.reorder(*s.split(i, 3)[::-1])), "lies outside"),
        (lambda: scheduled(lambda s, i, j, k: s.vectorize(s.split(j, 3)[0])), "vectorise first"),
        (lambda: scheduled(lambda s, i, j, k: s.parallel(k)), "cannot be parallel"),
        (lambda: scheduled(lambda s, i, j, k: s.fuse(j, k)), "fuse each kind apart"),
        (lambda: scheduled(lambda s, i, j, k: s.vectorize(k, 3)), "a power of two"),
        (lambda: scheduled(lambda s, i, j, k: s.unroll(i), (8000, 8)), "copies of the code"),
        (lambda: scheduled(lambda s, i, j, k: s.reorder(k, j), (8, 8000)), "too many totals"),
        (lambda: scheduled(lambda s, i, j, k: s.cache(BYTES, i)), "cannot be cached"),
        (lambda: scheduled(lambda s, i, j, k: s.skip()), "skips every setting"),
        (lambda: scheduled(lambda s, i, j, k: s.knob("n", [])), "has no values"),
    ],
)
def test_a_mistake_is_refused_where_it_is_made(mistake, message):
    with pytest.raises(burnish.Error, match=message) as raised:
        mistake()
    assert not isinstance(raised.value, burnish.InternalError)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: op.compute(8, lambda i: 1 if i else 0), r"use where\(\)"),
        (lambda: op.compute(8, lambda i, j: 0), "missing 1 required"),
        (lambda: op.compute(8, lambda i: A), "index it"),
        (lambda: op.compute(8, lambda i: A[i, :]), "got slice"),
        (lambda: op.compute(8, lambda i: None), "got NoneType"),
        (lambda: op.input("x", 3, complex), "cannot hold complex128"),
        (lambda: op.constant(["text"]), "cannot hold"),
        (lambda: list(A), "no elements"),
        (lambda: scheduled(lambda s, i, j, k: s.unroll(0)), "must be a Loop"),
    ],
)
def test_what_is_no_expression_is_a_type_error(mistake, message):
    with pytest.raises(TypeError, match=message):
        mistake()


def test_the_example(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["distances.py", "3"])
    runpy.run_path(str(ROOT / "examples/distances.py"), run_name="__main__")
    assert '"own"' in Path("own.json").read_text()
    x, y = normal(4, 256, 64), normal(4, 256, 64, seed=1)
    assert_match(run("distances.tar", {"a": x, "b": y}), [numpy_distances(x, y)])


def test_the_manual():
    m = Model()
    m.case("Snake", m.input(4, 6), domain="com.example")
    m.save("vocoder.onnx")
    names = {}
    exec("\n".join(examples("own-operators.md", "python")), names)
    [x] = m.feeds.values()
    assert_match(burnish.compile(names["model"]).run(m.feeds), [x + np.sin(x) ** 2])
    x = normal(3, 1000)
    module = burnish.compile(op.model(names["x"], names["log_softmax"]))
    assert_match(module.run({"x": x}), [x - np.log(np.exp(x).sum(axis=1, keepdims=True))])

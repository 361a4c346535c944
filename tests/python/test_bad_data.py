"""Indices in a user's data that are out of range, and models that no reader should believe."""

import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from builder import Model
from harness import burnish, compiled, refusal, run
from onnx import TensorProto

# Following the far ones would crash, and the near ones would give a value that the data lacks.
WILD = np.array([5, 6, -6, -7, 21, 2**31, -(2**31), 2**40, 2**62, 2**63 - 1, -(2**63)] * 3)
COUNT = len(WILD)


def data(m, *shape):
    return m.given(np.full(shape, 7, np.float32))


def test_reads_stay_inside():
    m = Model()
    wild = m.given(WILD)
    column = m.given(WILD[:, None])
    for x in data(m, 5, 5), np.full((5, 5), 7, np.float32):
        m.case("Gather", x, wild)
        m.case("Gather", x, wild, axis=1)
        m.case("Gather", x, m.given(WILD.astype(np.int32)))
        m.case("GatherElements", x, column)
        m.case("GatherND", x, m.given(np.stack([WILD, WILD[::-1]], axis=1)))
    far = m.given(np.float32([1e30, -1e30, 3e9, -40] * 8).reshape(1, 4, 4, 2))
    m.case("GridSample", data(m, 1, 2, 5, 5), far, mode="nearest", padding_mode="border")
    for number, output in enumerate(run(m.save(), m.feeds)):
        assert (output == 7).all(), m.labels[m.graph.output[number].name]


def test_writes_stay_inside():
    m = Model()
    x, column = data(m, 5, 1), m.given(WILD[:, None])
    updates = m.given(np.zeros((COUNT, 1), np.float32))
    m.case("ScatterElements", x, column, updates)
    m.case("ScatterND", x, column, updates)
    m.case("ScatterND", x, column, updates, reduction="mul")
    m.case("OneHot", m.given(WILD), 5, np.float32([7, 0]))
    m.output(x)
    for number, output in enumerate(run(m.save(), m.feeds)):
        assert (output == 7).all(), m.labels[m.graph.output[number].name]


def lstm(m):
    weights = [m.uniform(1, 8, size) for size in (3, 2)]
    m.case(
        "LSTM", data(m, 5, COUNT, 3), *weights, None, m.given(WILD.astype(np.int32)), hidden_size=2
    )


def rotary(m):
    angles = m.uniform(5, 2)
    m.case("RotaryEmbedding", data(m, 1, 1, COUNT, 4), angles, angles, m.given(WILD[None]))


def roi_align(m):
    boxes = m.given(np.float32([[0, 0, 3, 3]] * COUNT))
    m.case("RoiAlign", data(m, 2, 1, 5, 5), boxes, m.given(WILD), sampling_ratio=1)


def unpool(m):
    m.case("MaxUnpool", data(m, 1, 1, COUNT), m.given(WILD[None, None]), kernel_shape=[2])


def cache(m):
    m.case("TensorScatter", data(m, COUNT, 5, 2), data(m, COUNT, 1, 2), m.given(WILD))


def loss(m):
    m.case("NegativeLogLikelihoodLoss", data(m, COUNT, 5), m.given(WILD), data(m, 5))


def reverse(m):
    m.case("ReverseSequence", data(m, 5, COUNT), m.given(WILD))


@pytest.mark.parametrize("build", [lstm, rotary, roi_align, unpool, cache, loss, reverse])
def test_other_indices_and_lengths_stay_inside(build):
    m = Model(opset=24)
    build(m)
    assert all(np.isfinite(output).all() for output in run(m.save(), m.feeds))


@pytest.mark.parametrize(("wide", "narrow"), [("i4", "u1"), ("i4", "i2"), ("f4", "f2")])
def test_a_narrowed_tail_of_one_stays_inside(wide, narrow):
    m, to = Model(), onnx.helper.np_dtype_to_tensor_dtype(np.dtype(narrow))
    for count in 9, 17, 33:
        x = m.node("Cast", m.input(count, low=1, high=99, dtype=wide), to=to)
        m.case("Gather", m.node("Concat", x, x, axis=0), np.arange(2 * count)[::-1])
    m.check()


@pytest.mark.parametrize("element", [TensorProto.INT32, TensorProto.INT64])
def test_random_integer_inputs_are_valid_indices(element):
    m = Model()
    m.graph.input.append(onnx.helper.make_tensor_value_info("ids", element, [100]))
    m.output("ids")
    burnish("run", compiled(m.save()), "--outputs", "out.npz")
    assert set(np.load("out.npz")["output_0"]) == {0, 1}


def test_a_long_cycle():
    m = Model()
    value = "n49999_0"
    for _ in range(50_000):
        value = m.node("Relu", value)
    m.output(value)
    assert "cycle" in refusal(m.save())


@pytest.mark.parametrize("shape", [[2**32, 2**32], [2**62, 4], [2**20] * 4, [0, 2**62, 2**62]])
def test_sizes_that_overflow(shape):
    def declared(m):
        m.graph.input.append(onnx.helper.make_tensor_value_info("x", TensorProto.FLOAT, shape))
        m.output("x")

    def stored(m):
        m.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=shape)
        m.output("w")

    def filled(m):
        m.case("ConstantOfShape", shape)

    def expanded(m):
        m.case("Expand", m.input(1), shape)

    for build in declared, stored, filled, expanded:
        m = Model()
        build(m)
        assert "shape" in refusal(m.save())


def test_a_dynamic_size_that_overflows():
    m = Model()
    m.case("Reshape", m.input(7, "n", "m"), [0, 0, 0, 2**48, 2**48])
    assert "Reshape node" in refusal(m.save())


@pytest.mark.parametrize(("shape", "claimed"), [((2**37,), 2**40), ((1,) * 5000, None)])
def test_an_archive_that_no_numpy_wrote(shape, claimed):
    m = Model()
    m.case("Relu", m.input(1))
    with zipfile.ZipFile("in.npz", "w") as archive:
        with archive.open("x0.npy", "w") as member:
            header = {"descr": "<f4", "fortran_order": True, "shape": shape}
            np.lib.format.write_array_header_2_0(member, header)
            member.write(bytes(4))
        archive.filelist[0].file_size = claimed or archive.filelist[0].file_size
    contents = bytearray(Path("in.npz").read_bytes())
    contents[6] |= 8 * bool(claimed)  # The member's own header leaves its size to the directory.
    Path("in.npz").write_bytes(contents)
    assert "damaged" in burnish("run", m.save(), "--inputs", "in.npz", status=1).stderr


def test_the_best_compression_is_believed():
    m = Model()
    m.case("ReduceMax", m.input("n"))
    np.savez_compressed("in.npz", x0=np.zeros(2**23, np.float32))
    assert "output_0" in burnish("run", m.save(), "--inputs", "in.npz").stdout


def test_external_data_at_any_offset():
    m, values = Model(), np.arange(6, dtype=np.float32)
    with open("m.data", "wb") as file:
        for name, offset in ("aligned", 4), ("odd", 33):
            file.seek(offset)
            file.write(values.tobytes())
            w = m.graph.initializer.add(name=name, data_type=TensorProto.FLOAT, dims=[6])
            w.data_location = TensorProto.EXTERNAL
            w.external_data.add(key="location", value="m.data")
            w.external_data.add(key="offset", value=str(offset))
            m.case("Add", m.given(values), name)
    np.testing.assert_array_equal(run(m.save(), m.feeds), [2 * values] * 2)

"""Writes small GraphDefs and TFLite files, without TensorFlow."""

import struct
from pathlib import Path

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers

TF_TYPES = {"float32": 1, "int32": 3, "bool": 10}
LITE_TYPES = {"float32": 0, "float16": 1, "int32": 2, "uint8": 3, "bool": 6, "int8": 9}


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, *values):
    """Of a protobuf message, once for each value."""

    def encode(value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        if isinstance(value, float):
            return varint(number << 3 | 5) + struct.pack("<f", value)
        data = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(data)) + data

    return b"".join(map(encode, values))


def shape_of(sizes):
    return field(2, *(field(1, size) for size in sizes))


def attribute(value):
    """A tuple is a shape."""
    if isinstance(value, np.ndarray):
        kind = field(1, TF_TYPES[value.dtype.name])
        return field(8, kind + field(2, shape_of(value.shape)) + field(4, value.tobytes()))
    if isinstance(value, np.dtype):
        return field(6, TF_TYPES[value.name])
    if isinstance(value, tuple):
        return field(7, shape_of(value))
    if isinstance(value, list):
        return field(1, field(3, *value))
    return field({str: 2, int: 3, float: 4, bool: 5}[type(value)], value)


def checkpoint_index():
    """Of one empty tensor. Its block of entries stands for the block of metadata too."""

    def block(*entries):
        pairs = (b"\0" + varint(len(key)) + varint(len(x)) + key + x for key, x in entries)
        return b"".join(pairs) + struct.pack("<2I", 0, 1)

    entry = (
        field(1, 1) + field(2, shape_of([0])) + varint(6 << 3 | 5) + struct.pack("<I", 0xA282EAD8)
    )
    entries, trailer = block((b"", field(1, 1)), (b"w", entry)), bytes(5)
    place = varint(0) + varint(len(entries))
    index = block((b"x", place))
    footer = place + varint(len(entries + trailer)) + varint(len(index))
    magic = bytes.fromhex("57fb808b247547db")
    return entries + trailer + index + trailer + footer.ljust(40, b"\0") + magic


class GraphDef:
    def __init__(self):
        self.nodes = []

    def node(self, op, *inputs, name=None, **attributes):
        """An input is the name of a tensor, or else a constant."""
        inputs = [
            x if isinstance(x, str) else self.node("Const", value=np.asarray(x)) for x in inputs
        ]
        name = name or f"n{len(self.nodes)}"
        entries = (field(1, key) + field(2, attribute(value)) for key, value in attributes.items())
        self.nodes.append(field(1, name) + field(2, op) + field(3, *inputs) + field(5, *entries))
        return name

    def input(self, name, *shape, dtype="float32"):
        return self.node("Placeholder", name=name, dtype=np.dtype(dtype), shape=shape)

    def save(self, path="model.pb"):
        Path(path).write_bytes(field(1, *self.nodes))
        return path


def build(builder, value):
    """Of FlatBuffers. A dict is a table, by the numbers of its fields, and a list holds tables."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        tables = [build(builder, table) for table in value]
        builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            builder.PrependUOffsetTRelative(table)
        return builder.EndVector()
    parts = {n: build(builder, part) for n, part in value.items() if not isinstance(part, int)}
    builder.StartObject(max(value, default=0) + 1)
    for number, part in value.items():
        if number in parts:
            builder.PrependUOffsetTRelativeSlot(number, parts[number], 0)
        else:
            builder.PrependInt32Slot(number, part, None)  # Its first byte serves a narrower field.
    return builder.EndObject()


class LiteModel:
    def __init__(self):
        self.tensors, self.nodes, self.codes, self.buffers = [], [], [], [{}]

    def tensor(self, name, shape=(), dtype="float32", scale=None, zero_point=0):
        self.tensors.append({0: np.int32(shape), 1: LITE_TYPES[dtype], 3: name})
        if scale is not None:
            self.tensors[-1][4] = {2: np.float32([scale]), 3: np.int64([zero_point])}
        return len(self.tensors) - 1

    def constant(self, array, **quantization):
        number = self.tensor(f"c{len(self.buffers)}", array.shape, array.dtype.name, **quantization)
        self.tensors[number][2] = len(self.buffers)
        self.buffers.append({0: np.frombuffer(array.tobytes(), np.uint8)})
        return number

    def node(self, code, inputs, options=(0, {}), outputs=1, **result):
        """The options are a kind and a table, unless the code is a custom operator's name."""
        results = [self.tensor(f"n{len(self.tensors)}", **result) for _ in range(outputs)]
        node = {0: len(self.codes), 1: np.int32(inputs), 2: np.int32(results)}
        if isinstance(code, str):
            self.codes.append({0: 32, 1: code, 3: 32})
            node[5] = np.frombuffer(flexbuffers.Dumps(options), np.uint8)
        else:
            self.codes.append({0: min(code, 127), 3: code})
            node |= {3: options[0], 4: options[1]}
        self.nodes.append(node)
        return results[0]

    def save(self, path="model.tflite"):
        """Tensors that nothing makes are its inputs, and those that nothing reads its outputs."""
        read, made = ({int(n) for node in self.nodes for n in node[side]} for side in (1, 2))
        inputs = [n for n, tensor in enumerate(self.tensors) if n not in made and 2 not in tensor]
        graph = {
            0: self.tensors,
            1: np.int32(inputs),
            2: np.int32(sorted(made - read)),
            3: self.nodes,
        }
        builder = flatbuffers.Builder()
        builder.Finish(build(builder, {0: 3, 1: self.codes, 2: [graph], 4: self.buffers}), b"TFL3")
        Path(path).write_bytes(builder.Output())
        return path


def counting_graph():
    """Doubles `x` in a loop `n` times, and then may `negate` it, as TensorFlow 1 would."""
    g = GraphDef()
    x, n = g.input("x", 3), g.input("n", dtype="int32")
    negate = g.input("negate", dtype="bool")
    entered = [g.node("Enter", first, frame_name="loop") for first in (np.int32(0), x, n)]
    i, y = (g.node("Merge", entered[k], f"next{k}") for k in (0, 1))
    goes_on = g.node("LoopCond", g.node("Less", i, entered[2]))
    i, y = (g.node("Switch", state, goes_on) for state in (i, y))
    g.node("NextIteration", g.node("Add", f"{i}:1", np.int32(1)), name="next0")
    g.node("NextIteration", g.node("Add", f"{y}:1", f"{y}:1"), name="next1")
    arms = g.node("Switch", g.node("Exit", y), negate)
    g.node("Merge", g.node("Neg", f"{arms}:1"), arms)
    return g


def quantized_model(weights):
    """FULLY_CONNECTED: half of ((x - 1) @ weights.T + 10), less 3."""
    m = LiteModel()
    x = m.tensor("x", [1, weights.shape[1]], "int8", scale=0.5, zero_point=1)
    bias = m.constant(np.full(len(weights), 10, np.int32), scale=0.125)
    m.node(9, [x, m.constant(weights, scale=0.25), bias], dtype="int8", scale=0.25, zero_point=-3)
    return m

"""Writes models in each of TensorFlow's formats, and runs them in TensorFlow and LiteRT."""

import json
from pathlib import Path

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.tools import flatbuffer_utils
from harness import assert_match, burnish, run
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def named(arrays):
    return {f"x{i}": array for i, array in enumerate(arrays)}


def traced(function, arrays, dynamic=False):
    """With the inputs x0, x1... If they are dynamic, only their last sizes are fixed."""

    def shape(array):
        free = array.ndim - 1 if dynamic and array.ndim else 0
        return [None] * free + list(array.shape[free:])

    specs = [tf.TensorSpec(shape(x), x.dtype, name) for name, x in named(arrays).items()]
    flat = tf.function(lambda *inputs: tf.nest.flatten(function(*inputs)), autograph=False)
    return flat.get_concrete_function(*specs)


def evaluated(concrete, arrays):
    return [y.numpy() for y in concrete(*map(tf.constant, arrays))]


def write_graph(graph_def, path="model.pb"):
    Path(path).write_bytes(graph_def.SerializeToString())
    return path


def as_graph_def(concrete):
    """Calls, branches and loops stay functions."""
    return write_graph(concrete.graph.as_graph_def())


def as_frozen(concrete):
    """Calls are written out, and branches and loops become TensorFlow 1's."""
    return write_graph(convert_variables_to_constants_v2(concrete).graph.as_graph_def())


def as_saved_model(concrete, owner=None):
    module = tf.Module()
    module.owner = owner
    tf.saved_model.save(module, "saved", signatures=concrete)
    return "saved"


def write_tflite(converter, **settings):
    for name, value in settings.items():
        setattr(converter, name, value)
    Path("model.tflite").write_bytes(converter.convert())
    return "model.tflite"


def as_tflite(concrete, **settings):
    return write_tflite(tf.lite.TFLiteConverter.from_concrete_functions([concrete]), **settings)


def in_session(path, inputs, outputs):
    """What TensorFlow makes of a GraphDef."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(Path(path).read_bytes()), name="")
        feeds = {f"{name}:0": array for name, array in inputs.items()}
        return session.run([f"{name}:0" for name in outputs], feeds)


def interpreter(path, reference=False, **options):
    kernels = (
        OpResolverType.BUILTIN_REF
        if reference
        else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    return Interpreter(str(path), experimental_op_resolver_type=kernels, **options)


def invoke(lite, inputs):
    for port in lite.get_input_details():
        lite.resize_tensor_input(port["index"], inputs[port["name"]].shape)
    lite.allocate_tensors()
    for port in lite.get_input_details():
        lite.set_tensor(port["index"], inputs[port["name"]])
    lite.invoke()
    return [lite.get_tensor(port["index"]) for port in lite.get_output_details()]


def in_litert(path, inputs, reference=False):
    return invoke(interpreter(path, reference), inputs)


def lite_inputs(path, arrays):
    """By the names of the file's inputs, which are in order."""
    names = [port["name"] for port in interpreter(path).get_input_details()]
    return dict(zip(names, arrays, strict=True))


def with_float_weights(path):
    """A dynamic-range model, with the numbers that its int8 weights stand for."""
    model = flatbuffer_utils.read_model(str(path))
    for tensor in (tensor for graph in model.subgraphs for tensor in graph.tensors):
        how = tensor.quantization
        if tensor.type != schema.TensorType.INT8 or how is None or how.scale is None:
            continue
        steps = np.frombuffer(model.buffers[tensor.buffer].data, np.int8).reshape(tensor.shape)
        along = [-1 if axis == how.quantizedDimension else 1 for axis in range(steps.ndim)]
        weights = (steps - np.reshape(how.zeroPoint, along)) * np.reshape(how.scale, along)
        model.buffers.append(schema.BufferT())
        model.buffers[-1].data = np.float32(weights).ravel().view(np.uint8)
        tensor.buffer, tensor.type = len(model.buffers) - 1, schema.TensorType.FLOAT32
        tensor.quantization = None
    flatbuffer_utils.write_model(model, "floats.tflite")
    return "floats.tflite"


def check(concrete, arrays, write=as_graph_def, *flags):
    assert_match(run(write(concrete), named(arrays), *flags), evaluated(concrete, arrays))


def check_tflite(path, arrays, *flags):
    inputs = lite_inputs(path, arrays)
    labels = [port["name"] for port in interpreter(path).get_output_details()]
    assert_match(run(path, inputs, *flags), in_litert(path, inputs), labels)


def inspected(model, *flags):
    return json.loads(burnish("inspect", model, "--json", *flags).stdout)

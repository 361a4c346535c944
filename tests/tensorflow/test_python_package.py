"""Burnish and TensorFlow in one interpreter, though each has its own LLVM and protobuf."""

import pytest
from package import run_script


@pytest.mark.parametrize("imports", ["burnish, tensorflow as tf", "tensorflow as tf, burnish"])
def test_the_order_of_imports_makes_no_difference(imports):
    script = f"""
        import numpy, {imports}

        weights, x = tf.random.normal([64, 64]).numpy(), tf.random.normal([8, 64])

        @tf.function(input_signature=[tf.TensorSpec([8, 64], name="x")])
        def function(x):
            return tf.nn.relu(x @ weights)

        model = burnish.load(function.get_concrete_function().graph.as_graph_def())
        burnish.tune(model, "records.json", trials=10)
        [ours] = burnish.compile(model, "records.json").run({{"x": x}})
        theirs = tf.function(function, jit_compile=True)(x)
        print(numpy.allclose(ours, theirs, atol=1e-4))
    """
    assert run_script(script) == "True\n"

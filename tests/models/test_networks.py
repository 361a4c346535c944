"""Whole networks against ONNX Runtime, and a trained one against PyTorch. `make test-models`."""

import json

import numpy as np
import pytest
from harness import TARGETS, assert_match, burnish, compiled, normal, onnx_runtime, run, tuned

from bench import models

pytestmark = pytest.mark.parametrize("trials", [0, 200], ids=["untuned", "tuned"])


def build(name, trials, *flags):
    model = models.onnx_file(name)
    return tuned(model, *flags, trials=trials) if trials else compiled(model, *flags)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", models.CONVOLUTIONAL)
def test_network(name, target, trials):
    library = build(name, trials, "--target", target)
    inputs = {models.INPUT_NAME: normal(*models.input_shape(name))}
    expected = onnx_runtime(models.onnx_file(name), inputs)
    for threads in 1, 3:
        assert_match(run(library, inputs, "--threads", threads), expected)


def test_a_trained_resnet_sees_a_cat(trials):
    import skimage.data
    import timm
    import torch
    from PIL import Image

    network = models.network(models.PRETRAINED)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    photograph = prepare(Image.fromarray(skimage.data.chelsea()))[None]
    with torch.no_grad():
        scores = network(photograph)

    np.savez("in.npz", **{models.INPUT_NAME: photograph.numpy()})
    library = build(models.PRETRAINED, trials)
    result = burnish("run", library, "-i", "in.npz", "-o", "out.npz", "--print-top", 5, "--json")
    top = [entry["index"] for entry in json.loads(result.stdout)["top"]]
    assert top == scores[0].topk(5).indices.tolist()
    assert top[0] in range(281, 286)  # ImageNet's domestic cats.
    with np.load("out.npz") as outputs:
        assert_match([outputs["output_0"]], [scores.numpy()])

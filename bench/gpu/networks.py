"""The networks, with seeded random weights so that nothing is downloaded."""

import warnings
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from bench import models, transformer_models

INPUT = models.INPUT_NAME


def example(name: str) -> NDArray[Any]:
    if name == "bert":
        return transformer_models.find(name).inputs(**models.SIZES)["input_ids"]
    return models.inputs(name, {})[INPUT]


def module(name: str) -> Any:
    """From one tensor to one. Any name but "bert" is torchvision's."""
    import torch

    if name != "bert":
        return models.network(name)
    from transformers import BertConfig, BertModel

    def forward(self: Any, ids: Any) -> Any:
        # BertModel itself may make up a mask in a CUDA graph, and so lose PyTorch's best attention.
        return self.bert.encoder(self.bert.embeddings(ids))[0]

    torch.manual_seed(0)
    encoder = type("Encoder", (torch.nn.Module,), {"forward": forward})()
    encoder.bert = BertModel(BertConfig(), add_pooling_layer=False)
    return encoder.eval()


def export(name: str, path: Path) -> NDArray[Any]:
    """Gives the output in float32 on the CPU, which every engine is held to."""
    import torch

    network, given = module(name), torch.from_numpy(example(name))
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network, (given,), path, input_names=[INPUT], dynamo=False, opset_version=18
        )
        expected: NDArray[Any] = network(given).numpy()
    return expected

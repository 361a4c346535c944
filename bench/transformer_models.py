"""Trained transformers from the Hugging Face Hub, and how each is exported to ONNX."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

SMALLEST_VOCABULARY = 30522


@dataclass(frozen=True)
class Port:
    """An input. A size that is a string is dynamic."""

    shape: tuple[int | str, ...]
    holds: str = "reals"  # Or "tokens", "segments" or "mask".


def _first_output(module: Any, inputs: dict[str, Any]) -> Sequence[Any]:
    return [module(**inputs)[0]]


@dataclass(frozen=True)
class Transformer:
    repository: str
    loader: str  # The class of `transformers` that loads it.
    ports: dict[str, Port]
    outputs: Sequence[str]
    call: Callable[[Any, dict[str, Any]], Sequence[Any]] = _first_output

    def shapes(self, **sizes: int) -> dict[str, list[int]]:
        return {
            name: [sizes[size] if isinstance(size, str) else size for size in port.shape]
            for name, port in self.ports.items()
        }

    def inputs(self, **sizes: int) -> Arrays:
        """Random ones. The first row of a mask is full, and each later one is a token shorter."""
        random = np.random.default_rng(0)
        arrays: Arrays = {}
        for name, shape in self.shapes(**sizes).items():
            match self.ports[name].holds:
                case "reals":
                    arrays[name] = random.standard_normal(shape, np.float32)
                case "mask":
                    lengths = np.maximum(shape[1] - np.arange(shape[0]), 1)
                    arrays[name] = (np.arange(shape[1]) < lengths[:, None]).astype(np.int64)
                case holds:
                    count = SMALLEST_VOCABULARY if holds == "tokens" else 2
                    arrays[name] = random.integers(count, size=shape)
        return arrays


def _without_cache(module: Any, inputs: dict[str, Any]) -> Sequence[Any]:
    return [module(**inputs, use_cache=False).logits]


def _with_cache(module: Any, inputs: dict[str, Any]) -> Sequence[Any]:
    from transformers import DynamicCache

    cache: Any = DynamicCache()
    for layer in range(module.config.num_hidden_layers):
        cache.update(inputs.pop(f"past.{layer}.key"), inputs.pop(f"past.{layer}.value"), layer)
    logits = module(**inputs, past_key_values=cache, use_cache=True).logits
    return [logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))]


_TEXT = ("batch", "seq")
_SENTENCES = {
    "input_ids": Port(_TEXT, "tokens"),
    "attention_mask": Port(_TEXT, "mask"),
    "token_type_ids": Port(_TEXT, "segments"),
}
_CACHE = [f"{layer}.{kind}" for layer in range(12) for kind in ("key", "value")]

TRANSFORMERS = {
    "minilm": Transformer(
        "sentence-transformers/all-MiniLM-L6-v2", "AutoModel", _SENTENCES, ["hidden"]
    ),
    "bert": Transformer("google-bert/bert-base-uncased", "AutoModel", _SENTENCES, ["hidden"]),
    "vit": Transformer(
        "google/vit-base-patch16-224",
        "AutoModelForImageClassification",
        {"pixel_values": Port(("batch", 3, 224, 224))},
        ["logits"],
    ),
    "gpt2": Transformer(
        "openai-community/gpt2",
        "AutoModelForCausalLM",
        {"input_ids": Port(_TEXT, "tokens"), "attention_mask": Port(_TEXT, "mask")},
        ["logits"],
        _without_cache,
    ),
    "gpt2-cache": Transformer(
        "openai-community/gpt2",
        "AutoModelForCausalLM",
        {
            "input_ids": Port(_TEXT, "tokens"),
            "attention_mask": Port(("batch", "total"), "mask"),
            **{f"past.{name}": Port(("batch", 12, "past", 64)) for name in _CACHE},
        },
        ["logits", *(f"present.{name}" for name in _CACHE)],
        _with_cache,
    ),
    "detr": Transformer(
        "facebook/detr-resnet-50",
        "AutoModelForObjectDetection",
        {"pixel_values": Port(("batch", 3, "height", "width"))},
        ["logits", "boxes"],
        lambda module, inputs: module(**inputs)[:2],
    ),
    "whisper-encoder": Transformer(
        "openai/whisper-tiny",
        "AutoModel",
        {"input_features": Port(("batch", 80, 3000))},
        ["hidden"],
        lambda module, inputs: module.encoder(**inputs)[:1],
    ),
}

# After a model's name, this picks PyTorch's `torch.export` exporter instead of the tracing one.
DYNAMO = "-dynamo"
EXPORTS = (*TRANSFORMERS, *(name + DYNAMO for name in ("minilm", "gpt2", "whisper-encoder")))

# All differ, and none is 1, so that an exporter takes none of them for another or for a constant.
_TRACED_SIZES = {"batch": 2, "seq": 7, "past": 3, "total": 10, "height": 160, "width": 224}


def find(name: str) -> Transformer:
    return TRANSFORMERS[name.removesuffix(DYNAMO)]


def export(name: str, path: Path) -> None:
    import torch
    import transformers

    model = find(name)
    module = getattr(transformers, model.loader).from_pretrained(model.repository)

    def forward(self: Any, *arrays: Any) -> tuple[Any, ...]:
        return tuple(model.call(self.module, dict(zip(model.ports, arrays, strict=True))))

    positional = type("Positional", (torch.nn.Module,), {"forward": forward})()
    positional.module = module
    axes = {
        input_name: {axis: size for axis, size in enumerate(port.shape) if isinstance(size, str)}
        for input_name, port in model.ports.items()
    }
    options: dict[str, Any] = {"dynamo": False, "dynamic_axes": axes, "opset_version": 18}
    if name.endswith(DYNAMO):
        options = {"dynamic_shapes": (tuple(axes.values()),), "external_data": False}
    torch.onnx.export(
        positional.eval(),
        tuple(map(torch.from_numpy, model.inputs(**_TRACED_SIZES).values())),
        path,
        input_names=list(model.ports),
        output_names=list(model.outputs),
        verbose=False,
        **options,
    )

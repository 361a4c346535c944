"""The benchmark networks as ONNX files, exported once and kept under build/models.

`python -m bench.models [NAME ...]` exports them ahead of time.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bench import qdq, transformer_models
from bench.usage import Failure

if TYPE_CHECKING:
    import torch

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "build" / "models"

# torchvision's architectures, with seeded random weights.
CONVOLUTIONAL = (
    "resnet18",
    "resnet50",
    "vgg16",
    "inception_v3",
    "squeezenet1_1",
    "mobilenet_v2",
    "efficientnet_b0",
)
TRANSFORMER = ("bert", "minilm", "vit", "gpt2")
SUITES = {"convolutional": CONVOLUTIONAL, "transformer": TRANSFORMER}
# What the transformers' dynamic dimensions are fixed at.
SIZES = {"batch": 1, "seq": 128}
# timm's name for a ResNet-50 that was trained on ImageNet.
PRETRAINED = "resnet50.a1_in1k"
# The same, exported with a dynamic batch.
PRETRAINED_ANY_BATCH = f"{PRETRAINED}-any-batch"
# And a ResNet-18.
SMALL_PRETRAINED = "resnet18.a1_in1k"
BATCHED = "resnet50-batch8"
# Before the name of any architecture in timm's registry, which then gets seeded random weights.
TIMM = "timm."
# After the name of a convolutional network, which ONNX Runtime then quantises.
QDQ = "-qdq"
CALIBRATION_SAMPLES = 16
INPUT_NAME = "data"


def input_shape(name: str) -> tuple[int, ...]:
    if name.startswith(TIMM):
        import timm

        config = timm.get_pretrained_cfg(name.removeprefix(TIMM))
        return (1, *(config.input_size if config else (3, 224, 224)))
    size = 299 if name == "inception_v3" else 224
    return (8 if name == BATCHED else 1, 3, size, size)


def inputs(name: str, sizes: dict[str, int]) -> transformer_models.Arrays:
    if name in transformer_models.EXPORTS:
        return transformer_models.find(name).inputs(**sizes)
    return {INPUT_NAME: np.random.default_rng(0).standard_normal(input_shape(name), np.float32)}


class ExportFailure(Failure):
    pass


def onnx_file(name: str) -> Path:
    return exported(FOLDER / f"{name}.onnx", "bench.models", name)


def exported(path: Path, exporter: str, name: str) -> Path:
    """Exports the network if need be, in another process, which takes its memory with it."""
    if not path.exists():
        command = [sys.executable, "-m", exporter, name]
        if subprocess.run(command, cwd=ROOT, stdout=sys.stderr.fileno(), check=False).returncode:
            raise ExportFailure(command)
    return path


def network(name: str) -> "torch.nn.Module":
    """The PyTorch module, ready for inference."""
    if name not in (PRETRAINED, SMALL_PRETRAINED):
        return _random_network(name)
    import timm

    module: torch.nn.Module = timm.create_model(name, pretrained=True)
    return module.eval()


def architecture(name: str) -> "torch.nn.Module":
    """With the initial values that its library gives it."""
    module: torch.nn.Module
    if name.startswith(TIMM):
        import timm

        module = timm.create_model(name.removeprefix(TIMM))
    else:
        import torchvision

        options = {"aux_logits": False, "init_weights": False} if name == "inception_v3" else {}
        module = torchvision.models.get_model(name.partition("-")[0], weights=None, **options)
    return module.eval()


def _random_network(name: str) -> "torch.nn.Module":
    """With PyTorch's own initial values every batch norm does nothing, every bias is zero, and the
    input fades before it reaches the output. A wrong kernel would then go unseen."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    module = architecture(name)
    norms = [x for x in module.modules() if isinstance(x, nn.BatchNorm1d | nn.BatchNorm2d)]
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            if layer.bias is not None:
                nn.init.normal_(layer.bias, std=0.1)
    for norm in norms:
        if norm.affine:
            nn.init.uniform_(norm.weight, 0.5, 1.0)
            nn.init.normal_(norm.bias, mean=0.2, std=0.2)
        norm.momentum = 1.0  # One batch sets the running statistics.
        norm.train()
    for parameter in module.parameters():
        if parameter.numel() and parameter.abs().max() < 1e-3:  # Such as the scale of a branch.
            nn.init.normal_(parameter, std=0.1)

    with torch.no_grad():
        module(torch.randn(4, *input_shape(name)[1:]))
        first, second = module.eval()(torch.randn(2, *input_shape(name)[1:]))
    largest = first.abs().max()
    is_lively = 0.1 < largest < 1000 and (first - second).abs().max() > 1e-2 * largest
    # A drawn architecture is not to be passed over just because these weights suit it less.
    if not (is_lively or (name.startswith(TIMM) and 0 < largest < torch.inf)):
        raise RuntimeError(f"{name}: the output vanishes, explodes or ignores the input")
    return module


def _export_network(name: str, path: Path) -> None:
    import torch

    is_dynamic = name == PRETRAINED_ANY_BATCH
    batch, *image = input_shape(name)
    torch.onnx.export(
        network(PRETRAINED if is_dynamic else name),
        (torch.zeros(2 if is_dynamic else batch, *image),),  # PyTorch would fix a size of 1.
        path,
        dynamic_shapes=({0: "batch"},) if is_dynamic else None,
        input_names=[INPUT_NAME],
        output_names=["logits"],
        external_data=False,
        verbose=False,
    )


def _export_quantized(name: str, path: Path) -> None:
    """Calibrated on noise like that of `inputs`, but from another seed."""
    name = name.removesuffix(QDQ)
    shape = (CALIBRATION_SAMPLES, *input_shape(name)[1:])
    samples = np.random.default_rng(1).standard_normal(shape, np.float32)
    qdq.quantize(onnx_file(name), {INPUT_NAME: samples}, path)


def _export(name: str) -> None:
    export = _export_quantized if name.endswith(QDQ) else _export_network
    if name in transformer_models.EXPORTS:
        export = transformer_models.export
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exporter's remarks on PyTorch's own code.
        partial = Path(folder) / f"{name}.onnx"
        export(name, partial)
        partial.replace(FOLDER / partial.name)


def main(names: list[str]) -> None:
    pretrained = (PRETRAINED, PRETRAINED_ANY_BATCH, SMALL_PRETRAINED)
    known = (*CONVOLUTIONAL, *pretrained, BATCHED, *transformer_models.EXPORTS)
    for name in names or known:
        is_quantized = name.removesuffix(QDQ) in CONVOLUTIONAL
        if name not in known and not is_quantized and not name.startswith(TIMM):
            sys.exit(f"there is no model {name!r}; choose from {', '.join(known)}")
        if not (FOLDER / f"{name}.onnx").exists():
            print(f"Exporting {name}", file=sys.stderr)
            _export(name)


if __name__ == "__main__":
    main(sys.argv[1:])

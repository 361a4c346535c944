"""Quantises an ONNX file with ONNX Runtime's own quantiser."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

from bench.peer import Arrays


def quantize(model: Path, samples: Arrays, output: Path) -> None:
    """To QDQ form: uint8 activations, and int8 weights with a scale for each channel.

    `samples` has an array for each input, with the samples along its first axis.
    """
    from onnxruntime import quantization

    feeds = (
        {name: row[None] for name, row in zip(samples, rows, strict=True)}
        for rows in zip(*samples.values(), strict=True)
    )
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        prepared = Path(folder) / model.name
        # ONNX's own inference of shapes is enough for convolutional networks.
        quantization.quant_pre_process(model, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            output,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            quant_format=quantization.QuantFormat.QDQ,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )

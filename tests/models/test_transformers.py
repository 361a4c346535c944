"""Trained transformers against ONNX Runtime, each from one library with dynamic sizes."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import assert_match, burnish, compiled, onnx_runtime, run

from bench import models, transformer_models

SENTENCES = [{"batch": 1, "seq": 1}, {"batch": 3, "seq": 17}, {"batch": 2, "seq": 128}]
PICTURES = [{"batch": 1, "height": 320, "width": 427}, {"batch": 2, "height": 97, "width": 64}]
SIZES = {
    "minilm": [*SENTENCES, {"batch": 1, "seq": 384}],
    "minilm-dynamo": SENTENCES,
    "bert": SENTENCES,
    "gpt2": SENTENCES[:2],
    "gpt2-dynamo": SENTENCES[:2],
    "vit": [{"batch": 1}, {"batch": 2}],
    "detr": PICTURES,
    "whisper-encoder": [{"batch": 1}],
    "whisper-encoder-dynamo": [{"batch": 1}],
}


def library_of(model):
    """Every shape in these models follows from those of the inputs, and no data is looked at."""
    library = compiled(model, "--dump-code", "graph")
    dumps = list(Path().rglob("*.graph"))
    assert dumps
    assert not any("= measure" in dump.read_text() for dump in dumps)
    return library


@pytest.mark.parametrize("name", SIZES)
def test_transformer(name):
    model = models.onnx_file(name)
    library = library_of(model)
    for sizes in SIZES[name]:
        inputs = transformer_models.find(name).inputs(**sizes)
        assert_match(run(library, inputs), onnx_runtime(model, inputs))


def test_after_onnx_runtimes_optimiser():
    from huggingface_hub import hf_hub_download
    from onnxruntime.transformers.optimizer import optimize_model

    # The optimiser finds the attention in this older export, and not in ours.
    published = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    optimised = optimize_model(published, "bert", num_heads=12, hidden_size=384)
    optimised.save_model_to_file("optimised.onnx")
    operators = json.loads(burnish("inspect", "optimised.onnx", "--json").stdout)["operators"]
    for name in "Attention", "BiasGelu", "EmbedLayerNormalization", "SkipLayerNormalization":
        assert f"com.microsoft.{name}" in operators
    library = library_of("optimised.onnx")
    for sizes in SENTENCES:
        inputs = transformer_models.find("minilm").inputs(**sizes)
        assert_match(run(library, inputs), onnx_runtime("optimised.onnx", inputs))


def generate(step, prompt, count):
    """Takes the likeliest token each time. Gives the tokens, and the last step's outputs."""
    model = transformer_models.find("gpt2-cache")
    tokens = list(prompt)
    inputs = model.inputs(batch=1, seq=len(prompt), past=0, total=len(prompt))
    inputs["input_ids"] = np.array([prompt])
    for _ in range(count):
        logits, *cache = outputs = step(inputs)
        tokens.append(int(logits[0, -1].argmax()))
        arrays = [np.array([tokens[-1:]]), np.ones((1, len(tokens)), np.int64), *cache]
        inputs = dict(zip(model.ports, arrays, strict=True))
    return tokens, outputs


def test_gpt2_writes_the_same_text_from_an_empty_cache():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(transformer_models.find("gpt2-cache").repository)
    prompt, model = tokenizer.encode("Monday, Tuesday, Wednesday,"), models.onnx_file("gpt2-cache")
    library = library_of(model)
    tokens, outputs = generate(lambda inputs: run(library, inputs), prompt, 6)
    expected_tokens, expected = generate(lambda inputs: onnx_runtime(model, inputs), prompt, 6)
    assert tokens == expected_tokens
    assert "Thursday, Friday" in tokenizer.decode(tokens)
    assert_match(outputs, expected)

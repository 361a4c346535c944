"""`torch.compile(backend="burnish")`, against eager PyTorch."""

import gc
from pathlib import Path

import logs
import pytest
import torch
from builder import Model
from harness import assert_match
from manual import examples
from package import burnish, environment, run_script
from torch import nn
from torch.utils._pytree import tree_leaves

from bench import models, transformer_models


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


def compiled(function, **options):
    """It may not leave a graph to PyTorch."""
    return torch.compile(function, backend="burnish", options={"fallback": False, **options})


def assert_same(actual, expected):
    assert_match(*([x.numpy() for x in tree_leaves(outputs)] for outputs in (actual, expected)))


def entries():
    return len(list(Path("cache").glob("*/*.tar")))


def layers():
    return nn.Sequential(nn.Linear(16, 32), nn.BatchNorm1d(32), nn.GELU(), nn.Linear(32, 4)).eval()


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2"])
def test_a_torchvision_model(name):
    model, x = models.network(name), torch.randn(1, 3, 224, 224)
    assert_same(compiled(model)(x), model(x))


def test_a_hugging_face_encoder_at_any_length():
    from transformers import AutoModel

    described = transformer_models.find("minilm")
    model = AutoModel.from_pretrained(described.repository).eval()
    ours = compiled(model)
    for length in 24, 37, 128, 5:
        inputs = {x: torch.from_numpy(y) for x, y in described.inputs(batch=2, seq=length).items()}
        assert_same(ours(**inputs), model(**inputs))
    assert entries() == 2  # Dynamo's first graph has fixed sizes.


def test_weights_are_followed():
    first, second, x = layers(), layers(), torch.randn(3, 16)
    ours = compiled(lambda model, x: model(x))
    for model in first, second, first:
        assert_same(ours(model, x), model(x))
    assert entries() == 2
    first[1].running_mean.add_(1)
    assert_same(ours(first, x), first(x))
    first.load_state_dict(second.state_dict())
    assert_same(ours(first, x), second(x))
    assert entries() == 3


def test_a_model_that_is_dropped_takes_its_module_with_it():
    def modules():
        gc.collect()
        return sum(type(x) is burnish.Module for x in gc.get_objects())

    ours, x = compiled(lambda model, x: model(x)), torch.randn(3, 16)
    ours(kept := layers(), x)
    before = modules()
    ours(layers(), x)
    assert modules() == before
    assert_same(ours(kept, x), kept(x))


def test_a_cached_graph_is_not_exported_again(monkeypatch):
    model, x = layers(), torch.randn(3, 16)
    compiled(model)(x)
    torch.compiler.reset()
    monkeypatch.delattr(torch.onnx, "export")
    with torch.inference_mode():
        assert_same(compiled(model)(x), model(x))


def test_views_strides_and_numbers_cross_a_graph_break():
    def function(x, store):
        row, y = store[1], (x * 2).permute(0, 2, 1).exp()
        corner, count = y[:, 0], x.shape[0] + 1
        torch._dynamo.graph_break()
        return row, y, corner, y.permute(0, 2, 1).view(-1) * count

    ours = compiled(function)
    for rows in 2, 3, 5:
        x, store = torch.randn(rows, 3, 4), torch.zeros(2, 4)
        outputs, expected = ours(x, store), function(x, store)
        assert_same(outputs, expected)
        assert [y.stride() for y in outputs] == [y.stride() for y in expected]
        assert outputs[0].data_ptr() == store[1].data_ptr()
        assert outputs[1].data_ptr() == outputs[2].data_ptr()


def test_numbers_that_change_are_followed():
    def function(x, count, scale):
        return x[:count].sum(0) * scale

    ours, x = compiled(function), torch.randn(6, 4)
    for numbers in (2, 0.5), (3, 1.5), (4, 2.5), (3, 3.5):
        assert_same(ours(x, *numbers), function(x, *numbers))


def test_bfloat16_and_strided_tensors():
    x = torch.randn(4, 6).bfloat16().T
    assert torch.equal(compiled(lambda x: x * 3)(x), x * 3)


def test_training_is_left_to_pytorch():
    model, x = layers(), torch.randn(3, 16)
    with torch.enable_grad(), pytest.warns(match="it needs gradients"):
        torch.compile(model, backend="burnish")(x).sum().backward()
    assert model[0].weight.grad.abs().sum() > 0


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x.add_(1) * 2, "it writes to an input"),
        (lambda x: torch.linalg.eigvalsh(x @ x.T), "PyTorch cannot export it"),
        (lambda x: x + 0 * torch.rand_like(x), "Random"),
    ],
)
def test_what_burnish_cannot_run_is_left_to_pytorch(function, reason):
    given = torch.randn(3, 3)
    x = given.clone()
    with pytest.warns(match=reason):
        y = torch.compile(function, backend="burnish")(x)
    assert_same([y, x], [function(given), given])
    torch.compiler.reset()
    with pytest.raises(Exception, match=reason):
        compiled(function)(x)


def test_a_graph_is_tuned_on_request():
    model, x = layers(), torch.randn(64, 16)
    assert_same(compiled(model, records=logs.LOG, time_budget=3)(x), model(x))
    assert logs.trials()
    with pytest.raises(Exception, match="no option 'budget'"):
        compiled(layers(), budget=3)(x)


def test_the_manual():
    [example] = [block for block in examples("python.md", "python") if "import torch" in block]
    assert run_script(example + "print(tuple(scores.shape))") == "(1, 1000)\n"
    assert entries() == 1


def test_a_module_takes_tensors():
    m = Model()
    m.case("Neg", m.input(3, 2))
    module, x = burnish.compile(m.proto()), torch.randn(3, 2)
    lazily_negated = torch.complex(x, -x).conj().imag
    for form in x, x.clone().requires_grad_(), x.T.contiguous().T, lazily_negated:
        assert torch.equal(torch.from_dlpack(module.run(form)[0]), -x)
    for form in x.to("meta"), x.to_sparse(), x.bfloat16(), x.to(torch.float8_e5m2):
        with pytest.raises(burnish.InputError, match="input 'x0'"):
            module.run(form)


@pytest.mark.parametrize("imports", ["burnish, torch", "torch"])
def test_the_order_of_imports_makes_no_difference(imports):
    script = f"""
        import {imports}

        x = torch.ones(8, 64)
        options = {{"records": "log.json", "time_budget": 2, "fallback": False}}
        print(torch.compile(lambda x: x @ x.T, backend="burnish", options=options)(x).mean().item())
    """
    assert run_script(script, env=environment()) == "64.0\n"

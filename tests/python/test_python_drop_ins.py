"""`burnish.InferenceSession`, its cache, and the `onnx.backend`."""

import importlib
import os
import shutil
from pathlib import Path

import logs
import numpy as np
import onnx
import onnxruntime
import pytest
from builder import Model
from harness import assert_match, normal, onnx_runtime
from networks import small_network
from onnx import helper
from package import burnish

backend = importlib.import_module("burnish.onnx_backend")


@pytest.fixture(autouse=True)
def cache(monkeypatch):
    monkeypatch.setenv("BURNISH_CACHE_DIR", "cache")


def entries():
    return sorted(Path("cache").glob("*/*"))


def was_cached(*arguments, **options):
    return burnish.InferenceSession(*arguments, **options).module.summary is None


def product(seed, **options):
    m = Model()
    m.case("MatMul", m.input(4, 32), normal(32, 32, seed=seed))
    return m, m.save(**options)


def test_a_session_behaves_as_onnx_runtimes(capsys):
    m = small_network("batch")
    m.case("Abs", m.input(2, dtype=np.int64))
    model = onnx.shape_inference.infer_shapes(m.proto()).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    ours, theirs = (
        package.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        for package in (burnish, onnxruntime)
    )
    for ports in "get_inputs", "get_outputs":
        [mine, expected] = (
            [(x.name, x.type, x.shape) for x in getattr(session, ports)()]
            for session in (ours, theirs)
        )
        assert mine == expected
    inputs = m.inputs(batch=3)
    for names in None, [], [theirs.get_outputs()[i].name for i in (2, 0)]:
        assert_match(ours.run(names, inputs), theirs.run(names, inputs))
    assert ours.module.threads == 1
    with pytest.raises(burnish.InputError, match="no output called 'scores'"):
        ours.run(["scores"], inputs)

    burnish.InferenceSession(model, options, [("CUDAExecutionProvider", {})])
    assert "CUDAExecutionProvider has no effect" in capsys.readouterr().err


def test_the_cache_goes_by_content_and_target():
    m, path = product(0)
    assert not was_cached(path)
    assert was_cached(shutil.copy(path, "elsewhere.onnx"))
    assert was_cached(Path(path).read_bytes())
    assert_match(burnish.InferenceSession(path).run(None, m.feeds), onnx_runtime(path, m.feeds))
    logs.tune(path, "--trials", 1)
    changes = {"threads": 3}, {"precision": "bf16"}, {"input_shapes": {"x0": [2, 32]}}
    for change in *changes, {"target": "llvm -l2-bytes=65536"}, {"records": logs.LOG}:
        assert [was_cached(path, **change) for _ in range(2)] == [False, True], change
    logs.tune(path, "--trials", 2)
    assert not was_cached(path, records=logs.LOG)


def test_new_weights_in_another_file_are_a_new_model():
    contents = set()
    for seed in 0, 1:
        Path("weights").unlink(missing_ok=True)
        m, path = product(seed, save_as_external_data=True, location="weights")
        contents.add(Path(path).read_bytes())
        assert_match(burnish.InferenceSession(path).run(None, m.feeds), onnx_runtime(path, m.feeds))
    assert (len(contents), len(entries())) == (1, 2)


def test_a_model_that_changes_while_it_is_compiled_is_not_cached(monkeypatch):
    m, path = product(0)
    first, compile = shutil.copy(path, "first.onnx"), burnish._cache.compile
    with monkeypatch.context() as patch:
        patch.setattr(burnish._cache, "compile", lambda *a, **k: product(1) and compile(*a, **k))
        burnish.InferenceSession(path)
    assert_match(burnish.InferenceSession(first).run(None, m.feeds), onnx_runtime(first, m.feeds))


def test_a_module_from_the_cache_is_saved_in_any_form():
    m, path = product(0, save_as_external_data=True, location="model.onnx.data")
    expected = onnx_runtime(path, m.feeds)
    module = [burnish.InferenceSession(path).module for _ in range(2)][1]
    shutil.rmtree("cache")
    for name in "model.so", "model.tar":
        module.save(name)
        assert_match(burnish.load_module(name).run(m.feeds), expected)
    with pytest.raises(burnish.Error, match="give the path"):
        burnish.InferenceSession(Path(path).read_bytes())
    weights = Path("model.onnx.data")
    weights.write_bytes(bytes(weights.stat().st_size))
    with pytest.raises(burnish.Error, match="has changed since"):
        module.save("model.so")


def test_a_size_without_a_name_is_none():
    m = Model()
    x = m.input("n", 4)
    m.case("Concat", x, x, axis=0)
    model = m.proto()
    model.graph.input[0].type.tensor_type.shape.dim[1].Clear()
    ours, theirs = (
        (session.get_inputs()[0].shape, session.get_outputs()[0].shape)
        for package in (burnish, onnxruntime)
        for session in [package.InferenceSession(model.SerializeToString())]
    )
    assert ours == theirs


def test_a_damaged_entry_is_made_again():
    _, path = product(0)
    burnish.InferenceSession(path)
    [entry] = entries()
    os.truncate(entry, entry.stat().st_size // 2)
    assert [was_cached(path) for _ in range(2)] == [False, True]


def test_the_entries_used_longest_ago_make_room(monkeypatch):
    first, second, third = (product(seed)[0].proto() for seed in range(3))
    for age, model in enumerate([first, second]):
        earlier = set(entries())
        burnish.InferenceSession(model)
        [entry] = set(entries()) - earlier
        os.utime(entry, (age, age))
    monkeypatch.setattr(burnish._cache, "_MOST_BYTES", 2.5 * entry.stat().st_size)
    assert [was_cached(x) for x in (first, third, first, second)] == [True, False, True, False]


def test_a_session_works_without_its_cache(monkeypatch, capsys):
    _, path = product(0)
    burnish.InferenceSession(path)
    entries()[0].parent.chmod(0o777)
    assert not was_cached(path)
    assert "other users can write" in capsys.readouterr().err
    for folder in f"{path}/below-a-file", "":
        monkeypatch.setenv("BURNISH_CACHE_DIR", folder)
        assert [was_cached(path) for _ in range(2)] == [False, False]


def test_the_backend_runs_models_and_nodes():
    m, path = product(0)
    expected = onnx_runtime(path, m.feeds)
    assert backend.is_compatible(m.proto())
    assert_match(backend.run_model(m.proto(), list(m.feeds.values())), expected)
    assert_match([backend.prepare(m.proto()).run(m.feeds)["n0_0"]], expected)

    x = normal(3, 4)
    [y] = backend.run_node(helper.make_node("Clip", ["x", "", "max"], ["y"]), [x, np.float32(0.5)])
    assert np.array_equal(y, np.minimum(x, 0.5))
    [y] = backend.run_node(helper.make_node("Neg", ["x"], ["y"]), x[:1])
    assert np.array_equal(y, -x[:1])

    m.case("RandomNormalLike", "x0")
    assert not backend.is_compatible(m.proto())
    with pytest.raises(burnish.Error, match="RandomNormalLike"):
        backend.prepare(m.proto())
    assert (backend.supports_device("CPU"), backend.supports_device("CUDA")) == (True, False)

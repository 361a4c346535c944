"""--precision: float models in int8, bfloat16 and float16."""

import json
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from harness import (
    assert_match,
    burnish,
    compiled,
    dumped,
    normal,
    onnx_runtime,
    refusal,
    run,
    tuned,
)
from intel import modelled, on_tiles, tune_on_an_impostor
from logs import LOG, crowned, records, rewrite
from ml_dtypes import bfloat16

INT8 = "--precision", "int8", "--calibration-data", "samples.npz"


def rounded(array, dtype):
    return array.astype(dtype).astype(np.float32)


def products(round_inputs=np.float32, round_weights=np.float32, count=3):
    m = Model()
    for op, x, w in [
        ("MatMul", (2, 21, 80), (80, 50)),
        ("Conv", (1, 48, 7, 9), (40, 48, 1, 1)),
        ("MatMul", (3, 33), (33, 64)),
    ][:count]:
        x, w = rounded(m.uniform(*x), round_inputs), rounded(m.uniform(*w), round_weights)
        m.case("Relu", m.node(op, m.given(x), w))
    return m


@pytest.mark.parametrize(("precision", "dtype"), [("bf16", bfloat16), ("fp16", np.float16)])
def test_without_a_dot_product_only_the_weights_are_rounded(precision, dtype):
    m = products()
    flags = "--target", "llvm -mcpu=core-avx2", "--precision", precision
    expected = onnx_runtime(products(round_weights=dtype).save("rounded.onnx"), m.feeds)
    assert_match(run(m.save(), m.feeds, *flags), expected)
    assert not np.allclose(expected[0], onnx_runtime("model.onnx", m.feeds)[0], atol=1e-3)


def test_bf16_in_a_model_of_avx512():
    m, exact = products(), products(bfloat16, bfloat16)
    actual, assembly = modelled(
        m.save(), m.feeds, "--target", "llvm -mcpu=znver4", "--precision", "bf16"
    )
    assert "vdpbf16ps" in assembly
    assert_match(actual, onnx_runtime(exact.save("rounded.onnx"), exact.feeds))


def test_bf16_in_a_model_of_amx():
    m, exact = products(count=1), products(bfloat16, bfloat16, count=1)
    flags = on_tiles(m.save(), {"block": 2, "parts": 1}, "--precision", "bf16")
    actual, assembly = modelled("model.onnx", m.feeds, *flags)
    assert "tdpbf16ps" in assembly
    assert_match(actual, onnx_runtime(exact.save("rounded.onnx"), exact.feeds))
    assert "amx-tile" in dumped("library.ll", "real.tar")


@pytest.mark.parametrize("features", ["", "amx-bf16,amx-int8,amx-tile"])
def test_amx_is_tried_where_the_device_has_it(features):
    tune_on_an_impostor("op:matmul,m=128,n=256,k=256", features, "--precision", "bf16")
    assert not any("failure" in record for record in records())
    assert any(record["schedule"]["family"] == "amx" for record in records()) == bool(features)


@pytest.mark.parametrize("features", ["", "amx-bf16,amx-int8,amx-tile"])
def test_the_stages_of_a_chain_may_use_amx_where_the_device_has_it(features):
    m = Model()
    small = np.random.default_rng(0).integers
    x = m.given(np.float32(small(-2, 3, (1, 16, 75, 90))))
    x = m.node("Relu", m.node("Conv", x, np.float32(small(-2, 3, (320, 16, 1, 1)))))
    m.case("Conv", x, np.float32(small(-2, 3, (24, 320, 1, 1))))
    flags = tune_on_an_impostor(m.save(), features, "--precision", "bf16")
    chains = [record for record in records() if record["schedule"]["family"] == "chain"]
    on_amx = [record for record in chains if "1.amx" in record["schedule"]["knobs"]]
    assert chains[0]["default"] and chains[0] not in on_amx
    assert bool(on_amx) == bool(features)
    if features:
        rewrite([chains[0], crowned(on_amx[0], gain=2)])
        actual, assembly = modelled("model.onnx", m.feeds, *flags, "--tuning-records", LOG)
        assert "tdpbf16ps" in assembly
        assert_match(actual, onnx_runtime("model.onnx", m.feeds))


def test_weights_beyond_float16_stay_as_they_are():
    m = Model()
    m.case("MatMul", m.input(4, 32), 1e6 * m.uniform(32, 16))
    m.check("--precision", "fp16")


def network(outlier=1):
    """One of its channels may dwarf the others, which then fall between the steps."""
    m = Model()

    def conv(x, outputs, inputs, size=1, factors=1, **attributes):
        weights = np.float32(m.uniform(outputs, inputs, size, size) * factors / inputs**0.5)
        return m.node(
            "Conv", x, weights, m.uniform(outputs) / 9, pads=[size // 2] * 4, **attributes
        )

    x = m.node("Relu", conv(m.input("batch", 3, 12, 12), 32, 3, 3))
    y = m.node("Relu", conv(conv(x, 32, 32, 3), 32, 1, 3, group=32))
    factors = np.float32([outlier] + [1] * 31)
    y = conv(y, 32, 32, factors=factors[:, None, None, None])
    m.victim = conv(y, 32, 32, factors=1 / factors[:, None, None])
    y = m.node("Flatten", m.node("Relu", m.node("Add", x, m.victim)))
    m.case("Gemm", y, m.uniform(10, 32 * 144) / 64, m.uniform(10), transB=1)
    np.savez("samples.npz", x0=normal(12, 3, 12, 12))
    return m


def rms(x):
    return np.sqrt(np.mean(np.square(x, dtype=np.float64)))


def test_int8_reports_the_error_that_it_has():
    m = network()
    report = json.loads(burnish("compile", m.save(), "-o", "m.so", "--json", *INT8).stdout)
    inputs = dict(np.load("samples.npz"))
    [ours], [theirs] = run("m.so", inputs), onnx_runtime("model.onnx", inputs)
    [output] = report["quantization"]["outputs"]
    assert 1e-3 < output["rms_error"] < 0.03
    assert output["rms_error"] == pytest.approx(rms(ours - theirs) / rms(theirs), rel=0.1)
    assert (report["quantization"]["samples"], len(report["quantization"]["layers"])) == (12, 4)


def test_int8_names_the_layer_to_blame():
    m = network(outlier=100)
    printed = burnish("compile", m.save(), "-o", "m.so", *INT8).stdout
    worst, share = printed.partition("share of the error")[2].split()[:2]
    assert f"{worst}_0" == m.victim
    assert float(share.rstrip("%")) > 80


def test_int8_is_tuned_and_its_records_outlast_other_samples():
    m = network()
    inputs = {"x0": normal(2, 3, 12, 12, seed=1)}
    [ours] = run(tuned(m.save(), *INT8, trials=24), inputs)
    [theirs] = onnx_runtime("model.onnx", inputs)
    assert rms(ours - theirs) < 0.03 * rms(theirs)
    np.savez("samples.npz", x0=3 * normal(2, 1, 3, 12, 12))
    flags = "--target", "llvm", "--tuning-records", "records.json", "--json", *INT8
    assert json.loads(burnish("compile", "model.onnx", *flags).stdout)["recorded_kernels"] > 0


def test_int8_gives_the_same_library_twice():
    model = network().save()
    assert Path(compiled(model, *INT8)).read_bytes() == Path(compiled(model, *INT8)).read_bytes()


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"a": normal(1), "b": normal(1)}, ["no array", "'x0'"]),
        ({"x0": normal(4, 12, 12, 3)}, ["[4,12,12,3]", "'x0'", "first axis"]),
        ({"x0": normal(0, 3, 12, 12)}, ["no samples"]),
        ({"x0": np.ones((2, 3, 12, 12))}, ["float64", "float32"]),
        (
            {"x0": normal(3, 3, 12, 12) / np.float32([1, 1, np.nan])[:, None, None, None]},
            ["sample 2"],
        ),
    ],
)
def test_samples_that_do_not_suit(arrays, words):
    model = network().save()
    np.savez("samples.npz", **arrays)
    error = refusal(model, *INT8)
    assert all(word in error for word in ["samples.npz", *words]), error


def test_int8_and_its_samples_go_together():
    model = network().save()
    assert "--calibration-data" in refusal(model, *INT8[:2])
    assert "--precision int8" in refusal(model, *INT8[2:])

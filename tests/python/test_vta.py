"""The compiler for VTA. tests/runtime/vta has the simulators' own tests."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from builder import Model
from harness import burnish, compiled, dumped, missing, onnx_runtime, refusal, run, shared
from logs import LOG, lines, tune
from vta_models import Exact, residual_network, windows

from bench import qdq
from bench.vta import layers

VTA = "--target", "vta"
CONV = "op:conv2d,size=14,in=64,out=64,kernel=3,stride=1"
# As the simulators' tests have it, so the RTL is built for it only once.
SMALL = {
    "LOG_BATCH": 1,
    "LOG_BLOCK": 3,
    "LOG_UOP_BUFF_SIZE": 11,
    "LOG_INP_BUFF_SIZE": 14,
    "LOG_WGT_BUFF_SIZE": 14,
    "LOG_ACC_BUFF_SIZE": 15,
}
CONFIGS = pytest.mark.parametrize("config", [{}, SMALL], ids=["default", "small"])


def target(config, *options):
    Path("vta_config.json").write_text(json.dumps(config))
    if "-model=tsim" in options and not shutil.which("verilator"):
        missing("Verilator")
    return "--target", " ".join(["vta -config=vta_config.json", *options])


def profile(file, *flags):
    return json.loads(burnish("run", file, "--profile", "--json", *flags).stdout)["profile"]


def cycles(file, *flags):
    return [step["cycles"] for step in profile(file, *flags) if "cycles" in step]


def split(model, *flags):
    return json.loads(burnish("inspect", model, "--json", *flags).stdout)["split"]


def assert_exact(library, m):
    for ours, theirs in zip(
        run(library, m.feeds), onnx_runtime("model.onnx", m.feeds), strict=True
    ):
        assert len(np.unique(theirs)) > 20
        np.testing.assert_array_equal(ours, theirs, strict=True)


def distance(actual, expected):
    return np.sqrt(np.mean((actual - expected) ** 2) / np.mean(expected**2))


def float_network():
    m = Model()

    def conv(x, *shape, **attributes):
        weights = m.uniform(*shape) * np.float32((6 / np.prod(shape[1:])) ** 0.5)
        return m.node("Conv", x, weights, m.uniform(shape[0]) / 4, pads=[1] * 4, **attributes)

    x = m.node("Relu", conv(m.input(1, 3, 16, 16), 16, 3, 3, 3))
    x = m.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    y = conv(m.node("Relu", conv(x, 16, 16, 3, 3)), 16, 16, 3, 3)
    x = conv(m.node("Relu", m.node("Add", y, x)), 16, 1, 3, 3, group=16)
    x = m.node("Clip", conv(x, 24, 16, 3, 3, strides=[2, 2]), 0.0, 6.0)
    m.case("Gemm", m.node("Flatten", x), m.uniform(384, 50) / 8, m.uniform(50))
    np.savez("samples.npz", x0=np.concatenate([m.feeds["x0"], m.uniform(7, 3, 16, 16) * 2]))
    return m


@pytest.mark.parametrize("layer", layers.LAYERS, ids=lambda layer: layer.name)
def test_a_layer_of_resnet_is_the_cpus_bit_for_bit(layer):
    known = layers.known(layer, Path("model.onnx"))
    (result,) = run(known.model, {layers.INPUT_NAME: known.image}, *VTA)
    np.testing.assert_array_equal(result, known.result, strict=True)
    assert (result.min(), result.max()) == (-128, 127)


@CONFIGS
def test_windows_of_every_kind_are_exact(config):
    m = windows()
    library = compiled(m.save(), *target(config))
    assert len(cycles(library)) == len(m.graph.output)
    assert_exact(library, m)


@pytest.mark.parametrize(("config", "batch"), [({}, 1), (SMALL, 2)], ids=["default", "small"])
def test_both_simulators_run_a_network_exactly_and_in_the_same_cycles(config, batch):
    m = residual_network(batch)
    counts = []
    for model in "-model=sim", "-model=tsim":
        library = compiled(m.save(), *target(config, model))
        assert_exact(library, m)
        counts.append(cycles(library))
    assert len(counts[0]) == 10
    assert counts[0] == counts[1]


def test_values_stay_packed_from_layer_to_layer():
    kernels = split(residual_network().save(), *VTA)
    labels = [x["kernel"].split()[0] for x in kernels if x["runs_on"] == "vta"]
    assert sum("+add" in label for label in labels) == 2
    # The host packs the input, and unpacks each output.
    assert sum("transpose" in x["kernel"] for x in kernels) == 1 + 3


@CONFIGS
@pytest.mark.parametrize("build", [windows, residual_network])
def test_random_schedules_agree_with_the_cpu(config, build):
    """The tuner compares each trial's bytes with those of scalar code on the CPU."""
    m = build()
    tasks = tune(m.save(), *target(config), "--tuner", "random", "--trials", 80)
    assert [sum(task[count] for task in tasks) for count in ("trials", "failed")] == [80, 0]
    assert {x["schedule"]["knobs"]["threads"] for x in lines() if "schedule" in x} == {1, 2, 3, 4}
    Path("vta_config.json").unlink()
    assert_exact(compiled("model.onnx", "--tuning-records", LOG, "--require-records"), m)


@CONFIGS
def test_random_schedules_take_the_same_cycles_on_the_rtl(config):
    conv = "op:conv2d,size=9,in=24,out=40,kernel=3,batch=2"
    times = []
    for model in "sim", "tsim":
        flags = *target(config, f"-model={model}"), "--tuner", "random", "--trials", 8
        assert tune(conv, *flags, output=model)[0]["failed"] == 0
        times.append({str(x["schedule"]): x["ms"] for x in lines(model) if "schedule" in x})
    assert len(times[0]) == 8
    assert times[0] == times[1]


def test_micro_ops_that_do_not_all_fit_are_loaded_in_turn():
    m = residual_network()
    flags = *target({"LOG_UOP_BUFF_SIZE": 7}), "--dump-code", "asm"
    assert_exact(compiled(m.save(), *flags), m)
    listing = dumped("library.s")
    assert listing.count("LOAD uop") > listing.count("FINISH") > 0


def test_a_program_loads_its_micro_ops_once():
    compiled(CONV, *VTA, "--dump-code", "asm,loops")
    listing = dumped("library.s")
    assert [listing.count(word) for word in ("LOAD uop", "FINISH")] == [1, 1]
    for pattern in r"LOAD inp.* pad ", "LOAD wgt", "GEMM.*pop", "ALU", "STORE.*push":
        assert re.search(pattern, listing)
    assert "virtual_thread" in dumped("program.loops")


def test_virtual_threads_hide_latency():
    [hidden], [in_turn] = (cycles(CONV, *target({}, f"-virtual-threads={n}")) for n in (2, 1))
    assert hidden < in_turn


def test_a_float_model_is_quantised():
    m = float_network()
    (expected,) = onnx_runtime(m.save(), m.feeds)
    (actual,) = run("model.onnx", m.feeds, *VTA, "--calibration-data", "samples.npz")
    assert 0.001 < distance(actual, expected) < 0.04
    assert "--calibration-data" in refusal("model.onnx", *VTA)


@pytest.mark.parametrize("options", ["", " -model=tsim -mtriple=aarch64-linux-gnu"])
def test_compile_says_how_far_the_results_are_from_float(options):
    model, flags = float_network().save(), ("--calibration-data", "samples.npz")
    library = compiled(model, *VTA, *flags)
    samples = [{"x0": x[None]} for x in np.load("samples.npz")["x0"]]
    actual = np.array([run(library, sample) for sample in samples])
    expected = np.array([onnx_runtime(model, sample) for sample in samples])
    words = "compile", model, "--target", "vta" + options, *flags, "-o", "other.so"
    [output] = json.loads(burnish(*words, "--json").stdout)["quantization"]["outputs"]
    assert output["rms_error"] == pytest.approx(distance(actual, expected), rel=1e-3)
    assert f"{output['rms_error']:.2%}" in burnish(*words).stdout


def test_a_model_with_zero_points_needs_no_samples():
    m = float_network()
    (expected,) = onnx_runtime(m.save(), m.feeds)
    qdq.quantize(Path("model.onnx").resolve(), dict(np.load("samples.npz")), Path("qdq.onnx"))
    library = compiled("qdq.onnx", *VTA)
    assert len(cycles(library)) == 5
    assert distance(run(library, m.feeds)[0], expected) < 0.04


def test_a_tflite_model_in_integers_is_offloaded():
    """Its own integers are checked against LiteRT's in tests/tensorflow."""
    model = shared("models/tflite/kws_int8.tflite")
    shapes = "--input-shapes", "input_1:[16,49,10,1]"
    sounds = {"input_1": np.int8(np.random.default_rng(0).normal(70, 12, (16, 49, 10, 1)))}
    library = compiled(model, *VTA, *shapes)
    [actual], [expected] = run(library, sounds), run(model, sounds, *shapes)
    assert len(cycles(library)) == 6
    assert len(set(expected.argmax(1))) > 1
    assert distance(actual + 128.0, expected + 128.0) < 0.15


def test_the_errors_of_weights_cancel_in_each_window():
    """Each weight is 0.4 steps above a whole one. Rounded to the nearest, they would all fall."""
    m = Exact()
    weights = np.full((16, 16, 3, 3), 0.4, np.float32)
    weights[:, 0, 0, 0] = 127
    image = np.ones((1, 16, 3, 3), np.int8)
    image[:, 0] = 0
    x = m.node("DequantizeLinear", m.given(image), np.float32(1), np.int8(0))
    m.result(m.node("Conv", x, weights))
    [actual], [expected] = run(m.save(), m.feeds, *VTA), onnx_runtime("model.onnx", m.feeds)
    assert np.all(expected == 54) and np.abs(actual - expected).max() <= 1


def test_inspect_shows_the_split_with_no_samples():
    kernels = split(float_network().save(), *VTA)
    assert [x["kernel"].split()[0] for x in kernels if x["runs_on"] == "vta"] == [
        "maxpool",
        "conv+bias+relu",
        "conv+bias+add+relu",
        "conv+bias+relu+clip",
        "matmul+bias",
    ]
    reasons = [x["reason"] for x in kernels if x["reason"]]
    assert reasons == ["it reads only 3 channels", "its channels are in groups"]
    assert re.search(r"host .*only 3 channels", burnish("inspect", "model.onnx", *VTA).stdout)


def test_a_row_that_no_transfer_can_step_over_stays_on_the_host():
    m = Model()
    m.case("Conv", m.input(1, 8, 2, 2**16), m.uniform(8, 8, 2, 3))
    assert "its rows are over 65535 long" in refusal(m.save(), *VTA)


def test_the_profile_is_of_simulated_cycles():
    library = compiled(CONV, *target({"HW_FREQ": 200}))
    steps = profile(library)
    [step] = [x for x in steps if "cycles" in x]
    multiply_adds = 14 * 14 * 64 * 64 * 9
    assert step["median_ms"] == pytest.approx(step["cycles"] / 200e3)
    assert step["utilisation"] == pytest.approx(multiply_adds / 256 / step["cycles"])
    assert step["gops"] == pytest.approx(102.4 * step["utilisation"])
    assert step["flops"] == pytest.approx(2 * multiply_adds, rel=0.01)
    assert step["bytes_written"] == 14 * 14 * 64
    assert step["bytes_read"] > 14 * 14 * 64 + 64 * 64 * 9
    text = burnish("run", library, "--profile", "--print-time").stdout
    assert re.search(rf"{step['cycles']} +{step['gops']:.1f} +{step['utilisation']:.1%}", text)


def test_tuning_is_by_cycles_and_the_report_has_the_timeline():
    [task] = tune(CONV, *VTA, "--trials", 24)
    verdict = [x for x in lines() if x.get("verdict")][-1]
    fastest = min(x["ms"] for x in lines() if "schedule" in x)
    [count] = cycles(CONV, "--tuning-records", LOG)
    assert (task["failed"], verdict["ms"]) == (0, pytest.approx(fastest))
    assert count == round(fastest * 100e3)
    load, compute, store = (np.array(list(lane), int) for lane in verdict["timeline"])
    assert load[0] + load[1] > 0 == store[0] and compute.mean() > 8 and store[-2:].sum() > 0

    burnish("report", LOG, "-o", "report.html")
    page = Path("report.html").read_text()
    assert all(f'<path class="{module}"' in page for module in ("load", "compute", "store"))


def test_records_are_for_a_configuration_and_not_a_host():
    tune(CONV, *VTA, "--trials", 2)
    flags = "--tuning-records", LOG, "--require-records"
    compiled(CONV, "--target", "vta -model=tsim -mtriple=aarch64-linux-gnu -num-cores=7", *flags)
    assert "another target" in refusal(CONV, *target(SMALL), *flags)


def test_tuning_and_running_through_a_tracker(pool):
    pool.server(key="sim")
    m = residual_network()
    tasks = tune(m.save(), *VTA, *pool.remote("sim"), "--trials", 30)
    assert [sum(task[count] for task in tasks) for count in ("trials", "failed")] == [30, 0]
    assert all(x["timeline"] for x in lines() if x.get("verdict"))
    library = compiled("model.onnx", "--tuning-records", LOG, "--require-records")
    assert cycles(library, *pool.remote("sim")) == cycles(library)
    assert_exact(library, m)


@pytest.mark.parametrize(
    ("model", "flags", "words"),
    [
        ("op:softmax,m=4,n=64", VTA, "nothing in it can run on VTA, as it has no convolution"),
        ("op:conv2d,size=8,in=3,out=16,kernel=3", VTA, "as it reads only 3 channels"),
        (CONV, (*VTA, "--input-shapes", "data:[-1,64,14,14]"), "fix them with --input-shapes"),
        (CONV, ("--target", "vta -log-wgt-buff-size=10"), "does not fit the scratchpads"),
        (CONV, ("--target", "vta -log-acc-buff-size=7"), "does not fit the scratchpads"),
        (CONV, (*VTA, "--precision", "bf16"), "only in int8"),
        (CONV, ("--target", "vta -model=pynq"), "-model=tsim"),
        (CONV, ("--target", "vta -confg=x.json"), "the nearest is '-config'"),
        (CONV, ("--target", "vta -config=absent.json"), "absent.json"),
        (CONV, ("--target", "vta tsim"), "not an option"),
        (CONV, ("--target", "vta -virtual-threads=9"), "from 1 to 4"),
        (CONV, ("--target", "ext_dev -device=vta"), "the nearest is 'vta'"),
    ],
)
def test_what_cannot_be_done_is_explained(model, flags, words):
    assert words in refusal(model, *flags)


def test_tiny_accumulators_hold_every_layer_that_is_accepted():
    m = residual_network()
    m.save()
    flags = "--target", "vta -log-acc-buff-size=10"
    assert len(cycles(compiled("model.onnx", *flags))) >= 9
    assert not [
        x
        for x in split("model.onnx", *flags)
        if "x16 over" in x["kernel"] and x["runs_on"] == "host"
    ]


def test_doctor_tries_the_simulator():
    assert re.search(r"vta +compiles, and runs", burnish("doctor").stdout)


def test_a_configuration_must_fit_the_instructions():
    message = refusal(CONV, *target({"LOG_ACC_BUFF_SIZE": 22}))
    assert "vta_config.json" in message and "42 bits, and has 32" in message

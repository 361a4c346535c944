"""Whole networks for GPU targets, with no GPU: OpenCL on the CPU, and CUDA as far as ptxas."""

import functools

import pytest
from cuda_toolkit import sample_kernels
from harness import assert_match, onnx_runtime, run, tuned

from bench import models, transformer_models

SUITE = models.CONVOLUTIONAL + models.TRANSFORMER
PRECISIONS = ("fp32", "fp16")
SAMPLES = -(-1000 // (len(SUITE) * len(PRECISIONS)))


def shapes(name):
    if name not in models.TRANSFORMER:
        return []
    ports = transformer_models.find(name).shapes(**models.SIZES)
    return [" ".join(f"{port}:{shape}".replace(" ", "") for port, shape in ports.items())]


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2", "minilm"])
def test_a_network_tunes_and_runs_on_opencl(name):
    path, inputs = models.onnx_file(name), models.inputs(name, models.SIZES)
    flags = [word for text in shapes(name) for word in ("--input-shapes", text)]
    library = tuned(path, "--target", "opencl", *flags, trials=24)
    assert_match(run(library, inputs), onnx_runtime(path, inputs))


@functools.cache
def kernels(arch):
    """As (precision, kernel)."""
    return [
        (precision, kernel)
        for name in SUITE
        for precision in PRECISIONS
        for kernel in sample_kernels(
            models.onnx_file(name), arch, precision, SAMPLES, *shapes(name)
        )
    ]


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_cuda_kernels_are_within_the_limits(arch):
    defaults = [kernel for _, kernel in kernels(arch) if kernel.is_default]
    samples = [kernel for _, kernel in kernels(arch) if not kernel.is_default]
    faulty = [(kernel.schedule, kernel.faults) for kernel in samples if kernel.faults]
    print(f"{arch}: {len(defaults)} defaults; {len(faulty)} of {len(samples)} samples: {faulty}")
    assert [(kernel.schedule, kernel.faults) for kernel in defaults if kernel.faults] == []
    assert len(samples) >= 1000 and len(faulty) <= len(samples) / 100


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_only_halves_use_tensor_cores(arch):
    for precision, kernel in kernels(arch):
        if kernel.schedule != "gpu-stages":  # Each of whose stages has a family of its own.
            assert ("mma.sync" in kernel.ptx) == kernel.schedule.startswith("gpu-tensor")
        assert precision == "fp16" or "mma.sync" not in kernel.ptx
    assert any(kernel.is_default and "mma.sync" in kernel.ptx for _, kernel in kernels(arch))

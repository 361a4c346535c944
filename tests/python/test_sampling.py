"""Sampling of images at computed places, and transforms of signals."""

import itertools

import numpy as np
from builder import Model, onnx_reference
from harness import assert_match, run


def test_grid_sample():
    model = Model()
    x, grid = model.input(2, 3, 4, 5), model.input(2, 6, 3, 2, low=-3, high=3)
    modes = ["nearest", "linear", "cubic"], ["zeros", "border", "reflection"], [0, 1]
    for mode, padding, corners in itertools.product(*modes):
        model.case("GridSample", x, grid, mode=mode, padding_mode=padding, align_corners=corners)
    model.case("GridSample", model.input(1, 2, 3, 1, 4), model.input(1, 2, 2, 5, 3))
    model.check()


def test_a_spatial_transformer_at_any_size():
    model = Model()
    x = model.input("n", 2, "height", "width")
    for corners in (0, 1):
        theta, size = model.input("n", 2, 3), model.node("Shape", x)
        grid = model.case("AffineGrid", theta, size, align_corners=corners)
        model.case("GridSample", x, grid, align_corners=corners)
    model.check(sizes=[{"n": 1, "height": 2, "width": 9}, {"n": 3, "height": 6, "width": 4}])


def test_roi_align():
    model = Model()
    x, items = model.input(2, 3, 9, 11), model.given(np.array([0, 1, 1, 0]))
    regions = [[0, 0, 20, 16], [3.3, 1.2, 4.1, 9.7], [-9, -5, 30, 11], [4, 4, 4, 4]]
    rois = model.given(np.array(regions, np.float32))
    modes = ["avg", "max"], [0, 2], ["half_pixel", "output_half_pixel"]
    for mode, ratio, coordinates in itertools.product(*modes):
        options = {"mode": mode, "sampling_ratio": ratio, "spatial_scale": 0.5}
        options |= {"coordinate_transformation_mode": coordinates}
        model.case("RoiAlign", x, rois, items, output_height=2, output_width=3, **options)
    model.check()


def test_deform_conv():
    model = Model(22)
    x, w, bias = model.input(2, 4, 6, 7), model.uniform(6, 2, 2, 3), model.uniform(6)
    offsets, mask = model.input(2, 24, 3, 5), model.input(2, 12, 3, 5)
    options = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 2]}
    model.case("DeformConv", x, w, offsets, bias, mask, group=2, offset_group=2, **options)
    model.check()


def test_fourier_transforms_match_numpy():
    model, expected = Model(), []

    def case(shape, function, axis, length=None, **attributes):
        x = model.input(*shape)
        model.case("DFT", x, length, model.given(np.array(axis)), **attributes)
        parts = model.feeds[x].astype(np.float64)
        signal = parts[..., 0] + 1j * parts[..., 1] if shape[-1] == 2 else parts[..., 0]
        y = function(signal, length, axis % len(shape))
        y = np.stack([y.real, y.imag] if np.iscomplexobj(y) else [y], -1)
        expected.append(y.astype(np.float32))

    case((2, 7, 3, 2), np.fft.fft, 1, 9)
    case((2, 6000, 1), np.fft.rfft, -2, onesided=1)
    case((1030, 2), np.fft.ifft, 0, 1024, inverse=1)
    case((1, 5, 2), np.fft.irfft, 1, inverse=1, onesided=1)
    case((3, 5, 2), np.fft.irfft, 0, 7, inverse=1, onesided=1)
    assert_match(run(model.save(), model.feeds), expected)


def test_a_mel_spectrogram_of_any_length():
    model = Model()
    x = model.input(2, "samples", 1)
    for window in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        model.case(window, 9, periodic=0)
    model.case("STFT", x, 5, model.node("HannWindow", 16))
    model.case("STFT", x, 3, None, 10, onesided=0)
    model.case("MelWeightMatrix", 20, 128, 16000, 30.0, 7600.0)
    model.check(sizes=[{"samples": 16}, {"samples": 103}], oracle=onnx_reference)

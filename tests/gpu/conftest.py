"""Tests that need a GPU. They use no network, and nothing beyond NumPy, ONNX and ONNX Runtime."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--target", default="cuda", help="'opencl -emulate=sm_80' runs them anywhere")


@pytest.fixture
def target(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return "--target", request.config.getoption("--target")

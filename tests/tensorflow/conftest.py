import os
import shutil

import pytest

# Before TensorFlow is imported. Its own kernels are the reference, and not oneDNN's.
os.environ |= {"TF_CPP_MIN_LOG_LEVEL": "2", "TF_ENABLE_ONEDNN_OPTS": "0"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)  # pytest would keep gigabytes of models.

import pytest
import torch


@pytest.fixture(autouse=True)
def afresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BURNISH_CACHE_DIR", "cache")
    torch.manual_seed(0)
    torch.compiler.reset()
    yield
    for entry in tmp_path.glob("cache/*/*"):
        entry.unlink()  # pytest would keep gigabytes of them.

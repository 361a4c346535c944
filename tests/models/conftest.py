import pytest


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    for file in tmp_path.iterdir():
        if file.suffix in (".so", ".onnx", ".data", ".params"):
            file.unlink()  # pytest would keep gigabytes of them.

import harness
import pytest
from pools import Pool


def pytest_sessionstart():
    if not harness.BURNISH.exists():
        pytest.exit(f"{harness.BURNISH} is missing: run `make`, or name the command in $BURNISH", 2)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder, so it can name its files plainly."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pool(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # What is killed cannot clear it.
    with Pool() as processes:
        yield processes

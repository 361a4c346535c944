import harness
import pytest


def pytest_sessionstart():
    if not harness.BURNISH.exists():
        pytest.exit(f"{harness.BURNISH} is missing: run `make`, or name the command in $BURNISH", 2)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder, so it can name its files plainly."""
    monkeypatch.chdir(tmp_path)

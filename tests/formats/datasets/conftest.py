import pytest

from kinact.formats import write_csv
from kinact.sources.performer import perform_idle


@pytest.fixture
def directory(tmp_path):
    """Return a directory with takes/a.csv and takes/b.csv, each 4 s at 30 Hz."""
    (tmp_path / "takes").mkdir()
    for name in "ab":
        write_csv(perform_idle(4), tmp_path / "takes" / f"{name}.csv")
    return tmp_path


@pytest.fixture
def write_table(tmp_path):
    """Return a function that writes labels.csv and returns its path."""

    def write(text):
        (tmp_path / "labels.csv").write_bytes(text.encode())
        return tmp_path / "labels.csv"

    return write
